#include "daemon/drivers/direct/local/spare_cgroup.h"

#include "os/cgroup_files.h"

#include <stdio.h>
#include <sys/stat.h>

/* What a run leaves charged, such as files in /dev/shm, would count against the next. */
#define LEFTOVER_MAX_KIB 2048
#define LEFTOVER_MAX_PERCENT 1

static bool is_childless(const char *directory)
{
    struct stat status;
    return !directory || (stat(directory, &status) == 0 && status.st_nlink == 2);
}

static bool is_as_new(const struct run_plan *plan)
{
    int64_t allowed_kib =
        MIN(LEFTOVER_MAX_KIB, plan->memory_mib * 1024 * LEFTOVER_MAX_PERCENT / 100);
    int64_t left_bytes = cgroup_read_number(plan->cgroup.memory, "memory.usage_in_bytes", NULL);
    return left_bytes >= 0 && left_bytes <= allowed_kib * 1024 &&
           is_childless(plan->cgroup.memory) && is_childless(plan->cgroup.cpuset);
}

static bool move(const struct cgroup *from, const struct cgroup *to)
{
    return rename(from->memory, to->memory) == 0 &&
           (!from->cpuset || rename(from->cpuset, to->cpuset) == 0);
}

static char *spare_name(const char *directory)
{
    return directory ? g_strconcat(directory, "-spare", NULL) : NULL;
}

struct cgroup spare_cgroup_names(const struct cgroup *used)
{
    return (struct cgroup){spare_name(used->memory), spare_name(used->cpuset)};
}

bool spare_cgroup_keep(struct spare_cgroup *spare, const struct run_plan *plan)
{
    const struct cgroup *used = &plan->cgroup;
    if (!used->memory || used->unified || !is_as_new(plan))
        return false;
    /* The next run has other GPUs, and so a fence of its own. */
    cgroup_remove(&(struct cgroup){.devices = used->devices});
    *spare = (struct spare_cgroup){spare_cgroup_names(used), plan->uid, plan->memory_mib,
                                   g_strdup(plan->grant.cpus)};
    if (move(used, &spare->cgroup))
        return true;
    spare_cgroup_drop(spare);
    return false;
}

static void forget(struct spare_cgroup *spare)
{
    cgroup_release(&spare->cgroup);
    g_clear_pointer(&spare->cpus, g_free);
}

bool spare_cgroup_provide(struct spare_cgroup *spare, const struct run_plan *plan, GError **error)
{
    bool suits =
        spare->cgroup.memory && spare->uid == plan->uid && spare->memory_mib == plan->memory_mib;
    bool is_ready = false;
    if (suits && move(&spare->cgroup, &plan->cgroup)) {
        is_ready = !plan->cgroup.devices && g_str_equal(spare->cpus, plan->grant.cpus);
        forget(spare);
    } else {
        spare_cgroup_drop(spare);
    }
    return is_ready || cgroup_create(&plan->cgroup, plan->grant.cpus, plan->memory_mib, error);
}

void spare_cgroup_drop(struct spare_cgroup *spare)
{
    cgroup_remove(&spare->cgroup);
    forget(spare);
}
