/* What a second of waiting is put down to. The names are public; docs/waits.md defines them. */
#pragma once

#include <stdint.h>

enum wait_cause {
    WAIT_NOT_ELIGIBLE,
    WAIT_LIMIT,
    WAIT_OUTAGE,
    WAIT_RESERVATION,
    WAIT_CPUS,
    WAIT_MEMORY,
    WAIT_GPUS,
    WAIT_NODE_TYPE,
    WAIT_BEHIND_OTHERS,
    WAIT_UNEXPLAINED,
    WAIT_CAUSE_COUNT,
};

struct wait_split {
    int64_t seconds[WAIT_CAUSE_COUNT];
};

/* `not_eligible` and so on. */
const char *wait_cause_name(enum wait_cause cause);
/* The same in a few words, for people. */
const char *wait_cause_meaning(enum wait_cause cause);

void wait_split_add(struct wait_split *sum, const struct wait_split *part);
int64_t wait_split_total_s(const struct wait_split *split);
/* The same proportions in whole seconds that add up to `total_s`. `split` must not be empty. */
struct wait_split wait_split_scaled(const struct wait_split *split, int64_t total_s);

/* For a job that does not fit what is idle. `chunks` is how many parts of it there are. */
struct shortfall {
    int64_t chunks;
    int64_t chunks_by_devices; /* that would fit if all CPUs and memory were free */
    int64_t chunks_but_memory; /* if all memory were */
    int64_t cpus;
    int64_t usable_idle_cpus; /* on the nodes that it can use */
    int64_t idle_cpus;
};

enum wait_cause wait_cause_of_shortfall(const struct shortfall *shortfall);
