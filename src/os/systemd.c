#include "os/systemd.h"

#include "os/affinity.h"
#include "os/cgroup_files.h"
#include "os/spawn.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define MOVE_PATIENCE_US (INT64_C(25) * G_USEC_PER_SEC)
#define MOVE_POLL_US 2000
#define LOGIND_SETTINGS "/run/systemd/logind.conf.d"
/* An early name, so that an operator's own file prevails. */
#define LOGIND_SETTING LOGIND_SETTINGS "/00-mete.conf"

static bool is_running(void)
{
    return g_file_test("/run/systemd/system", G_FILE_TEST_IS_DIR);
}

static bool run_tool(const char *command_line, GError **error)
{
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status = 0;
    return g_spawn_command_line_sync(command_line, &output, &complaint, &status, error) &&
           (status == 0 || failure(error, "%s", g_strchomp(complaint)));
}

/* NULL under version 1, where a shared cgroup can have children like any other. */
static char *own_cgroup(void)
{
    bool unified = false;
    g_autofree char *directory = cgroup_directory("/proc/self", "memory", &unified);
    return unified ? g_steal_pointer(&directory) : NULL;
}

/* A service, or a scope with limits or with no other process, was made for it on purpose. */
static bool is_of_login(const char *cgroup)
{
    return strstr(cgroup, "/user.slice/") && g_str_has_suffix(cgroup, ".scope") &&
           cgroup_is_shared(cgroup) && cgroup_read_number(cgroup, "memory.max", NULL) < 0 &&
           cgroup_read_number(cgroup, "cpu.max", NULL) < 0;
}

/* A user's own scopes end at their last logout, unless they linger. So does a desktop's terminal,
 * but not a login by ssh. */
static bool would_last_as_long(const char *cgroup)
{
    g_autofree char *linger = g_build_filename("/var/lib/systemd/linger", g_get_user_name(), NULL);
    return geteuid() == 0 || strstr(cgroup, "/user@") || g_file_test(linger, G_FILE_TEST_EXISTS);
}

/* packaging/mete.service.in gives its scope the same properties, and says why. */
static bool ask_for_scope(const char *name, GError **error)
{
    g_autofree char *command_line = g_strdup_printf(
        "busctl %s call org.freedesktop.systemd1 /org/freedesktop/systemd1 "
        "org.freedesktop.systemd1.Manager StartTransientUnit ssa(sv)a(sa(sv)) %s fail "
        "7 PIDs au 1 %d Description s 'mete and its jobs' CollectMode s inactive-or-failed "
        "Delegate b true TasksMax t %" G_GUINT64_FORMAT " KillSignal i %d "
        "After as 2 network.target remote-fs.target 0",
        geteuid() == 0 ? "--system" : "--user", name, (int)getpid(), G_MAXUINT64,
        SCOPE_STOP_SIGNAL);
    return run_tool(command_line, error);
}

/* systemd answers before it has moved the process. */
static bool await_move(const char *name, GError **error)
{
    int64_t deadline_us = g_get_monotonic_time() + MOVE_PATIENCE_US;
    for (; g_get_monotonic_time() < deadline_us; g_usleep(MOVE_POLL_US)) {
        g_autofree char *cgroup = own_cgroup();
        if (g_str_has_suffix(cgroup, name))
            return true;
    }
    return failure(error, "systemd did not start %s", name);
}

bool systemd_leave_login(GError **error)
{
    g_autofree char *cgroup = is_running() ? own_cgroup() : NULL;
    if (!cgroup || !is_of_login(cgroup))
        return true;
    if (!would_last_as_long(cgroup))
        return failure(error, "any other would end when you log out; to have one, run "
                              "`loginctl enable-linger` and start the scheduler again");
    g_autofree char *name = g_strdup_printf("mete-%08x%08x.scope", g_random_int(), g_random_int());
    struct affinity affinity = affinity_get();
    bool has_moved = ask_for_scope(name, error) && await_move(name, error);
    affinity_set(&affinity);
    return has_moved;
}

static bool write_logind_setting(GError **error)
{
    const char *text = "# From mete, whose jobs go on when their owners have logged out.\n"
                       "[Login]\nRemoveIPC=no\n";
    mode_t own_mask = umask(022);
    mkdir(LOGIND_SETTINGS, 0755);
    bool is_written = g_file_set_contents(LOGIND_SETTING, text, -1, error);
    umask(own_mask);
    return is_written;
}

bool systemd_spare_shared_memory(GError **error)
{
    bool has_logind = g_file_test("/run/systemd/seats", G_FILE_TEST_IS_DIR);
    if (geteuid() != 0 || !has_logind || g_file_test(LOGIND_SETTING, G_FILE_TEST_EXISTS))
        return true;
    return write_logind_setting(error) &&
           run_tool("systemctl kill --signal=HUP systemd-logind.service", error);
}

void systemd_tell_ready(void)
{
    const char *path = g_getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {AF_UNIX};
    if (!path ||
        g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path)
        return;
    if (*path == '@') /* an abstract address */
        address.sun_path[0] = '\0';
    g_auto(Descriptor) channel = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    sendto(channel, "READY=1", strlen("READY=1"), 0, (struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + strlen(path));
}
