/* Figures on how estimates of starts, and their ranges, turned out. */
#pragma once

#include "analysis/track_record.h"
#include "formats/json.h"

/* Over those of the struct start_sample that have started. docs/replay.md has the keys. */
json_t *start_score_to_json(const GArray *samples);
