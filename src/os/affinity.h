/* The CPUs on which the calling thread may run. */
#pragma once

#include <sched.h>

#define MAX_CPUS 65536

struct affinity {
    cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
};

/* Before Linux 6.2 a process loses it on coming under another cpuset, and must set it again. */
static inline struct affinity affinity_get(void)
{
    struct affinity affinity = {0};
    sched_getaffinity(0, sizeof affinity, affinity.sets);
    return affinity;
}

/* With no CPU that it may use, as when they have gone offline, the thread stays where it is. */
static inline void affinity_set(const struct affinity *affinity)
{
    sched_setaffinity(0, sizeof *affinity, affinity->sets);
}
