/* What a spreadsheet or a data frame does to a column, which shows only across several rows. */
#pragma once

#include "formats/jobs/layout.h"

/* Sets the places' `is_in_days` and `has_points` from the first rows, which `cells` can cut. */
void spreadsheet_study(struct layout *layout, struct cells *cells, char **rows,
                       const struct job_file *file);
