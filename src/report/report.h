/* The usage report. */
#pragma once

#include "analysis/job_frame.h"
#include "formats/json.h"

/* One HTML file from the statistics that the query gave. Free with g_free. */
char *report_html(const json_t *statistics, const struct query *query);
