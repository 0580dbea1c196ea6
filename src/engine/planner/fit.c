#include "engine/planner/fit.h"

#include "engine/planner/availability_index.h"
#include "engine/planner/offers.h"

struct fitter {
    const struct timeline *timeline;
    struct availability *availability;
    struct offers offers;
    int32_t *capacities; /* by node type: the chunks of the present search that fit an empty node */
    struct agenda changes; /* when each offer must be looked at again */
};

struct fitter *fitter_new(const struct timeline *timeline)
{
    struct fitter *fitter = g_new(struct fitter, 1);
    *fitter = (struct fitter){timeline, availability_new(timeline), offers_new(timeline),
                              g_new(int32_t, timeline->cluster->node_type_count)};
    return fitter;
}

void fitter_free(struct fitter *fitter)
{
    agenda_release(&fitter->changes);
    availability_free(fitter->availability);
    offers_release(&fitter->offers);
    g_free(fitter->capacities);
    g_free(fitter);
}

static const struct node_type *node_type_of(const struct fitter *fitter,
                                            const struct node_group *node_group)
{
    return &fitter->timeline->cluster->node_types[node_group->node_type];
}

static bool is_open(const struct fit_query *query, const struct node_group *node_group)
{
    return !node_group->drained && bitset_has(query->node_types, node_group->node_type);
}

static int32_t usable_nodes(const struct fitter *fitter, const struct fit_query *query,
                            const struct node_group *node_group)
{
    if (!is_open(query, node_group))
        return 0;
    return node_groups_count_among(&fitter->timeline->node_groups, node_group, query->nodes);
}

/* Notes the capacities on the way. */
static int64_t total_when_empty(struct fitter *fitter, const struct fit_query *query)
{
    const struct timeline *timeline = fitter->timeline;
    int64_t chunks = 0;
    for (int32_t index = 0; index < timeline->cluster->node_type_count; index++) {
        const struct node_type *node_type = &timeline->cluster->node_types[index];
        if (!bitset_has(query->node_types, index))
            continue;
        fitter->capacities[index] = shape_capacity(query->shape, node_type, &node_type->total);
        chunks += timeline->supply[index].nodes * fitter->capacities[index];
    }
    if (!query->nodes)
        return chunks;
    chunks = 0;
    node_groups_foreach(node_group, &timeline->node_groups) if (is_open(query, node_group))
        chunks += (int64_t)usable_nodes(fitter, query, node_group) *
                  fitter->capacities[node_group->node_type];
    return chunks;
}

bool fit_is_possible(struct fitter *fitter, const struct fit_query *query)
{
    return total_when_empty(fitter, query) >= query->shape->chunks;
}

/* The next node group that the job may use and that may have room by `time_s`, or NULL. */
static struct offer *next_offer(struct fitter *fitter, const struct fit_query *query,
                                int64_t time_s)
{
    for (const struct node_group *node_group;
         (node_group = availability_next(fitter->availability, time_s));) {
        int32_t nodes = usable_nodes(fitter, query, node_group);
        if (nodes == 0)
            continue;
        struct offer *offer = &fitter->offers.all[fitter->offers.count++];
        offer->node_group = node_group;
        offer->nodes = nodes;
        offer->chunks = 0;
        return offer;
    }
    return NULL;
}

/* The next with room from query->from_s, or NULL. */
static const struct offer *next_useful_offer(struct fitter *fitter, const struct fit_query *query)
{
    for (struct offer *offer; (offer = next_offer(fitter, query, query->from_s));) {
        int64_t unused_s = 0;
        offer->free =
            profile_least(&offer->node_group->profile, query->from_s, query->duration_s, &unused_s);
        offer->chunks =
            shape_capacity(query->shape, node_type_of(fitter, offer->node_group), &offer->free);
        if (offer->chunks > 0)
            return offer;
        fitter->offers.count--;
    }
    return NULL;
}

/* Stops once it has enough, unless `all` are wanted. */
static bool gather_offers(struct fitter *fitter, const struct fit_query *query, bool all)
{
    int64_t chunks = 0;
    fitter->offers.count = 0;
    availability_open(fitter->availability, query->shape, query->idle_now);
    for (const struct offer *offer;
         (all || chunks < query->shape->chunks) && (offer = next_useful_offer(fitter, query));)
        chunks += (int64_t)offer->nodes * offer->chunks;
    return chunks >= query->shape->chunks;
}

/* What an offer of this rank has on nodes that are sure to go before those of any later offer. */
static int64_t chunks_ahead(const struct fitter *fitter, const struct fit_query *query,
                            const struct offer *offer, int64_t rank)
{
    if (packing_rank(fitter->timeline, offer->node_group) < rank)
        return (int64_t)offer->nodes * offer->chunks;
    return !query->nodes || bitset_has(query->nodes, offer->node_group->firsts[0]) ? offer->chunks
                                                                                   : 0;
}

/* Later node groups of the last rank may have nodes that lie between those of the offers so far. */
static void gather_rivals(struct fitter *fitter, const struct fit_query *query)
{
    const struct offers *offers = &fitter->offers;
    if (availability_next_s(fitter->availability) == TIME_NEVER)
        return;
    int64_t rank = packing_rank(fitter->timeline, offers->all[offers->count - 1].node_group);
    int64_t chunks = 0;
    for (int32_t counted = 0; availability_next_has_rank(fitter->availability, rank);) {
        while (counted < offers->count)
            chunks += chunks_ahead(fitter, query, &offers->all[counted++], rank);
        if (chunks >= query->shape->chunks || !next_useful_offer(fitter, query))
            return;
    }
}

static bool offers_come_best_first(const struct fit_query *query)
{
    return query->idle_now && !query->fewest_nodes &&
           !(query->preferred && bitset_next(query->preferred, 0) >= 0);
}

struct placement fit_place_found(struct fitter *fitter, const struct fit_query *query)
{
    return offers_choose(&fitter->offers, query);
}

bool fit_place(struct fitter *fitter, const struct fit_query *query, struct placement *placement)
{
    if (!gather_offers(fitter, query, placement && !offers_come_best_first(query)))
        return false;
    if (!placement)
        return true;
    if (offers_come_best_first(query))
        gather_rivals(fitter, query);
    *placement = fit_place_found(fitter, query);
    return true;
}

bool fit_place_nothing(struct fitter *fitter, const struct fit_query *query,
                       struct placement *placement)
{
    const struct node_groups *node_groups = &fitter->timeline->node_groups;
    bitset_foreach (first, node_groups->firsts) {
        const struct segment *segment = &node_groups->segments[first];
        struct node_share share = {first, 1};
        if (is_open(query, segment->node_group) &&
            next_stretch(query, &share.first_node, first + segment->node_count, 1) > 0) {
            *placement = (struct placement){g_memdup2(&share, sizeof share), 1};
            return true;
        }
    }
    return false;
}

/* Brings an offer up to a start at `start_s`, and returns by how many chunks it has grown. */
static int64_t renew_offer(struct fitter *fitter, const struct fit_query *query,
                           struct offer *offer, int64_t start_s)
{
    const struct profile *profile = &offer->node_group->profile;
    int32_t before = offer->chunks;
    if (offer->has_least_s != start_s)
        offer->has_least_s =
            profile_first_fit_s(profile, start_s, query->duration_s, &offer->least);
    int64_t changes_s = offer->has_least_s;
    offer->chunks = 0;
    if (changes_s == start_s) {
        offer->free = profile_least(profile, start_s, query->duration_s, &changes_s);
        offer->chunks =
            shape_capacity(query->shape, node_type_of(fitter, offer->node_group), &offer->free);
    }
    if (changes_s < TIME_NEVER)
        agenda_add(&fitter->changes, changes_s, 0, offer);
    return (int64_t)offer->nodes * (offer->chunks - before);
}

/* Brings in the node groups that may have room by `start_s`, and returns the chunks that they add.
 */
static int64_t add_offers(struct fitter *fitter, const struct fit_query *query, int64_t start_s,
                          int64_t spare_chunks)
{
    int64_t chunks = 0;
    for (struct offer *offer; (offer = next_offer(fitter, query, start_s));) {
        int64_t least =
            fitter->capacities[offer->node_group->node_type] - spare_chunks / offer->nodes;
        offer->least = shape_need(query->shape, node_type_of(fitter, offer->node_group),
                                  (int32_t)MAX(least, 1));
        offer->has_least_s = TIME_NONE;
        chunks += renew_offer(fitter, query, offer, start_s);
    }
    return chunks;
}

/* Sweeps forward in time, looking only at the node group whose offer changes next. */
int64_t fit_earliest_s(struct fitter *fitter, const struct fit_query *query, int64_t before_s)
{
    int64_t spare_chunks = total_when_empty(fitter, query) - query->shape->chunks;
    if (spare_chunks < 0)
        return TIME_NEVER;
    int64_t chunks = 0;
    fitter->offers.count = 0;
    fitter->changes.count = 0;
    availability_open(fitter->availability, query->shape, false);
    for (int64_t start_s = query->from_s; start_s < before_s;) {
        chunks += add_offers(fitter, query, start_s, spare_chunks);
        struct agenda_entry change;
        while (agenda_take(&fitter->changes, start_s, &change))
            chunks += renew_offer(fitter, query, change.item, start_s);
        if (chunks >= query->shape->chunks)
            return start_s;
        int64_t available_s = availability_next_s(fitter->availability);
        start_s = MIN(agenda_next_s(&fitter->changes), available_s);
    }
    return TIME_NEVER;
}

static bool node_group_holds(const struct fit_query *query, const struct node_group *node_group,
                             const struct resources *each)
{
    int64_t unused_s = 0;
    struct resources free =
        profile_least(&node_group->profile, query->from_s, query->duration_s, &unused_s);
    for (int slot = 0; slot < GPU_TYPES_PER_NODE; slot++)
        if (free.gpus[slot] < each->gpus[slot])
            return false;
    return is_open(query, node_group) && free.cores >= each->cores &&
           (free.memory_mib >= each->memory_mib || !node_group->profile.has_memory);
}

bool fit_holds(const struct fitter *fitter, const struct fit_query *query,
               const struct placement *placement)
{
    const struct node_groups *node_groups = &fitter->timeline->node_groups;
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        if (query->nodes &&
            bitset_count(query->nodes, share->first_node, share->node_count) < share->node_count)
            return false;
        for (int32_t node = bitset_previous(node_groups->firsts, share->first_node);
             node < share->first_node + share->node_count;
             node += node_groups->segments[node].node_count)
            if (!node_group_holds(query, node_groups->segments[node].node_group, &share->each))
                return false;
    }
    return true;
}
