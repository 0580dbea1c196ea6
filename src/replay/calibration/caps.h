/* Caps that a policy does not state. One shows as a level that was never passed, at which jobs
 * waited although there was room for them. */
#pragma once

#include "replay/calibration/site.h"
#include "replay/calibration/sweep.h"

/* Adds to the site's caps. */
void caps_find(struct site *site, const struct past *past, const struct swept_job *swept);

/* If partitions had caps on their CPUs, and all partitions' peaks fit in `cpus` side by side, they
 * had nodes of their own. This then sets the site's parts, and is true. */
bool caps_divide_cluster(struct site *site, const struct past *past, int64_t cpus);
