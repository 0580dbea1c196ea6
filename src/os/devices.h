/* Which real CPUs and GPUs each run has. The engine counts; this names them. A policy may declare
 * more than the machine has: runs then share CPUs as evenly as can be, and GPU indices run on past
 * the real ones. */
#pragma once

#include "model/run.h"
#include "os/gpus.h"
#include "os/machine.h"

struct devices;

/* What one run holds, as lists of numbers such as `0,1`. Either may be empty. */
struct grant {
    char *cpus;
    char *gpus;   /* counted through the policy's nodes in order */
    char *berths; /* NULL, or for each of those GPUs the shared card that it is: `ws/5` */
};

/* Takes over the machine. */
struct devices *devices_new(struct machine *machine);
void devices_free(struct devices *devices);

/* The least used CPUs and free GPUs for a placement. They count as used once they are held. */
struct grant devices_choose(const struct devices *devices, const struct policy *policy,
                            const struct placement *placement);
void devices_hold(struct devices *devices, const struct grant *grant);
void devices_return(struct devices *devices, const struct grant *grant);
void grant_release(struct grant *grant);

/* The grant's GPUs as its programs name them: behind a fence, from 0. Free with g_free. */
char *devices_visible_gpus(const struct devices *devices, const struct grant *grant,
                           bool is_fenced);
enum gpu_vendor devices_gpu_vendor(const struct devices *devices);
/* The device files of all other GPUs, for fence_raise. Free with g_free. */
char *devices_barred(const struct devices *devices, const struct grant *grant);

/* Steps through one of a grant's lists; false at its end. */
bool number_list_next(const char **cursor, int32_t *number);
