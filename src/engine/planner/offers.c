#include "engine/planner/offers.h"

#include "engine/planner/availability_index.h"

#include <string.h>

struct choice {
    struct offers *offers;
    const struct fit_query *query;
    bool is_even;
    struct node_share *end; /* of the shares so far */
    int32_t last_node_type;
};

struct offers offers_new(const struct timeline *timeline)
{
    int32_t node_count = timeline->cluster->policy->node_count;
    return (struct offers){timeline, g_new(struct offer, node_count),
                           .by_slot = g_new(struct offer *, timeline->node_groups.leaf_count),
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

static struct resources share_of(const struct choice *choice, const struct offer *offer,
                                 int32_t chunks)
{
    const struct fit_query *query = choice->query;
    const struct node_type *node_type =
        &choice->offers->timeline->cluster->node_types[offer->node_group->node_type];
    return shape_share(query->shape, node_type, &offer->free, query->padded ? 0 : *offer->placed,
                       chunks);
}

/* Shares come in their nodes' order. */
static inline void add_share(struct choice *choice, const struct offer *offer, int32_t node,
                             int32_t length, const struct resources *each)
{
    struct node_share *last = choice->end - 1;
    if (offer->node_group->node_type == choice->last_node_type &&
        last->first_node + last->node_count == node && memcmp(&last->each, each, sizeof *each) == 0)
        last->node_count += length;
    else
        *choice->end++ = (struct node_share){node, length, *each};
    choice->last_node_type = offer->node_group->node_type;
}

/* Puts as many chunks as it can on the nodes in [node, end). */
static void fill_nodes(struct choice *choice, const struct offer *offer, int32_t node, int32_t end)
{
    for (int32_t unplaced;
         node < end && (unplaced = choice->query->shape->chunks - *offer->placed) > 0;) {
        int32_t chunks = MIN(offer->chunks, unplaced);
        int32_t length =
            next_stretch(choice->query, &node, end, choice->is_even ? unplaced / chunks : 1);
        if (length == 0)
            return;
        struct resources each = share_of(choice, offer, chunks);
        add_share(choice, offer, node, length, &each);
        *offer->placed += length * chunks;
        node += length;
    }
}

static inline void fill_segment(struct choice *choice, struct offer *offer, int32_t node,
                                int32_t node_count)
{
    int64_t placed = *offer->placed + (int64_t)node_count * offer->chunks;
    if (placed > choice->query->shape->chunks || !choice->is_even || choice->query->nodes) {
        fill_nodes(choice, offer, node, node + node_count);
        return;
    }
    if (offer->full_share.cores == 0)
        offer->full_share = share_of(choice, offer, offer->chunks);
    add_share(choice, offer, node, node_count, &offer->full_share);
    *offer->placed = (int32_t)placed;
}

static void fill_lone_offer(struct choice *choice, struct offer *offer)
{
    const struct node_group *node_group = offer->node_group;
    const struct segment *segments = choice->offers->timeline->node_groups.segments;
    int32_t placed = 0;
    offer->placed = &placed;
    offer->full_share.cores = 0;
    for (int32_t i = 0; i < node_group->segment_count && placed < choice->query->shape->chunks; i++)
        fill_segment(choice, offer, node_group->firsts[i],
                     segments[node_group->firsts[i]].node_count);
    offer->placed = NULL;
}

static int64_t rank_of(const struct choice *choice, const struct offer *offer)
{
    const struct fit_query *query = choice->query;
    if (query->fewest_nodes)
        return -offer->chunks;
    bool preferred = query->preferred && bitset_has(query->preferred, offer->node_group->node_type);
    return packing_rank(choice->offers->timeline, offer->node_group) +
           (preferred ? 0 : PACKING_RANKS);
}

/* Marks the segments that the offer may have to fill, which are no more than the chunks left. */
static void accept(struct choice *choice, struct offer *offer, int32_t *placed)
{
    struct offers *offers = choice->offers;
    const struct node_group *node_group = offer->node_group;
    offer->placed = placed;
    offer->full_share.cores = 0;
    offers->by_slot[node_group - offers->timeline->node_groups.slots] = offer;
    int32_t most = choice->query->nodes ? INT32_MAX : choice->query->shape->chunks - *placed;
    for (int32_t i = 0; i < MIN(node_group->segment_count, most); i++)
        bitset_put(offers->firsts, node_group->firsts[i], true);
}

/* Offers of one rank share a count, and so fill up in their nodes' order. */
static void accept_best(struct choice *choice)
{
    struct offers *offers = choice->offers;
    offers->ranking.count = 0;
    for (struct offer *offer = offers->all; offer < offers->all + offers->count; offer++)
        if (offer->chunks > 0)
            agenda_add(&offers->ranking, rank_of(choice, offer), 0, offer);
    struct agenda_entry next;
    for (int64_t chunks = 0; chunks < choice->query->shape->chunks &&
                             agenda_take(&offers->ranking, TIME_NEVER, &next);) {
        struct offer *first = next.item;
        first->placed_before = (int32_t)chunks;
        do {
            struct offer *offer = next.item;
            accept(choice, offer, &first->placed_before);
            chunks += (int64_t)offer->nodes * offer->chunks;
        } while (agenda_take(&offers->ranking, next.time_s, &next));
    }
}

static void fill_accepted(struct choice *choice)
{
    struct offers *offers = choice->offers;
    const struct node_groups *node_groups = &offers->timeline->node_groups;
    bitset_foreach (node, offers->firsts) {
        const struct segment *segment = &node_groups->segments[node];
        fill_segment(choice, offers->by_slot[segment->node_group - node_groups->slots], node,
                     segment->node_count);
    }
    bitset_clear(offers->firsts);
}

struct placement offers_choose(struct offers *offers, const struct fit_query *query)
{
    struct choice choice = {offers, query, shape_is_even(query->shape), offers->shares, -1};
    if (offers->count == 1) {
        fill_lone_offer(&choice, offers->all);
    } else {
        accept_best(&choice);
        fill_accepted(&choice);
    }
    return placement_from_shares(offers->timeline->cluster->policy, offers->shares,
                                 (int32_t)(choice.end - offers->shares));
}
