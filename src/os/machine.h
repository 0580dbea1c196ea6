/* This machine, as far as the affinity and the cgroups of this process let it be used. */
#pragma once

#include "model/policy.h"

typedef struct machine {
    char *name;               /* the host's, without its domain */
    struct hardware hardware; /* its strings are interned, and outlive the machine */

    /* The CPUs' numbers, core by core: core i has cpus[core_starts[i]..core_starts[i + 1]). Under
     * a quota of CPU time there are more cores here than `hardware` offers. */
    int32_t core_count;
    int32_t *cpus;
    int32_t *core_starts;
    GArray *gpus;        /* struct gpu: all that there are */
    char **visible_gpus; /* the scheduler's own CUDA_VISIBLE_DEVICES; NULL: all */
} Machine;

/* A node's name from a host's, which may be anything, such as `(none)`. Free with g_free. */
char *machine_name_for(const char *host);

struct machine *machine_discover(GError **error);
void machine_free(struct machine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)
