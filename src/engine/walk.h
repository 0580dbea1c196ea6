/* What one pass remembers as it goes: whose turn is next, the bookings left, and the jobs that wait
 * ahead. The memory is reused from pass to pass. */
#pragma once

#include "engine/priority.h"

enum round {
    ROUND_BY_PRIORITY,
    ROUND_SHORTEST_FIRST,
};

struct walk {
    struct agenda turns[RANK_COUNT]; /* the next job of each footprint and opened lane */
    struct agenda shortest;          /* lanes left to `backfill: shortest_first` */
    GPtrArray *over_soft_limit;
    bool soft_limits_lifted;
    bool is_over; /* no job that is still to come could start */

    int32_t *bookings;     /* by pool, then partition: those that count against it */
    struct bitset *closed; /* partitions in which `backfill: none` lets nothing more start */
    struct bitset *barred; /* nodes that a waiting `next_to_run` job could use */
    struct bitset *wanted; /* nodes that any waiting job could use */
    struct bitset *scratch;
    bool has_barred;
    bool tracks_wanted; /* only `no_backfill` jobs ask */

    bool order_matters;           /* in another order some job might have started */
    bool unbooked_one_holds_back; /* and a later start may have blocked it since */
    bool kept_one_moved;          /* so jobs that came before it may now fit */
    bool must_restart; /* so that no later job starts before those have had another turn */
};

struct walk *walk_new(const struct policy *policy);
void walk_free(struct walk *walk);

/* Clears the memory, counts the bookings that were kept, and gives out the first turns. */
void walk_begin(struct engine *engine);
/* Gives the job a turn, and after it the rest of its lane, unless nothing could come of it. */
void walk_add(struct engine *engine, struct job *job, enum round round);
/* NULL when all have had their turn. */
struct job *walk_next(struct engine *engine, enum round *round);

bool walk_has_booking_left(const struct engine *engine, const struct job *job);
void walk_count_booking(struct engine *engine, const struct job *job);
/* For a kept booking that is given up. Where its pool was full, earlier jobs get another turn. */
void walk_return_booking(struct engine *engine, const struct job *job);

/* For a job that found no room now: if the shortest with its footprint finds none, all are out. */
void walk_note_misfit(struct engine *engine, const struct job *job);

/* Whether a job that waits for resources would hold others back. */
bool walk_heeds_waiting(const struct engine *engine, const struct job *job);
void walk_note_waiting(struct engine *engine, const struct job *job);
bool walk_is_closed_to(const struct engine *engine, const struct job *job);
/* Whether the job could use any of these nodes. */
bool walk_could_use(struct engine *engine, const struct job *job, const struct bitset *nodes);

static inline const struct bitset *walk_barred_nodes(const struct engine *engine)
{
    return engine->walk->has_barred ? engine->walk->barred : NULL;
}
