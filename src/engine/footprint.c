#include "engine/footprint.h"

#include "engine/priority.h"
#include "engine/queue.h"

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

struct footprint *footprint_of(struct engine *engine, const struct cohort *cohort)
{
    struct job_request shared = *cohort->request;
    shared.user = "";
    shared.groups = shared.account = NULL;
    shared.partition = cohort->terms.who.partition;
    shared.qos = cohort->terms.who.qos;
    shared.time_limit_s = shared.known_runtime_s = shared.array_id = 0;
    shared.array_throttle = shared.nice = shared.name_family = 0;

    struct footprint wanted = {.request = &shared,
                               .audience = cohort->terms.demand.entitlement.audience};
    struct footprint *footprint = g_hash_table_lookup(engine->known_footprints, &wanted);
    if (!footprint) {
        footprint = g_memdup2(&wanted, sizeof wanted);
        footprint->request = job_request_copy(&shared);
        footprint->lanes = g_ptr_array_new();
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
    agenda_release(&footprint->order);
    g_ptr_array_unref(footprint->lanes);
    g_free(footprint->request);
    g_free(footprint);
}

static struct lane *lane_at(const struct footprint *footprint, size_t place)
{
    return footprint->lanes->pdata[place];
}

const struct job *footprint_any_job(const struct footprint *footprint)
{
    return lane_at(footprint, 0)->first;
}

static void move_lane(struct footprint *footprint, struct lane *lane, guint place)
{
    struct lane *other = lane_at(footprint, place);
    footprint->lanes->pdata[lane->place] = other;
    footprint->lanes->pdata[place] = lane;
    other->place = lane->place;
    lane->place = place;
}

void footprint_add_lane(struct engine *engine, struct footprint *footprint, struct lane *lane)
{
    lane->place = footprint->lanes->len;
    g_ptr_array_add(footprint->lanes, lane);
    if (lane->place > 0)
        return;
    footprint->index = engine->footprints->len;
    g_ptr_array_add(engine->footprints, footprint);
}

void footprint_note_new_head(struct footprint *footprint, const struct lane *lane)
{
    if (lane->place < footprint->order.count)
        footprint->order.count = 0;
}

void footprint_forget_order(struct footprint *footprint)
{
    footprint->order.count = 0;
}

void footprint_remove_lane(struct engine *engine, struct footprint *footprint, struct lane *lane)
{
    move_lane(footprint, lane, footprint->lanes->len - 1);
    g_ptr_array_remove_index_fast(footprint->lanes, lane->place);
    if (footprint->lanes->len > 0)
        return;
    GPtrArray *all = engine->footprints;
    ((struct footprint *)all->pdata[all->len - 1])->index = footprint->index;
    g_ptr_array_remove_index_fast(all, footprint->index);
}

static void sort_in(struct engine *engine, struct footprint *footprint, bool steady)
{

    if (footprint->order.count == 0)
        footprint->shortest_estimate_s = footprint->shortest_limit_s = TIME_NEVER;
    for (guint place = (guint)footprint->order.count; place < footprint->lanes->len; place++) {
        struct lane *lane = lane_at(footprint, place);
        struct job *job = lane->first;
        if (job->booking)
            continue;
        const struct demand *demand = &job->cohort->terms.demand;
        footprint->shortest_estimate_s = MIN(footprint->shortest_estimate_s, demand->estimate_s);
        footprint->shortest_limit_s = MIN(footprint->shortest_limit_s, demand->entitlement.limit_s);
        move_lane(footprint, lane, (guint)footprint->order.count);
        int64_t key = 0;
        if (footprint->lanes->len > 1)
            key = steady ? priority_steady_key(engine, job) : priority_key(engine, job);
        agenda_add(&footprint->order, key, job->arrival, job);
    }
}

static int64_t steady_until_s(const struct engine *engine, const struct footprint *footprint)
{
    /* A lone lane is given no key, so its order is good for this pass alone. */
    if (footprint->lanes->len == 1)
        return TIME_NONE;
    int64_t until_s = footprint->order.count > 0 ? footprint->steady_until_s : TIME_NEVER;
    for (size_t place = footprint->order.count; place < footprint->lanes->len; place++) {
        int64_t own_s = priority_steady_until_s(engine, lane_at(footprint, place)->first);
        until_s = MIN(until_s, own_s);
    }
    return until_s;
}

void footprint_sort(struct engine *engine, struct footprint *footprint)
{
    int64_t refresh_count = footprint->lanes->len > 1 ? priority_refresh_count(engine) : 0;
    if (refresh_count != footprint->refresh_count || footprint->steady_until_s <= engine->now_s)
        footprint->order.count = 0;
    footprint->refresh_count = refresh_count;
    footprint->steady_until_s = steady_until_s(engine, footprint);
    bool steady = footprint->steady_until_s > engine->now_s;
    if (!steady)
        footprint->order.count = 0;
    sort_in(engine, footprint, steady);
}

struct job *footprint_next_job(const struct footprint *footprint)
{
    return footprint->order.count > 0 ? footprint->order.entries[0].item : NULL;
}

bool footprint_open_lane(struct footprint *footprint, struct lane *lane)
{
    struct agenda_entry first;
    if (lane->place >= footprint->order.count)
        return false;
    agenda_take(&footprint->order, INT64_MAX, &first);
    g_assert(first.item == lane->first);
    move_lane(footprint, lane, (guint)footprint->order.count);
    return true;
}
