/* What the statistics say, in plain words. */
#pragma once

#include "formats/json.h"

/* Each returns an array of sentences that owns them. */
GPtrArray *findings_of(const json_t *statistics);
/* What was left out, and why. */
GPtrArray *caveats_of(const json_t *statistics);

/* `2026-01-01 to 2026-03-31 · partition gpu`. Free with g_free. */
char *scope_of(const json_t *statistics, GTimeZone *zone);
