#include "engine/planner/shortage.h"

#include "engine/planner/planner_queries.h"

bool planner_is_hopeless(struct planner *planner, const struct demand *demand, int64_t now_s)
{
    struct attempt attempt = {demand, now_s};
    if (planner->reservations->count == 0) {
        struct fit_query query = query_for(planner, &attempt);
        return demand->access.inside_only || !fit_is_possible(planner->fitter, &query);
    }
    struct allocation allocation = {0};
    bool fits = planner_fit_earliest(planner, &attempt, &allocation);
    g_free(allocation.placement.shares);
    return !fits;
}

enum shortage planner_diagnose(struct planner *planner, const struct demand *demand, int64_t now_s)
{
    struct fit_query query = query_beside_running_jobs(planner, demand);
    if (!fit_is_possible(planner->fitter, &query))
        return SHORT_OF_UP_NODES;
    if (planner_is_hopeless(planner, demand, now_s))
        return SHORT_OF_GAP;
    if (!planner_has_idle_cpus(planner, demand) || !fit_place(planner->fitter, &query, NULL))
        return SHORT_OF_IDLE_NODES;
    if (licenses_fit_s(planner, demand, TIME_NONE, 1) > TIME_NONE)
        return SHORT_OF_LICENSES;
    heed_reserved_nodes(planner, demand, now_s, &query);
    if (!fit_place(planner->fitter, &query, NULL) || counts_fit_s(planner, demand, now_s) > now_s)
        return SHORT_OF_UNRESERVED_TIME;
    return SHORT_OF_NOTHING;
}
