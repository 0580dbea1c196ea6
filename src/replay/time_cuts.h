/* A job that did run is not refused for its time limit. That is cut to the longest that the policy
 * allows, and work that no longer fits goes on in further runs. */
#pragma once

#include "engine/view.h"

struct time_cuts {
    int64_t names_dropped; /* of a partition or QOS that this policy lacks */
    int64_t limits_cut;
    int64_t jobs_continued;
    int64_t further_runs;
};

/* int64_t: every bound that the policy puts on a time limit, the longest first. */
GArray *time_bounds_of(const struct policy *policy);
/* The longest of those with which the request is taken, or 0 if it needs none or none will do. */
int64_t time_cut_s(const GArray *bounds_s, struct engine *engine, struct job_request request);
/* The next of the fewest equal runs in which so much work keeps to the limit. */
int64_t time_piece_s(int64_t work_s, int64_t limit_s);
