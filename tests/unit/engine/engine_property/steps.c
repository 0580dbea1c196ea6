/* A scenario's steps as events. One that makes no sense for how things stand is left out. */
#include "world.h"

#include "auditor.h"
#include "bank/order.h"

#include <string.h>

#define ADDED_RESERVATION "added"

static void submit(struct world *world, struct job *job)
{
    struct dependency dependencies[G_N_ELEMENTS(job->script->dependencies)];
    struct job_request request = world_request_of(world, job, dependencies);
    for (int32_t i = 0; i < request.dependency_count; i++) {
        const struct job *target = &world->jobs[dependencies[i].target_id];
        if (target->id && (target->phase == UNSEEN || target->phase == REFUSED))
            return;
    }
    job->phase = WAITING;
    job->submit_s = job->waiting_since_s = world->now_s;
    world_apply(world, (struct event){EVENT_SUBMIT, .job_id = job->id, .request = &request});
}

static void update(struct world *world, struct job *job, const struct step *step)
{
    if (job->phase != WAITING || job->request->dependency_count > 0 || job->request->cpus == 0)
        return;
    struct job_request old = job->asked;
    job->asked.time_limit_s = step->time_limit_s;
    if (step->cpus > 0 && !old.nodes && !old.gpus)
        job->asked.cpus = step->cpus;
    if (!world_try(world, (struct event){EVENT_UPDATE, .job_id = job->id, .request = job->request},
                   NULL))
        job->asked = old;
}

static bool has_dependants(const struct world *world, const struct job *target)
{
    foreach_job (job, world)
        for (int32_t i = 0; i < job->request->dependency_count; i++)
            if (job->script->dependencies[i].target_id == target->id)
                return true;
    return false;
}

/* A run has another start or limit than was decided, or a waiting job runs on a core of the first
 * node, whatever else is there. */
static void see_running(struct world *world, struct job *job, const struct step *step)
{
    bool runs = job->phase == RUNNING;
    bool may_be_seen = runs ? job->stop_as == JOB_PENDING
                            : job->phase == WAITING && !job->held && job->request->cpus == 1 &&
                                  job->request->begin_s <= world->now_s;
    if (!may_be_seen || has_dependants(world, job) || job->request->dependency_count > 0)
        return;
    struct run run = {.start_s =
                          runs ? MIN(job->run.start_s + job->id % 3, world->now_s) : world->now_s,
                      .time_limit_s = step->time_limit_s ? step->time_limit_s : TIME_NEVER};
    struct node_share core = {0, 1, {1}};
    g_autofree char *placement =
        runs ? g_strdup(job->placement)
             : placement_to_text(world->policy, &(struct placement){&core, 1});
    world_apply(world,
                (struct event){EVENT_SEEN_RUNNING, .job_id = job->id, .request = job->request,
                               .run = &run, .placement = placement});
    struct job_view view;
    if (!engine_view_job(world->engine, job->id, &view) ||
        !expect(world,
                view.run && view.run->start_s == run.start_s &&
                    view.run->time_limit_s == run.time_limit_s,
                "job %d does not run as it was seen to", job->id))
        return;
    if (world->auditor)
        audit_seen_run(world->auditor, job, view.run);
    world_note_run(world, job, view.run, view.placement);
    g_array_append_val(job->starts_s, run.start_s);
}

static void meddle(struct world *world, struct job *job, enum step_kind kind)
{
    bool runs = job->phase == RUNNING && job->stop_as == JOB_PENDING;
    if (kind == STEP_CANCEL && (job->phase == WAITING || job->phase == RUNNING)) {
        world_apply(world, (struct event){EVENT_CANCEL, .job_id = job->id});
    } else if (kind == STEP_REQUEUE && runs && !job->request->no_requeue) {
        world_apply(world, (struct event){EVENT_REQUEUE, .job_id = job->id});
    } else if (kind == STEP_FAIL_START && runs) {
        job->phase = WAITING;
        world_apply(world, (struct event){EVENT_START_FAILED, .job_id = job->id});
    } else if (kind == (job->held ? STEP_RELEASE : STEP_HOLD) && job->phase == WAITING) {
        job->held = !job->held;
        job->waiting_since_s = world->now_s;
        world_apply(world, (struct event){EVENT_HOLD, .job_id = job->id, .held = job->held});
    }
}

static void drain(struct world *world, const char *node, bool drained)
{
    world->drained[policy_node_index(world->policy, node)] = drained;
    world_apply(world, (struct event){EVENT_NODE, .name = node, .drained = drained});
}

void world_set_policy(struct world *world, int32_t index)
{
    struct policy *policy = &world->in_force;
    world->policy_index = index;
    world->policy = policy;
    *policy = *world->policies[index];
    for (int32_t i = 0; i < policy->reservation_count; i++)
        world->reservations[i] = policy->reservations[i];
    policy->reservations = world->reservations;
    if (world->added.name)
        world->reservations[policy->reservation_count++] = world->added;
}

static void reserve(struct world *world, const struct step *step)
{
    static const char *const allowed[] = {"odd", NULL};
    world->added =
        (struct reservation){ADDED_RESERVATION,  step->from_s,        step->until_s,
                             .cpus = step->cpus, .nodes = step->name, .allow.qos = allowed};
    world_set_policy(world, world->policy_index);
    world_apply(world, (struct event){EVENT_RESERVE, .reservation = &world->added});
}

static void unreserve(struct world *world)
{
    if (!world->added.name || world->added.end_s <= world->now_s)
        return;
    world->added.name = NULL;
    world_set_policy(world, world->policy_index);
    world_apply(world, (struct event){EVENT_UNRESERVE, .name = ADDED_RESERVATION});
}

static void deposit(struct world *world, const struct step *step)
{
    struct bank_order order = {ORDER_DEPOSIT, .account = step->name, .from_s = step->from_s,
                               .amount = step->subject * MICRO_PER_UNIT, .until_s = step->until_s};
    if (policy_account(world->policy, step->name))
        world_apply(world, (struct event){EVENT_BANK, .order = &order});
}

void world_take_step(struct world *world, const struct step *step)
{
    switch (step->kind) {
    case STEP_SUBMIT:
        submit(world, &world->jobs[step->subject]);
        break;
    case STEP_UPDATE:
        update(world, &world->jobs[step->subject], step);
        break;
    case STEP_SEE_RUNNING:
        see_running(world, &world->jobs[step->subject], step);
        break;
    case STEP_DRAIN:
    case STEP_RESUME:
        drain(world, step->name, step->kind == STEP_DRAIN);
        break;
    case STEP_RELOAD:
        world_set_policy(world, step->subject);
        world_apply(world, (struct event){EVENT_POLICY, .policy = world->policies[step->subject]});
        break;
    case STEP_RESERVE:
        reserve(world, step);
        break;
    case STEP_UNRESERVE:
        unreserve(world);
        break;
    case STEP_DEPOSIT:
        deposit(world, step);
        break;
    case STEP_LOSE_CONTROL:
    case STEP_TAKE_CONTROL:
        world->is_in_control = step->kind == STEP_TAKE_CONTROL;
        break;
    default:
        meddle(world, &world->jobs[step->subject], step->kind);
    }
}
