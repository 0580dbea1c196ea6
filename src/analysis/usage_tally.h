/* The sums for one group of jobs. */
#pragma once

#include "analysis/pieces.h"
#include "formats/json.h"

/* Of one of the things that runs hold, in the engine's units times seconds. */
struct held_tally {
    double held_s;     /* sums of whole numbers stay exact */
    double covered_s;  /* within the time that the input covers */
    double measured_s; /* held by runs whose use is known; the rest are of those */
    double used_s;
    double idle_s;
    double saved_s;
};

/* Starts zeroed. Charges are in micro_units. */
struct usage_tally {
    int64_t pieces;
    int64_t run_pieces;
    int64_t timed_pieces;
    int64_t pieces_with_cpu_s; /* those whose CPUs and run time are both known */
    int64_t jobs;
    int64_t runs;
    int64_t untimed_runs;
    int64_t never_ran;
    int64_t unfinished;
    int64_t waiting;
    int64_t longest_waiting_s;
    int64_t near_misses;
    struct wait_split causes;
    struct held_tally held[HELD_COUNT];
    double lost_cpu_hours;
    double charge;
    int64_t measured_runs;
    double idle_charge;
    double saved_charge;
    double energy_j;
    int64_t class_jobs[ACCURACY_CLASS_COUNT + 1];
    double class_cpu_s[ACCURACY_CLASS_COUNT + 1];
};

void usage_tally_add(struct usage_tally *tally, const struct job_frame *job_frame,
                     const struct piece *piece);
/* `covered_s` is the time over which utilization is taken. */
void usage_tally_put(json_t *out, const struct usage_tally *tally,
                     const struct job_frame *job_frame, int64_t covered_s);
/* `efficiency`, and what was idle and could be saved. usage_tally_put includes them. */
void usage_tally_put_efficiency(json_t *out, const struct usage_tally *tally,
                                const struct job_frame_setting *setting);
