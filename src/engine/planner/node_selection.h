/* What node groups can do for a job, and the choice of nodes among them. */
#pragma once

#include "base/min_heap.h"
#include "engine/planner/fit.h"

struct node_option {
    const struct node_group *node_group;
    int32_t nodes;
    int32_t chunks; /* on each node */
    /* For choosing: */
    struct resources free;
    int64_t rank;
    int32_t *placed; /* the chunks of better ranks, and those that its own has taken so far */
    int32_t placed_before;
    struct resources full_share; /* of a node that takes all its chunks of an even shape */
    /* For searching: with less than this on each node, all the others could not make up for it. */
    struct need least;
    int64_t has_least_s; /* a start at which it is known to have that much */
    struct profile_cursor cursor;
};

struct node_selection {
    const struct timeline *timeline;
    struct node_option *all; /* room for one for each node */
    int32_t count;

    /* Working memory for the choice. */
    struct min_heap ranking;
    struct node_option **by_slot;
    struct bitset *firsts;
    struct node_share *shares;
};

struct node_selection node_selection_new(const struct timeline *timeline);
void node_selection_release(struct node_selection *selection);

/* The options must be enough for the shape. Free `shares` with g_free. */
struct placement node_selection_choose(struct node_selection *selection,
                                       const struct fit_query *query);

/* The next stretch of usable nodes in [*node, end), at most `most` long. Returns its length. */
int32_t next_stretch(const struct fit_query *query, int32_t *node, int32_t end, int32_t most);
