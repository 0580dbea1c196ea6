/* Who is next in a scan: by rank, then by priority, then by arrival. A job that can no longer book
 * may be put off to a later place. When all have had their turn, those that only a soft limit
 * blocked go through the same order again. */
#pragma once

#include "engine/queue/priority.h"

/* The stages of a scan are the ranks, and then this one. */
#define STAGE_SHORTEST_FIRST RANK_COUNT
#define STAGE_COUNT (STAGE_SHORTEST_FIRST + 1)

/* The lowest goes first. */
struct place {
    int32_t stage;
    int64_t key;
    int64_t arrival;
};

struct place order_place(struct engine *engine, const struct job *job);
/* When the scan has reached the job's place. If it is not to have its turn yet, this moves the
 * place back and returns true. */
bool order_put_off(struct engine *engine, const struct job *job, struct place *place);
struct place order_place_by_length(const struct job *job);

static inline bool place_is_before(const struct place *a, const struct place *b)
{
    if (a->stage != b->stage)
        return a->stage < b->stage;
    return a->key != b->key ? a->key < b->key : a->arrival < b->arrival;
}
