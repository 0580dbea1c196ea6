/* From a lull in which jobs waited to an outage: when it began, whether it was planned, and what it
 * took. */
#pragma once

#include "replay/calibration/site.h"
#include "replay/calibration/use_curve.h"

struct shaped_outage {
    int64_t start_s;
    int64_t end_s;
    int64_t level;  /* the CPUs that it left */
    int64_t lull_s; /* from when no more than those were in use */
    bool is_planned;
    int64_t jobs;
};

/* `jobs` are the struct past_job that the lull explains. */
struct shaped_outage outage_shape(const struct past *past, uint32_t pool,
                                  const struct use_curve *curve, struct lull lull,
                                  const GPtrArray *jobs);

/* Adds one pool's outages to the site's. Where they overlap, the deepest counts. */
void outages_add_shaped(struct site *site, const struct past *past, uint32_t pool, GArray *shaped);
