#include "engine/planner/node_selection.h"

#include "engine/planner/availability_index.h"

#include <string.h>

struct choice {
    struct node_selection *selection;
    const struct fit_query *query;
    bool is_even;
    struct node_share *end; /* of the shares so far */
    int32_t last_node_type;
};

struct node_selection node_selection_new(const struct timeline *timeline)
{
    int32_t node_count = timeline->cluster->policy->node_count;
    return (struct node_selection){
        timeline, g_new(struct node_option, node_count),
        .by_slot = g_new(struct node_option *, timeline->node_groups.most_slots),
        .firsts = bitset_new(node_count), .shares = g_new(struct node_share, node_count)};
}

void node_selection_release(struct node_selection *selection)
{
    min_heap_release(&selection->ranking);
    g_free(selection->all);
    g_free(selection->by_slot);
    g_free(selection->firsts);
    g_free(selection->shares);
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

static struct resources share_of(const struct choice *choice, const struct node_option *option,
                                 int32_t chunks)
{
    const struct fit_query *query = choice->query;
    const struct node_type *node_type =
        &choice->selection->timeline->cluster->node_types[option->node_group->node_type];
    return shape_share(query->shape, node_type, &option->free, query->padded ? 0 : *option->placed,
                       chunks);
}

/* Shares come in their nodes' order. */
static inline void add_share(struct choice *choice, const struct node_option *option, int32_t node,
                             int32_t length, const struct resources *each)
{
    struct node_share *last = choice->end - 1;
    if (option->node_group->node_type == choice->last_node_type && share_end_node(last) == node &&
        memcmp(&last->each, each, sizeof *each) == 0)
        last->node_count += length;
    else
        *choice->end++ = (struct node_share){node, length, *each};
    choice->last_node_type = option->node_group->node_type;
}

/* Puts as many chunks as it can on the nodes in [node, end). */
static void fill_nodes(struct choice *choice, const struct node_option *option, int32_t node,
                       int32_t end)
{
    for (int32_t unplaced;
         node < end && (unplaced = choice->query->shape->chunks - *option->placed) > 0;) {
        int32_t chunks = MIN(option->chunks, unplaced);
        int32_t length =
            next_stretch(choice->query, &node, end, choice->is_even ? unplaced / chunks : 1);
        if (length == 0)
            return;
        struct resources each = share_of(choice, option, chunks);
        add_share(choice, option, node, length, &each);
        *option->placed += length * chunks;
        node += length;
    }
}

static inline void fill_segment(struct choice *choice, struct node_option *option, int32_t node,
                                int32_t node_count)
{
    int64_t placed = *option->placed + (int64_t)node_count * option->chunks;
    if (placed > choice->query->shape->chunks || !choice->is_even || choice->query->nodes) {
        fill_nodes(choice, option, node, node + node_count);
        return;
    }
    if (option->full_share.cores == 0)
        option->full_share = share_of(choice, option, option->chunks);
    add_share(choice, option, node, node_count, &option->full_share);
    *option->placed = (int32_t)placed;
}

static void fill_lone_option(struct choice *choice, struct node_option *option)
{
    const struct node_group *node_group = option->node_group;
    const struct segment *segments = choice->selection->timeline->node_groups.segments;
    int32_t placed = 0;
    option->placed = &placed;
    option->full_share.cores = 0;
    for (int32_t i = 0; i < node_group->segment_count && placed < choice->query->shape->chunks; i++)
        fill_segment(choice, option, node_group->firsts[i],
                     segments[node_group->firsts[i]].node_count);
    option->placed = NULL;
}

static int64_t rank_of(const struct choice *choice, const struct node_option *option)
{
    const struct fit_query *query = choice->query;
    if (query->fewest_nodes)
        return -option->chunks;
    bool preferred =
        query->preferred && bitset_has(query->preferred, option->node_group->node_type);
    return packing_rank(choice->selection->timeline, option->node_group) +
           (preferred ? 0 : PACKING_RANKS);
}

/* Marks the segments that the option may have to fill, which are no more than the chunks left. */
static void accept(struct choice *choice, struct node_option *option, int32_t *placed)
{
    struct node_selection *selection = choice->selection;
    const struct node_group *node_group = option->node_group;
    option->placed = placed;
    option->full_share.cores = 0;
    selection->by_slot[node_group - selection->timeline->node_groups.slots] = option;
    int32_t most = choice->query->nodes ? INT32_MAX : choice->query->shape->chunks - *placed;
    for (int32_t i = 0; i < MIN(node_group->segment_count, most); i++)
        bitset_put(selection->firsts, node_group->firsts[i], true);
}

/* Options of one rank share a count, and so fill up in their nodes' order. */
static void accept_best(struct choice *choice)
{
    struct node_selection *selection = choice->selection;
    selection->ranking.count = 0;
    for (struct node_option *option = selection->all; option < selection->all + selection->count;
         option++)
        if (option->chunks > 0)
            min_heap_add(&selection->ranking, option->rank, 0, option);
    struct min_heap_entry next;
    for (int64_t chunks = 0; chunks < choice->query->shape->chunks &&
                             min_heap_take(&selection->ranking, TIME_NEVER, &next);) {
        struct node_option *first = next.item;
        first->placed_before = (int32_t)chunks;
        do {
            struct node_option *option = next.item;
            accept(choice, option, &first->placed_before);
            chunks += (int64_t)option->nodes * option->chunks;
        } while (min_heap_take(&selection->ranking, next.time_s, &next));
    }
}

static void fill_accepted(struct choice *choice)
{
    struct node_selection *selection = choice->selection;
    const struct node_groups *node_groups = &selection->timeline->node_groups;
    bitset_foreach (node, selection->firsts) {
        const struct segment *segment = &node_groups->segments[node];
        fill_segment(choice, selection->by_slot[segment->node_group - node_groups->slots], node,
                     segment->node_count);
    }
    bitset_clear(selection->firsts);
}

/* A wide job mostly starts as soon as there is just enough, and then no rank matters. */
static bool accept_all(struct choice *choice)
{
    struct node_selection *selection = choice->selection;
    struct node_option *after_last = selection->all + selection->count;
    int64_t chunks = 0;
    for (const struct node_option *option = selection->all; option < after_last; option++)
        chunks += (int64_t)option->nodes * option->chunks;
    if (!choice->is_even || chunks > choice->query->shape->chunks)
        return false;
    selection->all->placed_before = 0;
    for (struct node_option *option = selection->all; option < after_last; option++)
        if (option->chunks > 0)
            accept(choice, option, &selection->all->placed_before);
    return true;
}

/* Ranks the options, as accept_best needs. Returns the one before all others, if it is enough. */
static struct node_option *lone_best(const struct choice *choice)
{
    const struct node_selection *selection = choice->selection;
    struct node_option *best = NULL;
    int64_t best_rank = INT64_MAX;
    for (struct node_option *option = selection->all; option < selection->all + selection->count;
         option++) {
        option->rank = option->chunks > 0 ? rank_of(choice, option) : INT64_MAX;
        if (option->rank <= best_rank)
            best = option->rank < best_rank ? option : NULL;
        best_rank = MIN(best_rank, option->rank);
    }
    return best && (int64_t)best->nodes * best->chunks >= choice->query->shape->chunks ? best
                                                                                       : NULL;
}

static void fill_best(struct choice *choice)
{
    struct node_option *best = lone_best(choice);
    if (best) {
        fill_lone_option(choice, best);
        return;
    }
    accept_best(choice);
    fill_accepted(choice);
}

struct placement node_selection_choose(struct node_selection *selection,
                                       const struct fit_query *query)
{
    struct choice choice = {selection, query, shape_is_even(query->shape), selection->shares, -1};
    if (selection->count == 1)
        fill_lone_option(&choice, selection->all);
    else if (accept_all(&choice))
        fill_accepted(&choice);
    else
        fill_best(&choice);
    return placement_from_shares(selection->timeline->cluster->policy, selection->shares,
                                 (int32_t)(choice.end - selection->shares));
}
