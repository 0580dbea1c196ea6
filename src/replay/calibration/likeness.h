/* How near a replay's waits are to the recorded ones, over the jobs that have both. */
#pragma once

#include "formats/json.h"
#include "replay/outcomes.h"

struct likeness {
    int64_t jobs;
    double recorded_mean_s;
    double replayed_mean_s;
    double mean_error_s;
    /* The geometric mean of the factor by which a job's wait is off, with a few minutes added to
     * both. Unlike the error in seconds, a few long waits do not decide it. */
    double typical_factor;
};

/* The outcomes are of this workload's jobs. */
struct likeness likeness_of(const struct workload *workload, const struct outcomes *outcomes);
struct likeness likeness_within(const struct workload *workload, const struct outcomes *outcomes,
                                struct job_range range);

/* So near that the replay is the recorded schedule. */
bool likeness_is_exact(const struct likeness *likeness);
/* No replay is exact whose errors add up to more, whatever becomes of its other jobs. */
double likeness_most_exact_error_s(const struct workload *workload);
/* So far from the record that what the replay says of a change cannot be trusted. */
bool likeness_is_off(const struct likeness *likeness);
/* Null where no job has a recorded start. A new reference. */
json_t *likeness_to_json(const struct likeness *likeness);
