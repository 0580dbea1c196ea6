#include "engine/step/rebuild.h"

#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/dependencies.h"
#include "engine/lifecycle/idle_meter.h"
#include "engine/lifecycle/jobs.h"
#include "engine/lifecycle/lines.h"
#include "engine/lifecycle/memory.h"
#include "engine/queue/estimates.h"
#include "engine/step/lifetime.h"
#include "engine/view.h"

#include <inttypes.h>

int compare_job_ids(const void *left, const void *right)
{
    int64_t a = job_arrival((*(struct job *const *)left)->id);
    int64_t b = job_arrival((*(struct job *const *)right)->id);
    return (a > b) - (a < b);
}

GPtrArray *engine_jobs_by_id(const struct engine *engine)
{
    GPtrArray *jobs = job_table_list(&engine->jobs);
    g_ptr_array_sort(jobs, compare_job_ids);
    return jobs;
}

static bool is_added(const struct engine *engine, const struct reserved *reserved)
{
    return reserved - engine->planner->reservations->all >= engine->policy->reservation_count;
}

static bool is_over(const struct engine *engine, struct reserved *reserved)
{
    return occurrence_after(&reserved->occurrences, engine->now_s).start_s >= TIME_NEVER;
}

/* The added reservations that are not over, but for one. Unref the array. */
static GPtrArray *added_except(const struct engine *engine, const char *name)
{
    GPtrArray *added = g_ptr_array_new();
    struct reservations *reservations = engine->planner->reservations;
    for (int32_t i = engine->policy->reservation_count; i < reservations->count; i++) {
        struct reserved *reserved = &reservations->all[i];
        if (g_strcmp0(reserved->rule->name, name) != 0 && !is_over(engine, reserved))
            g_ptr_array_add(added, (void *)reserved->rule);
    }
    return added;
}

static void carry_drained_nodes(const struct engine *from, struct engine *to)
{
    const struct node_groups *node_groups = &from->planner->timeline->node_groups;
    bitset_foreach (first, node_groups->firsts) {
        const struct segment *segment = &node_groups->segments[first];
        for (int32_t i = 0; segment->node_group->drained && i < segment->node_count; i++) {
            int32_t node = policy_node_index(to->policy, from->policy->nodes[first + i].name);
            if (node >= 0)
                planner_drain(to->planner, node, true);
        }
    }
}

static void carry_usage(struct engine *from, struct engine *to)
{
    g_autoptr(GArray) records = fairshare_past(from->fairshare, from->now_s);
    for (guint i = 0; i < records->len; i++)
        fairshare_add_past(to->fairshare, &g_array_index(records, struct usage_record, i),
                           to->now_s);
}

static void carry_meters(const struct engine *from, struct engine *to)
{
    for (int32_t i = 0; i < from->planner->reservations->count; i++)
        idle_meters_restore(to, &from->meters[i].reading);
}

/* A job between two engines. */
struct carried_job {
    int64_t id;
    struct job_request *request;
    struct job_progress progress;
    struct job_memory memory;
    bool runs;
    struct run run;
    char *placement; /* owned */
};

/* It borrows the request, and the run's names. */
static struct carried_job pick_up(const struct engine *from, const struct job *job)
{
    struct carried_job carried = {job->id, job->request, job->progress};
    const struct placement *placement = memory_of(job, &carried.memory);
    if (job->running) {
        placement = &job->running->allocation.placement;
        carried.runs = true;
        carried.run = job->running->run;
    }
    carried.placement = placement ? placement_to_text(from->policy, placement) : NULL;
    return carried;
}

static void put_down(struct engine *to, struct carried_job *job)
{
    struct event event = {EVENT_RESTORE,
                          to->now_s,
                          job->id,
                          job->request,
                          .progress = &job->progress,
                          .memory = &job->memory,
                          .run = job->runs ? &job->run : NULL,
                          .placement = job->placement};
    bool is_restored = jobs_restore(to, &event, NULL);
    g_assert(is_restored);
    g_free(job->placement);
}

/* With `added` (struct reservation) as its added reservations, or the same ones if that is NULL.
 * It has no jobs yet. */
static struct engine *successor_of(struct engine *engine, struct policy *policy,
                                   const GPtrArray *added, struct bank *bank)
{
    g_autoptr(GPtrArray) same_added = added_except(engine, NULL);
    struct engine *successor =
        engine_new_with(policy, added ? added : same_added, bank, engine->now_s);
    carry_drained_nodes(engine, successor);
    carry_usage(engine, successor);
    estimates_inherit(successor, engine);
    carry_meters(engine, successor);
    dependencies_record_past(engine);
    return successor;
}

struct engine_copy engine_copy_begin(struct engine *engine, const GPtrArray *jobs,
                                     struct bank *bank)
{
    struct engine_copy copy = {successor_of(engine, engine->policy, NULL, bank),
                               g_new(struct carried_job, jobs->len + 1), jobs->len,
                               engine->last_job_event_s};
    for (guint i = 0; i < jobs->len; i++) {
        struct carried_job *job = &copy.jobs[i];
        *job = pick_up(engine, jobs->pdata[i]);
        job->request = job_request_copy(job->request);
        const char **names[] = {&job->run.account, &job->run.partition, &job->run.qos,
                                &job->run.shown_qos, &job->run.payer};
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
            if (*names[j])
                *names[j] = g_string_chunk_insert_const(copy.engine->run_names, *names[j]);
    }
    return copy;
}

struct engine *engine_copy_finish(struct engine_copy *copy)
{
    for (guint i = 0; i < copy->job_count; i++) {
        put_down(copy->engine, &copy->jobs[i]);
        g_free(copy->jobs[i].request);
    }
    g_clear_pointer(&copy->jobs, g_free);
    lines_settle(copy->engine);
    copy->engine->last_job_event_s = copy->last_job_event_s;
    return g_steal_pointer(&copy->engine);
}

static void succeed(struct engine *engine, struct policy *policy, const GPtrArray *added)
{
    g_autoptr(GPtrArray) jobs = engine_jobs_by_id(engine);
    struct engine *successor = successor_of(engine, policy, added, engine->bank);
    for (guint i = 0; i < jobs->len; i++) {
        struct carried_job job = pick_up(engine, jobs->pdata[i]);
        put_down(successor, &job);
    }
    lines_settle(successor);
    successor->last_job_event_s = engine->last_job_event_s;
    successor->version = engine->version;
    successor->forgoes_promises = engine->forgoes_promises;
    successor->start_estimates = g_steal_pointer(&engine->start_estimates);
    successor->free_start_estimates = engine->free_start_estimates;
    idle_meters_close(engine, successor);
    carry_meters(engine, successor);
    for (guint i = 0; i < successor->actions.count; i++)
        *engine_act(engine, ACTION_PROGRESS, NULL) = successor->actions.items[i];
    struct actions all = engine->actions;
    engine->actions = successor->actions;
    successor->actions = all;

    /* The driver keeps its pointer, and the old insides last as long as the actions. */
    struct engine old = *engine;
    *engine = *successor;
    *successor = old;
    engine->predecessor = successor;
}

void rebuild_new_policy(struct engine *engine, struct policy *policy)
{
    bank_set_policy(engine->bank, policy, engine->now_s);
    succeed(engine, policy, NULL);
}

static bool check_reservation(const struct engine *engine, const struct reservation *reservation,
                              GError **error)
{
    const struct policy *policy = engine->policy;
    g_autofree struct bitset *nodes = policy_node_set(policy, reservation->nodes, error);
    if (!nodes)
        return false;
    if (reservation->cpus > engine->planner->cluster->cpus)
        return failure(error, "the cluster has only %" PRId64 " CPUs",
                       engine->planner->cluster->cpus);
    if (reservation->end_s <= reservation->start_s)
        return failure(error, "a reservation must end after it starts");
    const char *payer = reservation->charge_idle_to;
    if (payer && policy->account_count > 0 && !policy_account(policy, payer))
        return failure(error, "there is no account `%s`", payer);
    struct reserved *namesake = reservations_find(engine->planner->reservations, reservation->name);
    if (namesake && !(is_added(engine, namesake) && is_over(engine, namesake)))
        return failure(error, "there is already a reservation `%s`", reservation->name);
    return true;
}

bool rebuild_reserve(struct engine *engine, const struct reservation *reservation, GError **error)
{
    if (!check_reservation(engine, reservation, error))
        return false;
    g_autoptr(GPtrArray) added = added_except(engine, NULL);
    g_ptr_array_add(added, (void *)reservation);
    succeed(engine, engine->policy, added);
    return true;
}

bool rebuild_unreserve(struct engine *engine, const char *name, GError **error)
{
    const struct reserved *reserved = reservations_find(engine->planner->reservations, name);
    if (!reserved)
        return failure(error, "there is no reservation `%s`", name);
    if (!is_added(engine, reserved))
        return failure(error, "reservation `%s` is in the policy; take it out there and reload",
                       name);
    g_autoptr(GPtrArray) added = added_except(engine, name);
    succeed(engine, engine->policy, added);
    return true;
}
