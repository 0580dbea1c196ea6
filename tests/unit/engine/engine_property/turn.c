/* One turn: whether it was the job's, and whether the rules give what came of it. */
#include "rules.h"

#include <string.h>

#define ALL_NODES (~0U)

/* How things stood before the turn, and what it did. */
struct audit {
    struct auditor *auditor;
    struct world *world;
    const struct job *job;
    const struct seen_turn *turn;
    struct booking old;
    struct booking new;
    bool starts;
    job_set victims;

    unsigned surely_blocked; /* enum block */
    unsigned possibly_blocked;
    unsigned surely_closed; /* nodes that the jobs before it keep it from */
    unsigned possibly_closed;
};

static bool had_booking(const struct audit *audit)
{
    return audit->old.start_s != TIME_NONE;
}

static void check_order(const struct audit *audit)
{
    struct round *round = &audit->auditor->round;
    if (audit->turn->is_second_round && !round->is_second) {
        expect(audit->world, !round->to_come,
               "soft limits are lifted before all have had their turn");
        round->is_second = true;
        round->to_come = round->over_soft_limit;
        round->got_nothing = 0;
    }
    expect(audit->world, round->to_come & JOB_BIT(audit->job),
           "job %d has a turn that is not its due", audit->job->id);
    round->to_come &= ~JOB_BIT(audit->job);
    foreach_job (other, audit->world)
        if (round->to_come & JOB_BIT(other))
            expect(audit->world, !is_surely_before(audit->auditor, other, audit->job),
                   "job %d has its turn before job %d", audit->job->id, other->id);
}

static void find_blocks(struct audit *audit)
{
    const struct terms *terms = terms_of(audit->auditor, audit->job);
    unsigned counted = audit->auditor->round.is_second ? ~(unsigned)BY_SOFT_LIMIT : ~0U;
    bool evicts = is_evictor(audit->auditor, audit->job);
    audit->surely_blocked =
        evicts ? 0 : blocks(audit->auditor, audit->job, &terms->ahead) & counted;
    audit->possibly_blocked =
        audit->surely_blocked | (blocks(audit->auditor, audit->job, &terms->most) & counted);
    saw(audit->auditor, SAW_WAIT_FOR_HARD_LIMIT, audit->surely_blocked & BY_HARD_LIMIT);
    saw(audit->auditor, SAW_WAIT_FOR_ELASTIC_LIMIT, audit->surely_blocked & BY_ELASTIC_LIMIT);
    saw(audit->auditor, SAW_WAIT_FOR_FUNDS, audit->surely_blocked & BY_FUNDS);
}

/* A job that would end before the overdue job starts may start, and nothing else. */
static void find_earmarks(struct audit *audit)
{
    const struct auditor *auditor = audit->auditor;
    if (had_booking(audit) || audit->surely_blocked)
        return;
    int64_t from_s = earmarked_from_s(auditor, audit->job);
    if (from_s == TIME_NEVER)
        return;
    bool would_stay = audit->world->now_s + estimate_s(auditor, audit->job) > from_s;
    audit->surely_blocked |= would_stay || !audit->starts ? BY_HARD_LIMIT : 0;
    audit->possibly_blocked |= BY_HARD_LIMIT;
    saw(auditor, SAW_WAIT_FOR_EARMARK, !audit->starts);
}

static bool is_long_overdue(const struct auditor *auditor, const struct job *job)
{
    const struct opinion *opinion = &auditor->opinions[job->id];
    if (!has_lines(auditor) || !opinion->is_overdue)
        return false;
    int64_t clock_s = MAX(eligible_s(auditor, job), opinion->clock_s);
    return auditor->world->now_s - clock_s >= 4 * (overdue_s(auditor, job) - clock_s);
}

/* Or the present, where only evictors fill a cap. */
static bool is_an_expected_end(const struct auditor *auditor, int64_t time_s)
{
    foreach_job (job, auditor->world)
        if (job->phase == RUNNING && expected_end_s(auditor, job) == time_s)
            return true;
    return time_s == auditor->world->now_s;
}

static void follow_earmark(const struct audit *audit)
{
    struct auditor *auditor = audit->auditor;
    const struct job *job = audit->job;
    bool is_booked = audit->new.start_s != TIME_NONE && audit->new.kind != IS_EVICTOR;
    bool is_overdue = is_long_overdue(auditor, job) && !auditor->opinions[job->id].is_far_off;
    bool is_limited = audit->surely_blocked & (BY_HARD_LIMIT | BY_ELASTIC_LIMIT) &&
                      !(audit->surely_blocked & (BY_FUNDS | BY_THROTTLE));
    int64_t from_s = audit->turn->earmarked_from_s;
    expect(audit->world,
           from_s == TIME_NONE ||
               (is_overdue && (is_booked ? from_s == audit->new.start_s
                                         : is_limited &&is_an_expected_end(auditor, from_s))),
           "job %d earmarks room under its caps without the right", job->id);
    /* An earmark for a job that no limit binds comes to nothing. */
    if (from_s != TIME_NONE || (is_overdue && is_booked))
        auditor->round.earmarks[auditor->round.earmark_count++] =
            (struct audited_earmark){job, is_booked ? audit->new.start_s : from_s};
}

static unsigned busy_nodes(const struct world *world)
{
    unsigned nodes = 0;
    foreach_job (job, world) {
        struct way way = way_of(job->on);
        nodes |= job->phase == RUNNING ? nodes_of(&way) : 0;
    }
    return nodes;
}

static void find_closed_nodes(struct audit *audit)
{
    const struct auditor *auditor = audit->auditor;
    const struct terms *own = terms_of(auditor, audit->job);
    if (audit->job->request->cpus == 0 ||
        (had_booking(audit) && audit->old.start_s <= audit->world->now_s))
        return;
    foreach_job (other, audit->world) {
        const struct terms *terms = terms_of(auditor, other);
        if (!(auditor->round.holding_back & JOB_BIT(other)))
            continue;
        bool is_in_line = audit->world->policy->scheduling.backfill == BACKFILL_NONE &&
                          own->partition_nodes & terms->partition_nodes;
        bool forgoes = has_flag(auditor, audit->job, QOS_NO_BACKFILL);
        bool goes_next = has_flag(auditor, other, QOS_NEXT_TO_RUN);
        audit->surely_closed |= is_in_line || (forgoes && own->sure_nodes & terms->sure_nodes)
                                    ? ALL_NODES
                                    : (goes_next ? terms->sure_nodes : 0);
        audit->possibly_closed |= is_in_line || (forgoes && own->nodes & terms->nodes)
                                      ? ALL_NODES
                                      : (goes_next ? terms->nodes : 0);
    }
    if (had_booking(audit) && audit->possibly_closed &&
        !(own->sure_nodes & busy_nodes(audit->world)))
        audit->surely_closed = 0;
    if (had_booking(audit) && audit->possibly_closed && !(own->nodes & busy_nodes(audit->world)))
        audit->possibly_closed = 0;
}

static void read_actions(struct audit *audit)
{
    struct action_list actions = peek_actions(audit->world->engine);
    size_t first = audit->world->followed_count;
    foreach_job (other, audit->world)
        if (other->is_unconfirmed && !engine_job_is_running(audit->world->engine, other->id)) {
            audit->victims |= JOB_BIT(other);
            first--;
        }
    for (size_t i = first; i < actions.count; i++) {
        const struct job *subject = &audit->world->jobs[actions.items[i].job_id];
        if (actions.items[i].kind == ACTION_STOP)
            audit->victims |= JOB_BIT(subject);
        if (actions.items[i].kind == ACTION_START)
            audit->starts = expect(audit->world, subject == audit->job, "job %d starts out of turn",
                                   subject->id);
    }
}

static bool are_alike(const struct job_request *a, const struct job_request *b)
{
    return strcmp(a->user, b->user) == 0 && g_strcmp0(a->qos, b->qos) == 0 &&
           g_strcmp0(a->partition, b->partition) == 0 && a->cpus == b->cpus &&
           a->nodes == b->nodes && a->gpus == b->gpus && a->time_limit_s == b->time_limit_s;
}

static bool follows_a_like_job(const struct audit *audit)
{
    foreach_job (other, audit->world)
        if (audit->auditor->round.got_nothing & JOB_BIT(other) &&
            are_alike(other->request, audit->job->request))
            return !had_booking(audit);
    return false;
}

static void note_why_it_waits(const struct audit *audit, struct plan *plan)
{
    int64_t now_s = audit->world->now_s;
    plan_begin(plan, audit->auditor, running_jobs(audit->world));
    if (plan_fits(plan, audit->job, now_s)) {
        saw(audit->auditor, SAW_WAIT_AS_NO_BACKFILL,
            audit->surely_closed && has_flag(audit->auditor, audit->job, QOS_NO_BACKFILL));
        saw(audit->auditor, SAW_WAIT_BEHIND_NEXT_TO_RUN,
            audit->surely_closed && audit->surely_closed != ALL_NODES);
        return;
    }
    plan->ignores_reservations = true;
    bool fits = plan_fits(plan, audit->job, now_s);
    saw(audit->auditor, SAW_WAIT_FOR_RESERVATION, fits);
    plan->closed_nodes = 0;
    saw(audit->auditor, SAW_WAIT_FOR_DRAINED_NODE, !fits && plan_fits(plan, audit->job, now_s));
}

/* Rule 4, for a job that is left with no booking or with a pool's. */
static void check_booking_is_earliest(const struct audit *audit, const struct plan *plan)
{
    const struct job *job = audit->job;
    bool must_book = had_booking(audit) ? !audit->possibly_closed && audit->old.kind != IS_EVICTOR
                                        : may_book(audit->auditor, job);
    if (!must_book || job->request->cpus == 0)
        return;
    int64_t earliest_s = plan_earliest_s(plan, job);
    int64_t booked_s = audit->new.start_s == TIME_NONE ? TIME_NEVER : audit->new.start_s;
    expect(audit->world, booked_s <= earliest_s, "job %d should have booked %lld", job->id,
           (long long)(earliest_s - ORIGIN_S));
}

/* Rules 2 to 4 for a job that does not start, and that nothing may have blocked. */
static void check_could_do_no_better(const struct audit *audit)
{
    struct plan plan;
    plan_without(&plan, audit->auditor, running_jobs(audit->world), audit->job);
    plan.closed_nodes |= audit->possibly_closed;
    expect(audit->world, !plan_fits(&plan, audit->job, audit->world->now_s),
           "job %d waits, though the rules would start it", audit->job->id);
    bool evicts = audit->new.start_s != TIME_NONE && audit->new.kind == IS_EVICTOR;
    if (!evicts && audit->possibly_closed != ALL_NODES) {
        check_booking_is_earliest(audit, &plan);
        if (!audit->auditor->round.is_second && !(had_booking(audit) && audit->possibly_closed))
            check_none_is_possible(audit->auditor, audit->job, audit->possibly_closed);
    }
    if (audit->auditor->had_event)
        note_why_it_waits(audit, &plan);
}

static void check_passed_over(const struct audit *audit)
{
    expect(audit->world,
           audit->possibly_blocked || audit->possibly_closed == ALL_NODES ||
               audit->job->request->cpus == 0 || follows_a_like_job(audit),
           "job %d is passed over for no reason", audit->job->id);
    expect(audit->world,
           audit->turn->is_over_soft_limit || audit->surely_blocked != BY_SOFT_LIMIT ||
               follows_a_like_job(audit),
           "job %d is only over a soft limit, and gets no second turn", audit->job->id);
}

/* Only a job with no start in sight waits and holds nobody back. */
static void check_holding_back(const struct audit *audit)
{
    bool must_heed = audit->world->policy->scheduling.backfill == BACKFILL_NONE ||
                     has_flag(audit->auditor, audit->job, QOS_NEXT_TO_RUN);
    foreach_job (other, audit->world)
        must_heed |= (audit->auditor->round.to_come | audit->auditor->round.over_soft_limit) &
                         JOB_BIT(other) &&
                     has_flag(audit->auditor, other, QOS_NO_BACKFILL);
    bool waits = !audit->starts && !audit->turn->is_passed_over;
    expect(audit->world, waits || !audit->turn->holds_back,
           "job %d holds others back while it does not wait for resources", audit->job->id);
    if (!waits || !must_heed || audit->turn->holds_back)
        return;
    struct plan plan;
    plan_without(&plan, audit->auditor, running_jobs(audit->world), audit->job);
    expect(audit->world,
           audit->new.start_s == TIME_NONE &&plan_earliest_s(&plan, audit->job) == TIME_NEVER,
           "job %d should hold others back", audit->job->id);
}

static void check_new_booking(const struct audit *audit)
{
    struct auditor *auditor = audit->auditor;
    const struct job *job = audit->job;
    const struct booking *new = &audit->new;
    struct way way = way_of(new->on);
    unsigned nodes = nodes_of(&way) | new->stock_nodes;
    expect(audit->world,
           new->start_s > audit->world->now_s &&
               !(nodes & (audit->surely_closed == ALL_NODES ? 0 : audit->surely_closed)),
           "job %d books the present, or nodes that are closed to it", job->id);
    if (new->stock_nodes)
        expect(audit->world,
               new->kind != IS_EVICTOR &&cpus_on(audit->world->policy, nodes, new->on) <=
                                terms_of(auditor, job)->most.cpus,
               "job %d evicts with a booking that names no nodes, or books too much", job->id);
    else
        check_placement(auditor, job, new->on);
    saw(auditor, SAW_BOOKING_FROM_STOCK, new->stock_nodes);
    if (new->kind == IS_EVICTOR) {
        struct amounts amounts = booked_amounts(auditor, job, new);
        expect(audit->world, !blocks(auditor, job, &amounts),
               "job %d books as an evictor past a limit", job->id);
        return;
    }
    bool is_kept = audit->world->policy->scheduling.keep_bookings && !auditor->round.is_second;
    expect(audit->world, (new->kind == IS_KEPT) == is_kept,
           "job %d keeps a booking that it should not, or the reverse", job->id);
    expect(audit->world, had_booking(audit) || may_book(auditor, job),
           "job %d books beyond its pool, or against its flag", job->id);
    saw(auditor, SAW_BOOKING, true);
    saw(auditor, SAW_FAR_OFF_BOOKING, auditor->opinions[job->id].is_far_off);
    saw(auditor, SAW_BOOKING_IN_POOL, audit->world->policy->scheduling.pool_count > 0);
    saw(auditor, SAW_OVERDUE_JOB_BOOKS, auditor->opinions[job->id].is_overdue);
}

static void check_kept_booking(const struct audit *audit)
{
    bool is_lost = audit->new.start_s == TIME_NONE;
    expect(audit->world,
           audit->starts ||
               (is_lost ? audit->possibly_blocked : audit->new.start_s <= audit->old.start_s),
           "the booking of job %d is lost or set back", audit->job->id);
}

/* Once the world has followed it. */
static void check_start(const struct audit *audit)
{
    struct way way = way_of(audit->job->on);
    expect(audit->world, !(nodes_of(&way) & audit->surely_closed),
           "job %d starts ahead of a job, which a flag or `backfill: none` forbids",
           audit->job->id);
    bool was_scout = audit->auditor->opinions[audit->job->id].is_scout;
    expect(audit->world, !was_scout || audit->turn->ends_scan,
           "job %d starts as a scout, and its like jobs keep the lead", audit->job->id);
    saw(audit->auditor, SAW_SCOUT_STARTS, was_scout);
    note_ranked_start(audit->auditor, audit->job);
    foreach_job (other, audit->world) {
        const struct terms *terms = terms_of(audit->auditor, other);
        bool passes = audit->auditor->opinions[other->id].booking.start_s != TIME_NONE &&
                      nodes_of(&way) & terms->sure_nodes;
        saw(audit->auditor, SAW_BACKFILL, passes);
        saw(audit->auditor, SAW_BACKFILL_ACROSS_PARTITIONS,
            passes &&
                terms->partition_nodes != terms_of(audit->auditor, audit->job)->partition_nodes);
    }
}

static void tell_story(const struct audit *audit)
{
    struct peeked_booking booking = peek_booking(audit->world->engine, audit->job->id);
    g_autofree char *where = placement_to_text(audit->world->policy, booking.placement);
    g_string_append_printf(audit->world->story, "  at %lld job %d books %lld on %s\n",
                           (long long)(audit->world->now_s - ORIGIN_S), audit->job->id,
                           (long long)(booking.start_s - ORIGIN_S), where);
}

static void judge(const struct audit *audit, bool is_new_booking)
{
    const struct job *job = audit->job;
    expect(audit->world, !audit->surely_blocked || audit->turn->is_passed_over,
           "job %d is blocked, and not passed over", job->id);
    if (audit->turn->is_passed_over)
        check_passed_over(audit);
    /* Behind a like job it gets no use of room that has been made since. The next scan sees to
     * that. */
    if (!audit->starts && !audit->possibly_blocked &&
        !(audit->auditor->round.has_made_room && follows_a_like_job(audit)))
        check_could_do_no_better(audit);
    check_holding_back(audit);
    if (!had_booking(audit) && (audit->starts || is_new_booking) &&
        earmarked_from_s(audit->auditor, job) == TIME_NEVER)
        check_none_may_pass(audit->auditor, job,
                            audit->starts ? audit->world->now_s : audit->new.start_s);
    if (had_booking(audit))
        check_kept_booking(audit);
    if (is_new_booking)
        check_new_booking(audit);
    if (audit->victims ||
        (is_new_booking && audit->new.kind == IS_EVICTOR && !is_evictor(audit->auditor, job)))
        check_eviction(audit->auditor, job, audit->victims, &audit->new, audit->possibly_closed);
}

static void note_turn(const struct audit *audit, bool has_changed)
{
    struct auditor *auditor = audit->auditor;
    struct round *round = &auditor->round;
    job_set bit = JOB_BIT(audit->job);
    bool keeps = audit->new.start_s != TIME_NONE && audit->new.kind != IS_FRESH;
    round->got_nothing |= !audit->starts && audit->new.start_s == TIME_NONE ? bit : 0;
    round->over_soft_limit |= audit->turn->is_over_soft_limit ? bit : 0;
    round->holding_back |= audit->turn->holds_back ? bit : 0;
    round->has_made_room |= audit->victims || (has_changed && had_booking(audit));
    round->has_changed_anything |= audit->starts || (has_changed && (keeps || had_booking(audit)));
    round->is_cut_short = audit->turn->ends_scan;
    if (audit->victims)
        auditor->opinions[audit->job->id].evicted_for_run = audit->job->run_count + 1;
    foreach_job (victim, audit->world)
        auditor->opinions[victim->id].was_evicted |=
            audit->victims & JOB_BIT(victim) && victim->is_unconfirmed;
    auditor->opinions[audit->job->id].booking = audit->new;
}

void check_turn(void *context, const struct seen_turn *turn)
{
    struct auditor *auditor = context;
    struct world *world = auditor->world;
    const struct job *job = &world->jobs[turn->job_id];
    struct audit audit = {
        auditor, world, job, turn, auditor->opinions[job->id].booking, read_booking(auditor, job)};
    if (!world->fault)
        check_order(&audit);
    if (world->fault) {
        world_catch_up(world);
        return;
    }
    read_actions(&audit);
    find_blocks(&audit);
    find_earmarks(&audit);
    find_closed_nodes(&audit);
    bool has_changed = audit.new.start_s != audit.old.start_s || audit.new.kind != audit.old.kind ||
                       audit.new.stock_nodes != audit.old.stock_nodes ||
                       memcmp(audit.new.on, audit.old.on, sizeof audit.old.on) != 0;
    bool is_new_booking = has_changed && audit.new.start_s != TIME_NONE;
    if (is_new_booking && world->tells_story)
        tell_story(&audit);
    judge(&audit, is_new_booking);
    follow_earmark(&audit);
    note_turn(&audit, has_changed);
    world_catch_up(world);
    if (audit.starts && !world->fault)
        check_start(&audit);
    if ((audit.starts || is_new_booking) && !world->fault)
        check_in_plan(auditor, job);
}
