/* Communities that need no history. Their figures are our own assumptions, not measurements. */
#pragma once

#include "replay/habits/habits.h"

enum builtin_kind {
    BUILTIN_CLASSICAL, /* batch jobs of whole nodes */
    BUILTIN_AI,        /* GPUs on shared nodes, sweeps, and interactive sessions */
    BUILTIN_KIND_COUNT,
};

/* By kind, and ended by NULL. */
extern const char *const builtin_names[];

/* What a community may use. */
struct ground {
    const struct policy *policy;
    const struct partition *partition;
    bool is_flat;
};

/* The CPUs, or the GPUs, of its nodes. */
double ground_capacity(const struct ground *ground, bool in_gpus);

/* Jobs that suit the ground's nodes and limits, at a rate that is left to the caller to set. NULL
 * if the ground has no GPU for AI users. */
struct habits *builtin_habits(enum builtin_kind kind, int32_t users, const struct ground *ground);
