/* Why jobs waited, as the `causes` of waits, replays and statistics. */
#pragma once

#include "formats/json.h"
#include "model/wait_cause.h"

/* The seconds by the causes' names. A new reference. */
json_t *wait_split_to_json(const struct wait_split *split);
