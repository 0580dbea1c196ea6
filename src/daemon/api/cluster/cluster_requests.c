/* Questions about the cluster, which anyone may ask: `nodes`, `limits` and `policy`. */
#include "daemon/api/cluster/limits_json.h"
#include "daemon/api/cluster/nodes_json.h"
#include "daemon/api/handlers.h"
#include "daemon/api/pages.h"
#include "daemon/core/scheduler.h"
#include "daemon/core/site_policy.h"
#include "store/runs.h"

static json_t *nodes(struct request *request, GError **error G_GNUC_UNUSED)
{
    struct row_range range = page_rows_asked_for(request, (size_t)request->policy->node_count);
    return page_of_rows(nodes_json(request, (int32_t)range.first, (int32_t)range.end), range);
}

/* The driver's status stands under the driver's name. */
static json_t *policy(struct request *request, GError **error G_GNUC_UNUSED)
{
    g_autofree char *origin = site_policy_origin(request->store);
    g_autofree char *cluster = site_policy_cluster(request->store);
    const struct billing_rules *billing = &request->policy->billing;
    const struct driver *driver = request->scheduler->driver;
    return json_pack(
        "{so so ss so ss sI so so}", "origin", json_text(origin), "cluster", json_text(cluster),
        "backend", driver->ops->name, driver->ops->name, driver_status(driver), "timezone",
        g_time_zone_get_identifier(request->policy->zone), "cpus",
        (json_int_t)policy_cpu_count(request->policy), "currency", json_text(billing->currency),
        "money_per_unit", json_figure(billing->money_per_unit));
}

static json_t *near_misses(struct request *request, GError **error G_GNUC_UNUSED)
{
    return json_integer(run_store_near_misses(request->store));
}

const struct request_type cluster_requests[] = {
    {"nodes", nodes},
    {"limits", limits_request},
    {"policy", policy},
    {"near-misses", near_misses},
    {0},
};
