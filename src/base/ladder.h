/* Rungs in order of falling score, each with a weight. Moving one, and summing the weights above
 * it, take logarithmic time. GSequence can count its items, but not weigh them. */
#pragma once

#include <stdint.h>

/* Part of its item. `score`, `weight`, `above` and `below` may be read. */
struct rung {
    double score;
    struct rung *above;
    struct rung *below;
    int32_t weight;

    /* A treap, in which no rung has a higher lot than its parent. */
    int32_t subtree_weight;
    struct rung *parent;
    struct rung *children[2]; /* those above, and those below */
    uint32_t lot;
};

/* Starts zeroed, and owns nothing. */
struct ladder {
    struct rung *root;
    uint64_t lots_drawn;
};

void ladder_add(struct ladder *ladder, struct rung *rung, double score, int32_t weight);
void ladder_move(struct ladder *ladder, struct rung *rung, double score);
void rung_add_weight(struct rung *rung, int32_t change);
int32_t rung_weight_above(const struct rung *rung);
