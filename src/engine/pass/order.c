#include "engine/pass/order.h"

#include "engine/pass/backfill_state.h"

struct place order_place(struct engine *engine, const struct job *job)
{
    return (struct place){rank_of_job(job), priority_key(engine, job), job->arrival};
}

/* A job that must not pass a waiting one goes when all the others have had their turn. */
struct place order_place_by_length(const struct job *job)
{
    int64_t estimate_s = job->job_class->demand.estimate_s;
    return (struct place){STAGE_SHORTEST_FIRST,
                          job_has_flag(job, QOS_NO_BACKFILL) ? TIME_NEVER : estimate_s,
                          job->arrival};
}

bool order_put_off(struct engine *engine, const struct job *job, struct place *place)
{
    if (job->booking || backfill_has_booking_left(engine, job) ||
        place->stage == STAGE_SHORTEST_FIRST)
        return false;
    if (engine->policy->scheduling.backfill == BACKFILL_SHORTEST_FIRST &&
        place->stage == RANK_ORDINARY) {
        *place = order_place_by_length(job);
        return true;
    }
    /* An overdue job went ahead in order to book. For backfill it goes by its ordinary urgency. */
    int64_t key =
        priority_is_overdue(engine, job) ? priority_backfill_key(engine, job) : place->key;
    if (key <= place->key)
        return false;
    place->key = key;
    return true;
}
