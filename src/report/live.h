/* The state of a running scheduler, for people and for Prometheus.
 *
 * `status` has the replies to `policy` and `nodes` under those names, `limits` with a row for each
 * cap, `now`, `writable`, `near_misses`, and `queues`: the jobs and CPUs for each partition, state
 * and reason. */
#pragma once

#include "formats/json.h"

/* Free each with g_free. */
char *dashboard_html(const json_t *status);
char *metrics_text(const json_t *status);
/* The same for all visitors. Its script asks the JSON API for the rest. */
char *portal_html(void);
