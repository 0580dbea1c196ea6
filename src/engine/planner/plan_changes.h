/* The nodes whose plan has lately changed, and whether that could move a booking. It stays the
 * earliest fit, on the same nodes, if none of those is among its own or has room for a chunk by its
 * start: a search would meet the same nodes as before, or fewer that it spurned. */
#pragma once

#include "engine/planner/planner.h"

struct plan_changes {
    const struct lag *lag;
    struct changes *other_changes; /* by node type: all but fresh bookings, */
    struct changes *rebookings;    /* and where those differ from the last scan's */
    struct true_plans *true_plans;
    int64_t last_number; /* of the other changes */
    int64_t version;     /* rises with any */
};

struct plan_changes plan_changes_new(const struct lag *lag);
void plan_changes_release(struct plan_changes *plan_changes);
/* Forgets the rebookings. */
void plan_changes_begin_scan(struct plan_changes *plan_changes);

/* For anything but a fresh booking that is taken or given back. */
void plan_changes_note(struct plan_changes *plan_changes, const struct placement *placement);
/* For a fresh booking that only one of the last scan and the present has. */
void plan_changes_note_rebooking(struct plan_changes *plan_changes,
                                 const struct allocation *allocation);
/* For one that differs between them. */
void plan_changes_note_move(struct plan_changes *plan_changes, const struct allocation *from,
                            const struct allocation *to);

/* Whether a fit of the last scan is still the attempt's answer. `last_number` was `found_number`
 * then. It may err towards no. */
bool plan_changes_leave(struct plan_changes *plan_changes, const struct attempt *attempt,
                        const struct allocation *fit, int64_t found_number);
