/* Figures over any set of jobs' outcomes; docs/what-if.md defines them. */
#pragma once

#include "formats/json.h"
#include "replay/outcomes.h"

/* The figures that are means over jobs, and so have intervals. */
enum job_mean {
    MEAN_WAIT,
    MEAN_SLOWDOWN,
    MEAN_NEW_WORK_WAIT,
    JOB_MEAN_COUNT,
};

/* `mean_wait_s` and so on. */
const char *job_mean_key(enum job_mean mean);

struct mean {
    double sum;
    double count;
};

/* NaN if it is of nothing. */
double mean_value(struct mean mean);
/* Counts a job in each of JOB_MEAN_COUNT means that it belongs to. */
void means_add(struct mean *means, const struct outcome *job);

/* Jobs sorted into groups. With `of_job` NULL, all are in group 0. */
struct grouping {
    const uint32_t *of_job;
    uint32_t count;
};

static inline struct job_range all_jobs(const struct outcomes *outcomes)
{
    return (struct job_range){0, outcomes->count};
}

/* An array with an object for each group: `finished`, `unfinished`, the three means,
 * `median_wait_s`, `p95_wait_s`, `max_wait_s`, `cpu_hours` and, of a replay, `near_misses`,
 * `charge` and `money`. */
json_t *tally_groups(const struct outcomes *outcomes, struct job_range range,
                     struct grouping groups);
/* One such object for the window, with `utilization` and the `fairness` between `users`. The
 * outcomes must have a log. */
json_t *tally_whole(const struct outcomes *outcomes, struct window window, struct grouping users);
