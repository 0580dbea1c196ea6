#pragma once

#include "formats/json.h"

/* An array as one job, with `tasks`, a list of jobs as clients see them, which it takes over. */
json_t *array_json(int64_t array_id, json_t *tasks);
