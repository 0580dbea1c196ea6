/* Every figure about a history, as the one JSON object that docs/reports.md describes. The text,
 * the CSV and the HTML report are all made from it. */
#pragma once

#include "analysis/census.h"
#include "formats/json.h"

/* The census must be closed. A new reference. */
json_t *statistics_of(const struct census *census);
