/* From job files, or the running scheduler's history, to their statistics. */
#pragma once

#include "cli/analysis/options.h"
#include "formats/json.h"

/* A new reference, or NULL. Warnings go to standard error. */
json_t *gather_statistics(const struct analysis_options *options, GError **error);
