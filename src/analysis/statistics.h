/* Every figure about a history, as the one JSON object that docs/reports.md describes. The text,
 * the CSV and the HTML report are all made from it. */
#pragma once

#include "analysis/job_frame.h"
#include "formats/json.h"

/* The job frame must be closed. A new reference. */
json_t *statistics_of(const struct job_frame *job_frame);
