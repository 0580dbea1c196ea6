/* How one job is judged, in a replay and in a history alike. */
#pragma once

#include "model/job.h"

/* Time in the system over run time. A job shorter than `bound_s` counts as that long. */
static inline double slowdown(int64_t wait_s, int64_t runtime_s, int64_t bound_s)
{
    return MAX(1.0, (double)(wait_s + runtime_s) / (double)MAX(runtime_s, bound_s));
}

/* The count is taken at the job's submission: after that instant's ends, and before its pass. So a
 * run that is evicted at that instant still counts. */
static inline bool is_new_work(int64_t running_jobs_of_account)
{
    return running_jobs_of_account == 0;
}

enum accuracy_class {
    ACCURACY_NO_STAYER,
    ACCURACY_UNDERSTAYER,
    ACCURACY_NORMAL,
    ACCURACY_OVERSTAYER,
    ACCURACY_CLASS_COUNT,
    ACCURACY_UNKNOWN = ACCURACY_CLASS_COUNT,
};

struct accuracy_rules {
    int64_t no_stay_runtime_s; /* a no-stayer ran at most so long */
    int64_t no_stay_limit_s;   /* under a limit of at least this */
    double understay_below;
};

#define DEFAULT_ACCURACY_RULES ((struct accuracy_rules){MINUTE_S, 10 * MINUTE_S, 2.0 / 3})

/* For a run that is over, under a finite limit. */
enum accuracy_class accuracy_classify(const struct accuracy_rules *rules, int64_t runtime_s,
                                      int64_t time_limit_s, bool timed_out);
/* `no_stayer` and so on. */
const char *accuracy_class_name(enum accuracy_class class);
