/* A history cut into periods, whose differences tell how far a mean can be trusted. Jobs of one
 * period queue behind each other, so the period and not the job is the unit of chance. */
#pragma once

#include "replay/tally.h"
#include "replay/trial.h"

typedef struct periods {
    int64_t first_s;
    int64_t length_s;
    uint32_t count;
    struct job_range *jobs; /* those submitted in each */
} Periods;

/* Of a range of the workload that is not empty. With `length_s` 0, the length suits its span. */
struct periods periods_of(const struct workload *workload, struct job_range range,
                          int64_t length_s);
void periods_clear(struct periods *periods);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Periods, periods_clear)

/* An array with an object for each group. Under each job_mean_key it has the `difference` from
 * `before` to `after`, the `low` and `high` ends of its 95% interval (null with too few periods),
 * and a `verdict`: `better`, `worse`, `same` or `unclear`. The interval has the scatter of the
 * trials' repeats in it too. */
json_t *periods_compare(const struct periods *periods, const struct trial *before,
                        const struct trial *after, struct grouping groups);
/* The one object for all jobs. */
json_t *periods_compare_whole(const struct periods *periods, const struct trial *before,
                              const struct trial *after);

/* Makes every `better` and `worse` anywhere in it `unclear`. */
void withhold_verdicts(json_t *result);
