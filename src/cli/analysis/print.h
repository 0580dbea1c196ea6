/* The statistics on standard output. */
#pragma once

#include "analysis/job_frame.h"
#include "formats/json.h"

/* An overview, or every row of the dimensions that the query names. */
void print_statistics(const json_t *statistics, const struct query *query);
