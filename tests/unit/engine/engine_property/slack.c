/* The jobs that pass an overdue one: whether they may, and whether any that should is left. */
#include "rules.h"

#include <string.h>

static double spare_s(const struct auditor *auditor, const struct job *job, int64_t promised_s)
{
    return 0.6 * (double)longest_wait_of_two_users_s(auditor) -
           (double)(promised_s - eligible_s(auditor, job));
}

static bool admits_brief_jobs(const struct auditor *auditor, const struct job *job,
                              int64_t promised_s)
{
    return auditor->world->policy->scheduling.slack.of_spare_wait == 0 ||
           spare_s(auditor, job, promised_s) > 0;
}

static int64_t deadline_of(const struct auditor *auditor, const struct job *job, int64_t promised_s)
{
    const struct slack_rule *rule = &auditor->world->policy->scheduling.slack;
    double slack_s = rule->of_limit * (double)MIN(terms_of(auditor, job)->time_limit_s, YEAR_S);
    if (rule->of_spare_wait > 0)
        slack_s = MIN(slack_s, rule->of_spare_wait * spare_s(auditor, job, promised_s));
    return promised_s + CLAMP((int64_t)slack_s, rule->min_s, rule->max_s);
}

static bool is_ordinary(const struct auditor *auditor, const struct job *job)
{
    return job->request->cpus > 0 && auditor->opinions[job->id].booking.start_s == TIME_NONE &&
           !has_flag(auditor, job, QOS_RUN_NOW | QOS_NEXT_TO_RUN | QOS_NO_BACKFILL);
}

static bool has_slack(const struct auditor *auditor, const struct job *job)
{
    const struct scheduling_rules *rules = &auditor->world->policy->scheduling;
    const struct terms *terms = terms_of(auditor, job);
    return rules->slack.max_s > 0 && rules->backfill != BACKFILL_NONE &&
           auditor->opinions[job->id].is_overdue && !auditor->opinions[job->id].is_far_off &&
           is_ordinary(auditor, job) && !auditor->round.is_second &&
           has_booking_left(auditor, job) && !has_flag(auditor, job, QOS_NO_BOOKING) &&
           !terms->qos->preempts && !terms->partition->preempts;
}

static bool competes_with(const struct auditor *auditor, const struct job *a, const struct job *b)
{
    return terms_of(auditor, a)->partition_nodes & terms_of(auditor, b)->partition_nodes;
}

/* The nodes that waiting `next_to_run` jobs keep others from, surely or else possibly. */
static unsigned closed_nodes(const struct auditor *auditor, bool surely)
{
    unsigned nodes = 0;
    foreach_job (job, auditor->world)
        if (auditor->round.holding_back & JOB_BIT(job) && has_flag(auditor, job, QOS_NEXT_TO_RUN))
            nodes |= surely ? terms_of(auditor, job)->sure_nodes : terms_of(auditor, job)->nodes;
    return nodes;
}

static void begin_giving_way(struct auditor *auditor, const struct job *overdue)
{
    struct round *round = &auditor->round;
    expect(auditor->world,
           round->to_come & JOB_BIT(overdue) && has_slack(auditor, overdue) &&
               !blocks(auditor, overdue, &terms_of(auditor, overdue)->ahead),
           "job %d gives way, though it has no slack", overdue->id);
    foreach_job (other, auditor->world)
        if (round->to_come & JOB_BIT(other))
            expect(auditor->world, !is_surely_before(auditor, other, overdue),
                   "job %d gives way before the turn of job %d", overdue->id, other->id);
    struct plan plan;
    plan_without(&plan, auditor, running_jobs(auditor->world), overdue);
    plan.closed_nodes |= closed_nodes(auditor, false);
    round->latest_promise_s =
        MIN(auditor->opinions[overdue->id].promised_s, plan_earliest_s(&plan, overdue));
}

void check_passing(void *context, int64_t overdue_id, int64_t job_id)
{
    struct auditor *auditor = context;
    struct world *world = auditor->world;
    struct round *round = &auditor->round;
    const struct job *overdue = &world->jobs[overdue_id];
    const struct job *job = &world->jobs[job_id];
    if (!round->passers && !world->fault)
        begin_giving_way(auditor, overdue);
    expect(world,
           is_ordinary(auditor, job) && competes_with(auditor, job, overdue) &&
               !is_surely_more_urgent(auditor, overdue, job),
           "job %d passes job %d without the right", job->id, overdue->id);
    foreach_job (other, world)
        expect(world,
               !(round->passers & JOB_BIT(other)) || !is_surely_more_urgent(auditor, job, other),
               "job %d passes before job %d", other->id, job->id);
    expect(world, !round->has_scout_passed, "job %d passes in a scout's wake", job->id);
    round->has_scout_passed = auditor->opinions[job->id].is_scout;
    saw(auditor, SAW_SCOUT_PASSES, round->has_scout_passed);
    round->passers |= JOB_BIT(job);
    int64_t *end_s = is_brief(auditor, job) ? &round->brief_ones_end_s : &round->passers_end_s;
    *end_s = MAX(*end_s, world->now_s + estimate_s(auditor, job));
    world_catch_up(world);
    note_ranked_start(auditor, job);
    if (world->fault)
        return;
    struct way way = way_of(job->on);
    expect(world, !(nodes_of(&way) & closed_nodes(auditor, true)),
           "job %d passes on nodes that are closed to it", job->id);
    check_in_plan(auditor, job);
}

/* Reservations are left out, as the plan is sure of less room beside them than there may be. */
static void check_room_is_left(struct auditor *auditor, const struct job *overdue,
                               int64_t deadline_s)
{
    struct plan plan;
    plan_without(&plan, auditor, running_jobs(auditor->world), overdue);
    plan.ignores_reservations = true;
    expect(auditor->world, plan_fits(&plan, overdue, deadline_s),
           "brief jobs leave job %d no room at its deadline", overdue->id);
    saw(auditor, SAW_OVERDUE_JOB_PASSED_BY_A_BRIEF_ONE, true);
}

void check_way_given(void *context, int64_t overdue_id)
{
    struct auditor *auditor = context;
    struct world *world = auditor->world;
    struct round *round = &auditor->round;
    const struct job *overdue = &world->jobs[overdue_id];
    struct opinion *opinion = &auditor->opinions[overdue_id];
    int64_t promised_s = peek_promised_s(world->engine, overdue_id);
    expect(world,
           promised_s <= round->latest_promise_s &&
               promised_s >= MIN(opinion->promised_s, world->now_s),
           "job %d gives way, and is promised the wrong start", overdue->id);
    int64_t deadline_s = deadline_of(auditor, overdue, promised_s);
    expect(world, round->passers_end_s <= deadline_s, "job %d is put off by more than its slack",
           overdue->id);
    if (round->brief_ones_end_s > deadline_s) {
        expect(world, admits_brief_jobs(auditor, overdue, promised_s),
               "brief jobs pass job %d, which has no wait to spare", overdue->id);
        check_room_is_left(auditor, overdue, deadline_s);
    }
    saw(auditor, SAW_OVERDUE_JOB_PASSED, true);
    opinion->promised_s = promised_s;
    round->has_changed_anything = round->is_cut_short = true;
    world_catch_up(world);
}

/* Like jobs keep their order, and what kept an earlier one back may have gone since. */
static bool may_follow_a_like_job(const struct auditor *auditor, const struct job *job)
{
    foreach_job (other, auditor->world)
        if (auditor->round.has_made_room && other->phase == WAITING &&
            !(auditor->round.to_come & JOB_BIT(other)) &&
            strcmp(other->request->user, job->request->user) == 0)
            return true;
    return false;
}

/* Only on one node, with nothing reserved, is it certain which room the overdue job is left. */
static bool surely_leaves_room(struct plan plan, const struct job *passer,
                               const struct job *overdue, int64_t deadline_s)
{
    const struct world *world = plan.auditor->world;
    struct booking room = read_booking(plan.auditor, overdue);
    if (world->policy->node_count > 1 || world->policy->reservation_count > 0 ||
        room.start_s == TIME_NONE || deadline_s <= world->now_s ||
        !plan_fits(&plan, overdue, deadline_s))
        return false;
    room.start_s = deadline_s;
    plan_add_booking(&plan, overdue, &room);
    return plan_fits(&plan, passer, world->now_s);
}

void check_none_may_pass(struct auditor *auditor, const struct job *job, int64_t start_s)
{
    struct world *world = auditor->world;
    if (!has_slack(auditor, job) || closed_nodes(auditor, false))
        return;
    int64_t promised_s = MIN(auditor->opinions[job->id].promised_s, start_s);
    int64_t deadline_s = deadline_of(auditor, job, promised_s);
    struct plan plan;
    plan_without(&plan, auditor, running_jobs(world), job);
    foreach_job (other, world) {
        if (!(auditor->round.to_come & JOB_BIT(other)) || !is_ordinary(auditor, other) ||
            !competes_with(auditor, other, job) || !is_surely_more_urgent(auditor, other, job) ||
            blocks(auditor, other, &terms_of(auditor, other)->most) ||
            may_follow_a_like_job(auditor, other) || !plan_fits(&plan, other, world->now_s))
            continue;
        saw(auditor, SAW_SLACK_TOO_SHORT, true);
        expect(world,
               world->now_s + estimate_s(auditor, other) > deadline_s &&
                   !(is_brief(auditor, other) && admits_brief_jobs(auditor, job, promised_s) &&
                     surely_leaves_room(plan, other, job, deadline_s)),
               "job %d should have passed job %d", other->id, job->id);
    }
}
