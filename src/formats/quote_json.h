/* What a job would cost, as `mete quote --json` prints it. */
#pragma once

#include "engine/view.h"
#include "formats/json.h"

/* A new reference. */
/* `task_count` is 0 for a lone job. */
json_t *quote_to_json(struct engine *engine, const struct job_request *request,
                      const struct quote *quote, int32_t task_count);
