/* The driver that runs a workload through the engine on a simulated clock. */
#pragma once

#include "replay/estimate_check.h"
#include "replay/feedback.h"
#include "replay/outcomes.h"
#include "replay/schedule.h"
#include "replay/summary.h"
#include "replay/time_cuts.h"
#include "replay/wait_meter.h"
#include "replay/workload.h"

struct replay_options {
    struct schedule *schedule; /* filled, if not NULL */
    /* Called now and then with the jobs that are over, if not NULL. */
    void (*progress)(void *context, int64_t done, int64_t total);
    void *context;
    struct outcomes *outcomes;        /* filled, if not NULL */
    struct feedback *feedback;        /* made for this workload; NULL: jobs arrive as recorded */
    struct estimate_check *estimates; /* filled, if not NULL */
    struct wait_meter *waits;         /* filled, if not NULL */
    struct time_cuts *time_cuts;      /* made and counted, if not NULL */
    /* What the summary is about, with the jobs by their places in the record; NULL: all. */
    const struct window *judged;
    bool skips_near_misses; /* which is quicker where many jobs book, and changes no start */
    /* If not 0, it needs `outcomes`, and is given up once their waits' errors add up to more. */
    double most_error_s;
};

/* The workload must have been prepared for this policy's cluster. NULL on error. */
struct summary *replay_run(struct policy *policy, const struct workload *workload,
                           const struct replay_options *options, GError **error);
