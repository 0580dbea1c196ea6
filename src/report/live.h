/* The state of a running scheduler, for people and for Prometheus.
 *
 * `status` has the replies to `policy`, `nodes`, `shares` and `limits` under those names,
 * `balances` in service units, `now`, `writable`, `near_misses`, the first jobs that are `running`
 * and `waiting`, and `queues`: the jobs and CPUs for each partition, state and reason. */
#pragma once

#include "formats/json.h"

/* Free each with g_free. */
char *dashboard_html(const json_t *status);
char *metrics_text(const json_t *status);
