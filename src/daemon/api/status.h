/* What the dashboard and the metrics may know; report/live.h describes it. */
#pragma once

#include "daemon/core/scheduler.h"
#include "formats/json.h"

/* A new reference. Only with `with_jobs` does it list jobs, and forecast their starts. */
json_t *status_json(struct scheduler *scheduler, bool with_jobs);
