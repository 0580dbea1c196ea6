/* What a job would cost, as `mete quote --json` prints it. */
#pragma once

#include "engine/view.h"
#include "formats/json.h"

/* A new reference. */
json_t *quote_to_json(struct engine *engine, const struct job_request *request,
                      const struct quote *quote);
