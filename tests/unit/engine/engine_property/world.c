#include "world.h"

#include "auditor.h"
#include "bank/order.h"
#include "formats/policy_file.h"
#include "occurrence.h"

#include <inttypes.h>
#include <string.h>

#define MOST_LOG_BYTES 100000
#define MOST_TICKS 500000 /* a booking a year off may be looked at every five minutes */
#define PROBES_AT_THE_END 12

struct world *world_new(const struct scenario *scenario, GError **error)
{
    struct world *world = g_new0(struct world, 1);
    world->scenario = scenario;
    world->now_s = ORIGIN_S;
    world->random = g_rand_new_with_seed(scenario->seed);
    world->log = g_string_new(NULL);
    world->story = g_string_new(NULL);
    for (int i = 0; i < POLICY_COUNT; i++) {
        world->policies[i] = policy_from_text(scenario->policies[i], NULL, error);
        if (!world->policies[i]) {
            world_free(world);
            return NULL;
        }
    }
    world->policy = world->policies[0];
    world->bank = bank_new();
    world->engine = engine_new(world->policies[0], world->bank, ORIGIN_S);
    foreach_job (job, world) {
        job->id = (int32_t)(job - world->jobs);
        job->script = &scenario->jobs[job->id];
        job->request = &job->script->request;
        job->starts_s = g_array_new(FALSE, FALSE, sizeof(int64_t));
    }
    return world;
}

void world_free(struct world *world)
{
    g_clear_pointer(&world->engine, engine_free);
    bank_free(world->bank);
    for (int i = 0; i < POLICY_COUNT; i++)
        g_clear_pointer(&world->policies[i], policy_unref);
    foreach_job (job, world)
        g_clear_pointer(&job->starts_s, g_array_unref);
    g_rand_free(world->random);
    g_string_free(world->log, TRUE);
    g_string_free(world->story, TRUE);
    g_free(world->fault);
    g_free(world);
}

bool expect(struct world *world, bool condition, const char *format, ...)
{
    if (condition || world->fault)
        return condition;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    world->broken_rule = format;
    world->fault = g_strdup_printf("at %" PRId64 ": %s", world->now_s - ORIGIN_S, text);
    return false;
}

static void log_action(struct world *world, const struct action *action)
{
    static const char *const kinds[] = {"start",    "stop",   "end",    "refuse",
                                        "progress", "strand", "ledger", "cap"};
    if (action->kind == ACTION_PROGRESS || action->kind == ACTION_LEDGER)
        return;
    size_t line = world->log->len;
    g_string_append_printf(world->log, "%" PRId64 " %s", world->now_s - ORIGIN_S,
                           kinds[action->kind]);
    if (action->kind == ACTION_CAP)
        g_string_append_printf(world->log, " %g", action->cap.value);
    else
        g_string_append_printf(world->log, " %" PRId64, action->job_id);
    if (action->kind == ACTION_START) {
        g_autofree char *where = placement_to_text(world->policy, action->placement);
        g_string_append_printf(world->log, " in %s as %s on %s", action->run->partition,
                               action->run->shown_qos, where);
    } else if (action->kind == ACTION_STOP || action->kind == ACTION_END) {
        g_string_append_printf(world->log, " %s", job_state_name(action->state));
    } else if (action->detail) {
        g_string_append_printf(world->log, ": %s", action->detail);
    }
    g_string_append_c(world->log, '\n');
    g_string_append(world->story, world->log->str + line);
}

static void start(struct world *world, struct job *job, const struct action *action)
{
    struct run *run = &job->run;
    *run = *action->run;
    const char **names[] = {&run->account, &run->partition, &run->qos, &run->shown_qos,
                            &run->payer};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        *names[i] = g_intern_string(*names[i]);
    placement_spread(action->placement, job->on);
    job->phase = RUNNING;
    job->stop_as = JOB_PENDING;
    job->run_count++;
    g_array_append_val(job->starts_s, world->now_s);

    const struct job_script *script = job->script;
    bool overruns = script->runtime_s > run->time_limit_s;
    bool recovers = script->outcome == JOB_NODE_FAIL && job->run_count > 1;
    job->outcome = recovers ? JOB_COMPLETED : script->outcome;
    job->outcome = overruns ? JOB_TIMEOUT : job->outcome;
    job->finish_s =
        world->now_s + (overruns ? run->time_limit_s + script->linger_s : script->runtime_s);
}

static void end(struct world *world, struct job *job, const struct action *action)
{
    job->phase = action->ending.requeued ? WAITING : ENDED;
    job->waiting_since_s = job->end_s = world->now_s;
    job->ended_as = action->state;
    if (job->starts_s->len == 0)
        g_array_append_val(job->starts_s, world->now_s);
}

static void carry_out(struct world *world, const struct action *action)
{
    struct job *job = &world->jobs[action->job_id];
    if (action->kind == ACTION_START) {
        start(world, job, action);
    } else if (action->kind == ACTION_STOP) {
        job->stop_as = action->state;
        job->stop_by_s = world->now_s + action->grace_s;
        int64_t gone_s = world->now_s + job->script->linger_s + (job->id % 2) * action->grace_s;
        job->finish_s = MIN(job->finish_s, gone_s);
    } else if (action->kind == ACTION_END) {
        end(world, job, action);
    } else if (action->kind == ACTION_REFUSE) {
        job->phase = REFUSED;
    }
}

static void apply(struct world *world, struct event event)
{
    g_autoptr(GError) error = NULL;
    struct action_list actions;
    event.time_s = world->now_s;
    if (world->auditor)
        audit_event(world->auditor, &event);
    bool taken = engine_step(world->engine, &event, &actions, &error);
    expect(world, taken, "an event was not taken: %s", taken ? "" : error->message);
    for (const struct action *action = actions.items;
         action && action < actions.items + actions.count; action++) {
        log_action(world, action);
        if (world->auditor && !world->fault)
            audit_action(world->auditor, &event, action);
        carry_out(world, action);
    }
    if (world->auditor && !world->fault)
        audit_outcome(world->auditor, &event);
}

static void submit(struct world *world, struct job *job)
{
    struct job_request request = *job->request;
    struct dependency dependencies[G_N_ELEMENTS(job->script->dependencies)];
    for (int32_t i = 0; i < request.dependency_count; i++) {
        dependencies[i] = job->script->dependencies[i];
        const struct job *target = &world->jobs[dependencies[i].target_id];
        if (target->id && (target->phase == UNSEEN || target->phase == REFUSED))
            return;
        if (target->phase == ENDED)
            dependencies[i].past = (struct dependency_past){
                true, target->ended_as != JOB_COMPLETED,
                g_array_index(target->starts_s, int64_t, target->starts_s->len - 1)};
    }
    request.dependencies = dependencies;
    job->phase = WAITING;
    job->submit_s = job->waiting_since_s = world->now_s;
    apply(world, (struct event){EVENT_SUBMIT, .job_id = job->id, .request = &request});
}

/* A step that makes no sense for the job as it is now is left out. */
static void meddle(struct world *world, struct job *job, enum step_kind kind)
{
    bool runs = job->phase == RUNNING && job->stop_as == JOB_PENDING;
    if (kind == STEP_CANCEL && (job->phase == WAITING || job->phase == RUNNING)) {
        apply(world, (struct event){EVENT_CANCEL, .job_id = job->id});
    } else if (kind == STEP_REQUEUE && runs && !job->request->no_requeue) {
        apply(world, (struct event){EVENT_REQUEUE, .job_id = job->id});
    } else if (kind == (job->held ? STEP_RELEASE : STEP_HOLD) && job->phase == WAITING) {
        job->held = !job->held;
        job->waiting_since_s = world->now_s;
        apply(world, (struct event){EVENT_HOLD, .job_id = job->id, .held = job->held});
    }
}

static void drain(struct world *world, const char *node, bool drained)
{
    int32_t index = policy_node_index(world->policy, node);
    if (index < 0)
        return;
    world->drained[index] = drained;
    apply(world, (struct event){EVENT_NODE, .name = node, .drained = drained});
}

static void take_step(struct world *world, const struct step *step)
{
    if (step->kind == STEP_SUBMIT) {
        submit(world, &world->jobs[step->subject]);
    } else if (step->kind == STEP_DRAIN || step->kind == STEP_RESUME) {
        drain(world, step->name, step->kind == STEP_DRAIN);
    } else if (step->kind == STEP_RELOAD) {
        world->policy = world->policies[step->subject];
        apply(world, (struct event){EVENT_POLICY, .policy = world->policies[step->subject]});
    } else if (step->kind == STEP_DEPOSIT) {
        struct bank_order order = {ORDER_DEPOSIT, .account = step->name, .from_s = step->from_s,
                                   .amount = step->subject * MICRO_PER_UNIT,
                                   .until_s = step->until_s};
        if (policy_account(world->policy, step->name))
            apply(world, (struct event){EVENT_BANK, .order = &order});
    } else {
        meddle(world, &world->jobs[step->subject], step->kind);
    }
}

static void tick(struct world *world)
{
    /* An event that changes nothing brings the engine to this instant, so that the auditor can
     * read the fair-share factors of the jobs that the pass will start. */
    if (world->policy->priority.weights[FACTOR_FAIRSHARE] != 0)
        drain(world, world->policy->nodes[0].name, world->drained[0]);
    apply(world, (struct event){EVENT_TICK});
}

static int64_t next_finish_s(const struct world *world)
{
    int64_t next_s = TIME_NEVER;
    foreach_job (job, world)
        if (job->phase == RUNNING)
            next_s = MIN(next_s, job->finish_s);
    return next_s;
}

/* A time at which to ask an engine that did not ask to be woken; TIME_NEVER for none. */
static int64_t probe_time_s(struct world *world, int64_t next_s)
{
    int64_t edge_s = next_reservation_edge_s(world->policy, world->now_s);
    int64_t choices_s[] = {TIME_NEVER, TIME_NEVER, edge_s, next_s - 1, (world->now_s + next_s) / 2};
    int64_t probe_s = choices_s[g_rand_int_range(world->random, 0, G_N_ELEMENTS(choices_s))];
    if (next_s == TIME_NEVER)
        probe_s = MIN(edge_s, world->now_s + DAY_S);
    /* Waiting alone changes the order only at the fair-share refreshes. */
    const double *weights = world->policy->priority.weights;
    if (probe_s != TIME_NEVER && (weights[FACTOR_AGE] != 0 || weights[FACTOR_EXPANSION] != 0 ||
                                  weights[FACTOR_URGENCY] != 0))
        probe_s -= probe_s % world->policy->fairshare.every_s;
    return probe_s > world->now_s ? probe_s : TIME_NEVER;
}

void world_run(struct world *world)
{
    const struct step *step = world->scenario->steps;
    const struct step *last = step + world->scenario->step_count;
    int32_t probes_left = PROBES_AT_THE_END;
    for (int32_t tick_count = 0; !world->fault; tick_count++) {
        int64_t next_s = tick_count ? engine_wake_s(world->engine) : ORIGIN_S;
        expect(world, next_s >= world->now_s, "the engine asks to be woken in the past");
        expect(world, tick_count < MOST_TICKS && world->log->len < MOST_LOG_BYTES,
               "the run does not come to an end");
        next_s = MIN(MIN(next_s, next_finish_s(world)), step < last ? step->time_s : TIME_NEVER);
        if (world->fault || (next_s == TIME_NEVER && probes_left-- == 0))
            break;
        int64_t probe_s = probe_time_s(world, next_s);
        if (probe_s == TIME_NEVER && next_s == TIME_NEVER)
            break;
        world->is_probing = probe_s < next_s;
        world->now_s = MIN(probe_s, next_s);

        foreach_job (job, world)
            if (job->phase == RUNNING && job->finish_s <= world->now_s)
                apply(world, (struct event){EVENT_FINISH, .job_id = job->id,
                                            .outcome = job->outcome, .end_s = world->now_s});
        while (step < last && step->time_s <= world->now_s)
            take_step(world, step++);
        tick(world);
    }
}
