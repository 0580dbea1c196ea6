/* The time of which a history tells the whole truth. */
#pragma once

#include "analysis/job_frame.h"

/* From the first submission to the last end; the wrong way round if no row has a date. */
struct span coverage_extent(const struct job_frame *job_frame);

/* A dump of a period, as from `sacct -S`, has a few jobs from long before it: those that were still
 * there when it began. The machine then seems all but empty. This is the extent without such a
 * lead-in, and without the like at its end. */
struct span coverage_of(const struct job_frame *job_frame, struct span extent);
