#include "engine/queue/footprint.h"

#include "engine/queue/priority.h"
#include "engine/queue/queue.h"

static guint hash_footprint(const void *key)
{
    return request_hash(((const struct footprint *)key)->request);
}

static gboolean footprints_equal(const void *left, const void *right)
{
    const struct footprint *a = left;
    const struct footprint *b = right;
    return a->audience == b->audience && requests_alike(a->request, b->request);
}

GHashTable *footprint_table_new(void)
{
    return g_hash_table_new(hash_footprint, footprints_equal);
}

struct footprint *footprint_of(struct engine *engine, const struct job_class *job_class)
{
    struct job_request shared = *job_class->request;
    shared.user = "";
    shared.groups = shared.account = NULL;
    shared.partition = job_class->terms.who.partition;
    shared.qos = job_class->terms.who.qos;
    shared.time_limit_s = shared.known_runtime_s = shared.array_id = 0;
    shared.array_throttle = shared.nice = shared.name_family = 0;

    struct footprint wanted = {.request = &shared,
                               .audience = job_class->terms.demand.entitlement.audience};
    struct footprint *footprint = g_hash_table_lookup(engine->known_footprints, &wanted);
    if (!footprint) {
        footprint = g_memdup2(&wanted, sizeof wanted);
        footprint->request = job_request_copy(&shared);
        priority_fix_factors(engine, job_class, footprint->fixed_factors);

        g_hash_table_add(engine->known_footprints, footprint);
    }
    footprint->references++;
    return footprint;
}

void footprint_unref(struct engine *engine, struct footprint *footprint)
{
    if (!footprint || --footprint->references > 0)
        return;
    g_hash_table_remove(engine->known_footprints, footprint);
    for (int course = 0; course < COURSE_COUNT; course++)
        queue_heap_release(&footprint->orders[course]);
    pointers_release(&footprint->loose);
    g_free(footprint->request);
    g_free(footprint);
}

const struct job *footprint_any_job(const struct footprint *footprint)
{
    if (footprint->loose.count > 0)
        return ((const struct class_queue *)footprint->loose.items[0])->first;
    const struct queue_heap *order = &footprint->orders[COURSE_STILL];
    if (order->count == 0)
        order = &footprint->orders[COURSE_RISING];
    return order->entries[0].class_queue->first;
}

static void list_as_loose(struct footprint *footprint, struct class_queue *class_queue)
{
    class_queue->order = NULL;
    class_queue->place = pointers_add(&footprint->loose, class_queue);
}

static void unlist_as_loose(struct footprint *footprint, const struct class_queue *class_queue)
{
    ((struct class_queue *)pointers_remove(&footprint->loose, class_queue->place))->place =
        class_queue->place;
}

static void forget_walk(struct footprint *footprint)
{
    footprint->shortest_s = TIME_NEVER;
    footprint->too_long_s = INT64_MAX;
}

void footprint_add_class_queue(struct engine *engine, struct footprint *footprint,
                               struct class_queue *class_queue)
{
    list_as_loose(footprint, class_queue);
    if (footprint->class_queue_count++ > 0)
        return;
    footprint->index = pointers_add(&engine->footprints, footprint);
    forget_walk(footprint);
}

void footprint_remove_class_queue(struct engine *engine, struct footprint *footprint,
                                  struct class_queue *class_queue)
{
    unlist_as_loose(footprint, class_queue);
    if (--footprint->class_queue_count == 0)
        ((struct footprint *)pointers_remove(&engine->footprints, footprint->index))->index =
            footprint->index;
}

void footprint_loosen(struct footprint *footprint, struct class_queue *class_queue)
{
    if (!class_queue->order)
        return;
    queue_heap_remove(class_queue);
    list_as_loose(footprint, class_queue);
}

void footprint_forget_order(struct footprint *footprint)
{
    for (int course = 0; course < COURSE_COUNT; course++) {
        struct queue_heap *order = &footprint->orders[course];
        while (order->count > 0)
            list_as_loose(footprint, order->entries[--order->count].class_queue);
    }
}

static void loosen_outdated(struct footprint *footprint, struct queue_heap *order, int64_t now_s)
{
    order->until_s = TIME_NEVER;
    for (guint place = order->count; place-- > 0;) {
        if (order->entries[place].until_s <= now_s)
            footprint_loosen(footprint, order->entries[place].class_queue);
        else
            order->until_s = MIN(order->until_s, order->entries[place].until_s);
    }
}

static void sort_in(struct engine *engine, struct footprint *footprint,
                    struct class_queue *class_queue)
{
    const struct job *job = class_queue->first;
    struct steady_key steady = priority_steady_key(engine, job);
    unlist_as_loose(footprint, class_queue);
    queue_heap_add(&footprint->orders[steady.rises ? COURSE_RISING : COURSE_STILL],
                   &(struct queue_entry){steady.key, job->arrival,
                                         job->job_class->terms.demand.estimate_s, steady.until_s,
                                         class_queue});
}

/* In a deep queue each class queue, job and job class is a cache miss, and each leads to the next.
 */
static void prefetch_ahead(const struct pointers *loose, guint place)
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
    __builtin_prefetch(job_class);
    __builtin_prefetch(&job_class->terms.qos);
    __builtin_prefetch(&job_class->terms.demand.estimate_s);
}

void footprint_sort(struct engine *engine, struct footprint *footprint, int64_t epoch)
{
    struct queue_heap *orders = footprint->orders;
    if (epoch != footprint->epoch)
        footprint_forget_order(footprint);
    footprint->epoch = epoch;
    for (int course = 0; course < COURSE_COUNT; course++)
        if (orders[course].count > 0 && orders[course].until_s <= engine->now_s)
            loosen_outdated(footprint, &orders[course], engine->now_s);
    for (guint place = footprint->loose.count; place-- > 0;) {
        struct class_queue *class_queue = footprint->loose.items[place];
        prefetch_ahead(&footprint->loose, place);
        if (!class_queue->first->booking)
            sort_in(engine, footprint, class_queue);
    }
    forget_walk(footprint);
    for (int course = 0; course < COURSE_COUNT; course++)
        if (orders[course].count > 0)
            footprint->shortest_s =
                MIN(footprint->shortest_s, queue_heap_shortest(&orders[course])->estimate_s);
}
