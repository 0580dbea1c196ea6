/* One cgroup, of version 1 or 2, as the directories of the controllers that jobs need. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Each is NULL if it is not to be had. With none, every function below does nothing. */
struct cgroup {
    char *memory;
    char *cpuset;  /* only beside `memory`; under version 2 the same directory */
    bool unified;  /* version 2 */
    char *devices; /* from fence_prepare; under version 2 the same directory again */
};

/* One that holds all its processes; NULL if there is no cgroup. */
static inline const char *cgroup_home(const struct cgroup *cgroup)
{
    return cgroup->memory ? cgroup->memory : cgroup->devices;
}

/* The cgroup of the process whose directory in /proc is given, made ready to hold jobs' cgroups.
 * An error says why it cannot. */
bool cgroup_prepare(const char *proc_directory, struct cgroup *parent, GError **error);
/* Only names it. */
struct cgroup cgroup_child(const struct cgroup *parent, const char *name);
void cgroup_release(struct cgroup *cgroup);

/* `cpus` is a list such as `0,1`; an empty one, or 0 MiB, sets no limit. */
bool cgroup_create(const struct cgroup *cgroup, const char *cpus, int64_t memory_mib,
                   GError **error);
/* Moves the caller, which must have one thread. It allocates nothing; the cause is in errno. */
bool cgroup_join(const struct cgroup *cgroup);
/* With any that were made inside it. False while it still holds a process. */
bool cgroup_remove(const struct cgroup *cgroup);

/* struct process for everything in it or below it. Unref it. */
GArray *cgroup_processes(const struct cgroup *cgroup);
void cgroup_kill(const struct cgroup *cgroup);
/* Memory in use now, without the cache of files. */
int64_t cgroup_memory_kib(const struct cgroup *cgroup);
bool cgroup_ran_out_of_memory(const struct cgroup *cgroup);

/* The tightest limits on that process, from its cgroup and those above; INT64_MAX: none. */
struct cgroup_limits {
    int64_t memory_mib;
    int64_t cpus;
};

struct cgroup_limits cgroup_limits(const char *proc_directory);
