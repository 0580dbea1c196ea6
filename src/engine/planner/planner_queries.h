/* The questions that fitting and diagnosis both put to nodes, licences and reservations. They are
 * inline because every fit asks them. */
#pragma once

#include "engine/planner/planner.h"

/* The question for the nodes, with reservations left out. */
static inline struct fit_query query_for(struct planner *planner, const struct attempt *attempt)
{
    const struct shape *shape = &attempt->demand->shape;
    struct fit_query query = {.shape = shape,
                              .node_types = shape->node_types,
                              .nodes = shape->nodes,
                              .from_s = attempt->start_s,
                              .origin_s = attempt->start_s,
                              .duration_s = attempt->demand->estimate_s,
                              .fewest_nodes = attempt->fewest_nodes};
    if (attempt->barred) {
        bitset_clear(planner->nodes);
        shape_add_nodes(shape, planner->cluster, planner->nodes);
        bitset_remove_all(planner->nodes, attempt->barred);
        query.nodes = planner->nodes;
    }
    return query;
}

static inline struct fit_query query_beside_running_jobs(struct planner *planner,
                                                         const struct demand *demand)
{
    struct fit_query query = query_for(planner, &(struct attempt){demand, TIME_NONE});
    query.duration_s = 1;
    query.idle_now = true;
    return query;
}

/* Closes reserved nodes to the query, and returns the first later start for which they differ. */
static inline int64_t heed_reserved_nodes(struct planner *planner, const struct demand *demand,
                                          int64_t start_s, struct fit_query *query)
{
    if (planner->reservations->count == 0 && !demand->access.inside_only)
        return TIME_NEVER;
    bitset_assign(planner->node_types, demand->shape.node_types);
    query->node_types = planner->node_types;
    query->preferred = planner->preferred;
    return reservations_narrow(planner->reservations, &demand->access, start_s, planner->node_types,
                               planner->preferred);
}

static inline int64_t licenses_fit_s(const struct planner *planner, const struct demand *demand,
                                     int64_t start_s, int64_t duration_s)
{
    for (int32_t i = 0; i < demand->license_count && start_s < TIME_NEVER; i++)
        start_s = profile_first_fit_s(&planner->licenses[demand->licenses[i].license], start_s,
                                      duration_s, &(struct need){demand->licenses[i].count});
    return start_s;
}

/* Before the nodes are chosen. */
static inline int64_t counts_fit_s(struct planner *planner, const struct demand *demand,
                                   int64_t start_s)
{
    return reservations_count_fit_s(planner->reservations, &demand->access, NULL,
                                    demand->shape.cpus, planner->timeline->up_cpus, start_s);
}

static inline int64_t counts_allow_s(struct planner *planner, const struct demand *demand,
                                     const struct allocation *allocation)
{
    return reservations_count_fit_s(planner->reservations, &demand->access, &allocation->placement,
                                    allocation->cpus, planner->timeline->up_cpus,
                                    allocation->from_s);
}
