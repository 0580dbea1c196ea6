#include "engine/planner/timeline.h"

#include <string.h>

/* Counts what a bloc has idle into (+1) or out of (-1) the totals. */
static void tally_idle(struct timeline *timeline, const struct bloc *bloc, int sign)
{
    if (bloc->drained)
        return;
    const struct hardware *hardware = timeline->cluster->kinds[bloc->kind].hardware;
    struct supply *supply = &timeline->supply[bloc->kind];
    int64_t nodes = (int64_t)sign * bloc->node_count;
    int64_t idle_cpus = nodes * MAX(bloc_idle(bloc)->cores, 0) * hardware->threads_per_core;
    supply->idle_cpus += idle_cpus;
    timeline->idle_cpus += idle_cpus;
    if (bloc->profile.has_gpus)
        supply->idle_gpus += nodes * gpus_in_slots(bloc_idle(bloc), (1U << GPU_TYPES_PER_NODE) - 1);
}

static void tally(struct timeline *timeline, const struct bloc *bloc, int sign)
{
    int64_t nodes = bloc->drained ? 0 : (int64_t)sign * bloc->node_count;
    timeline->supply[bloc->kind].nodes += nodes;
    timeline->up_cpus += nodes * hardware_cpus(timeline->cluster->kinds[bloc->kind].hardware);
    tally_idle(timeline, bloc, sign);
}

struct timeline *timeline_new(const struct cluster *cluster)
{
    struct timeline *timeline = g_new(struct timeline, 1);
    *timeline =
        (struct timeline){cluster, blocs_new(cluster), g_new0(struct supply, cluster->kind_count)};
    blocs_foreach (bloc, &timeline->blocs)
        tally(timeline, bloc, +1);
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    blocs_release(&timeline->blocs);
    g_free(timeline->supply);
    g_free(timeline);
}

static void add_to_bloc(struct timeline *timeline, struct bloc *bloc, const struct resources *each,
                        int64_t from_s, int64_t until_s, int sign)
{
    if (from_s != TIME_NONE) {
        bloc->bookings -= sign;
        profile_add(&bloc->profile, from_s, until_s, each, sign);
        return;
    }
    tally_idle(timeline, bloc, -1);
    profile_add(&bloc->profile, from_s, until_s, each, sign);
    tally_idle(timeline, bloc, +1);
}

void timeline_add(struct timeline *timeline, const struct placement *placement, int64_t from_s,
                  int64_t until_s, int sign)
{
    struct blocs *blocs = &timeline->blocs;
    const struct node_share *shares = placement->shares;
    for (int32_t first = 0, end = 1; first < placement->count; first = end++) {
        const struct resources *each = &shares[first].each;
        while (end < placement->count && memcmp(&shares[end].each, each, sizeof *each) == 0)
            end++;
        blocs_isolate(blocs, &shares[first], end - first);
        for (int32_t i = 0; i < blocs->isolated_count; i++)
            add_to_bloc(timeline, blocs->isolated[i], each, from_s, until_s, sign);
        blocs_settle(blocs);
    }
}

void timeline_drain(struct timeline *timeline, int32_t node, bool drained)
{
    blocs_isolate(&timeline->blocs, &(struct node_share){node, 1}, 1);
    struct bloc *bloc = timeline->blocs.isolated[0];
    tally(timeline, bloc, -1);
    bloc->drained = drained;
    tally(timeline, bloc, +1);
    blocs_settle(&timeline->blocs);
}

int64_t timeline_last_end_s(const struct timeline *timeline)
{
    int64_t last_s = TIME_NONE;
    blocs_foreach (bloc, &timeline->blocs)
        last_s = MAX(last_s, bloc->profile.steps[bloc->profile.count - 1].from_s);
    return last_s;
}
