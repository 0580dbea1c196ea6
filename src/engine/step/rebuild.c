#include "engine/step/rebuild.h"

#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/dependencies.h"
#include "engine/lifecycle/idle_meter.h"
#include "engine/lifecycle/lines.h"
#include "engine/queue/estimates.h"
#include "engine/step/carried_job.h"
#include "engine/step/handover.h"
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

/* The added reservations that are not over, but for one. Unref the array. */
static GPtrArray *added_except(const struct engine *engine, const char *name)
{
    GPtrArray *added = g_ptr_array_new();
    struct reservations *reservations = engine->planner->reservations;
    for (int32_t i = engine->policy->reservation_count; i < reservations->count; i++) {
        struct reserved *reserved = &reservations->all[i];
        if (g_strcmp0(reserved->rule->name, name) != 0 &&
            !reserved_is_over(reserved, engine->now_s))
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
    for (int32_t i = 0; i < from->planner->reservations->count; i++) {
        struct idle_meter reading = idle_meters_reading(from, i);
        idle_meters_restore(to, &reading);
    }
}

/* The engine that an event of these three kinds would leave, with nothing in it; any other keeps
 * the policy and the reservations. */
static struct engine *blank_successor_of(struct engine *engine, const struct event *event)
{
    g_autoptr(GPtrArray) added =
        added_except(engine, event->kind == EVENT_UNRESERVE ? event->name : NULL);
    if (event->kind == EVENT_RESERVE)
        g_ptr_array_add(added, (void *)event->reservation);
    return engine_new_with(event->kind == EVENT_POLICY ? event->policy : engine->policy, added,
                           engine->bank, engine->now_s);
}

static void carry_all_but_jobs(struct engine *engine, struct engine *successor)
{
    carry_drained_nodes(engine, successor);
    carry_usage(engine, successor);
    estimates_inherit(successor, engine);
    carry_meters(engine, successor);
    dependencies_record_past(engine);
}

struct engine_copy engine_copy_begin(struct engine *engine, const GPtrArray *jobs,
                                     struct bank *bank)
{
    struct engine_copy copy = {blank_successor_of(engine, &(struct event){EVENT_TICK}),
                               g_new(struct carried_job, jobs->len + 1), jobs->len,
                               engine->last_job_event_s};
    copy.engine->bank = bank;
    carry_all_but_jobs(engine, copy.engine);
    for (guint i = 0; i < jobs->len; i++) {
        struct carried_job *job = &copy.jobs[i];
        *job = carried_job_pick_up(engine, jobs->pdata[i]);
        job->kept_request = job_request_copy(&job->request);
        job->request = *job->kept_request;
        const char **names[] = {&job->run.account, &job->run.partition, &job->run.qos,
                                &job->run.shown_qos, &job->run.payer};
        for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
            if (*names[j])
                *names[j] = g_string_chunk_insert_const(copy.engine->run_names, *names[j]);
    }
    return copy;
}

void engine_copy_release(struct engine_copy *copy)
{
    for (guint i = 0; copy->jobs && i < copy->job_count; i++)
        carried_job_release(&copy->jobs[i]);
    g_free(copy->jobs);
    engine_free(copy->engine);
}

struct engine *engine_copy_finish(struct engine_copy *copy)
{
    for (guint i = 0; i < copy->job_count; i++)
        carried_job_put_down(copy->engine, &copy->jobs[i]);
    g_clear_pointer(&copy->jobs, g_free);
    lines_settle(copy->engine);
    copy->engine->last_job_event_s = copy->last_job_event_s;
    return g_steal_pointer(&copy->engine);
}

static void succeed(struct engine *engine, const struct event *event)
{
    bool has_handover = event->handover && event->handover == engine->handover;
    g_autoptr(GPtrArray) jobs =
        has_handover ? handover_finish(event->handover) : engine_jobs_by_id(engine);
    struct engine *successor = has_handover ? g_steal_pointer(&event->handover->successor)
                                            : blank_successor_of(engine, event);
    handover_disown(engine);
    carry_all_but_jobs(engine, successor);
    for (guint i = 0; i < jobs->len; i++) {
        struct carried_job job = carried_job_pick_up(engine, jobs->pdata[i]);
        carried_job_put_down(successor, &job);
    }
    lines_settle(successor);
    successor->last_job_event_s = engine->last_job_event_s;
    successor->version = engine->version;
    successor->forgoes_promises = engine->forgoes_promises;
    successor->fairshare->is_forgone = engine->fairshare->is_forgone;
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
    if (namesake && !(is_added(engine, namesake) && reserved_is_over(namesake, engine->now_s)))
        return failure(error, "there is already a reservation `%s`", reservation->name);
    return true;
}

static bool check_removal(const struct engine *engine, const char *name, GError **error)
{
    const struct reserved *reserved = reservations_find(engine->planner->reservations, name);
    if (!reserved)
        return failure(error, "there is no reservation `%s`", name);
    if (!is_added(engine, reserved))
        return failure(error, "reservation `%s` is in the policy; take it out there and reload",
                       name);
    return true;
}

static bool check(const struct engine *engine, const struct event *event, GError **error)
{
    if (event->kind == EVENT_RESERVE)
        return check_reservation(engine, event->reservation, error);
    return event->kind == EVENT_POLICY || check_removal(engine, event->name, error);
}

bool rebuild_for(struct engine *engine, const struct event *event, GError **error)
{
    if (!check(engine, event, error))
        return false;
    if (event->kind == EVENT_POLICY)
        bank_set_policy(engine->bank, event->policy, engine->now_s);
    succeed(engine, event);
    return true;
}

struct handover *engine_begin_handover(struct engine *engine, const struct event *event)
{
    /* Only a live engine tells of every change to a job. */
    if (engine->handover || !engine->policy->live || !check(engine, event, NULL))
        return NULL;
    return handover_new(engine, blank_successor_of(engine, event));
}

struct engine *engine_take_predecessor(struct engine *engine)
{
    return g_steal_pointer(&engine->predecessor);
}
