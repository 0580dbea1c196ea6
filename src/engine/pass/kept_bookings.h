/* Bookings that outlast a scan: evictors', and all under `keep_bookings`. A job keeps one until it
 * starts or a limit blocks it. It moves earlier when it can, and later only if it must. */
#pragma once

#include "engine/pass/rules.h"

/* Before a scan. Drops the other bookings, and those of blocked jobs, and settles the stocks. Where
 * one opens or closes, or running jobs have come to be in the way, it makes the rest again in the
 * order of their starts. */
void kept_bookings_review(struct engine *engine);

/* One that is off the plan for its job's turn. */
struct kept_booking {
    struct allocation allocation;
    enum booking_kind kind;
    int32_t cost; /* to its pool, which a start must not change */
    bool is_back; /* on the plan, as it was */
};

struct kept_booking kept_booking_lift(struct engine *engine, struct job *job);
/* What would take it from the job. */
struct blocker kept_booking_blocker(const struct engine *engine, const struct job *job,
                                    const struct kept_booking *kept);
/* Whether nothing runs on any node that the job could use. */
bool kept_booking_has_idle_nodes(const struct engine *engine, const struct job *job);

/* Each returns BOOKED if the job is left with a booking, else WAITING. */
enum outcome kept_booking_put_back(struct engine *engine, struct job *job,
                                   struct kept_booking *kept);
enum outcome kept_booking_improve(struct engine *engine, struct job *job,
                                  struct kept_booking *kept);

/* Ends the turn, and returns its reasons to repeat the scan. */
unsigned kept_booking_settle(struct engine *engine, const struct job *job,
                             struct kept_booking *kept);
