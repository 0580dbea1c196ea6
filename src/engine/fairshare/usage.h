/* Usage that accrues at a steady rate while a run lasts, decays, and may fall out of a window.
 *
 * All of that is linear, so a run is just changes of rate: up at its start, down at its end, and
 * the reverse one window later. Tallies stand at the last refresh, and later changes wait their
 * turn. Decay shrinks the unit of the tallies rather than each tally, so only those with a rate
 * need any work. */
#pragma once

#include "base/min_heap.h"
#include "model/policy.h"

/* What has ended is kept apart from what is still changing. In one sum, old usage would be lost in
 * the rounding of a start and an end that cancel. */
struct tally {
    double usage;  /* in the unit; the sum of the next two */
    double closed; /* by runs, and the forgetting of runs, that have ended */
    double open;
    double rate;
    int64_t open_count;
    int64_t remembered;
    bool is_moving;
};

struct past_run {
    int32_t holder;
    int64_t from_s;
    int64_t until_s;
    double rate;
    bool is_sum; /* one second that stands for all of a holder's usage until then */
};

struct usage {
    const struct fairshare_rules *rules;
    GArray *tallies; /* struct tally, by holder */
    double unit;
    bool was_rescaled; /* by the last settling, which then changed every tally */
    int64_t as_of_s;
    GArray *moving;  /* the holders with a rate, and others whom the last settling changed */
    GArray *changes; /* runs' starts and ends, in no order */
    struct min_heap forgettings;
    int64_t forgetting_count;
};

struct usage usage_new(const struct fairshare_rules *rules, int64_t now_s);
void usage_release(struct usage *usage);
/* Holders are numbered from 0. */
void usage_add_holder(struct usage *usage);

/* Either may be told late. */
void usage_begin(struct usage *usage, int32_t holder, double rate, int64_t from_s);
void usage_end(struct usage *usage, const struct past_run *run);

/* Moves the tallies on to `time_s`, which must not be in the future. */
void usage_settle(struct usage *usage, int64_t time_s);
/* Each holder's usage at `time_s`, which is not before the tallies' time. Free with g_free. */
double *usage_at(const struct usage *usage, int64_t time_s);

/* struct past_run: what must be told again to get the same usage from the tallies' time on, beside
 * the runs that are still going. */
GArray *usage_of_finished_runs(const struct usage *usage);
