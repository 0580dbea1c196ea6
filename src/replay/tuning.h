/* Searches values of a policy on the earlier part of a history, and tests the best on the rest. */
#pragma once

#include "analysis/parallel.h"
#include "replay/calibration/calibration.h"
#include "replay/goal.h"
#include "replay/knob.h"
#include "replay/trial.h"

struct tuning_request {
    const char *name; /* of the policy to start from */
    const struct policy_source *source;
    struct workload *workload; /* as it was read; it is prepared and varied */
    const struct variation *variation;
    const GPtrArray *knobs; /* struct knob; at least one */
    struct goal goal;
    double fit_fraction; /* of the jobs */
    int32_t budget;      /* replays in the search */
    int32_t seed;
    int64_t period_s; /* 0: to suit the history */
    struct workers workers;
    const struct calibration *calibration; /* or NULL */
    bool is_varied;                        /* so that the policy as it is is not the baseline */
    int32_t repeats;                       /* of the test; below 0: to suit the history */
};

/* What `mete tune --json` prints; docs/what-if.md has the keys. NULL on error; to find nothing that
 * meets the requirements is none. Sets *lost_hardware as a trial does. */
json_t *tuning_run(const struct tuning_request *request, bool *lost_hardware, GError **error);
