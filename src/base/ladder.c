#include "base/ladder.h"

#include <stdbool.h>
#include <stddef.h>

enum {
    ABOVE,
    BELOW
};

/* Lots only have to look random beside the scores. */
static uint32_t draw_lot(struct ladder *ladder)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    uint64_t mixed = ++ladder->lots_drawn * golden_ratio;
    return (uint32_t)(((mixed ^ mixed >> 32) * golden_ratio) >> 32);
}

static int32_t weight_of(const struct rung *subtree)
{
    return subtree ? subtree->subtree_weight : 0;
}

static struct rung **link_to(struct ladder *ladder, const struct rung *rung)
{
    struct rung *parent = rung->parent;
    return parent ? &parent->children[parent->children[BELOW] == rung] : &ladder->root;
}

/* It becomes the parent of its parent. */
static void rotate_up(struct ladder *ladder, struct rung *rung)
{
    struct rung *parent = rung->parent;
    bool side = parent->children[BELOW] == rung;
    struct rung *between = rung->children[!side];
    *link_to(ladder, parent) = rung;
    rung->parent = parent->parent;
    rung->children[!side] = parent;
    parent->parent = rung;
    parent->children[side] = between;
    if (between)
        between->parent = parent;
    int32_t whole = parent->subtree_weight;
    parent->subtree_weight += weight_of(between) - rung->subtree_weight;
    rung->subtree_weight = whole;
}

static void put_in(struct ladder *ladder, struct rung *rung)
{
    *rung = (struct rung){rung->score, .weight = rung->weight, .subtree_weight = rung->weight,
                          .lot = rung->lot};
    struct rung **link = &ladder->root;
    for (struct rung *other; (other = *link);) {
        bool goes_below = rung->score <= other->score;
        other->subtree_weight += rung->weight;
        *(goes_below ? &rung->above : &rung->below) = rung->parent = other;
        link = &other->children[goes_below];
    }
    *link = rung;
    if (rung->above)
        rung->above->below = rung;
    if (rung->below)
        rung->below->above = rung;
    while (rung->parent && rung->lot > rung->parent->lot)
        rotate_up(ladder, rung);
}

static void take_out(struct ladder *ladder, struct rung *rung)
{
    struct rung **children = rung->children;
    while (children[ABOVE] && children[BELOW])
        rotate_up(ladder, children[children[BELOW]->lot > children[ABOVE]->lot]);
    struct rung *heir = children[ABOVE] ? children[ABOVE] : children[BELOW];
    *link_to(ladder, rung) = heir;
    if (heir)
        heir->parent = rung->parent;
    for (struct rung *other = rung->parent; other; other = other->parent)
        other->subtree_weight -= rung->weight;
    if (rung->above)
        rung->above->below = rung->below;
    if (rung->below)
        rung->below->above = rung->above;
}

void ladder_add(struct ladder *ladder, struct rung *rung, double score, int32_t weight)
{
    *rung = (struct rung){score, .weight = weight, .lot = draw_lot(ladder)};
    put_in(ladder, rung);
}

void ladder_move(struct ladder *ladder, struct rung *rung, double score)
{
    rung->score = score;
    if ((!rung->above || rung->above->score >= score) &&
        (!rung->below || rung->below->score <= score))
        return;
    take_out(ladder, rung);
    put_in(ladder, rung);
}

void rung_add_weight(struct rung *rung, int32_t change)
{
    rung->weight += change;
    for (; rung; rung = rung->parent)
        rung->subtree_weight += change;
}

int32_t rung_weight_above(const struct rung *rung)
{
    int32_t weight = weight_of(rung->children[ABOVE]);
    /* A product, as a branch here would be mispredicted half of the time. */
    for (const struct rung *parent; (parent = rung->parent); rung = parent)
        weight +=
            (parent->children[BELOW] == rung) * (parent->subtree_weight - rung->subtree_weight);
    return weight;
}
