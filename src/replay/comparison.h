/* One history under several policies, beside what really happened. */
#pragma once

#include "replay/calibration/calibration.h"

struct comparison_request {
    name_list names;      /* of the policies; the others are measured against the first */
    struct trial *trials; /* one for each name; they are run */
    size_t count;
    struct workload *workload; /* as it was read; it is prepared for the largest cluster */
    const struct variation *variation;
    int64_t period_s; /* 0: to suit the history */
    struct workers workers;
    const struct calibration *calibration; /* or NULL */
    bool is_varied;                        /* so that the first trial is not the baseline */
    bool has_feedback;
    int32_t repeats; /* below 0: to suit the history */
    int64_t from_s;  /* the jobs submitted from then, and before until_s, are judged */
    int64_t until_s;
};

/* What `mete compare --json` prints; docs/what-if.md has the keys. NULL on error. */
json_t *comparison_run(const struct comparison_request *request, GError **error);
