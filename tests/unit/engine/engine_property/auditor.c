/* Checks each action as it comes. */
#include "rules.h"

#include <math.h>
#include <string.h>

static void confirm_starts(void *context)
{
    struct auditor *auditor = context;
    world_catch_up(auditor->world);
    job_set overdue = 0;
    foreach_job (job, auditor->world)
        overdue |= job->is_unconfirmed && auditor->opinions[job->id].is_overdue ? JOB_BIT(job) : 0;
    world_confirm_starts(auditor->world);
    follow_lines(auditor, false, overdue);
}

struct auditor *auditor_new(struct world *world, int64_t *sights)
{
    struct auditor *auditor = g_new0(struct auditor, 1);
    auditor->world = world;
    auditor->sights = sights;
    for (int id = 0; id <= MOST_JOBS; id++) {
        auditor->opinions[id].booking.start_s = TIME_NONE;
        auditor->opinions[id].promised_s = TIME_NEVER;
    }
    auditor->observer =
        (struct observer){check_scan_begins, check_turn,      check_scan_ends, confirm_starts,
                          check_passing,     check_way_given, auditor};
    use_plain_candidates(true, &auditor->observer);
    return auditor;
}

void auditor_free(struct auditor *auditor)
{
    use_plain_candidates(true, NULL);
    for (int id = 0; id <= MOST_JOBS; id++)
        terms_release(&auditor->opinions[id].terms);
    g_free(auditor);
}

static bool is_reload(const struct event *event)
{
    return event->kind == EVENT_POLICY || event->kind == EVENT_RESERVE ||
           event->kind == EVENT_UNRESERVE;
}

void audit_event(struct auditor *auditor, const struct event *event)
{
    enum event_kind kind = event->kind;
    auditor->had_event |= kind != EVENT_TICK;
    auditor->disturbed |=
        is_reload(event) || kind == EVENT_SEEN_RUNNING || kind == EVENT_WATCH || event->drained;
    auditor->reloaded |= kind == EVENT_POLICY;
    for (int id = 0; is_reload(event) && id <= MOST_JOBS; id++)
        auditor->opinions[id].is_inadmissible = false;
}

static bool are_equal(const struct amounts *a, const struct amounts *b)
{
    return a->cpus == b->cpus && a->memory_mib == b->memory_mib && a->gpus == b->gpus &&
           (a->nodes == b->nodes || a->cpus == 0) && fabs(a->billing - b->billing) < TOLERANCE;
}

static void check_run_terms(struct auditor *auditor, const struct job *job, const struct run *run,
                            const struct amounts *amounts)
{
    const struct terms *terms = terms_of(auditor, job);
    const struct qos *overdraft = overdraft_qos(auditor, job);
    bool pays = terms->partition->payment != PAYMENT_NONE;
    expect(auditor->world,
           strcmp(run->account, terms->account) == 0 &&
               strcmp(run->partition, terms->partition->name) == 0 &&
               strcmp(run->qos, terms->qos->name) == 0 &&
               strcmp(run->shown_qos, overdraft ? overdraft->name : run->qos) == 0 &&
               run->time_limit_s == terms->time_limit_s && run->number == job->run_count + 1 &&
               run->start_s == auditor->world->now_s,
           "job %d starts on other terms than it was admitted on", job->id);
    expect(auditor->world,
           are_equal(&run->amounts, amounts) && run->payment == terms->partition->payment &&
               run->charge_factor == terms->partition->charge_factor * terms->qos->charge_factor &&
               (!pays || g_strcmp0(run->payer, payer_of(terms)) == 0),
           "job %d is billed wrongly", job->id);
}

static void note_start(const struct auditor *auditor, const struct job *job, const struct run *run)
{
    const struct policy *policy = auditor->world->policy;
    const struct job_request *request = job->request;
    const struct terms *terms = terms_of(auditor, job);
    int64_t now_s = auditor->world->now_s;
    saw(auditor, SAW_START_ON_SEVERAL_NODES, run->amounts.nodes > 1);
    saw(auditor, SAW_START_WITH_THREADS,
        request->cpu_per_core && run->amounts.cpus > request->cpus);
    saw(auditor, SAW_START_WITH_GPUS, request->gpus > 0);
    saw(auditor, SAW_START_WITH_LICENSES, request->licenses != NULL);
    saw(auditor, SAW_START_EXCLUSIVE, request->exclusive);
    saw(auditor, SAW_START_OF_NO_CPUS, request->cpus == 0);
    saw(auditor, SAW_START_BY_ROUTE, g_strcmp0(request->partition, "door") == 0);
    saw(auditor, SAW_START_WITH_AUTOMATIC_QOS, terms->qos->automatic.given);
    saw(auditor, SAW_START_OVERDRAWN, strcmp(run->qos, run->shown_qos) != 0);
    saw(auditor, SAW_START_PREPAID, run->payment == PAYMENT_PREPAID);
    saw(auditor, SAW_START_AFTER_DEPENDENCY, request->dependency_count > 0);
    saw(auditor, SAW_START_RESERVED_ONLY, terms->qos->flags & QOS_RESERVED_ONLY);
    saw(auditor, SAW_START_AS_RUN_NOW, terms->qos->flags & QOS_RUN_NOW && policy->limit_count > 0);
    saw(auditor, SAW_START_AFTER_RELOAD, auditor->reloaded);
    saw(auditor, SAW_START_WHEN_WOKEN, !auditor->had_event);
    for (int32_t i = 0; i < policy->reservation_count; i++)
        saw(auditor, SAW_START_IN_RESERVATION,
            span_after(&policy->reservations[i], now_s).start_s <= now_s &&
                is_welcome(auditor, &policy->reservations[i], job));
}

static void check_start(struct auditor *auditor, const struct job *job, const struct action *action)
{
    struct world *world = auditor->world;
    struct opinion *opinion = &auditor->opinions[job->id];
    if (!expect(world, eligible_s(auditor, job) <= world->now_s,
                "job %d starts while it is not eligible", job->id))
        return;
    struct resources on[MOST_NODES];
    placement_spread(action->placement, on);
    struct way way = way_of(on);
    struct amounts amounts = amounts_of(world->policy, job->request, &opinion->terms, &way);
    check_placement(auditor, job, on);
    check_run_terms(auditor, job, action->run, &amounts);

    unsigned blocked = blocks(auditor, job, &amounts);
    expect(world, !(blocked & BY_HARD_LIMIT), "job %d starts past a hard limit", job->id);
    expect(world, !(blocked & BY_ELASTIC_LIMIT), "job %d starts past the elastic cap", job->id);
    expect(world, !(blocked & BY_THROTTLE), "job %d starts past its array's throttle", job->id);
    expect(world, !(blocked & BY_SOFT_LIMIT) || auditor->round.is_second,
           "job %d starts past a soft limit before all others have had their turn", job->id);
    saw(auditor, SAW_START_PAST_SOFT_LIMIT, blocked & BY_SOFT_LIMIT);
    expect(world, action->run->is_near_miss == (world->now_s > opinion->promised_s),
           "job %d is a near miss and not counted, or the reverse", job->id);
    saw(auditor, SAW_NEAR_MISS, action->run->is_near_miss);
    expect(world, !(blocked & BY_FUNDS), "job %d starts with too little money", job->id);
    bool is_prepaid = action->run->payment == PAYMENT_PREPAID;
    opinion->hold = is_prepaid ? llround(cost_at_limit(&opinion->terms, &amounts) * 1e6) : 0;
    opinion->waited_s = world->now_s - eligible_s(auditor, job);
    bool predicts = world->policy->scheduling.estimates == ESTIMATES_PREDICTED;
    expect(world, action->run->predicted_s == (predicts ? predicted_s(auditor, job) : 0),
           "job %d is predicted wrongly", job->id);
    saw(auditor, SAW_START_PREDICTED_SHORT,
        predicts && action->run->predicted_s < MIN(action->run->time_limit_s, YEAR_S));
    opinion->charge_count = 0;
    note_start(auditor, job, action->run);
}

static void check_stop(struct auditor *auditor, const struct job *job, const struct event *event,
                       const struct action *action)
{
    struct world *world = auditor->world;
    expect(world, job->phase == RUNNING, "job %d is told to stop while it does not run", job->id);
    if (event->kind != EVENT_TICK) {
        expect(world, event->job_id == job->id, "job %d is stopped for no reason", job->id);
        saw(auditor, SAW_CANCEL_OF_A_RUN, event->kind == EVENT_CANCEL);
        return;
    }
    const struct qos *qos = policy_qos(world->policy, job->run.qos);
    expect(world,
           action->state == JOB_PREEMPTED && job->stop_as == JOB_PENDING &&
               (!qos || action->grace_s == qos->grace_s),
           "job %d is evicted twice, or not with its own grace", job->id);
    saw(auditor, action->grace_s ? SAW_PREEMPTION_WITH_GRACE : SAW_PREEMPTION, true);
}

static bool should_requeue(const struct world *world, const struct job *job, enum job_state state)
{
    const struct qos *qos = policy_qos(world->policy, job->run.qos);
    if (state == JOB_PREEMPTED && qos && qos->cancel_on_preempt)
        return false;
    return !job->request->no_requeue &&
           (state == JOB_PREEMPTED || state == JOB_REQUEUED || state == JOB_NODE_FAIL);
}

static void check_end_of_run(struct auditor *auditor, const struct job *job,
                             const struct event *event, const struct action *action)
{
    struct world *world = auditor->world;
    const struct run *run = &job->run;
    enum job_state state = job->stop_as != JOB_PENDING ? job->stop_as : job->outcome;
    expect(world,
           event->kind == EVENT_FINISH && event->job_id == job->id && action->run &&
               action->state == state,
           "the run of job %d ends at the wrong time, or in the wrong state", job->id);
    expect(world, action->ending.requeued == should_requeue(world, job, state),
           "job %d is requeued when it should end, or the reverse", job->id);
    int64_t most_s = run->payment == PAYMENT_PREPAID ? run->time_limit_s : TIME_NEVER;
    double hours = (double)MIN(world->now_s - run->start_s, most_s) / HOUR_S;
    double cost =
        job->outcome == JOB_NODE_FAIL ? 0 : run->amounts.billing * run->charge_factor * hours;
    expect(world, fabs(units_to_number(action->ending.charge) - cost) < TOLERANCE,
           "job %d is charged %g, not %g", job->id, units_to_number(action->ending.charge), cost);
    auditor->opinions[job->id].charge = action->ending.charge;
    auditor->opinions[job->id].was_evicted |= state == JOB_PREEMPTED;
    auditor->opinions[job->id].promised_s = TIME_NEVER;
    learn_from(auditor, job, state);
    if (state == JOB_REQUEUED && action->ending.requeued)
        send_to_back(auditor, job);
    saw(auditor, SAW_REQUEUE, action->ending.requeued);
    saw(auditor, SAW_OVERRUN, world->now_s - run->start_s > run->time_limit_s);
    saw(auditor, SAW_NODE_FAILURE, state == JOB_NODE_FAIL);
}

static void check_end(struct auditor *auditor, const struct job *job, const struct event *event,
                      const struct action *action)
{
    if (job->phase == RUNNING) {
        check_end_of_run(auditor, job, event, action);
        return;
    }
    bool is_cancelled = event->kind == EVENT_CANCEL && event->job_id == job->id;
    expect(auditor->world,
           job->phase == WAITING && !action->run && action->state == JOB_CANCELLED &&
               (is_cancelled || dependency_has_failed(auditor->world, job)),
           "job %d ends twice, or for no reason", job->id);
    saw(auditor, SAW_CANCEL_BY_DEPENDENCY, !is_cancelled);
}

void audit_action(struct auditor *auditor, const struct event *event, const struct action *action)
{
    const struct job *job = &auditor->world->jobs[action->job_id];
    if (action->kind == ACTION_START)
        check_start(auditor, job, action);
    else if (action->kind == ACTION_STOP)
        check_stop(auditor, job, event, action);
    else if (action->kind == ACTION_END)
        check_end(auditor, job, event, action);
    else if (action->kind == ACTION_CAP)
        auditor->elastic_cap = action->cap.value;
    else if (action->kind == ACTION_INADMISSIBLE)
        auditor->opinions[job->id].is_inadmissible = true;
    if (action->kind == ACTION_LEDGER && action->entry->kind == ENTRY_CHARGE) {
        auditor->opinions[action->entry->job_id].charge_count++;
        auditor->opinions[action->entry->job_id].charged = action->entry->amount;
    }
}

static void check_charged_once(struct auditor *auditor, const struct job *job)
{
    const struct opinion *opinion = &auditor->opinions[job->id];
    bool pays = job->run.payment != PAYMENT_NONE;
    bool is_excused = job->outcome == JOB_NODE_FAIL && opinion->charge_count == 0;
    expect(auditor->world, job->phase != RUNNING, "the run of job %d does not end", job->id);
    expect(auditor->world,
           is_excused ||
               (opinion->charge_count == pays && (!pays || opinion->charged == opinion->charge)),
           "the ledger does not have the charge of job %d exactly once", job->id);
}

static void check_holds(struct auditor *auditor)
{
    struct world *world = auditor->world;
    for (int32_t i = 0; i < world->policy->account_count; i++) {
        const char *account = world->policy->accounts[i].name;
        micro_units held = 0;
        foreach_job (job, world)
            if (job->phase == RUNNING && g_strcmp0(job->run.payer, account) == 0)
                held += auditor->opinions[job->id].hold;
        expect(world, llabs(bank_funds(world->bank, account).held - held) <= MOST_JOBS,
               "the holds on %s are not those of its prepaid runs", account);
    }
}

void audit_seen_run(struct auditor *auditor, const struct job *job, const struct run *run)
{
    struct opinion *opinion = &auditor->opinions[job->id];
    double cost = run->amounts.billing * run->charge_factor * (double)run->time_limit_s / HOUR_S;
    opinion->hold =
        run->payment == PAYMENT_PREPAID && run->time_limit_s < TIME_NEVER ? llround(cost * 1e6) : 0;
    if (job->phase == RUNNING)
        opinion->waited_s += run->start_s - job->run.start_s;
    else
        opinion->waited_s = run->start_s - MAX(job->waiting_since_s, job->request->begin_s);
    opinion->charge_count = 0;
    saw(auditor, SAW_SEEN_RUNNING, true);
}

static bool is_admitted_anew(const struct event *event, const struct job *job)
{
    enum event_kind kind = event->kind;
    return is_reload(event) ||
           (event->job_id == job->id &&
            (kind == EVENT_FINISH || kind == EVENT_START_FAILED || kind == EVENT_UPDATE));
}

/* Nothing but its own event, or a new policy, takes a job's booking between passes. */
static void follow_booking(struct auditor *auditor, const struct event *event,
                           const struct job *job)
{
    struct opinion *opinion = &auditor->opinions[job->id];
    struct booking booking = read_booking(auditor, job);
    if (event->job_id == job->id && (event->kind == EVENT_UPDATE || event->held ||
                                     (event->kind == EVENT_SEEN_RUNNING && job->phase == WAITING)))
        opinion->promised_s = TIME_NEVER;
    bool may_keep =
        job->phase == WAITING && event->job_id != job->id && opinion->terms.partition &&
        (opinion->booking.kind == IS_EVICTOR ||
         (opinion->booking.kind == IS_KEPT && auditor->world->policy->scheduling.keep_bookings &&
          !has_flag(auditor, job, QOS_NO_BOOKING)));
    expect(auditor->world, !may_keep || booking.start_s == opinion->booking.start_s,
           "the kept booking of job %d is lost between passes", job->id);
    opinion->booking = booking;
}

static bool has_grown(const struct terms *new, const struct terms *old)
{
    return old->partition &&
           (new->time_limit_s > old->time_limit_s || new->ahead.cpus > old->ahead.cpus ||
            new->ahead.memory_mib > old->ahead.memory_mib || new->ahead.gpus > old->ahead.gpus ||
            new->ahead.nodes > old->ahead.nodes ||
            new->ahead.billing > old->ahead.billing + TOLERANCE);
}

static void follow_admission(struct auditor *auditor, const struct event *event,
                             const struct job *job)
{
    struct terms old = *terms_of(auditor, job);
    bool is_new = event->kind == EVENT_SUBMIT && event->job_id == job->id;
    if ((is_new && job->phase != ENDED && !dependency_has_failed(auditor->world, job)) ||
        (job->phase == WAITING && is_admitted_anew(event, job)))
        check_admission(auditor, job, is_new);
    if (event->kind != EVENT_UPDATE || event->job_id != job->id)
        return;
    const struct terms *new = terms_of(auditor, job);
    if (has_grown(new, &old))
        send_to_back(auditor, job);
    struct opinion *opinion = &auditor->opinions[job->id];
    if (has_lines(auditor) && old.partition &&
        (new->partition != old.partition || new->qos != old.qos))
        opinion->clock_s = MAX(opinion->clock_s, auditor->world->now_s);
}

void audit_outcome(struct auditor *auditor, const struct event *event)
{
    struct world *world = auditor->world;
    if (event->kind == EVENT_FINISH)
        check_charged_once(auditor, &world->jobs[event->job_id]);
    if (event->kind == EVENT_UPDATE)
        auditor->opinions[event->job_id].is_inadmissible = false;
    foreach_job (job, world) {
        follow_admission(auditor, event, job);
        if (event->kind != EVENT_TICK &&
            (auditor->opinions[job->id].booking.start_s != TIME_NONE || event->job_id == job->id))
            follow_booking(auditor, event, job);
        if (event->kind == EVENT_TICK && job->phase == WAITING)
            expect(world, !dependency_has_failed(world, job),
                   "job %d waits for a dependency that cannot be met", job->id);
    }
    follow_lines(auditor, is_reload(event), 0);
    if (event->kind != EVENT_SEEN_RUNNING)
        check_holds(auditor);
    saw(auditor, SAW_UPDATE, event->kind == EVENT_UPDATE);
    saw(auditor, SAW_FAILED_START, event->kind == EVENT_START_FAILED);
    saw(auditor, SAW_ADDED_RESERVATION, event->kind == EVENT_UNRESERVE);
    saw(auditor, SAW_WATCH, event->kind == EVENT_WATCH);
    if (event->kind == EVENT_TICK && !world->fault)
        check_pass_ends(auditor);
}
