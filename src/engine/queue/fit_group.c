#include "engine/queue/fit_group.h"

#include "engine/queue/estimates.h"
#include "engine/queue/priority.h"
#include "engine/queue/queue.h"

static guint hash_fit_group(const void *key)
{
    return fit_key_hash(((const struct fit_group *)key)->request);
}

static gboolean fit_groups_equal(const void *left, const void *right)
{
    const struct fit_group *a = left;
    const struct fit_group *b = right;
    return a->partition == b->partition && a->qos == b->qos && a->access_class == b->access_class &&
           a->narrowed == b->narrowed && fit_keys_equal(a->request, b->request);
}

GHashTable *fit_group_table_new(void)
{
    return g_hash_table_new(hash_fit_group, fit_groups_equal);
}

/* Evictions, `next_to_run` and reservations to be inside all go by named nodes. */
static unsigned grains_of(const struct engine *engine, const struct job_class *job_class)
{
    const struct demand *demand = &job_class->demand;
    if (job_class->may_preempt || job_class->qos_flags & QOS_NEXT_TO_RUN ||
        demand->access.inside_only || demand->shape.cpus == 0)
        return 0;
    return stocks_grains_of(engine->planner->cluster, &demand->shape);
}

static struct fit_group *fit_group_new(struct engine *engine, const struct fit_group *wanted,
                                       const struct job_class *job_class)
{
    struct job_request key = fit_key(wanted->request);
    struct fit_group *fit_group = g_memdup2(wanted, sizeof *wanted);
    fit_group->request = job_request_copy(&key);
    fit_group->demand = job_class->demand;
    fit_group->demand.least = NULL;
    fit_group->partition_index = job_class->applicant->partition_index;
    fit_group->rank = rank_of_class(job_class);
    fit_group->may_preempt = job_class->may_preempt;
    fit_group->width_cost = estimates_width_cost(engine, &fit_group->amounts);
    priority_fix_factors(engine, fit_group);
    fit_group->grains = grains_of(engine, job_class);
    fit_group->split_until_s = engine->now_s;
    g_hash_table_add(engine->known_fit_groups, fit_group);
    return fit_group;
}

static void share_demand(struct demand *own, const struct demand *shared)
{
    struct demand spare = *own;
    spare.least = NULL;
    demand_release(&spare);
    own->shape.node_types = shared->shape.node_types;
    own->shape.nodes = shared->shape.nodes;
    own->shape.each_node = shared->shape.each_node;
    own->licenses = shared->licenses;
}

void fit_group_join(struct engine *engine, struct job_class *job_class,
                    const struct job_request *request, const struct amounts *amounts)
{
    struct fit_group wanted = {.request = (struct job_request *)request,
                               .partition = job_class->applicant->partition,
                               .qos = job_class->applicant->qos,
                               .access_class = job_class->demand.access.access_class,
                               .narrowed = job_class->demand.is_narrowed ? job_class : NULL,
                               .amounts = *amounts};
    struct fit_group *fit_group = g_hash_table_lookup(engine->known_fit_groups, &wanted);
    if (fit_group)
        share_demand(&job_class->demand, &fit_group->demand);
    else
        fit_group = fit_group_new(engine, &wanted, job_class);
    fit_group->references++;
    job_class->fit_group = fit_group;
}

void fit_group_unref(struct engine *engine, struct fit_group *fit_group)
{
    if (!fit_group || --fit_group->references > 0)
        return;
    g_hash_table_remove(engine->known_fit_groups, fit_group);
    for (int course = 0; course < COURSE_COUNT; course++)
        queue_heap_release(&fit_group->orders[course]);
    pointers_release(&fit_group->loose);
    demand_release(&fit_group->demand);
    g_free(fit_group->request);
    g_free(fit_group);
}

void fit_group_note_as_taker(struct engine *engine, struct fit_group *fit_group)
{
    const struct shape *shape = &fit_group->demand.shape;
    int64_t *split_until_s = &fit_group->split_until_s;
    if (fit_group->grains && *split_until_s != TIME_NONE && *split_until_s <= engine->now_s)
        *split_until_s = stocks_split_until_s(engine->planner->reservations, shape, engine->now_s);
    if (shape->cpus > 0)
        stocks_note_taker(&engine->planner->stocks, shape,
                          *split_until_s == TIME_NONE ? fit_group->grains : 0);
}

static void list_as_loose(struct fit_group *fit_group, struct class_queue *class_queue)
{
    class_queue->order = NULL;
    class_queue->place = pointers_add(&fit_group->loose, class_queue);
}

static void unlist_as_loose(struct fit_group *fit_group, const struct class_queue *class_queue)
{
    ((struct class_queue *)pointers_remove(&fit_group->loose, class_queue->place))->place =
        class_queue->place;
}

static void forget_scan(struct fit_group *fit_group)
{
    fit_group->shortest_s = TIME_NEVER;
    fit_group->too_long_s = INT64_MAX;
}

void fit_group_add_class_queue(struct engine *engine, struct fit_group *fit_group,
                               struct class_queue *class_queue)
{
    list_as_loose(fit_group, class_queue);
    if (fit_group->class_queue_count++ > 0)
        return;
    fit_group->index = pointers_add(&engine->fit_groups, fit_group);
    forget_scan(fit_group);
}

void fit_group_remove_class_queue(struct engine *engine, struct fit_group *fit_group,
                                  struct class_queue *class_queue)
{
    unlist_as_loose(fit_group, class_queue);
    if (--fit_group->class_queue_count == 0)
        ((struct fit_group *)pointers_remove(&engine->fit_groups, fit_group->index))->index =
            fit_group->index;
}

void fit_group_loosen(struct fit_group *fit_group, struct class_queue *class_queue)
{
    if (!class_queue->order)
        return;
    queue_heap_remove(class_queue);
    list_as_loose(fit_group, class_queue);
}

void fit_group_forget_order(struct fit_group *fit_group)
{
    for (int course = 0; course < COURSE_COUNT; course++) {
        struct queue_heap *order = &fit_group->orders[course];
        while (order->count > 0)
            list_as_loose(fit_group, order->entries[--order->count].class_queue);
    }
}

static void loosen_outdated(struct fit_group *fit_group, struct queue_heap *order, int64_t now_s)
{
    order->until_s = TIME_NEVER;
    for (guint place = order->count; place-- > 0;) {
        if (order->entries[place].until_s <= now_s)
            fit_group_loosen(fit_group, order->entries[place].class_queue);
        else
            order->until_s = MIN(order->until_s, order->entries[place].until_s);
    }
}

static void append_to_order(struct engine *engine, struct fit_group *fit_group,
                            struct class_queue *class_queue)
{
    const struct job *job = class_queue->first;
    struct steady_key steady = priority_steady_key(engine, job);
    unlist_as_loose(fit_group, class_queue);
    queue_heap_append(&fit_group->orders[steady.has_max_age ? COURSE_AT_MAX_AGE : COURSE_AGEING],
                      (struct queue_entry){
                          steady.key, job->arrival, job->job_class->demand.estimate_s,
                          steady.until_s, class_queue, estimates_is_brief(engine, job->job_class),
                          .share_holder = job->job_class->applicant->share_holder});
}

/* In a deep queue each class queue, job and job class is a cache miss, and each leads to the next.
 * Unless it is inlined, GCC takes this for a function without effect and drops the call. */
__attribute__((always_inline)) static inline void prefetch_ahead(const struct pointers *loose,
                                                                 guint place)
{
    const guint stride = 8;
    struct class_queue *const *class_queues = (struct class_queue *const *)loose->items;
    if (place < 3 * stride)
        return;
    __builtin_prefetch(class_queues[place - 3 * stride]);
    const struct job *job = class_queues[place - 2 * stride]->first;
    __builtin_prefetch(&job->arrival);
    __builtin_prefetch(&job->booking);
    const struct job_class *job_class = class_queues[place - stride]->first->job_class;
    __builtin_prefetch(&job_class->applicant);
    __builtin_prefetch(&job_class->demand.estimate_s);
}

static void sort_in_loose(struct engine *engine, struct fit_group *fit_group)
{
    guint sorted_counts[COURSE_COUNT];
    for (int course = 0; course < COURSE_COUNT; course++)
        sorted_counts[course] = fit_group->orders[course].count;
    for (guint place = fit_group->loose.count; place-- > 0;) {
        struct class_queue *class_queue = fit_group->loose.items[place];
        prefetch_ahead(&fit_group->loose, place);
        if (!class_queue->first->booking)
            append_to_order(engine, fit_group, class_queue);
    }
    for (int course = 0; course < COURSE_COUNT; course++)
        queue_heap_sort_in(&fit_group->orders[course], sorted_counts[course]);
}

static void loosen_moved(struct fairshare *fairshare, struct fit_group *fit_group,
                         struct queue_heap *order)
{
    /* To take one out of an order costs several times as much as to put one in. */
    guint most_taken_out = order->count / 4 + 1;
    for (guint place = order->count; place-- > 0;) {
        const struct queue_entry *entry = &order->entries[place];
        if (!fairshare_has_moved(fairshare, entry->share_holder, fit_group->epoch.of_ranks))
            continue;
        if (most_taken_out-- == 0) {
            fit_group_forget_order(fit_group);
            return;
        }
        fit_group_loosen(fit_group, entry->class_queue);
    }
}

void fit_group_sort(struct engine *engine, struct fit_group *fit_group, struct epoch epoch)
{
    struct queue_heap *orders = fit_group->orders;
    if (epoch.of_all != fit_group->epoch.of_all)
        fit_group_forget_order(fit_group);
    for (int course = 0; epoch.of_ranks != fit_group->epoch.of_ranks && course < COURSE_COUNT;
         course++)
        loosen_moved(engine->fairshare, fit_group, &orders[course]);
    fit_group->epoch = epoch;
    for (int course = 0; course < COURSE_COUNT; course++)
        if (orders[course].count > 0 && orders[course].until_s <= engine->now_s)
            loosen_outdated(fit_group, &orders[course], engine->now_s);
    if (fit_group->loose.count > 0)
        sort_in_loose(engine, fit_group);
    forget_scan(fit_group);
    for (int course = 0; course < COURSE_COUNT; course++)
        if (orders[course].count > 0)
            fit_group->shortest_s =
                MIN(fit_group->shortest_s, queue_heap_shortest(&orders[course])->estimate_s);
}
