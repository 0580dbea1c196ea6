#include "world.h"

#include "auditor.h"
#include "disturbances.h"
#include "formats/policy_file.h"
#include "peek.h"

#include <inttypes.h>
#include <string.h>

#define MOST_LOG_BYTES_A_JOB 3000
#define MOST_TICKS 500000 /* a booking a year off may be looked at every five minutes */
#define DISTURBANCES_AT_THE_END 6

static bool slack_comes_and_goes(const struct world *world)
{
    int count = 0;
    for (int i = 0; i < POLICY_COUNT; i++)
        count += world->policies[i]->scheduling.slack.max_s > 0;
    return count > 0 && count < POLICY_COUNT;
}

static bool changes_policy(const struct scenario *scenario)
{
    for (int32_t i = 0; i < scenario->step_count; i++)
        if (scenario->steps[i].kind == STEP_RELOAD)
            return true;
    return false;
}

struct world *world_new(const struct scenario *scenario, enum way_to_play way, GError **error)
{
    struct world *world = g_new0(struct world, 1);
    world->scenario = scenario;
    world->now_s = ORIGIN_S;
    world->is_in_control = true;
    world->jobs = g_new0(struct job, scenario->job_count + 1);
    world->disk = way == DISTURBED ? disk_new(scenario->job_count) : NULL;
    world->random = g_rand_new_with_seed(scenario->seed);
    world->log = g_string_new(NULL);
    world->story = g_string_new(NULL);
    for (int i = 0; i < POLICY_COUNT; i++) {
        world->policies[i] = policy_from_text(scenario->policies[i], NULL, error);
        if (!world->policies[i]) {
            world_free(world);
            return NULL;
        }
        world->policies[i]->live = true;
    }
    world_set_policy(world, 0);
    world->bank = bank_new();
    world->engine = engine_new(world->policies[0], world->bank, ORIGIN_S);
    if (way == HASTY && !slack_comes_and_goes(world))
        engine_forgo_promises(world->engine);
    if (way == HASTY && !changes_policy(scenario))
        engine_forgo_shares(world->engine);
    foreach_job (job, world) {
        job->id = (int32_t)(job - world->jobs);
        job->script = &scenario->jobs[job->id];
        job->asked = job->script->request;
        job->request = &job->asked;
        job->starts_s = g_array_new(FALSE, FALSE, sizeof(int64_t));
    }
    return world;
}

void world_free(struct world *world)
{
    g_clear_pointer(&world->handover, handover_free);
    g_clear_pointer(&world->engine, engine_free);
    bank_free(world->bank);
    for (int i = 0; i < POLICY_COUNT; i++)
        g_clear_pointer(&world->policies[i], policy_unref);
    foreach_job (job, world) {
        g_clear_pointer(&job->starts_s, g_array_unref);
        g_free(job->placement);
    }
    g_free(world->jobs);
    g_clear_pointer(&world->disk, disk_free);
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

static bool is_of_a_job(const struct world *world, const struct action *action)
{
    return action->job_id > 0 && action->job_id <= world->scenario->job_count;
}

static void log_action(struct world *world, const struct action *action)
{
    static const char *const kinds[] = {[ACTION_START] = "start",
                                        [ACTION_STOP] = "stop",
                                        [ACTION_END] = "end",
                                        [ACTION_REFUSE] = "refuse"};
    if (action->kind >= G_N_ELEMENTS(kinds) || !is_of_a_job(world, action))
        return;
    size_t line = world->log->len;
    g_string_append_printf(world->log, "%" PRId64 " %s %" PRId64, world->now_s - ORIGIN_S,
                           kinds[action->kind], action->job_id);
    if (action->kind == ACTION_START)
        g_string_append_printf(world->log, " in %s as %s on %s%s", action->run->partition,
                               action->run->shown_qos, world->jobs[action->job_id].placement,
                               action->run->is_near_miss ? ", late" : "");
    else
        g_string_append_printf(world->log, " %s",
                               action->detail ? action->detail : job_state_name(action->state));
    g_string_append_c(world->log, '\n');
    g_string_append(world->story, world->log->str + line);
}

void world_note_run(struct world *world, struct job *job, const struct run *run,
                    const struct placement *placement)
{
    job->run = *run;
    const char **names[] = {&job->run.account, &job->run.partition, &job->run.qos,
                            &job->run.shown_qos, &job->run.payer};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        *names[i] = g_intern_string(*names[i]);
    g_free(job->placement);
    job->placement = placement_to_text(world->policy, placement);
    if (world->policy->node_count <= MOST_NODES)
        placement_spread(placement, job->on);
    job->run_count += job->phase != RUNNING;
    job->phase = RUNNING;
    job->stop_as = JOB_PENDING;
    job->stop_by_s = TIME_NEVER;

    const struct job_script *script = job->script;
    bool overruns = script->runtime_s > run->time_limit_s;
    bool recovers = script->outcome == JOB_NODE_FAIL && job->run_count > 1;
    job->outcome = recovers ? JOB_COMPLETED : script->outcome;
    job->outcome = overruns ? JOB_TIMEOUT : job->outcome;
    int64_t run_s = overruns ? run->time_limit_s + script->linger_s : script->runtime_s;
    job->finish_s = MAX(run->start_s + run_s, world->now_s + 1);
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
        world_note_run(world, job, action->run, action->placement);
        job->is_unconfirmed = true;
    } else if (action->kind == ACTION_STOP) {
        job->stop_as = action->state;
        job->stop_by_s = MIN(job->stop_by_s, world->now_s + MAX(action->grace_s, 1));
        int64_t gone_s = world->now_s + job->script->linger_s + (job->id % 2) * action->grace_s;
        job->finish_s = MIN(job->finish_s, gone_s);
    } else if (action->kind == ACTION_END) {
        end(world, job, action);
    } else if (action->kind == ACTION_REFUSE) {
        job->phase = REFUSED;
    }
}

static void follow(struct world *world, struct action_list actions)
{
    for (; world->followed_count < actions.count; world->followed_count++) {
        const struct action *action = &actions.items[world->followed_count];
        if (world->auditor && !world->fault)
            audit_action(world->auditor, world->event, action);
        if (is_of_a_job(world, action))
            carry_out(world, action);
    }
}

void world_catch_up(struct world *world)
{
    foreach_job (job, world)
        if (job->is_unconfirmed && !engine_job_is_running(world->engine, job->id)) {
            job->is_unconfirmed = false;
            job->phase = WAITING;
            job->run_count--;
            world->followed_count--; /* its start has gone from the actions */
        }
    follow(world, peek_actions(world->engine));
}

void world_confirm_starts(struct world *world)
{
    foreach_job (job, world) {
        if (job->is_unconfirmed)
            g_array_append_val(job->starts_s, world->now_s);
        job->is_unconfirmed = false;
    }
}

/* Only a disturbed world has handovers, so the others show that they change nothing. */
static struct handover *handover_for(const struct world *world, struct event *event)
{
    bool rebuilds = event->kind == EVENT_POLICY || event->kind == EVENT_RESERVE ||
                    event->kind == EVENT_UNRESERVE;
    if (!rebuilds || !world->disk || event->handover)
        return NULL;
    return event->handover = engine_begin_handover(world->engine, event);
}

bool world_try(struct world *world, struct event event, GError **error)
{
    struct action_list actions;
    event.time_s = world->now_s;
    world->event = &event;
    world->followed_count = 0;
    if (world->auditor)
        audit_event(world->auditor, &event);
    struct handover *handover = handover_for(world, &event);
    bool is_taken = engine_step(world->engine, &event, &actions, error);
    handover_free(handover);
    if (expect(world, !a_pass_ran_away(), "a pass does not come to an end"))
        engine_check(world->engine);
    follow(world, actions);
    world_confirm_starts(world);
    for (size_t i = 0; i < actions.count; i++)
        log_action(world, &actions.items[i]);
    if (world->disk)
        disk_write(world, &event, actions);
    if (world->auditor && !world->fault && is_taken)
        audit_outcome(world->auditor, &event);
    world->event = NULL;
    return is_taken;
}

void world_apply(struct world *world, struct event event)
{
    g_autoptr(GError) error = NULL;
    bool is_taken = world_try(world, event, &error);
    expect(world, is_taken, "an event was not taken: %s", is_taken ? "" : error->message);
}

void world_tick(struct world *world)
{
    world_apply(world, (struct event){world->is_in_control ? EVENT_TICK : EVENT_WATCH});
}

struct job_request world_request_of(const struct world *world, const struct job *job,
                                    struct dependency *dependencies)
{
    struct job_request request = *job->request;
    request.dependencies = dependencies;
    for (int32_t i = 0; i < request.dependency_count; i++) {
        dependencies[i] = job->script->dependencies[i];
        const struct job *target = &world->jobs[dependencies[i].target_id];
        if (target->phase == ENDED)
            dependencies[i].past = (struct dependency_past){
                true, target->ended_as != JOB_COMPLETED,
                g_array_index(target->starts_s, int64_t, target->starts_s->len - 1)};
    }
    return request;
}

static int64_t next_finish_s(const struct world *world)
{
    int64_t next_s = TIME_NEVER;
    foreach_job (job, world)
        if (job->phase == RUNNING)
            next_s = MIN(next_s, job->finish_s);
    return next_s;
}

static void finish_runs(struct world *world)
{
    foreach_job (job, world)
        if (job->phase == RUNNING && job->finish_s <= world->now_s)
            world_apply(world, (struct event){EVENT_FINISH, .job_id = job->id,
                                              .outcome = job->outcome, .end_s = world->now_s});
}

void world_run(struct world *world)
{
    const struct step *step = world->scenario->steps;
    const struct step *last = step + world->scenario->step_count;
    int32_t disturbances_left = DISTURBANCES_AT_THE_END;
    for (int32_t tick_count = 0; !world->fault; tick_count++) {
        int64_t wake_s = tick_count ? engine_wake_s(world->engine) : ORIGIN_S;
        int64_t news_s = MIN(next_finish_s(world), step < last ? step->time_s : TIME_NEVER);
        int64_t next_s = MIN(wake_s, news_s);
        expect(world,
               tick_count < MOST_TICKS &&
                   world->log->len < (size_t)world->scenario->job_count * MOST_LOG_BYTES_A_JOB,
               "the run does not come to an end");
        if (next_s == TIME_NEVER && (!world->disk || disturbances_left-- == 0))
            break;
        if (world->disk && tick_count > 0 && disturb_before(world, next_s, news_s == next_s))
            continue;
        world->now_s = next_s;
        finish_runs(world);
        while (step < last && step->time_s <= world->now_s)
            world_take_step(world, step++);
        world_tick(world);
    }
}
