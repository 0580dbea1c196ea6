#include "engine/offers.h"

#include "engine/vacancies.h"

struct choice {
    struct offers *offers;
    const struct fit_query *query;
    bool is_even;
    int32_t placed; /* chunks */
};

struct offers offers_new(const struct timeline *timeline)
{
    int32_t node_count = timeline->cluster->policy->node_count;
    return (struct offers){timeline, g_new(struct offer, node_count),
                           .by_slot = g_new(struct offer *, timeline->blocs.leaf_count),
                           .firsts = bitset_new(node_count),
                           .shares = g_new(struct node_share, node_count)};
}

void offers_release(struct offers *offers)
{
    agenda_release(&offers->ranking);
    g_free(offers->all);
    g_free(offers->by_slot);
    g_free(offers->firsts);
    g_free(offers->shares);
}

int32_t next_stretch(const struct fit_query *query, int32_t *node, int32_t end, int32_t most)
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

static bool is_complete(const struct choice *choice)
{
    return choice->placed == choice->query->shape->chunks;
}

static struct resources share_of(const struct choice *choice, struct offer *offer, int32_t chunks)
{
    const struct fit_query *query = choice->query;
    bool is_full = choice->is_even && chunks == offer->chunks;
    if (is_full && offer->full_share.cores > 0)
        return offer->full_share;
    const struct kind *kind = &choice->offers->timeline->cluster->kinds[offer->bloc->kind];
    struct resources share =
        shape_share(query->shape, kind, &offer->free, query->padded ? 0 : choice->placed, chunks);
    if (is_full)
        offer->full_share = share;
    return share;
}

/* Puts as many chunks as it can on the segment that begins at `node`. */
static void fill_segment(struct choice *choice, struct offer *offer, int32_t node)
{
    struct offers *offers = choice->offers;
    int32_t end = node + offers->timeline->blocs.segments[node].node_count;
    while (node < end && !is_complete(choice)) {
        int32_t unplaced = choice->query->shape->chunks - choice->placed;
        int32_t chunks = MIN(offer->chunks, unplaced);
        int32_t length =
            next_stretch(choice->query, &node, end, choice->is_even ? unplaced / chunks : 1);
        if (length == 0)
            return;
        offers->shares[offers->share_count++] =
            (struct node_share){node, length, share_of(choice, offer, chunks)};
        choice->placed += length * chunks;
        node += length;
    }
}

static void fill_bloc(struct choice *choice, struct offer *offer)
{
    offer->full_share.cores = 0;
    for (int32_t i = 0; i < offer->bloc->segment_count && !is_complete(choice); i++)
        fill_segment(choice, offer, offer->bloc->firsts[i]);
}

/* Offers of one rank go by their nodes' order, which may pass back and forth between them. */
static void fill_rank(struct choice *choice, struct agenda_entry next)
{
    struct offers *offers = choice->offers;
    const struct blocs *blocs = &offers->timeline->blocs;
    do {
        struct offer *offer = next.item;
        offer->full_share.cores = 0;
        offers->by_slot[offer->bloc - blocs->slots] = offer;
        for (int32_t i = 0; i < offer->bloc->segment_count; i++)
            bitset_put(offers->firsts, offer->bloc->firsts[i], true);
    } while (agenda_take(&offers->ranking, next.time_s, &next));

    for (int32_t node = 0; !is_complete(choice) && (node = bitset_next(offers->firsts, node)) >= 0;
         node += blocs->segments[node].node_count)
        fill_segment(choice, offers->by_slot[blocs->segments[node].bloc - blocs->slots], node);
    bitset_clear(offers->firsts);
}

static int64_t rank_of(const struct choice *choice, const struct offer *offer)
{
    const struct fit_query *query = choice->query;
    if (query->fewest_nodes)
        return -offer->chunks;
    bool preferred = query->preferred && bitset_has(query->preferred, offer->bloc->kind);
    return packing_rank(choice->offers->timeline, offer->bloc) + (preferred ? 0 : PACKING_RANKS);
}

static void fill_by_rank(struct choice *choice)
{
    struct offers *offers = choice->offers;
    offers->ranking.count = 0;
    for (struct offer *offer = offers->all; offer < offers->all + offers->count; offer++)
        if (offer->chunks > 0)
            agenda_add(&offers->ranking, rank_of(choice, offer), 0, offer);
    struct agenda_entry best;
    while (!is_complete(choice) && agenda_take(&offers->ranking, TIME_NEVER, &best)) {
        if (agenda_next_s(&offers->ranking) == best.time_s)
            fill_rank(choice, best);
        else
            fill_bloc(choice, best.item);
    }
}

struct placement offers_choose(struct offers *offers, const struct fit_query *query)
{
    struct choice choice = {offers, query, shape_is_even(query->shape)};
    offers->share_count = 0;
    if (offers->count == 1)
        fill_bloc(&choice, offers->all);
    else
        fill_by_rank(&choice);
    return placement_from_shares(offers->timeline->cluster->policy, offers->shares,
                                 offers->share_count);
}
