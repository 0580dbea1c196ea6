#include "engine/planner/lone_node.h"

static struct need need_of(const struct timeline *timeline, const struct shape *shape)
{
    return shape_need(shape, timeline->cluster->node_types, shape->chunks);
}

bool lone_node_fits(const struct timeline *timeline, const struct fit_query *query)
{
    struct need need = need_of(timeline, query->shape);
    return profile_has_room(&timeline->node_groups.slots->profile, query->from_s, query->duration_s,
                            &need);
}

int64_t lone_node_earliest_s(const struct timeline *timeline, const struct fit_query *query,
                             int64_t before_s)
{
    struct need need = need_of(timeline, query->shape);
    int64_t start_s = profile_first_fit_s(&timeline->node_groups.slots->profile, query->from_s,
                                          query->duration_s, &need);
    return start_s < before_s ? start_s : TIME_NEVER;
}

struct placement lone_node_place(const struct timeline *timeline, const struct fit_query *query)
{
    const struct shape *shape = query->shape;
    struct resources block = shape_block(shape, timeline->cluster->node_types, 0, shape->chunks);
    struct node_share *share = g_new(struct node_share, 1);
    *share = (struct node_share){0, 1, {block.cores, block.memory_mib}};
    return (struct placement){share, 1};
}
