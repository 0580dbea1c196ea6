/* engine/pass/candidates.h with no speed-up: every scan sorts all eligible jobs and offers each
 * one. The linker sends the engine's calls here. */
#include "peek.h"

#include "engine/clocks/set_back.h"
#include "engine/pass/candidates.h"
#include "engine/pass/order.h"
#include "engine/pass/slack.h"
#include "engine/queue/queue.h"

#define MOST_SCANS_IN_A_STEP 2000

static struct {
    bool is_in_use;
    const struct observer *observer;
    struct min_heap turns[STAGE_COUNT];
    struct pointers over_soft_limit;
    int64_t step;
    int32_t scan_count;
    int64_t overdue_id; /* of the job that is giving way */
} plain;

void use_plain_candidates(bool is_plain, const struct observer *observer)
{
    plain.is_in_use = is_plain;
    plain.observer = observer;
    plain.scan_count = 0;
}

bool a_pass_ran_away(void)
{
    return plain.scan_count > MOST_SCANS_IN_A_STEP;
}

static void add_at(struct job *job, struct place place)
{
    min_heap_add(&plain.turns[place.stage], place.key, place.arrival, job);
}

static void begin(struct engine *engine)
{
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        plain.turns[stage].count = 0;
    plain.over_soft_limit.count = 0;
    for (guint i = 0; i < engine->class_queues.count; i++)
        for (struct job *job = ((struct class_queue *)engine->class_queues.items[i])->first; job;
             job = job->next)
            add_at(job, order_place(engine, job));
    if (plain.observer)
        plain.observer->scan_begins(plain.observer->context);
}

static struct job *next_in_round(struct engine *engine)
{
    struct min_heap_entry next;
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        while (min_heap_take(&plain.turns[stage], INT64_MAX, &next)) {
            struct place place = {stage, next.time_s, next.tie};
            if (!order_put_off(engine, next.item, &place))
                return next.item;
            add_at(next.item, place);
        }
    return NULL;
}

static struct job *next(struct engine *engine)
{
    struct job *job = next_in_round(engine);
    if (job || plain.over_soft_limit.count == 0)
        return job;
    backfill_lift_soft_limits(engine);
    for (guint i = 0; i < plain.over_soft_limit.count; i++)
        add_at(plain.over_soft_limit.items[i], order_place(engine, plain.over_soft_limit.items[i]));
    plain.over_soft_limit.count = 0;
    return next_in_round(engine);
}

static void note(const struct engine *engine, struct job *job, const struct turn *turn)
{
    struct seen_turn seen = {
        .job_id = job->id,
        .is_second_round = engine->backfill->soft_limits_lifted,
        .is_passed_over = turn->outcome == BLOCKED,
        .is_over_soft_limit = turn->outcome == BLOCKED && turn->blocker == BLOCKER_SOFT_LIMIT,
        .holds_back = turn->holds_back,
        .earmarked_from_s = turn->has_earmarked ? turn->earmarked_from_s : TIME_NONE,
        .ends_scan = turn->repeat_because & REPEAT_AT_ONCE};
    if (seen.is_over_soft_limit)
        pointers_add(&plain.over_soft_limit, job);
    if (plain.observer)
        plain.observer->turn_ends(plain.observer->context, &seen);
}

/* Any refresh may change the order, and so may any job that becomes overdue. */
static int64_t reorder_s(struct engine *engine)
{
    const double *weights = engine->policy->priority.weights;
    int64_t first_s = TIME_NEVER;
    for (guint i = 0; i < engine->class_queues.count; i++)
        for (struct job *job = ((struct class_queue *)engine->class_queues.items[i])->first; job;
             job = job->next)
            first_s = MIN(first_s, priority_steady_key(engine, job).until_s);
    if (weights[FACTOR_AGE] != 0 || weights[FACTOR_EXPANSION] != 0 ||
        weights[FACTOR_FAIRSHARE] != 0 || weights[FACTOR_USAGE] != 0 ||
        engine->policy->scheduling.catch_up_bookings > 1 ||
        engine->policy->scheduling.slack.max_s > 0)
        first_s = MIN(first_s, fairshare_next_refresh_s(engine->fairshare, engine->now_s));
    return first_s;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAPPED(function) __typeof__(function) __real_##function, __wrap_##function
WRAPPED(candidates_resume);
WRAPPED(candidates_begin);
WRAPPED(candidates_next);
WRAPPED(candidates_note);
WRAPPED(candidates_end);
WRAPPED(candidates_reorder_s);
WRAPPED(slack_give_way);
WRAPPED(rules_start_ahead);
WRAPPED(set_back_for_starts);

bool __wrap_candidates_resume(struct engine *engine)
{
    plain.scan_count = plain.step == engine->step_count ? plain.scan_count + 1 : 0;
    plain.step = engine->step_count;
    return !plain.is_in_use && __real_candidates_resume(engine);
}

void __wrap_candidates_begin(struct engine *engine)
{
    (plain.is_in_use ? begin : __real_candidates_begin)(engine);
}

struct job *__wrap_candidates_next(struct engine *engine)
{
    if (a_pass_ran_away())
        return NULL;
    return (plain.is_in_use ? next : __real_candidates_next)(engine);
}

void __wrap_candidates_note(struct engine *engine, struct job *job, const struct turn *turn)
{
    if (plain.is_in_use)
        note(engine, job, turn);
    else
        __real_candidates_note(engine, job, turn);
}

void __wrap_candidates_end(struct engine *engine, unsigned repeat_because)
{
    if (!plain.is_in_use)
        __real_candidates_end(engine, repeat_because);
    else if (plain.observer)
        plain.observer->scan_ends(plain.observer->context);
}

int64_t __wrap_candidates_reorder_s(const struct engine *engine)
{
    return plain.is_in_use ? reorder_s((struct engine *)engine)
                           : __real_candidates_reorder_s(engine);
}

bool __wrap_set_back_for_starts(struct engine *engine, guint first_action)
{
    bool has_reordered = __real_set_back_for_starts(engine, first_action);
    if (plain.observer)
        plain.observer->starts_are_confirmed(plain.observer->context);
    return has_reordered;
}

bool __wrap_slack_give_way(struct engine *engine, struct job *job)
{
    plain.overdue_id = job->id;
    bool has_given_way = __real_slack_give_way(engine, job);
    if (has_given_way && plain.observer)
        plain.observer->way_is_given(plain.observer->context, job->id);
    return has_given_way;
}

bool __wrap_rules_start_ahead(struct engine *engine, struct job *job)
{
    bool has_started = __real_rules_start_ahead(engine, job);
    if (has_started && plain.observer)
        plain.observer->job_passes(plain.observer->context, plain.overdue_id, job->id);
    return has_started;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
