/* The statistics on standard output. `dimensions` has a bit for each that --by names. */
#pragma once

#include "formats/json.h"

/* An overview, or with `dimensions` every row of those alone. */
void print_statistics(const json_t *statistics, unsigned dimensions);
/* One row for each group, unrounded. */
void print_statistics_csv(const json_t *statistics, unsigned dimensions);
