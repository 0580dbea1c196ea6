#include "engine/lifecycle/observed_run.h"

#include "engine/admission/resource_match.h"
#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/dependencies.h"
#include "engine/lifecycle/jobs.h"
#include "engine/lifecycle/memory.h"
#include "engine/lifecycle/runs.h"

static const struct partition *nearest_partition(const struct policy *policy, const char *name)
{
    const struct partition *partition = policy_partition(policy, name);
    if (!partition)
        partition = &policy->partitions[policy->default_partition];
    while (partition->route)
        partition = policy_partition(policy, partition->route[0]);
    return partition;
}

/* A job that the policy would refuse still pays, on the terms nearest to what it asked for. */
static struct admitted_request admit_as_nearest(const struct policy *policy,
                                                const struct job_request *request)
{
    struct admitted_request admitted = {.who = {request->user, request->groups, request->account},
                                        .partition = nearest_partition(policy, request->partition),
                                        .qos = policy_qos(policy, request->qos)};
    const struct account *usual = default_account(policy, &admitted.who);
    if (!admitted.who.account)
        admitted.who.account = usual ? usual->name : request->user;
    if (!admitted.qos)
        admitted.qos = policy_qos(policy, "normal");
    admitted.who.partition = admitted.partition->name;
    admitted.who.qos = admitted.qos->name;
    admitted.charge_factor = admitted.partition->charge_factor * admitted.qos->charge_factor;
    admitted.payer =
        admitted.partition->charge_to ? admitted.partition->charge_to : admitted.who.account;
    return admitted;
}

static struct run run_of_waiting_job(struct engine *engine, struct job *job,
                                     const struct job_request *request)
{
    jobs_replace_request(engine, job, request);
    struct refusal refusal = {0};
    struct job_class *job_class = job_class_admit(engine, job->details->request, &refusal);
    g_free(refusal.detail);
    struct admitted_request admitted =
        job_class ? job_class_terms(job_class)
                  : admit_as_nearest(engine->policy, job->details->request);
    if (job_class)
        pointers_add(&engine->spent_job_classes, job_class);
    struct run run = run_as_admitted(&admitted);
    run.number = ++job->progress.run_count;
    return run;
}

static void take_whole_nodes(const struct cluster *cluster, struct placement *placement)
{
    for (int32_t i = 0; i < placement->count; i++) {
        struct node_share *share = &placement->shares[i];
        int32_t given_mib = share->each.memory_mib;
        share->each = cluster->node_types[cluster->node_type_of_node[share->first_node]].total;
        share->each.memory_mib = share->each.memory_mib ? share->each.memory_mib : given_mib;
    }
}

/* Makes the placement what the job holds under the policy, and returns what that amounts to. */
static struct amounts hold(const struct engine *engine, const struct job_request *request,
                           const struct run *run, struct placement *placement)
{
    const struct partition *partition = nearest_partition(engine->policy, run->partition);
    if (request->cpus == 0)
        for (int32_t i = 0; i < placement->count; i++)
            placement->shares[i].each = (struct resources){0};
    else if (request->exclusive || partition->whole_nodes)
        take_whole_nodes(engine->planner->cluster, placement);
    struct demand demand = {.shape.cpus = request->cpus};
    match_known_licenses(engine->policy, request->licenses, &demand);
    struct bill bill = billing_of_placement(engine->policy, partition, &demand, placement);
    demand_release(&demand);
    return bill.amounts;
}

static bool same_resources(const struct amounts *a, const struct amounts *b)
{
    return a->cpus == b->cpus && a->memory_mib == b->memory_mib && a->gpus == b->gpus &&
           a->nodes == b->nodes;
}

bool observed_run_apply(struct engine *engine, struct job *job, const struct event *event,
                        GError **error)
{
    struct placement placement = {0};
    if (!placement_from_text(engine->policy, event->placement, &placement, error))
        return false;
    bool was_waiting = !job->running;
    struct job_memory memory;
    memory_of(job, &memory);
    struct run run =
        was_waiting ? run_of_waiting_job(engine, job, event->request) : runs_lift(engine, job);
    struct amounts amounts = hold(engine, job->details->request, &run, &placement);
    /* A run keeps its price through a new policy. */
    if (was_waiting || !same_resources(&amounts, &run.amounts))
        run.amounts = amounts;
    if (was_waiting)
        run.usage_factor *= billing_gpu_weight(engine->planner->cluster,
                                               nearest_partition(engine->policy, run.partition),
                                               (struct holding){&amounts, .placement = &placement});
    run.start_s = event->run->start_s;
    run.time_limit_s = event->run->time_limit_s;
    runs_adopt(engine, job, &run, placement, &memory);
    runs_repeat_stop(engine, job);
    job_own_details(job)->last_start_s = job->running->run.start_s;
    dependencies_note_start(engine, job, was_waiting && run.number == 1);
    engine_act(engine, ACTION_PROGRESS, job);
    return true;
}

static bool can_pay_for(const struct engine *engine, const struct run *run, int64_t limit_s)
{
    micro_units held = cost_of_time(run->amounts.billing, run->charge_factor, run->time_limit_s);
    micro_units needed = cost_of_time(run->amounts.billing, run->charge_factor, limit_s);
    return run->payment != PAYMENT_PREPAID || needed <= held ||
           needed - held <= bank_funds(engine->bank, run->payer).available;
}

static void replace_run(struct engine *engine, struct job *job, const struct run *run)
{
    struct job_memory memory;
    memory_of(job, &memory);
    struct placement placement = job->running->allocation.placement;
    placement.shares = g_memdup2(placement.shares, placement.count * sizeof *placement.shares);
    runs_lift(engine, job);
    runs_adopt(engine, job, run, placement, &memory);
    engine_act(engine, ACTION_PROGRESS, job);
}

/* A run that goes on has its CPUs back at once, and shares them with any that has had them since.
 */
bool observed_run_suspend(struct engine *engine, struct job *job, bool suspends, GError **error)
{
    struct run run = job->running->run;
    if (run_is_stopping(job))
        return failure(error, "it is already being stopped");
    if (suspends == (run.suspended_at_s != 0))
        return failure(error, "it is %s suspended", suspends ? "already" : "not");
    run.suspended_s += suspends ? 0 : MAX(engine->now_s - run.suspended_at_s, 0);
    run.suspended_at_s = suspends ? MAX(engine->now_s, 1) : 0;
    replace_run(engine, job, &run);
    return true;
}

bool observed_run_set_limit(struct engine *engine, struct job *job, int64_t limit_s, GError **error)
{
    const struct run *before = &job->running->run;
    if (run_is_stopping(job))
        return failure(error, "it is already being stopped");
    /* A prepaid run is charged up to its limit, so that may not lie in the past. */
    if (limit_s <= run_elapsed_s(before, engine->now_s))
        return failure(error, "it has already run for longer; cancel it instead");
    if (!can_pay_for(engine, before, limit_s))
        return failure(error, "account `%s` lacks the units for so much time", before->payer);
    struct run run = *before;
    run.time_limit_s = limit_s;
    replace_run(engine, job, &run);
    return true;
}
