#include "engine/pass/backfill_state.h"

#include "engine/planner/openings.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/priority.h"

/* A lone node books alike with a stock and without. From this depth on, one pays for its upkeep. */
#define DEEP_BOOKINGS 16
/* Such a booking leaves the nodes to others for long, so it must not use up those that drain them.
 */
#define FAR_OFF_COST 0

struct backfill_state *backfill_state_new(const struct policy *policy)
{
    struct backfill_state *state = g_new0(struct backfill_state, 1);
    state->bookings =
        g_new0(int64_t, (size_t)(policy->scheduling.pool_count + 1) * policy->partition_count);
    state->closed = bitset_new(policy->partition_count);
    state->barred = bitset_new(policy->node_count);
    state->wanted = bitset_new(policy->node_count);
    state->scratch = bitset_new(policy->node_count);
    for (int32_t i = 0; i < policy->qos_count; i++)
        state->some_qos_forgoes_backfill |= (policy->qos[i].flags & QOS_NO_BACKFILL) != 0;
    return state;
}

void backfill_state_free(struct backfill_state *state)
{
    g_free(state->bookings);
    g_free(state->closed);
    g_free(state->barred);
    g_free(state->wanted);
    g_free(state->scratch);
    g_free(state);
}

static const struct bitset *neighbours_of(const struct engine *engine, const struct job *job)
{
    return engine->planner->cluster
        ->partition_neighbours[job->job_class->applicant->partition_index];
}

/* It goes by the next refresh, at which there is a scan anyway. A job that waits for a gap between
 * standing reservations needs its booking and its earmark throughout, or it would miss every gap.
 */
bool backfill_is_far_off(struct engine *engine, const struct job *job)
{
    const struct scheduling_rules *rules = &engine->policy->scheduling;
    const struct reservations *reservations = engine->planner->reservations;
    if (rules->catch_up_bookings == 1 || rules->keep_bookings || reservations->count == 0)
        return false;
    int64_t from_s = fairshare_next_refresh_s(engine->fairshare, engine->now_s);
    return opening_next_s(engine->planner, demand_of(job), from_s) >
           from_s + MAX(engine->estimates->overdue_after_s, reservations->period_s);
}

/* With one booking alone, others would backfill all around whoever should catch up, and overdue
 * jobs would each wait for the nodes to drain anew. */
int32_t backfill_booking_cost(struct engine *engine, const struct job *job)
{
    int32_t full_cost = engine->policy->scheduling.catch_up_bookings;
    if (full_cost == 1)
        return 1;
    if (backfill_is_far_off(engine, job))
        return FAR_OFF_COST;
    int32_t holder = job->job_class->applicant->share_holder;
    bool catches_up = priority_is_overdue(engine, job) ||
                      fairshare_catches_up(engine->fairshare, holder, engine->now_s);
    return catches_up ? 1 : full_cost;
}

bool backfill_may_book(struct engine *engine, const struct job *job)
{
    return backfill_has_booking_left(engine, job) &&
           (engine->backfill->far_off_left > 0 || !backfill_is_far_off(engine, job));
}

void backfill_count_booking(struct engine *engine, const struct job *job)
{
    int32_t cost = backfill_booking_cost(engine, job);
    engine->backfill->far_off_left -= cost == FAR_OFF_COST;
    bitset_foreach (partition, neighbours_of(engine, job))
        backfill_bookings_left(engine, job)[partition] -= cost;
}

bool backfill_return_booking(struct engine *engine, const struct job *job, int32_t cost)
{
    bool was_full = false;
    bitset_foreach (partition, neighbours_of(engine, job)) {
        was_full |= backfill_bookings_left(engine, job)[partition] <= 0;
        backfill_bookings_left(engine, job)[partition] += cost;
    }
    return was_full;
}

void backfill_note_waiting(struct engine *engine, const struct job *job)
{
    struct backfill_state *state = engine->backfill;
    const struct shape *shape = &job->job_class->demand.shape;
    if (state->tracks_wanted)
        shape_add_nodes(shape, engine->planner->cluster, state->wanted);
    if (job_has_flag(job, QOS_NEXT_TO_RUN)) {
        shape_add_nodes(shape, engine->planner->cluster, state->barred);
        state->has_barred = true;
    }
    if (engine->policy->scheduling.backfill == BACKFILL_NONE)
        bitset_add_all(state->closed, neighbours_of(engine, job));
}

static bool could_use(struct engine *engine, const struct job *job, const struct bitset *nodes)
{
    struct bitset *usable = engine->backfill->scratch;
    bitset_clear(usable);
    shape_add_nodes(&job->job_class->demand.shape, engine->planner->cluster, usable);
    return bitset_intersects(usable, nodes);
}

enum blocker_kind backfill_held_back_by(struct engine *engine, const struct job *job)
{
    const struct backfill_state *state = engine->backfill;
    if (backfill_is_closed_to(engine, job) ||
        (job_has_flag(job, QOS_NO_BACKFILL) && could_use(engine, job, state->wanted)))
        return BLOCKER_NO_BACKFILL;
    if (state->has_barred && could_use(engine, job, state->barred))
        return BLOCKER_NEXT_TO_RUN;
    return BLOCKER_NONE;
}

bool backfill_has_room_for(struct engine *engine, const struct job *job, int64_t estimate_s)
{
    /* Reservations go by limits, and none is shorter than its job's estimate. */
    struct demand demand = *demand_of(job);
    demand.estimate_s = demand.access.limit_s = estimate_s;
    struct attempt attempt = {&demand, engine->now_s, backfill_barred_nodes(engine)};
    return planner_could_fit_now(engine->planner, &attempt);
}

static bool any_job_forgoes_backfill(const struct engine *engine)
{
    for (guint i = 0; engine->backfill->some_qos_forgoes_backfill && i < engine->fit_groups.count;
         i++) {
        const struct fit_group *fit_group = engine->fit_groups.items[i];
        if (fit_group->qos->flags & QOS_NO_BACKFILL)
            return true;
    }
    return false;
}

static void fill_pools(struct engine *engine)
{
    const struct scheduling_rules *rules = &engine->policy->scheduling;
    int64_t *left = engine->backfill->bookings;
    engine->backfill->far_off_left = 0;
    for (int32_t pool = 0; pool <= rules->pool_count; pool++) {
        int64_t size = (int64_t)rules->catch_up_bookings *
                       (pool == 0 ? rules->bookings : rules->pools[pool - 1].bookings);
        engine->backfill->far_off_left += size;
        for (int32_t partition = 0; partition < engine->policy->partition_count; partition++)
            *left++ = size;
    }
    for (guint i = 0; i < engine->booked.count; i++)
        if (!job_is_evictor(engine->booked.items[i]))
            backfill_count_booking(engine, engine->booked.items[i]);
}

bool backfill_stocks_suit(struct engine *engine)
{
    struct stocks *stocks = &engine->planner->stocks;
    if (engine->policy->node_count == 1 && engine->policy->scheduling.bookings < DEEP_BOOKINGS)
        return true;
    stocks_forget_takers(stocks);
    for (guint i = 0; i < engine->fit_groups.count; i++)
        fit_group_note_as_taker(engine, engine->fit_groups.items[i]);
    /* A new policy may have taken away the right by which it booked. */
    for (guint i = 0; engine->evictor_count > 0 && i < engine->booked.count; i++) {
        const struct job *job = engine->booked.items[i];
        if (job_is_evictor(job))
            stocks_note_taker(stocks, &job->job_class->demand.shape, 0);
    }
    return stocks_are_settled(stocks);
}

void backfill_begin(struct engine *engine)
{
    struct backfill_state *state = engine->backfill;
    engine->scan_count++;
    state->round++;
    if (engine->policy->scheduling.backfill == BACKFILL_NONE)
        bitset_clear(state->closed);
    if (state->has_barred)
        bitset_clear(state->barred);
    if (state->tracks_wanted)
        bitset_clear(state->wanted);
    state->tracks_wanted = any_job_forgoes_backfill(engine);
    state->has_barred = state->has_earmarks = state->soft_limits_lifted = false;
    state->first_booked_s = state->retry_s = TIME_NEVER;
    state->promised_count = 0;
    state->last_deadline_s = TIME_NONE;
    state->has_unsteady_passer = false;
    fill_pools(engine);
    planner_begin_scan(engine->planner);
}

void backfill_lift_soft_limits(struct engine *engine)
{
    engine->backfill->round++;
    engine->backfill->soft_limits_lifted = true;
}
