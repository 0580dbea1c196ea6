/* Everything that a start needs to be free: nodes, licences and unreserved time. */
#pragma once

#include "engine/planner/fit.h"
#include "engine/planner/stocks.h"

struct license_use {
    int32_t license; /* in policy->licenses */
    int32_t count;
};

struct demand {
    struct shape shape;
    struct license_use *licenses; /* owned */
    int32_t license_count;
    bool is_narrowed;           /* its owner's limits keep it off some nodes that would suit it */
    struct resource_use *least; /* in all, of each type that its owner's limits cap; owned */
    struct reservation_access access;
    int64_t estimate_s;
};

/* Resources that a running job holds, or that a waiting one has booked. */
struct allocation {
    struct placement placement;
    int64_t cpus;
    int64_t from_s; /* TIME_NONE for a running job */
    int64_t until_s;
    int64_t limit_until_s; /* never before until_s */
    bool is_confined;      /* see reservations_confine */
    bool is_suspended;     /* it holds all but its CPUs */
    struct stock *stock; /* NULL, or what a booking with an empty placement takes its cores from */
    /* NULL, or the fresh booking that known_fits.h remembers, whose placement this borrows. */
    struct lagging_booking *known;
};

static inline void allocation_release(const struct allocation *allocation)
{
    if (!allocation->known)
        g_free(allocation->placement.shares);
}

struct planner {
    struct cluster *cluster;
    struct timeline *timeline;
    struct lag *lag;
    struct reservations *reservations;
    struct fitter *fitter;
    struct stocks stocks;
    struct profile *licenses;      /* counted in `cores` */
    GPtrArray *misfits;            /* demands that do not fit now, none larger than another */
    const struct demand *foreseen; /* NULL, or one more, in the turn under way */
    GHashTable *closures;          /* NULL, or what openings.c remembers of each access class */
    GHashTable *known_amounts;     /* NULL, or what admission.c remembers */
    struct known_fits *known_fits;
    int64_t search_steps; /* a measure of the work of planner_fit_earliest */
    int64_t forget_count;
    int64_t change_count;      /* to the nodes and the running jobs, other than starts */
    int64_t imposed_count;     /* of those that may be in a booking's way */
    struct bitset *node_types; /* these three are working memory */
    struct bitset *preferred;
    struct bitset *nodes;
};

/* The last start that was found for a demand. While room only shrinks, the next is no earlier. */
struct fit_hint {
    int64_t start_s;
    int64_t forget_count;
    /* For known_fits.c: its fits in the scan of this number, and the next of the scan before. */
    int64_t scan_number;
    int32_t first_known;
    int32_t last_known;
    int32_t next_known;
};

struct attempt {
    const struct demand *demand;
    int64_t start_s;
    const struct bitset *barred; /* NULL, or nodes that it must leave alone */
    bool fewest_nodes;
    bool for_booking;      /* planner_fit_earliest takes this for granted */
    bool from_stock;       /* a fit for a booking then names no nodes, if a stock is open */
    bool is_fresh;         /* with a hint: the fit will be booked at once, until the next scan */
    struct fit_hint *hint; /* NULL, or for planner_fit_earliest to use and renew */
};

/* Both arguments must outlive the planner. */
struct planner *planner_new(const struct policy *policy, const GPtrArray *reservations);
void planner_free(struct planner *planner);
void demand_release(struct demand *demand);
bool demands_share_a_license(const struct demand *a, const struct demand *b);

void planner_take(struct planner *planner, const struct demand *demand,
                  const struct allocation *allocation);
/* Takes an allocation that no fit has found room for. */
void planner_impose(struct planner *planner, const struct demand *demand,
                    const struct allocation *allocation);
void planner_drain(struct planner *planner, int32_t node, bool drained);
void planner_give_back(struct planner *planner, const struct demand *demand,
                       const struct allocation *allocation);

/* Each of these three fills `allocation` if the job fits; the caller releases it. */

/* For a pass. It remembers what does not fit, and so rules out most larger jobs without a look at
 * any node. Between calls to planner_forget the time must stand still and `barred` only grow. */
bool planner_fit_now(struct planner *planner, const struct attempt *attempt,
                     struct allocation *allocation);
bool planner_fit_at(struct planner *planner, const struct attempt *attempt,
                    struct allocation *allocation);
/* From attempt->start_s on, up to a year after the last planned end or after that day. */
bool planner_fit_earliest(struct planner *planner, const struct attempt *attempt,
                          struct allocation *allocation);
/* The same question as planner_fit_now, with nothing chosen or remembered. It may err towards yes.
 */
bool planner_could_fit_now(struct planner *planner, const struct attempt *attempt);
/* After planner_fit_now has failed: whether only whole cores or nodes were too much for a reserved
 * count. */
static inline bool planner_misses_by_rounding(struct planner *planner,
                                              const struct attempt *attempt)
{
    return planner->reservations->has_counts && attempt->demand->shape.cpus > 0 &&
           planner_could_fit_now(planner, attempt);
}
/* Before a turn that may end in a booking. Where a like job has just booked, or the last scan's
 * fresh booking still holds, this spares planner_fit_now a look at the plan. */
void planner_foresee(struct planner *planner, const struct attempt *attempt);
void planner_forget(struct planner *planner);
/* It forgets too. The fresh bookings must have been given back. */
void planner_begin_scan(struct planner *planner);

/* When planner_fit_earliest next looks further ahead: at the end of the day. */
static inline int64_t planner_horizon_moves_s(int64_t now_s)
{
    return (now_s / DAY_S + 1) * DAY_S;
}

/* Whether the running jobs alone leave it room, whatever is booked or reserved. */
bool planner_has_idle_nodes(struct planner *planner, const struct demand *demand);
/* Whether they leave it room for a later start as well, reservations heeded, if none ends by then.
 */
bool planner_has_idle_room(struct planner *planner, const struct attempt *attempt, int64_t now_s);
/* A booking that was stored. It takes over the placement, and leaves it empty if that is not what
 * the job would now be given. Without one the booking holds nothing until it is made again. */
struct allocation planner_restore_booking(struct planner *planner, const struct demand *demand,
                                          int64_t start_s, struct placement placement);
/* Whether a booking that is off the plan could be made as it is. Its stock, if any, is open. */
bool planner_allocation_holds(struct planner *planner, const struct demand *demand,
                              const struct allocation *allocation);
/* Fits a start on the nodes of a due booking that is not on the timeline. */
bool planner_fit_as_booked(struct planner *planner, const struct demand *demand,
                           const struct allocation *booking, struct allocation *allocation);

/* A cheap test that most jobs on a busy machine fail. */
static inline bool planner_has_idle_cpus(const struct planner *planner, const struct demand *demand)
{
    return demand->shape.cpus <= planner->timeline->idle_cpus;
}

int64_t placement_cpus(const struct policy *policy, const struct placement *placement);
