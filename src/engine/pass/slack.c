#include "engine/pass/slack.h"

#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/blockers.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/earmarks.h"
#include "engine/pass/order.h"
#include "engine/pass/rules.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"

/* A wait is spare up to this share of the longest. Slack adds up along a backlog, so it must be
 * used up well before a new longest wait is in sight. */
#define SPARE_SHARE_OF_LONGEST_WAIT 0.6

/* The search of one fit group for the best job that could pass an overdue one. */
struct search {
    struct engine *engine;
    struct place place; /* that of `passer`, and at first the overdue job's ordinary one */
    int64_t longest_s;
    bool only_brief;
    struct job *passer;
};

static struct place ordinary_place(struct engine *engine, const struct job *job)
{
    return (struct place){RANK_ORDINARY, priority_backfill_key(engine, job), job->arrival};
}

/* Whether nothing but a lack of room would keep it from starting. */
static bool is_unhindered(struct engine *engine, const struct job *job)
{
    return !job->booking && rank_of_job(job) == RANK_ORDINARY && demand_of(job)->shape.cpus > 0 &&
           !job_has_flag(job, QOS_NO_BACKFILL) && !backfill_is_stalled(engine, job->job_class) &&
           backfill_held_back_by(engine, job) == BLOCKER_NONE &&
           blocker_ahead_of(engine, job).kind == BLOCKER_NONE;
}

/* Only a job whose turn would be to start or to book has a start to reckon from. A far-off one
 * would let everything pass the overdue jobs behind it. */
static bool gives_way(struct engine *engine, const struct job *job)
{
    const struct scheduling_rules *rules = &engine->policy->scheduling;
    return rules->slack.max_s > 0 && rules->backfill != BACKFILL_NONE &&
           priority_is_overdue(engine, job) && !engine->backfill->soft_limits_lifted &&
           backfill_has_booking_left(engine, job) && !job_has_flag(job, QOS_NO_BOOKING) &&
           !may_preempt(job) && is_unhindered(engine, job) &&
           earmarks_on(engine, job, &(struct blocker){0}) == EARMARK_NONE &&
           !backfill_is_far_off(engine, job);
}

static double spare_wait_s(const struct engine *engine, const struct job *job, int64_t promised_s)
{
    return SPARE_SHARE_OF_LONGEST_WAIT * (double)engine->estimates->longest_wait_s -
           (double)(promised_s - job->progress.eligible_s);
}

/* A later promise never gives an earlier deadline. */
static int64_t deadline_s(const struct engine *engine, const struct job *job, int64_t promised_s)
{
    const struct slack_rule *rule = &engine->policy->scheduling.slack;
    if (promised_s == TIME_NEVER)
        return TIME_NEVER;
    double slack_s = rule->of_limit * (double)demand_of(job)->access.limit_s;
    if (rule->of_spare_wait > 0)
        slack_s = MIN(slack_s, rule->of_spare_wait * spare_wait_s(engine, job, promised_s));
    return promised_s + CLAMP((int64_t)slack_s, rule->min_s, rule->max_s);
}

/* TIME_NEVER if it has no start in sight. */
static int64_t earliest_start_s(struct engine *engine, const struct job *job)
{
    struct attempt attempt = {demand_of(job), engine->now_s, backfill_barred_nodes(engine),
                              .from_stock = true,
                              .hint = &job_class_turns(job->job_class)->booking_hint};
    struct allocation allocation;
    if (!planner_fit_earliest(engine->planner, &attempt, &allocation))
        return TIME_NEVER;
    g_free(allocation.placement.shares);
    return allocation.from_s;
}

/* If not, no job of its fit group that is as long could. */
static bool could_fit(struct search *search, const struct job *job)
{
    struct engine *engine = search->engine;
    int64_t estimate_s = demand_of(job)->estimate_s;
    if (backfill_has_room_for(engine, job, estimate_s))
        return true;
    struct fit_group *fit_group = job->job_class->fit_group;
    fit_group->unfit_s = estimate_s;
    fit_group->unfit_forget_count = engine->planner->forget_count;
    search->longest_s = estimate_s - 1;
    return false;
}

static void consider(struct search *search, struct job *job)
{
    struct engine *engine = search->engine;
    const struct class_turns *turns = job->job_class->turns;
    if (demand_of(job)->estimate_s > search->longest_s ||
        (search->only_brief && !estimates_is_brief(engine, job->job_class)) ||
        (turns && turns->failed_to_pass == engine->backfill->give_way_count) ||
        !could_fit(search, job))
        return;
    struct place place = ordinary_place(engine, job);
    if (place_is_before(&place, &search->place) && is_unhindered(engine, job)) {
        search->place = place;
        search->passer = job;
    }
}

/* Being overdue only moves a job ahead, so a branch's best is a bound on its ordinary places. */
static void search_branch(struct search *search, const struct queue_heap *order, guint root)
{
    const struct queue_entry *entries = order->entries;
    if (root >= order->count || entries[entries[root].shortest].estimate_s > search->longest_s ||
        (search->only_brief && !entries[root].has_brief))
        return;
    if (order->count == 1) { /* a bound would cost as much as its one job's place */
        consider(search, entries->class_queue->first);
        return;
    }
    if (root == 0 && !could_fit(search, queue_heap_shortest(order)->class_queue->first))
        return;
    struct job *best = entries[entries[root].best].class_queue->first;
    struct place bound = order_place(search->engine, best);
    if (!place_is_before(&bound, &search->place))
        return;
    consider(search, best);
    if (entries[root].best != root)
        consider(search, entries[root].class_queue->first);
    search_branch(search, order, 2 * root + 1);
    search_branch(search, order, 2 * root + 2);
}

static void add_best_of(struct min_heap *passers, const struct fit_group *fit_group,
                        struct search search)
{
    if (fit_group->unfit_forget_count == search.engine->planner->forget_count)
        search.longest_s = MIN(search.longest_s, fit_group->unfit_s - 1);
    for (guint i = 0; i < fit_group->loose.count; i++)
        consider(&search, ((struct class_queue *)fit_group->loose.items[i])->first);
    for (int course = 0; course < COURSE_COUNT; course++)
        search_branch(&search, &fit_group->orders[course], 0);
    if (search.passer)
        min_heap_add(passers, search.place.key, search.place.arrival, search.passer);
}

/* The best of each fit group that could start now, on nodes that the overdue job may want. */
static struct min_heap find_passers(const struct job *overdue, struct search search)
{
    const struct engine *engine = search.engine;
    const struct bitset *neighbours =
        engine->planner->cluster
            ->partition_neighbours[overdue->job_class->applicant->partition_index];
    struct min_heap passers = {0};
    for (guint i = 0; i < engine->fit_groups.count; i++) {
        const struct fit_group *fit_group = engine->fit_groups.items[i];
        if (planner_has_idle_cpus(engine->planner, &fit_group->demand) &&
            bitset_has(neighbours, fit_group->partition_index))
            add_best_of(&passers, fit_group, search);
    }
    return passers;
}

/* Like jobs keep their order: once one cannot pass, the rest are not tried. After a scout, the
 * next scan has a new order. */
static bool start_passers(struct min_heap *passers, struct search search)
{
    struct engine *engine = search.engine;
    bool has_started = false;
    for (struct min_heap_entry next; min_heap_take(passers, INT64_MAX, &next);) {
        struct job *job = next.item;
        if (demand_of(job)->estimate_s <= search.longest_s && is_unhindered(engine, job) &&
            rules_start_ahead(engine, job))
            has_started = true;
        else
            job_class_turns(job->job_class)->failed_to_pass = engine->backfill->give_way_count;
        if (estimates_are_stale(engine))
            break;
        if (planner_has_idle_cpus(engine->planner, demand_of(job)))
            add_best_of(passers, job->job_class->fit_group, search);
    }
    return has_started;
}

/* The overdue job's room is held from its deadline on, so they may even run to their limits. */
static bool start_brief_passers(struct min_heap *passers, const struct job *overdue,
                                struct search search, int64_t deadline_s)
{
    struct planner *planner = search.engine->planner;
    struct attempt attempt = {demand_of(overdue), deadline_s, backfill_barred_nodes(search.engine),
                              .from_stock = true};
    struct allocation room = {0};
    if (!planner_fit_earliest(planner, &attempt, &room))
        return false;

    bool has_started = false;
    if (room.from_s == deadline_s) {
        planner_take(planner, attempt.demand, &room);
        has_started = start_passers(passers, search);
        planner_give_back(planner, attempt.demand, &room);
    }
    g_free(room.placement.shares);
    return has_started;
}

/* The earliest start is dear to find, so it is sought only once there are jobs that may pass. */
static bool let_pass(struct min_heap *passers, struct job *overdue, struct search search)
{
    struct engine *engine = search.engine;
    int64_t earliest_s = earliest_start_s(engine, overdue);
    int64_t promised_s = MIN(overdue->promised_s, earliest_s);
    int64_t latest_s = deadline_s(engine, overdue, promised_s);
    bool has_spare_wait = engine->policy->scheduling.slack.of_spare_wait == 0 ||
                          spare_wait_s(engine, overdue, promised_s) > 0;
    if (earliest_s == TIME_NEVER || latest_s <= engine->now_s ||
        (search.only_brief && !has_spare_wait))
        return false;

    search.longest_s = search.only_brief ? TIME_NEVER : latest_s - engine->now_s;
    if (search.only_brief ? !start_brief_passers(passers, overdue, search, latest_s)
                          : !start_passers(passers, search))
        return false;

    /* Or the next scan would reckon from a start that these jobs have already put off. */
    if (promised_s < overdue->promised_s) {
        overdue->promised_s = promised_s;
        engine_act_remember(engine, overdue);
    }
    return true;
}

static bool give_way_to(struct job *overdue, struct search search)
{
    struct min_heap passers = find_passers(overdue, search);
    bool has_started = passers.count > 0 && let_pass(&passers, overdue, search);
    min_heap_release(&passers);
    return has_started;
}

bool slack_give_way(struct engine *engine, struct job *job)
{
    struct backfill_state *state = engine->backfill;
    if (engine->planner->timeline->idle_cpus <= 0 || !gives_way(engine, job))
        return false;

    int64_t latest_s = deadline_s(engine, job, job->promised_s);
    if (latest_s <= engine->now_s)
        return false;
    state->last_deadline_s = MAX(state->last_deadline_s, latest_s);

    struct place place = ordinary_place(engine, job);
    state->give_way_count++;
    if (give_way_to(job, (struct search){engine, place, latest_s - engine->now_s}))
        return true;
    state->give_way_count++;
    return engine->policy->scheduling.slack.brief_s > 0 &&
           give_way_to(job, (struct search){engine, place, TIME_NEVER, .only_brief = true});
}

bool slack_may_concern(const struct engine *engine, const struct job *job)
{
    int64_t last_deadline_s = engine->backfill->last_deadline_s;
    return last_deadline_s > engine->now_s &&
           planner_has_idle_cpus(engine->planner, demand_of(job)) &&
           (engine->now_s + demand_of(job)->estimate_s <= last_deadline_s ||
            estimates_is_brief(engine, job->job_class));
}
