/* The fair-share tree as JSON, the same for a live scheduler and a history. */
#pragma once

#include "engine/view.h"
#include "formats/json.h"

/* A new array with a row for every account and user, depth first. */
json_t *shares_to_json(struct engine *engine);
/* The same, from what engine_shares gave. */
json_t *share_rows_to_json(const GArray *rows);
