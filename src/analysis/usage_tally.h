/* The sums for one group of jobs. */
#pragma once

#include "analysis/cost.h"
#include "formats/json.h"

/* Of one of the things that runs hold, in the engine's units times seconds. */
struct held_tally {
    double measured_s; /* held by runs whose use is known; the rest are of those */
    double used_s;
    double idle_s;
    double saved_s;
};

enum tally_count {
    COUNT_PIECES,
    COUNT_RUN_PIECES,
    COUNT_TIMED_PIECES,
    COUNT_PIECES_WITH_CPU_S, /* those whose CPUs and run time are both known */
    COUNT_JOBS,
    COUNT_RUNS,
    COUNT_UNTIMED_RUNS,
    COUNT_NEVER_RAN,
    COUNT_UNFINISHED,
    COUNT_WAITING,
    COUNT_NEAR_MISSES,
    COUNT_MEASURED_RUNS,
    TALLY_COUNT_COUNT,
};

/* What every piece adds to each of its groups. Sums of whole numbers stay exact. */
struct plain_sums {
    uint32_t counts[TALLY_COUNT_COUNT];
    double held_s[HELD_COUNT];
    double covered_s[HELD_COUNT]; /* within the time that the input covers */
    double lost_cpu_hours;
    struct cost cost;
};

/* Starts zeroed. */
struct usage_tally {
    struct plain_sums plain;
    int64_t class_jobs[ACCURACY_CLASS_COUNT + 1];
    double class_cpu_s[ACCURACY_CLASS_COUNT + 1];
    int64_t longest_waiting_s;
    struct wait_split causes;
    struct held_tally held[HELD_COUNT];
    struct cost idle_cost;
    struct cost saved_cost;
    double energy_j;
};

/* A piece, worked out once for all its groups. */
struct piece_use {
    struct plain_sums plain;
    const struct piece *piece;
    const struct efficiency *efficiency; /* or NULL */
    const struct wait_split *split;      /* or NULL */
};

struct piece_use piece_use_of(const struct job_frame *job_frame, const struct piece *piece);
void usage_tally_add(struct usage_tally *restrict tally, const struct piece_use *restrict use);
/* `covered_s` is the time over which utilization is taken. */
void usage_tally_put(json_t *out, const struct usage_tally *tally,
                     const struct job_frame *job_frame, int64_t covered_s);
/* `efficiency`, and what was idle and could be saved. usage_tally_put includes them. */
void usage_tally_put_efficiency(json_t *out, const struct usage_tally *tally,
                                const struct job_frame_setting *setting);
