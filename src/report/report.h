/* The usage report. */
#pragma once

#include "formats/json.h"

/* One HTML file from the statistics. `dimensions` has a bit for each enum dimension that is to get
 * its tables; 0 leaves the choice to the report. Free with g_free. */
char *report_html(const json_t *statistics, unsigned dimensions);
