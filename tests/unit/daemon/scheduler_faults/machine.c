#include "machine.h"

#include "auditor.h"

#include <inttypes.h>
#include <stdlib.h>

static struct world *world_of(struct launcher *launcher)
{
    return (struct world *)((char *)launcher - offsetof(struct world, launcher));
}

struct process *machine_find(const struct world *world, struct run_id id)
{
    foreach_process (process, world)
        if (process->id.job_id == id.job_id && process->id.number == id.number)
            return process;
    return NULL;
}

struct process *machine_last_of(const struct world *world, int64_t job_id)
{
    struct process *last = NULL;
    foreach_process (process, world)
        last = process->id.job_id == job_id ? process : last;
    return last;
}

/* False for what a scheduler that has died would have gone on to do. */
static bool order_arrives(struct world *world)
{
    if (world->orders_left == 0)
        return false;
    world->orders_left -= world->orders_left > 0;
    return true;
}

static void plan_end(const struct world *world, struct process *process)
{
    int64_t limit_s = MAX(process->terms.time_limit_s, world->now_s - process->began_s);
    bool overruns = process->runtime_s > limit_s;
    process->end.outcome = overruns ? JOB_TIMEOUT : process->own_outcome;
    process->end_s =
        process->began_s + (overruns ? limit_s + process->linger_s : process->runtime_s);
}

static struct process process_of(const struct world *world, const struct launch *launch,
                                 const struct job_script *script)
{
    const struct run *run = launch->run;
    struct process process = {{launch->job_id, run->number},
                              *run,
                              .linger_s = script->linger_s,
                              .began_s = world->now_s,
                              .report_s = TIME_NEVER};
    process.terms.payer = g_intern_string(run->payer);
    placement_spread(launch->placement, process.on);
    if (launch->request->licenses)
        process.licenses = g_str_has_suffix(launch->request->licenses, ":2") ? 2 : 1;
    bool recovers = script->outcome == JOB_NODE_FAIL && machine_last_of(world, launch->job_id);
    process.own_outcome = recovers ? JOB_COMPLETED : script->outcome;
    process.runtime_s = script->runtime_s;
    plan_end(world, &process);
    return process;
}

static bool launch_run(struct launcher *launcher, const struct launch *launch, GError **error)
{
    struct world *world = world_of(launcher);
    if (!order_arrives(world)) {
        world->sights[SIGHT_CRASH_AMONG_LAUNCHES]++;
        return true;
    }
    if (strikes(world, 30)) {
        world->sights[SIGHT_FAILED_LAUNCH]++;
        return failure(error, "no more processes");
    }
    const struct job_script *script =
        &world->scenario->jobs[strtol(launch->submission->tag, NULL, 10)];
    struct process process = process_of(world, launch, script);
    tell(world, "launch %" PRId64 ".%d", process.id.job_id, process.id.number);
    audit_launch(world, launch, &process);
    g_ptr_array_add(world->processes, g_memdup2(&process, sizeof process));
    return true;
}

static void stop_run(struct launcher *launcher, struct run_id id, int64_t grace_s)
{
    struct world *world = world_of(launcher);
    struct process *process = machine_find(world, id);
    if (process)
        process->stop_was_decided = true;
    if (!order_arrives(world) || !process || process->is_gone)
        return;
    tell(world, "stop %" PRId64 ".%d", id.job_id, id.number);
    process->stop_has_come = true;
    int64_t gone_s = world->now_s + MIN(process->linger_s, grace_s);
    if (gone_s < process->end_s) {
        process->end_s = gone_s;
        process->end.outcome = JOB_CANCELLED;
    }
}

/* One that is already being stopped goes on to its end. */
static void set_limit(struct launcher *launcher, struct run_id id, int64_t limit_s)
{
    struct world *world = world_of(launcher);
    struct process *process = machine_find(world, id);
    if (!process || process->is_gone || limit_s == process->terms.time_limit_s ||
        !order_arrives(world))
        return;
    tell(world, "limit %" PRId64 ".%d to %" PRId64, id.job_id, id.number, limit_s);
    expect(world, world->jobs[id.job_id].limit_was_meddled_with, "nobody asked for that limit");
    bool is_stopping =
        process->stop_has_come || world->now_s - process->began_s >= process->terms.time_limit_s;
    process->terms.time_limit_s = limit_s;
    if (!is_stopping)
        plan_end(world, process);
}

static enum adoption adopt_run(struct launcher *launcher, struct run_id id, struct run_end *end)
{
    struct world *world = world_of(launcher);
    struct process *process = machine_find(world, id);
    if (world->is_put_back)
        return ADOPTED_UNRECORDED;
    if (!process) {
        world->sights[SIGHT_ADOPTION_UNLAUNCHED]++;
        return one_in(&world->dice, 2) ? ADOPTED_UNRECORDED : ADOPTED_NEVER_LAUNCHED;
    }
    expect(world, !process->is_forgotten, "job %" PRId64 " was forgotten before its end was stored",
           id.job_id);
    world->sights[process->is_gone ? SIGHT_ADOPTION_ENDED : SIGHT_ADOPTION_RUNNING]++;
    process->is_adopted = true;
    process->was_reported = process->is_gone;
    if (process->is_gone && process->record_is_deleted) {
        world->sights[SIGHT_RECORD_DELETED]++;
        process->end_is_lost = true;
        process->report_s = TIME_NEVER;
        process->end.outcome = JOB_FAILED;
        return ADOPTED_UNRECORDED;
    }
    *end = process->end;
    return process->is_gone ? ADOPTED_ENDED : ADOPTED_RUNNING;
}

static void clear_away(struct launcher *launcher)
{
    struct world *world = world_of(launcher);
    foreach_process (process, world) {
        if (!process->is_adopted) {
            expect(world, process->is_gone, "job %" PRId64 " runs, but is not stored as running",
                   process->id.job_id);
            process->is_forgotten = true;
        }
    }
}

static void forget_run(struct launcher *launcher, struct run_id id)
{
    struct world *world = world_of(launcher);
    struct process *process = machine_find(world, id);
    if (order_arrives(world) && process)
        process->is_forgotten = expect(world, process->is_gone,
                                       "job %" PRId64 " is forgotten while it runs", id.job_id);
}

static void disconnect(struct launcher *launcher)
{
    struct world *world = world_of(launcher);
    world->on_end = NULL;
    foreach_process (process, world)
        process->was_reported = process->is_adopted = false;
}

struct launcher *machine_connect(struct world *world, run_ended_fn *on_end, void *context)
{
    static const struct launcher_methods methods = {.launch = launch_run,
                                                    .stop = stop_run,
                                                    .set_limit = set_limit,
                                                    .adopt = adopt_run,
                                                    .ready = clear_away,
                                                    .forget = forget_run,
                                                    .free = disconnect};
    world->launcher = (struct launcher){&methods};
    world->on_end = on_end;
    world->on_end_context = context;
    return &world->launcher;
}

static void end_process(struct world *world, struct process *process)
{
    process->is_gone = true;
    process->end.end_s = wall_clock_s(world);
    process->end.run_ms = MAX(1000 * (world->now_s - process->began_s), 1);
    process->end.exit_code = process->end.outcome != JOB_COMPLETED;
    process->report_s = world->now_s;
    if (strikes(world, 8)) {
        world->sights[SIGHT_LATE_END]++;
        process->report_s += between(&world->dice, 1, 900);
    }
    tell(world, "%" PRId64 ".%d is gone: %s", process->id.job_id, process->id.number,
         job_state_name(process->end.outcome));
}

static void report_end(struct world *world, struct process *process)
{
    process->report_s = TIME_NEVER;
    if (!world->on_end)
        return;
    const struct process *last = machine_last_of(world, process->id.job_id);
    world->sights[SIGHT_REPEATED_END] += process->was_reported;
    world->sights[SIGHT_END_REPEATED_IN_A_LATER_RUN] += last != process && !last->is_gone;
    tell(world, "report the end of %" PRId64 ".%d", process->id.job_id, process->id.number);
    process->was_reported = true;
    world->on_end(world->on_end_context, process->id, &process->end);
    if (strikes(world, 6))
        process->report_s =
            world->now_s + (one_in(&world->dice, 3) ? 0 : between(&world->dice, 1, 1800));
}

void machine_advance(struct world *world)
{
    foreach_process (process, world) {
        if (!process->is_gone && process->end_s <= world->now_s)
            end_process(world, process);
        while (process->report_s <= world->now_s)
            report_end(world, process);
    }
}

int64_t machine_next_s(const struct world *world)
{
    int64_t next_s = TIME_NEVER;
    foreach_process (process, world)
        next_s = MIN(next_s, process->is_gone ? process->report_s : process->end_s);
    return next_s;
}

void machine_fail_node(struct world *world, int32_t node)
{
    foreach_process (process, world) {
        if (process->is_gone || (node >= 0 && process->on[node].cores == 0))
            continue;
        world->sights[SIGHT_NODE_FAILURE]++;
        process->end_s = world->now_s;
        process->end.outcome = JOB_NODE_FAIL;
        end_process(world, process);
    }
}
