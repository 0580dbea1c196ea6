#include "engine/fit.h"

#include "base/agenda.h"

/* What a segment can do for the job. */
struct offer {
    const struct segment *segment;
    int32_t nodes;
    int32_t chunks; /* on each node */
    /* For choosing: */
    struct resources free;
    /* For searching: with less than this on each node, all the others could not make up for it. */
    struct need least;
};

struct fitter {
    const struct timeline *timeline;
    struct offer *offers; /* room for one for each node */
    int32_t offer_count;
    GArray *shares;
    struct agenda changes; /* when each offer must be looked at again */
};

struct fitter *fitter_new(const struct timeline *timeline)
{
    struct fitter *fitter = g_new0(struct fitter, 1);
    fitter->timeline = timeline;
    fitter->offers = g_new(struct offer, timeline->firsts->size);
    fitter->shares = g_array_new(FALSE, FALSE, sizeof(struct node_share));
    return fitter;
}

void fitter_free(struct fitter *fitter)
{
    agenda_release(&fitter->changes);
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

/* Reserved nodes first, then those that nobody has booked, then the fullest now. For a booking that
 * last rule picks busy nodes, which leaves the idle ones to backfill. */
static int64_t rank_of(const struct fit_query *query, const struct offer *offer,
                       const struct kind *kind)
{
    const struct segment *segment = offer->segment;
    if (query->fewest_nodes)
        return -offer->chunks;
    int64_t preferred = query->preferred && bitset_has(query->preferred, segment->kind);
    int64_t tier = 2 * (1 - preferred) + (segment->bookings > 0);
    int64_t idle_cores = MAX(segment->profile.steps[0].free.cores, 0);
    return (tier << 33) + (idle_cores << 32) / kind->total.cores;
}

static int64_t gather_offers(struct fitter *fitter, const struct fit_query *query)
{
    const struct timeline *timeline = fitter->timeline;
    const struct bitset *firsts = query->idle_now ? timeline->open : timeline->firsts;
    int64_t chunks = 0;
    int64_t unused_s = 0;
    fitter->offer_count = 0;
    bitset_foreach (first, firsts) {
        struct offer *offer = &fitter->offers[fitter->offer_count];
        offer->segment = &timeline->segments[first];
        offer->nodes = usable_nodes(query, offer->segment);
        if (offer->nodes == 0)
            continue;
        offer->free =
            profile_least(&offer->segment->profile, query->from_s, query->duration_s, &unused_s);
        offer->chunks = shape_capacity(query->shape, kind_of(fitter, offer->segment), &offer->free);
        chunks += (int64_t)offer->nodes * offer->chunks;
        fitter->offer_count += offer->chunks > 0;
    }
    return chunks;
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
        struct node_share share = {
            node, length,
            shape_share(shape, kind_of(fitter, offer->segment), &offer->free, placed, chunks)};
        g_array_append_val(fitter->shares, share);
        placed += length * chunks;
        node += length;
    }
    return placed;
}

bool fit_place(struct fitter *fitter, const struct fit_query *query, struct placement *placement)
{
    if (gather_offers(fitter, query) < query->shape->chunks)
        return false;
    if (!placement)
        return true;

    /* A heap, since most jobs need only the first few offers. */
    struct agenda *ranking = &fitter->changes;
    ranking->count = 0;
    for (int32_t i = 0; i < fitter->offer_count; i++) {
        struct offer *offer = &fitter->offers[i];
        agenda_add(ranking, rank_of(query, offer, kind_of(fitter, offer->segment)), i, offer);
    }
    g_array_set_size(fitter->shares, 0);
    struct agenda_entry best;
    for (int32_t placed = 0;
         placed < query->shape->chunks && agenda_take(ranking, TIME_NEVER, &best);)
        placed = accept(fitter, query, best.item, placed);
    *placement = placement_from_shares(fitter->timeline->cluster->policy, fitter->shares);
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
    int64_t changes_s = profile_first_fit_s(profile, start_s, query->duration_s, &offer->least);
    offer->chunks = 0;
    if (changes_s == start_s) {
        struct resources free = profile_least(profile, start_s, query->duration_s, &changes_s);
        offer->chunks = shape_capacity(query->shape, kind_of(fitter, offer->segment), &free);
    }
    if (changes_s < TIME_NEVER)
        agenda_add(&fitter->changes, changes_s, 0, offer);
    return (int64_t)offer->nodes * (offer->chunks - before);
}

static int64_t open_search(struct fitter *fitter, const struct fit_query *query,
                           int64_t spare_chunks)
{
    int64_t chunks = 0;
    fitter->offer_count = 0;
    fitter->changes.count = 0;
    bitset_foreach (first, fitter->timeline->firsts) {
        const struct segment *segment = &fitter->timeline->segments[first];
        int32_t nodes = usable_nodes(query, segment);
        if (nodes == 0)
            continue;
        const struct kind *kind = kind_of(fitter, segment);
        int64_t least = MAX(1, capacity_when_empty(query, kind) - spare_chunks / nodes);
        struct offer *offer = &fitter->offers[fitter->offer_count++];
        offer->segment = segment;
        offer->nodes = nodes;
        offer->chunks = 0;
        offer->least = shape_need(query->shape, kind, (int32_t)least);
        chunks += renew_offer(fitter, query, offer, query->from_s);
    }
    return chunks;
}

/* Sweeps forward in time, looking again only at the segment whose offer changes next. */
int64_t fit_earliest_s(struct fitter *fitter, const struct fit_query *query, int64_t before_s)
{
    int64_t spare_chunks = total_when_empty(fitter, query) - query->shape->chunks;
    if (spare_chunks < 0)
        return TIME_NEVER;
    int64_t chunks = open_search(fitter, query, spare_chunks);
    int64_t start_s = query->from_s;
    while (chunks < query->shape->chunks) {
        start_s = agenda_next_s(&fitter->changes);
        if (start_s >= before_s)
            return TIME_NEVER;
        struct agenda_entry change;
        while (agenda_take(&fitter->changes, start_s, &change))
            chunks += renew_offer(fitter, query, change.item, start_s);
    }
    return start_s;
}
