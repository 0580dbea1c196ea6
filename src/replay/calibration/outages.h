/* Outages that a policy does not state. One shows as a time in which use stayed under some level,
 * while several users' jobs waited that would have fitted above it. */
#pragma once

#include "replay/calibration/site.h"
#include "replay/calibration/sweep.h"

/* Adds to the site's outages. */
void outages_find(struct site *site, const struct past *past, const struct swept_job *swept);
