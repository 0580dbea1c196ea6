/* Where it cannot matter which nodes a booking gets, it takes a number of cores from a stock, and
 * names none. That spares a wide job a visit to each of its nodes in every scan.
 *
 * A stock is the cores of some node types. It is open while all the jobs that wait for any of those
 * types could use just them, and come in one grain. Every running job has begun and every booking
 * can go anywhere, so bookings that fit in number also fit on nodes: give them nodes in the order
 * of their starts.
 *
 * Invariants:
 * - While a stock is open, no booking names its nodes.
 * - Stocks open and close only while they hold no booking. */
#pragma once

#include "engine/planner/reservations.h"
#include "engine/planner/shape.h"
#include "engine/planner/timeline/core_plan.h"
#include "engine/planner/timeline/lag.h"

struct stock {
    struct bitset *node_types;
    const struct node_type *sample; /* the first of them */
    bool is_open;
    bool is_stale; /* it must be counted again before it is next used */
    int32_t bookings;
    struct core_plan free; /* of the nodes that are not drained */
    int64_t idle_cpus;     /* of those nodes, when it last followed the timeline */
};

/* Who waits for a node type. */
struct takers {
    const struct bitset *node_types; /* that the first of them could use; NULL: nobody */
    unsigned grains;                 /* that all have; none if some could use other node types */
    bool want_stock;                 /* as last found */
};

struct stocks {
    const struct timeline *timeline;
    struct stock **by_node_type; /* NULL where none has been opened */
    struct takers *takers;       /* by node type */
    struct lag *lag;
};

struct stocks stocks_new(struct lag *lag);
void stocks_release(struct stocks *stocks);

/* The grains in which a job of this shape could be booked. */
unsigned stocks_grains_of(const struct cluster *cluster, const struct shape *shape);
/* It has none while a reservation of only some of its nodes is on or still to come. This is when to
 * ask again, or TIME_NONE once there is none. */
int64_t stocks_split_until_s(struct reservations *reservations, const struct shape *shape,
                             int64_t now_s);

/* Tell of all the eligible jobs: forget, and then note each shape, which must outlive its use. */
void stocks_forget_takers(struct stocks *stocks);
void stocks_note_taker(struct stocks *stocks, const struct shape *shape, unsigned grains);
/* Whether just those stocks are open that should be, and are up to date. */
bool stocks_are_settled(const struct stocks *stocks);
/* Makes it so. */
void stocks_settle(struct stocks *stocks);

/* After the timeline has taken or given back a running job. */
void stocks_follow_run(struct stocks *stocks, int64_t until_s);
/* After any other change to what the nodes have idle. */
void stocks_mark_stale(struct stocks *stocks);

/* When the last booking of any ends; TIME_NONE if there is none. */
int64_t stocks_last_end_s(const struct stocks *stocks);

/* What the job takes of its stock. */
int32_t stock_cores_for(const struct stock *stock, const struct shape *shape);

/* The open stock from which a job of this shape books, or NULL. */
static inline struct stock *stocks_find(const struct stocks *stocks, const struct shape *shape)
{
    int32_t first = bitset_next(shape->node_types, 0);
    struct stock *stock = first < 0 ? NULL : stocks->by_node_type[first];
    return stock && stock->is_open && bitset_compare(stock->node_types, shape->node_types) == 0
               ? stock
               : NULL;
}
