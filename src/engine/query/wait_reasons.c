/* A pass skips most jobs, so their reasons are found only when somebody asks. */
#include "engine/query/diagnosis.h"
#include "engine/queue/queue.h"
#include "engine/view.h"

struct listener {
    void (*tell)(void *context, const struct wait_group *group);
    void *context;
    GHashTable *lacks; /* by fit group, as each takes a look at every node */
};

static enum wait_cause find_lack(const struct planner *planner, const struct shape *shape)
{
    const struct node_groups *node_groups = &planner->timeline->node_groups;
    struct shortfall shortfall = {
        .chunks = shape->chunks, .cpus = shape->cpus, .idle_cpus = planner->timeline->idle_cpus};
    int64_t chunks_if_up = 0;
    node_groups_foreach(node_group, node_groups)
    {
        if (!bitset_has(shape->node_types, node_group->node_type))
            continue;
        const struct node_type *node_type = &planner->cluster->node_types[node_group->node_type];
        int64_t nodes = node_groups_count_among(node_groups, node_group, shape->nodes);
        struct resources free = *node_group_idle(node_group);
        chunks_if_up += nodes * shape_capacity(shape, node_type, &free);
        if (node_group->drained)
            continue;
        shortfall.usable_idle_cpus +=
            nodes * MAX(free.cores, 0) * node_type->hardware->threads_per_core;
        free.memory_mib = node_type->total.memory_mib;
        shortfall.chunks_but_memory += nodes * shape_capacity(shape, node_type, &free);
        free.cores = node_type->total.cores;
        shortfall.chunks_by_devices += nodes * shape_capacity_for_needs(shape, node_type, &free);
    }
    return chunks_if_up >= shape->chunks ? WAIT_OUTAGE : wait_cause_of_shortfall(&shortfall);
}

static enum wait_cause lack_of(const struct engine *engine, const struct job_class *job_class,
                               GHashTable *lacks)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(lacks, job_class->fit_group, NULL, &known))
        return GPOINTER_TO_INT(known);
    enum wait_cause lack = find_lack(engine->planner, &job_class->demand.shape);
    g_hash_table_insert(lacks, job_class->fit_group, GINT_TO_POINTER(lack));
    return lack;
}

static enum wait_cause cause_of(const struct engine *engine, const struct job *job,
                                const struct diagnosis *diagnosis, GHashTable *lacks)
{
    if (diagnosis->cause == CAUSE_SHORTAGE && diagnosis->shortage == SHORT_OF_IDLE_NODES)
        return lack_of(engine, job->job_class, lacks);
    switch (diagnosis->reason) {
    case REASON_PRIORITY:
        return WAIT_BEHIND_OTHERS;
    case REASON_NODES_UNAVAILABLE:
        return WAIT_OUTAGE;
    case REASON_RESERVATION:
        return WAIT_RESERVATION;
    default:
        return WAIT_LIMIT;
    }
}

/* `job_ids` may be NULL. */
static void tell_of(struct engine *engine, struct job *first, const int64_t *job_ids,
                    size_t job_count, struct listener listener)
{
    struct diagnosis diagnosis = diagnose(engine, first);
    struct wait_group group = {
        diagnosis.reason, cause_of(engine, first, &diagnosis, listener.lacks),
        first->booking ? first->booking->from_s : TIME_NONE, job_ids, job_count};
    listener.tell(listener.context, &group);
}

/* The jobs of a class that have no booking. They can lie in several class queues. */
struct unbooked {
    struct job *first;
    size_t count;
    GArray *ids; /* NULL unless they are wanted */
};

static void gather(struct unbooked *unbooked, const struct class_queue *queue, bool lists_jobs)
{
    unbooked->count += queue->count;
    if (lists_jobs && !unbooked->ids)
        unbooked->ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    for (struct job *job = queue->first; job && (lists_jobs || !unbooked->first); job = job->next) {
        if (!job->booking && !unbooked->first)
            unbooked->first = job;
        if (!job->booking && lists_jobs)
            g_array_append_val(unbooked->ids, job->id);
    }
}

void engine_wait_reasons(struct engine *engine, bool lists_jobs,
                         void (*tell)(void *context, const struct wait_group *group), void *context)
{
    g_autoptr(GHashTable) lacks = g_hash_table_new(NULL, NULL);
    struct listener listener = {tell, context, lacks};
    g_autoptr(GHashTable) by_class = g_hash_table_new(NULL, NULL);
    g_autofree struct unbooked *groups = g_new0(struct unbooked, engine->class_queues.count);
    for (guint i = 0; i < engine->class_queues.count; i++) {
        const struct class_queue *queue = engine->class_queues.items[i];
        struct unbooked *group = g_hash_table_lookup(by_class, queue->first->job_class);
        if (!group)
            g_hash_table_insert(by_class, queue->first->job_class, group = &groups[i]);
        gather(group, queue, lists_jobs);
    }
    for (guint i = 0; i < engine->booked.count; i++) {
        struct job *job = engine->booked.items[i];
        ((struct unbooked *)g_hash_table_lookup(by_class, job->job_class))->count--;
        tell_of(engine, job, lists_jobs ? &job->id : NULL, 1, listener);
    }
    for (guint i = 0; i < engine->class_queues.count; i++) {
        g_autoptr(GArray) ids = groups[i].ids;
        if (groups[i].count > 0)
            tell_of(engine, groups[i].first, ids ? (int64_t *)ids->data : NULL, groups[i].count,
                    listener);
    }
}
