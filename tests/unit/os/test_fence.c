/* Fences in this machine's own cgroups, of whichever versions it has mounted. */
#include "os/cgroup_files.h"
#include "os/fence.h"
#include "support/check.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#define ZERO_AND_FULL "1:5,1:7"

/* The error number with which a process in the cgroup opens the file. */
static int opening(const struct cgroup *cgroup, const char *path)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        _exit(!cgroup_join(cgroup) ? ECHILD : open(path, O_RDONLY) < 0 ? errno : 0);
    waitpid(child, &status, 0);
    return WEXITSTATUS(status);
}

static void try_version(const char *controller, bool wants_unified)
{
    struct cgroup parent = {0};
    parent.memory = cgroup_directory("/proc/self", controller, &parent.unified);
    if (geteuid() != 0 || !parent.memory || parent.unified != wants_unified ||
        access(parent.memory, W_OK) != 0) {
        cgroup_release(&parent);
        skip();
    }
    assert_true(fence_prepare("/proc/self", &parent, NULL));
    g_autofree char *name = g_strdup_printf("mete-test-%d", getpid());
    struct cgroup cgroup = cgroup_child(&parent, name);
    bool stands = cgroup_create(&cgroup, "", 0, NULL) && fence_raise(&cgroup, ZERO_AND_FULL, NULL);
    int errors[] = {opening(&cgroup, "/dev/zero"), opening(&cgroup, "/dev/full"),
                    opening(&cgroup, "/dev/null")};
    assert_true(cgroup_remove(&cgroup) && stands);
    assert_memory_equal(errors, ((int[]){EPERM, EPERM, 0}), sizeof errors);
    cgroup_release(&cgroup);
    cgroup_release(&parent);
}

static void version_1_bars_only_the_named_devices(G_GNUC_UNUSED void **state)
{
    try_version("devices", false);
}

static void version_2_bars_only_the_named_devices(G_GNUC_UNUSED void **state)
{
    try_version("no-such-controller", true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(version_1_bars_only_the_named_devices),
        cmocka_unit_test(version_2_bars_only_the_named_devices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
