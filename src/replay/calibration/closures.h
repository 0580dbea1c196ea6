/* The times in which a policy, or a running scheduler, kept nodes from jobs. */
#pragma once

#include "replay/calibration/past.h"

/* struct closure, by their starts, for as long as the past's jobs were about. */
GArray *closures_of(const struct past *past, const struct workload *workload);
