/* Usage that accrues at a steady rate while a run lasts, decays, and may fall out of a window.
 *
 * All of that is linear, so a run is just changes of rate: up at its start, down at its end, and
 * the reverse one window later. Tallies stand at the last refresh, and later changes wait their
 * turn. Decay shrinks the unit of the tallies rather than each tally, so only those with a rate
 * need any work. */
#pragma once

#include "base/min_heap.h"
#include "model/policy.h"

struct tally {
    double usage; /* in the unit */
    double rate;
    int64_t running; /* so that rounding leaves no rate behind when nothing runs */
    int64_t remembered;
    bool is_moving;
};

struct past_run {
    int32_t holder;
    int64_t from_s;
    int64_t until_s;
    double rate;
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

/* struct past_run: what must be told again to get the same usage from `now_s` on, beside the runs
 * that are still going (struct past_run too, with no end). */
GArray *usage_of_finished_runs(const struct usage *usage, const GArray *running, int64_t now_s);
