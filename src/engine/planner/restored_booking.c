/* A stored booking names nodes and amounts, which a new policy may not give the job. */
#include "engine/planner/planner.h"

#include <string.h>

static bool takes(const struct shape *shape, const struct node_type *node_type, int32_t chunks,
                  const struct resources *share)
{
    struct resources needed = shape_share(shape, node_type, share, 0, chunks);
    return chunks > 0 && memcmp(&needed, share, sizeof needed) == 0;
}

/* Whether the job's chunks can be spread so that each node gives just its share. Whole cores and
 * nodes hold a range of counts. */
static bool suits(const struct cluster *cluster, const struct shape *shape,
                  const struct placement *placement)
{
    int64_t least_chunks = 0;
    int64_t most_chunks = 0;
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        const struct node_type *node_type =
            &cluster->node_types[cluster->node_type_of_node[share->first_node]];
        int32_t chunks = shape_capacity(shape, node_type, &share->each);
        if (!takes(shape, node_type, chunks, &share->each))
            return false;
        most_chunks += (int64_t)chunks * share->node_count;
        while (takes(shape, node_type, chunks - 1, &share->each))
            chunks--;
        least_chunks += (int64_t)chunks * share->node_count;
    }
    return least_chunks <= shape->chunks && shape->chunks <= most_chunks;
}

struct allocation planner_restore_booking(struct planner *planner, const struct demand *demand,
                                          int64_t start_s, struct placement placement)
{
    const struct shape *shape = &demand->shape;
    planner->imposed_count++;
    if (!suits(planner->cluster, shape, &placement))
        placement.count = 0;
    return (struct allocation){
        placement,
        placement_cpus(planner->cluster->policy, &placement),
        start_s,
        start_s + demand->estimate_s,
        start_s + demand->access.limit_s,
        reservations_confine(planner->reservations, &demand->access, &placement, start_s)};
}
