#include "engine/fit.h"

#include "engine/vacancies.h"

/* What a segment can do for the job. */
struct offer {
    const struct segment *segment;
    int32_t nodes;
    int32_t chunks; /* on each node */
    /* For choosing: */
    struct resources free;
    /* For searching: with less than this on each node, all the others could not make up for it. */
    struct need least;
    int64_t has_least_s; /* a start at which it is known to have that much */
};

struct fitter {
    const struct timeline *timeline;
    struct vacancies *vacancies;
    struct offer *offers; /* room for one for each node */
    int32_t offer_count;
    GArray *shares;
    struct agenda changes; /* when each offer must be looked at again */
};

struct fitter *fitter_new(const struct timeline *timeline)
{
    struct fitter *fitter = g_new0(struct fitter, 1);
    fitter->timeline = timeline;
    fitter->vacancies = vacancies_new(timeline);
    fitter->offers = g_new(struct offer, timeline->firsts->size);
    fitter->shares = g_array_new(FALSE, FALSE, sizeof(struct node_share));
    return fitter;
}

void fitter_free(struct fitter *fitter)
{
    agenda_release(&fitter->changes);
    vacancies_free(fitter->vacancies);
    g_array_unref(fitter->shares);
    g_free(fitter->offers);
    g_free(fitter);
}

static const struct kind *kind_of(const struct fitter *fitter, const struct segment *segment)
{
    return &fitter->timeline->cluster->kinds[segment->kind];
}

static int32_t usable_nodes(const struct fit_query *query, const struct segment *segment)
{
    if (segment->drained || !bitset_has(query->kinds, segment->kind))
        return 0;
    if (query->nodes)
        return bitset_count(query->nodes, segment->first_node, segment->node_count);
    return segment->node_count;
}

static int32_t capacity_when_empty(const struct fit_query *query, const struct kind *kind)
{
    return shape_capacity(query->shape, kind, &kind->total);
}

static int64_t total_when_empty(const struct fitter *fitter, const struct fit_query *query)
{
    const struct timeline *timeline = fitter->timeline;
    int64_t chunks = 0;
    if (!query->nodes) {
        bitset_foreach (kind, query->kinds)
            chunks += timeline->supply[kind].nodes *
                      capacity_when_empty(query, &timeline->cluster->kinds[kind]);
        return chunks;
    }
    bitset_foreach (first, timeline->firsts) {
        const struct segment *segment = &timeline->segments[first];
        chunks += (int64_t)usable_nodes(query, segment) *
                  capacity_when_empty(query, kind_of(fitter, segment));
    }
    return chunks;
}

bool fit_is_possible(const struct fitter *fitter, const struct fit_query *query)
{
    return total_when_empty(fitter, query) >= query->shape->chunks;
}

static int64_t rank_of(const struct fitter *fitter, const struct fit_query *query,
                       const struct offer *offer)
{
    if (query->fewest_nodes)
        return -offer->chunks;
    bool preferred = query->preferred && bitset_has(query->preferred, offer->segment->kind);
    return packing_rank(fitter->timeline, offer->segment) + (preferred ? 0 : PACKING_RANKS);
}

/* The next segment that the job may use and that may have room by `time_s`, or NULL. */
static struct offer *next_offer(struct fitter *fitter, const struct fit_query *query,
                                int64_t time_s)
{
    for (const struct segment *segment; (segment = vacancies_next(fitter->vacancies, time_s));) {
        int32_t nodes = usable_nodes(query, segment);
        if (nodes == 0)
            continue;
        struct offer *offer = &fitter->offers[fitter->offer_count++];
        *offer = (struct offer){segment, nodes, .has_least_s = TIME_NONE};
        return offer;
    }
    return NULL;
}

/* Stops once it has enough, unless `all` are wanted. */
static int64_t gather_offers(struct fitter *fitter, const struct fit_query *query, bool all)
{
    int64_t chunks = 0;
    int64_t unused_s = 0;
    fitter->offer_count = 0;
    vacancies_open(fitter->vacancies, query->shape);
    while (all || chunks < query->shape->chunks) {
        struct offer *offer =
            next_offer(fitter, query, query->idle_now ? VACANT_NOW : query->from_s);
        if (!offer)
            break;
        offer->free =
            profile_least(&offer->segment->profile, query->from_s, query->duration_s, &unused_s);
        offer->chunks = shape_capacity(query->shape, kind_of(fitter, offer->segment), &offer->free);
        chunks += (int64_t)offer->nodes * offer->chunks;
        fitter->offer_count -= offer->chunks == 0;
    }
    return chunks;
}

static bool offers_come_best_first(const struct fit_query *query)
{
    return query->idle_now && !query->fewest_nodes &&
           !(query->preferred && bitset_next(query->preferred, 0) >= 0);
}

/* The next stretch of usable nodes in [*node, end), at most `most` long. Returns its length. */
static int32_t next_stretch(const struct fit_query *query, int32_t *node, int32_t end, int32_t most)
{
    if (!query->nodes)
        return MIN(end - *node, most);
    while (*node < end && !bitset_has(query->nodes, *node))
        ++*node;
    int32_t length = 0;
    while (length < most && *node + length < end && bitset_has(query->nodes, *node + length))
        length++;
    return length;
}

/* Puts as many chunks as it can on the offer's nodes, and returns the new count of placed ones. */
static int32_t accept(struct fitter *fitter, const struct fit_query *query,
                      const struct offer *offer, int32_t placed)
{
    const struct shape *shape = query->shape;
    int32_t node = offer->segment->first_node;
    int32_t end = node + offer->segment->node_count;
    while (placed < shape->chunks) {
        int32_t chunks = MIN(offer->chunks, shape->chunks - placed);
        int32_t length = next_stretch(query, &node, end, shape_nodes_alike(shape, placed, chunks));
        if (length == 0)
            break;
        struct node_share share = {node, length,
                                   shape_share(shape, kind_of(fitter, offer->segment), &offer->free,
                                               query->padded ? 0 : placed, chunks)};
        g_array_append_val(fitter->shares, share);
        placed += length * chunks;
        node += length;
    }
    return placed;
}

struct placement fit_place_found(struct fitter *fitter, const struct fit_query *query)
{
    /* A heap, since most jobs need only the first few offers. */
    struct agenda *ranking = &fitter->changes;
    ranking->count = 0;
    for (int32_t i = 0; i < fitter->offer_count; i++) {
        struct offer *offer = &fitter->offers[i];
        if (offer->chunks > 0)
            agenda_add(ranking, rank_of(fitter, query, offer), offer->segment->first_node, offer);
    }
    g_array_set_size(fitter->shares, 0);
    struct agenda_entry best;
    for (int32_t placed = 0;
         placed < query->shape->chunks && agenda_take(ranking, TIME_NEVER, &best);)
        placed = accept(fitter, query, best.item, placed);
    return placement_from_shares(fitter->timeline->cluster->policy, fitter->shares);
}

bool fit_place(struct fitter *fitter, const struct fit_query *query, struct placement *placement)
{
    bool needs_all = placement && !offers_come_best_first(query);
    if (gather_offers(fitter, query, needs_all) < query->shape->chunks)
        return false;
    if (placement)
        *placement = fit_place_found(fitter, query);
    return true;
}

bool fit_place_nothing(struct fitter *fitter, const struct fit_query *query,
                       struct placement *placement)
{
    bitset_foreach (first, fitter->timeline->firsts) {
        const struct segment *segment = &fitter->timeline->segments[first];
        if (usable_nodes(query, segment) == 0)
            continue;
        struct node_share share = {first, 1};
        next_stretch(query, &share.first_node, first + segment->node_count, 1);
        *placement = (struct placement){g_memdup2(&share, sizeof share), 1};
        return true;
    }
    return false;
}

/* Brings an offer up to a start at `start_s`, and returns by how many chunks it has grown. */
static int64_t renew_offer(struct fitter *fitter, const struct fit_query *query,
                           struct offer *offer, int64_t start_s)
{
    const struct profile *profile = &offer->segment->profile;
    int32_t before = offer->chunks;
    if (offer->has_least_s != start_s)
        offer->has_least_s =
            profile_first_fit_s(profile, start_s, query->duration_s, &offer->least);
    int64_t changes_s = offer->has_least_s;
    offer->chunks = 0;
    if (changes_s == start_s) {
        offer->free = profile_least(profile, start_s, query->duration_s, &changes_s);
        offer->chunks = shape_capacity(query->shape, kind_of(fitter, offer->segment), &offer->free);
    }
    if (changes_s < TIME_NEVER)
        agenda_add(&fitter->changes, changes_s, 0, offer);
    return (int64_t)offer->nodes * (offer->chunks - before);
}

/* Brings in the segments that may have room by `start_s`, and returns the chunks that they add. */
static int64_t add_offers(struct fitter *fitter, const struct fit_query *query, int64_t start_s,
                          int64_t spare_chunks)
{
    int64_t chunks = 0;
    for (struct offer *offer; (offer = next_offer(fitter, query, start_s));) {
        const struct kind *kind = kind_of(fitter, offer->segment);
        int64_t least = capacity_when_empty(query, kind) - spare_chunks / offer->nodes;
        offer->least = shape_need(query->shape, kind, (int32_t)MAX(least, 1));
        chunks += renew_offer(fitter, query, offer, start_s);
    }
    return chunks;
}

/* Sweeps forward in time, looking only at the segment whose offer changes next. */
int64_t fit_earliest_s(struct fitter *fitter, const struct fit_query *query, int64_t before_s)
{
    int64_t spare_chunks = total_when_empty(fitter, query) - query->shape->chunks;
    if (spare_chunks < 0)
        return TIME_NEVER;
    int64_t chunks = 0;
    fitter->offer_count = 0;
    fitter->changes.count = 0;
    vacancies_open(fitter->vacancies, query->shape);
    for (int64_t start_s = query->from_s; start_s < before_s;) {
        chunks += add_offers(fitter, query, start_s, spare_chunks);
        struct agenda_entry change;
        while (agenda_take(&fitter->changes, start_s, &change))
            chunks += renew_offer(fitter, query, change.item, start_s);
        if (chunks >= query->shape->chunks)
            return start_s;
        int64_t vacancy_s = vacancies_next_s(fitter->vacancies);
        start_s = MIN(agenda_next_s(&fitter->changes), vacancy_s);
    }
    return TIME_NEVER;
}

static bool segment_holds(const struct fitter *fitter, const struct fit_query *query,
                          const struct segment *segment, const struct resources *each)
{
    int64_t unused_s = 0;
    struct resources free =
        profile_least(&segment->profile, query->from_s, query->duration_s, &unused_s);
    for (int slot = 0; slot < GPU_TYPES_PER_NODE; slot++)
        if (free.gpus[slot] < each->gpus[slot])
            return false;
    return usable_nodes(query, segment) > 0 && free.cores >= each->cores &&
           (free.memory_mib >= each->memory_mib || kind_of(fitter, segment)->total.memory_mib == 0);
}

bool fit_holds(const struct fitter *fitter, const struct fit_query *query,
               const struct placement *placement)
{
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        for (int32_t node = share->first_node; node < share->first_node + share->node_count;) {
            const struct segment *segment = timeline_segment_of(fitter->timeline, node);
            if (!segment_holds(fitter, query, segment, &share->each))
                return false;
            node = segment->first_node + segment->node_count;
        }
    }
    return true;
}
