#include "engine/query/explain_shortage.h"

#include "base/text.h"
#include "engine/lifecycle/blockers.h"
#include "engine/lifecycle/runs.h"
#include "engine/query/standing.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"

#define MOST_COMPARED 3
#define MOST_BLAMED 100

static bool holds_its_nodes(const struct explanation_builder *builder, const struct job *running)
{
    return running->running->allocation.cpus > 0 &&
           shape_could_use(&demand_of(builder->job)->shape, builder->engine->planner->cluster,
                           &running->running->allocation.placement);
}

static bool is_making_way(const struct explanation_builder *builder, const struct job *running)
{
    return run_is_stopping(running) && holds_its_nodes(builder, running);
}

static bool holds_its_licenses(const struct explanation_builder *builder, const struct job *running)
{
    return demands_share_a_license(demand_of(builder->job), demand_of(running));
}

static void add_lead(GString *leads, const char *term, double ahead, double own)
{
    if (ahead > own)
        g_string_append_printf(leads, "%s%s %s against %s", leads->len ? ", " : "", term,
                               number_format(ahead, 2).text, number_format(own, 2).text);
}

static void compare_with(struct explanation_builder *builder, const struct job *ahead)
{
    if (rank_of_job(ahead) < rank_of_job(builder->job)) {
        explanation_tell(builder, "Job %s is ahead because its QOS `%s` is %s.",
                         explanation_label(ahead).text, ahead->job_class->applicant->who.qos,
                         rank_of_job(ahead) == RANK_RUN_NOW ? "run_now" : "next_to_run");
        return;
    }
    struct priority_breakdown other = priority_of(builder->engine, ahead);
    struct priority_breakdown own = priority_of(builder->engine, builder->job);
    if (other.total < own.total || rank_of_job(ahead) > rank_of_job(builder->job)) {
        explanation_tell(builder, "Job %s ranks lower, but keeps the start that it booked.",
                         explanation_label(ahead).text);
        return;
    }
    if (other.total == own.total) {
        explanation_tell(builder, "Job %s has the same priority and came first.",
                         explanation_label(ahead).text);
        return;
    }
    const double *weights = builder->engine->policy->priority.weights;
    g_autoptr(GString) leads = g_string_new(NULL);
    for (int factor = 0; factor < FACTOR_COUNT; factor++)
        add_lead(leads, factor_name(factor), weights[factor] * other.factors[factor],
                 weights[factor] * own.factors[factor]);
    add_lead(leads, "boost", other.boost, own.boost);
    add_lead(leads, "nice", -other.nice, -own.nice);
    explanation_tell(builder, "Job %s is ahead with priority %s against %s: %s.",
                     explanation_label(ahead).text, number_format(other.total, 2).text,
                     number_format(own.total, 2).text, leads->str);
}

static bool competes(const struct explanation_builder *builder, const struct job *other)
{
    const struct demand *own = demand_of(builder->job);
    return demand_of(other)->shape.cpus > 0 &&
           (bitset_intersects(own->shape.node_types, demand_of(other)->shape.node_types) ||
            demands_share_a_license(own, demand_of(other))) &&
           blocker_ahead_of(builder->engine, other).kind == BLOCKER_NONE;
}

/* A job that keeps its booking goes first wherever it stands, and has a class queue to itself. */
static guint count_going_first(const struct explanation_builder *builder,
                               const struct class_queue *queue, struct standing own)
{
    const struct job *first = queue->first;
    if (first == builder->job || !competes(builder, first))
        return 0;
    if (first->booking && first->booking_kind != BOOKING_FRESH)
        return 1;
    return standing_count_ahead(builder->engine, queue, own);
}

static void add_in_order(struct engine *engine, struct min_heap *by_rank, struct job *job)
{
    struct standing standing = standing_of(engine, job);
    min_heap_add(&by_rank[standing.rank], standing.key, standing.arrival, job);
}

/* Merges the class queues, whose first jobs it is given, as far as it names jobs. */
static void blame_the_first(struct explanation_builder *builder, struct min_heap *by_rank,
                            struct standing own)
{
    struct engine *engine = builder->engine;
    guint count = 0;
    for (int rank = 0; rank < RANK_COUNT; rank++) {
        struct min_heap_entry entry;
        while (count < MOST_BLAMED && min_heap_take(&by_rank[rank], INT64_MAX, &entry)) {
            struct job *other = entry.item;
            explanation_blame(builder, other->id);
            if (count++ < MOST_COMPARED)
                compare_with(builder, other);
            if (other->next && standing_is_before(standing_of(engine, other->next), own))
                add_in_order(engine, by_rank, other->next);
        }
        min_heap_release(&by_rank[rank]);
    }
}

void explain_jobs_ahead(struct explanation_builder *builder)
{
    struct engine *engine = builder->engine;
    struct standing own = standing_of(engine, builder->job);
    struct min_heap by_rank[RANK_COUNT] = {0};
    guint count = 0;
    for (guint i = 0; i < engine->class_queues.count; i++) {
        const struct class_queue *queue = engine->class_queues.items[i];
        guint ahead = count_going_first(builder, queue, own);
        if (ahead > 0)
            add_in_order(engine, by_rank, queue->first);
        count += ahead;
    }
    blame_the_first(builder, by_rank, own);
    if (count > MOST_COMPARED)
        explanation_tell(builder, "In all, %u waiting jobs go before it.", count);
    const struct qos *shown = shown_qos(builder->engine, builder->job->job_class->applicant);
    const char *account = builder->job->job_class->applicant->who.account;
    if (count > 0 && shown != builder->job->job_class->applicant->qos &&
        explanation_shows_funds(builder, account))
        explanation_tell(builder, "Account `%s` is overdrawn, so QOS `%s` applies until a deposit.",
                         account, shown->name);
}

static void tell_reservation(struct explanation_builder *builder, struct reserved *reserved,
                             bool allowed)
{
    struct span span = occurrence_after(&reserved->occurrences, builder->engine->now_s);
    g_autoptr(GString) when = g_string_new(NULL);
    if (span.start_s > TIME_NONE)
        g_string_append_printf(when, " from %s", explanation_time(builder, span.start_s).text);
    if (span.end_s < TIME_NEVER)
        g_string_append_printf(when, " until %s", explanation_time(builder, span.end_s).text);
    g_autofree char *cpus = measure_describe(MEASURE_CPUS, (double)reserved->cpus);
    explanation_tell(builder, "Reservation `%s` holds %s%s%s.", reserved->rule->name, cpus,
                     when->str, allowed ? "" : ", and the job's time limit would reach into it");
}

/* Those that it needs, and those that would be in its way at a start from now to its booking. */
static void tell_reservations(struct explanation_builder *builder)
{
    const struct job *job = builder->job;
    const struct reservation_access *own = &demand_of(job)->access;
    struct reservations *reservations = builder->engine->planner->reservations;
    int64_t reach_s = job->booking ? job->booking->from_s : builder->engine->now_s + own->limit_s;
    if (builder->diagnosis.shortage == SHORT_OF_GAP)
        reach_s = TIME_NEVER;
    if (own->inside_only)
        explanation_tell(builder, "It may run only inside a reservation that allows it.");
    for (int32_t i = 0; i < reservations->count; i++) {
        struct reserved *reserved = &reservations->all[i];
        bool allowed = reservation_allows(reservations, reserved, own->access_class);
        int64_t start_s = occurrence_after(&reserved->occurrences, builder->engine->now_s).start_s;
        bool in_the_way =
            start_s < reach_s &&
            (!reserved->node_types ||
             bitset_intersects(reserved->node_types, demand_of(job)->shape.node_types));
        if (allowed ? own->inside_only && start_s < TIME_NEVER : in_the_way)
            tell_reservation(builder, reserved, allowed);
    }
}

static char *describe_amounts(const struct amounts *amounts, const struct amounts *relevant)
{
    GString *text = g_string_new(NULL);
    for (int measure = MEASURE_CPUS; measure <= MEASURE_MEMORY; measure++) {
        if (measure_of(measure, relevant, 0) == 0)
            continue;
        g_autofree char *part = measure_describe(measure, measure_of(measure, amounts, 0));
        g_string_append_printf(text, "%s%s", text->len ? ", " : "", part);
    }
    return g_string_free(text, FALSE);
}

static struct amounts idle_for(const struct planner *planner, const struct shape *shape)
{
    struct amounts idle = {0};
    node_groups_foreach(node_group, &planner->timeline->node_groups)
    {
        const struct resources *free = node_group_idle(node_group);
        if (node_group->drained || !bitset_has(shape->node_types, node_group->node_type))
            continue;
        int64_t nodes =
            node_groups_count_among(&planner->timeline->node_groups, node_group, shape->nodes);
        const struct hardware *hardware =
            planner->cluster->node_types[node_group->node_type].hardware;
        idle.cpus += nodes * MAX(free->cores, 0) * hardware->threads_per_core;
        idle.memory_mib += nodes * MAX(free->memory_mib, 0);
        idle.gpus += nodes * hardware_count_in(hardware, shape->gpu_resource, free);
    }
    return idle;
}

static int64_t most_idle_on_a_node(const struct planner *planner, const struct shape *shape,
                                   int32_t resource)
{
    const struct node_groups *node_groups = &planner->timeline->node_groups;
    int64_t most = 0;
    node_groups_foreach(node_group, node_groups)
    {
        const struct hardware *hardware =
            planner->cluster->node_types[node_group->node_type].hardware;
        if (!node_group->drained && bitset_has(shape->node_types, node_group->node_type) &&
            node_groups_count_among(node_groups, node_group, shape->nodes) > 0)
            most = MAX(most, hardware_count_in(hardware, resource, node_group_idle(node_group)));
    }
    return most;
}

/* Tells of each resource that it needs on a node. Returns whether some node has enough of each. */
static bool describe_each_node(GString *text, const struct planner *planner,
                               const struct shape *shape)
{
    bool is_enough = true;
    resource_uses_foreach (use, shape->each_node) {
        int64_t most = most_idle_on_a_node(planner, shape, use->type->index);
        g_autofree char *needed = resource_describe(use->type, (double)use->count);
        g_autofree char *idle = resource_describe(use->type, (double)most);
        g_string_append_printf(text, " On each node it needs %s, and the most idle on one is %s.",
                               needed, idle);
        is_enough &= most >= use->count;
    }
    return is_enough;
}

/* Likewise for its shards. */
static bool describe_shards(GString *text, const struct planner *planner, const struct shape *shape)
{
    const struct node_groups *node_groups = &planner->timeline->node_groups;
    int32_t most = 0;
    node_groups_foreach(node_group, node_groups)
    {
        const struct node_type *node_type = &planner->cluster->node_types[node_group->node_type];
        unsigned slots = hardware_slots_of(node_type->hardware, shape->gpu_resource);
        if (node_group->drained || !bitset_has(shape->node_types, node_group->node_type) ||
            node_groups_count_among(node_groups, node_group, shape->nodes) == 0)
            continue;
        berths_foreach (berth, &node_type->berths)
            if ((slots >> node_type->berths.gpu_slots[berth]) & 1U)
                most =
                    MAX(most, berth_room(&node_type->berths, berth, node_group_idle(node_group)));
    }
    g_string_append_printf(text,
                           " It needs %d of a GPU's %d shards, and the most idle on one is %d.",
                           shape->shards, SHARDS_PER_GPU, most);
    return most >= shape->shards;
}

static void tell_idle_resources(struct explanation_builder *builder)
{
    const struct shape *shape = &demand_of(builder->job)->shape;
    struct amounts needed = builder->job->job_class->fit_group->amounts;
    struct amounts idle = idle_for(builder->engine->planner, shape);
    const struct node_type *node_type =
        &builder->engine->planner->cluster->node_types[bitset_next(shape->node_types, 0)];
    if (node_type->total.memory_mib == 0)
        needed.memory_mib = 0;
    g_autoptr(GString) each_node = g_string_new(NULL);
    bool has_shards = !shape->shards || describe_shards(each_node, builder->engine->planner, shape);
    needed.shards = 0;
    bool scattered = describe_each_node(each_node, builder->engine->planner, shape) && has_shards &&
                     idle.cpus >= needed.cpus && idle.memory_mib >= needed.memory_mib &&
                     idle.gpus >= needed.gpus;
    g_autofree char *needed_text = describe_amounts(&needed, &needed);
    g_autofree char *idle_text = describe_amounts(&idle, &needed);
    explanation_tell(builder, "It needs %s%s. Idle on the nodes that it can use: %s%s.%s",
                     needed_text, shape->exclusive ? " on whole nodes" : "", idle_text,
                     scattered ? ", but not together as it needs them" : "", each_node->str);
    explanation_blame_running(builder, holds_its_nodes, "Running there");
    for (guint i = 0; i < builder->blocked_by->len; i++) {
        const struct job *running =
            engine_job(builder->engine, g_array_index(builder->blocked_by, int64_t, i));
        if (running->running->run.time_limit_s < TIME_NEVER)
            continue;
        explanation_tell(builder, "Job %s has no time limit, so plans take it to last a year.",
                         explanation_label(running).text);
        return;
    }
}

static void tell_shortage(struct explanation_builder *builder)
{
    switch (builder->diagnosis.shortage) {
    case SHORT_OF_UP_NODES:
        explanation_tell(builder,
                         "It needs a node that is drained; `mete nodes` shows which. Until that is "
                         "resumed it books nothing and blocks nobody.");
        break;
    case SHORT_OF_GAP:
        explanation_tell(builder,
                         "With its time limit (%s) the reservations leave it no start within a "
                         "year, so it books nothing and blocks nobody.",
                         duration_format(builder->job->job_class->time_limit_s).text);
        break;
    case SHORT_OF_IDLE_NODES:
        tell_idle_resources(builder);
        break;
    case SHORT_OF_LICENSES:
        explanation_tell(builder, "The licences that it needs (%s) are in use.",
                         job_request_of(builder->job).licenses);
        explanation_blame_running(builder, holds_its_licenses, "Holding them");
        break;
    case SHORT_OF_UNRESERVED_TIME:
        explanation_tell(builder, "There is room for it now, but a reservation is in the way.");
        break;
    case SHORT_OF_NOTHING:
        explanation_tell(builder,
                         builder->engine->policy->scheduling.backfill == BACKFILL_NONE
                             ? "There is room for it now, but this policy lets no job pass another."
                             : "There is room for it now, but by its time limit it would delay a "
                               "start that another job has booked.");
        break;
    }
}

void explain_shortage(struct explanation_builder *builder)
{
    const struct job *job = builder->job;
    enum shortage shortage = builder->diagnosis.shortage;
    if (job_is_evictor(job)) {
        explanation_tell(
            builder, "Other jobs have been told to make way for it, and will be gone by %s.",
            explanation_time(builder, MAX(job->booking->from_s, builder->engine->now_s)).text);
        explanation_blame_running(builder, is_making_way, "Leaving");
        return;
    }
    tell_shortage(builder);
    if (shortage != SHORT_OF_UP_NODES &&
        (shortage == SHORT_OF_GAP || shortage == SHORT_OF_UNRESERVED_TIME ||
         demand_of(job)->access.inside_only || job->booking))
        tell_reservations(builder);
    if (shortage > SHORT_OF_GAP)
        explain_jobs_ahead(builder);
    if (job->booking)
        explanation_tell(builder, "It has booked a start at %s, which no later job may delay.%s",
                         explanation_time(builder, job->booking->from_s).text,
                         job->booking_kind == BOOKING_FRESH ? " A job that ranks ahead of it may."
                                                            : "");
}
