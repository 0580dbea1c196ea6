/* From job files, or the running scheduler's history, to their figures. */
#pragma once

#include "cli/analysis/options.h"
#include "formats/json.h"

/* Reads the jobs, and returns a new reference to what `describe` makes of them, or NULL. Warnings
 * go to standard error. */
json_t *gather_figures(const struct analysis_options *options,
                       json_t *(*describe)(struct job_frame *job_frame), GError **error);
