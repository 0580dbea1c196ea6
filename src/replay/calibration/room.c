#include "replay/calibration/room.h"

#include "replay/calibration/places.h"

/* Of the closures that a time limit reaches, so many are looked at. */
#define CLOSURES_AHEAD_MAX 8

static uint64_t pools_under(const struct past *past, const struct past_job *job)
{
    const struct past_share *shares = past_shares(past, job);
    uint64_t pools = 0;
    for (uint32_t i = 0; i < job->share_count; i++)
        pools |= past->pools_of_node[shares[i].node];
    return pools;
}

static int by_time(const void *left, const void *right)
{
    int64_t a_s = *(const int64_t *)left;
    int64_t b_s = *(const int64_t *)right;
    return (a_s > b_s) - (a_s < b_s);
}

/* -1 for none. */
static int level_of(int64_t cpus)
{
    return cpus > 0 ? MIN((int)g_bit_storage((gulong)cpus), IDLE_LEVELS) - 1 : -1;
}

static void note_idle_cpus(struct room *room, int32_t node, int64_t earlier_cpus)
{
    int before = level_of(earlier_cpus);
    int now = level_of(room->nodes[node].cpus);
    for (int level = MIN(before, now) + 1; level <= MAX(before, now); level++)
        bitset_put(room->with_idle_cpus[level], node, now > before);
}

void room_init(struct room *room, const struct past *past)
{
    *room = (struct room){past, TIME_NONE, g_new(struct load, past->policy->node_count),
                          .closures = g_ptr_array_new()};
    for (int level = 0; level < IDLE_LEVELS; level++)
        room->with_idle_cpus[level] = bitset_new(past->policy->node_count);
    for (int32_t node = 0; node < past->policy->node_count; node++) {
        room->nodes[node] = node_load(past->policy->nodes[node].hardware);
        note_idle_cpus(room, node, 0);
    }
    GArray *times[POOLS_MAX] = {0};
    for (uint32_t pool = 0; pool < past->pool_count; pool++)
        times[pool] = g_array_new(false, false, sizeof(int64_t));
    for (size_t i = 0; i < past->started_count; i++) {
        const struct past_job *job = &past->jobs[past->by_end[i]];
        int64_t end_s = past_limit_end_s(job);
        pools_foreach (pool, pools_under(past, job))
            g_array_append_val(times[pool], end_s);
    }
    for (uint32_t pool = 0; pool < past->pool_count; pool++) {
        size_t count = times[pool]->len;
        g_array_sort(times[pool], by_time);
        room->pools[pool] = past->pools[pool].total;
        room->ends[pool] = (struct expected_ends){(int64_t *)g_array_free(times[pool], false),
                                                  g_new0(int64_t, count + 1), count};
    }
}

void room_release(struct room *room)
{
    for (uint32_t pool = 0; pool < room->past->pool_count; pool++) {
        g_free(room->ends[pool].times_s);
        g_free(room->ends[pool].sums);
    }
    for (int level = 0; level < IDLE_LEVELS; level++)
        g_free(room->with_idle_cpus[level]);
    g_ptr_array_unref(room->closures);
    g_free(room->nodes);
}

void room_move_to(struct room *room, int64_t now_s)
{
    const GArray *all = room->past->closures;
    room->now_s = now_s;
    for (; room->closures_seen < all->len; room->closures_seen++) {
        struct closure *closure = &g_array_index(all, struct closure, room->closures_seen);
        if (closure->start_s - room->past->reach_s > now_s)
            break;
        g_ptr_array_add(room->closures, closure);
    }
    for (guint i = 0; i < room->closures->len;) {
        const struct closure *closure = room->closures->pdata[i];
        if (closure->start_s > now_s)
            break;
        if (closure->end_s <= now_s)
            g_ptr_array_remove_index(room->closures, i);
        else
            i++;
    }
}

int64_t room_next_edge_s(const struct room *room)
{
    int64_t edge_s = TIME_NEVER;
    for (guint i = 0; i < room->closures->len; i++) {
        const struct closure *closure = room->closures->pdata[i];
        if (closure->start_s > room->now_s)
            return MIN(edge_s, closure->start_s);
        edge_s = MIN(edge_s, closure->end_s);
    }
    const GArray *all = room->past->closures;
    if (room->closures_seen < all->len)
        edge_s = MIN(edge_s, g_array_index(all, struct closure, room->closures_seen).start_s);
    return edge_s;
}

/* How many of the times are not after this one. */
static size_t rank_of(const struct expected_ends *ends, int64_t time_s)
{
    size_t low = 0;
    for (size_t high = ends->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (ends->times_s[middle] <= time_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void room_count(struct room *room, const struct past_job *job, int sign)
{
    const struct past *past = room->past;
    const struct past_share *shares = past_shares(past, job);
    int64_t cpus[POOLS_MAX];
    memset(cpus, 0, past->pool_count * sizeof *cpus);
    for (uint32_t i = 0; i < job->share_count; i++) {
        int64_t earlier_cpus = room->nodes[shares[i].node].cpus;
        load_take(&room->nodes[shares[i].node], &shares[i], sign);
        note_idle_cpus(room, shares[i].node, earlier_cpus);
        pools_foreach (pool, past->pools_of_node[shares[i].node]) {
            load_take(&room->pools[pool], &shares[i], sign);
            cpus[pool] += shares[i].cpus;
        }
    }
    for (uint32_t pool = 0; pool < past->pool_count; pool++) {
        struct expected_ends *ends = &room->ends[pool];
        for (size_t i = cpus[pool] ? rank_of(ends, past_limit_end_s(job)) : 0;
             i > 0 && i <= ends->count; i += i & -i)
            ends->sums[i] += sign * cpus[pool];
    }
}

int64_t room_expected_s(const struct room *room, uint32_t pool, int64_t cpus)
{
    const struct expected_ends *ends = &room->ends[pool];
    int64_t missing = cpus - room->pools[pool].cpus;
    if (missing <= 0)
        return room->now_s;
    size_t too_few = 0;
    for (size_t step = (size_t)1 << g_bit_storage(ends->count); step > 0; step /= 2) {
        if (too_few + step <= ends->count && ends->sums[too_few + step] < missing) {
            too_few += step;
            missing -= ends->sums[too_few];
        }
    }
    return too_few < ends->count ? ends->times_s[too_few] : TIME_NEVER;
}

int64_t room_expected_cpus(const struct room *room, uint32_t pool, int64_t time_s)
{
    const struct expected_ends *ends = &room->ends[pool];
    int64_t cpus = room->pools[pool].cpus;
    for (size_t i = time_s > room->now_s ? rank_of(ends, time_s) : 0; i > 0; i -= i & -i)
        cpus += ends->sums[i];
    return cpus;
}

enum wait_cause room_lack_in_pool(const struct room *room, const struct past_class *class)
{
    const struct load *idle = &room->pools[class->pool];
    const struct amounts *need = &class->need;
    bool has_cpus = idle->cpus >= need->cpus;
    bool has_gpus = need->gpus <= MAX(idle->gpus, 0);
    if (has_cpus && has_gpus && need->memory_mib <= MAX(idle->memory_mib, 0))
        return HAS_ROOM;
    return wait_cause_of_shortfall(&(struct shortfall){
        1, has_gpus, has_cpus, need->cpus, idle->cpus, room->pools[WHOLE_CLUSTER].cpus});
}

static int64_t chunks_by_gpus(const struct room *room, const struct bitset *nodes, int64_t gpus)
{
    if (gpus == 0)
        return INT32_MAX;
    int64_t chunks = 0;
    bitset_foreach (node, nodes)
        chunks += MAX(room->nodes[node].gpus, 0) / gpus;
    return chunks;
}

enum wait_cause room_lack_on_nodes(const struct room *room, const struct past_class *class)
{
    const struct bitset *usable = room->past->pools[class->pool].nodes;
    struct load chunk = class_chunk(class);
    struct shortfall shortfall = {.chunks = class_chunks(class)};
    int64_t chunks = 0;
    /* Most nodes of a busy site have too few CPUs idle. */
    const struct bitset *likely =
        chunk.cpus > 0 ? room->with_idle_cpus[level_of(chunk.cpus)] : usable;
    for (int32_t node = -1; (node = bitset_next_of_both(likely, usable, node + 1)) >= 0;) {
        struct load idle = room->nodes[node];
        if (idle.cpus < chunk.cpus)
            continue;
        const struct hardware *hardware = room->past->policy->nodes[node].hardware;
        chunks += class_chunks_within(class, &chunk, &idle, hardware);
        if (chunks >= shortfall.chunks)
            return HAS_ROOM;
        if (shortfall.chunks_but_memory >= shortfall.chunks)
            continue;
        idle.memory_mib = MAX(idle.memory_mib, chunk.memory_mib * shortfall.chunks);
        shortfall.chunks_but_memory += class_chunks_within(class, &chunk, &idle, hardware);
    }
    shortfall.chunks_by_devices = chunks_by_gpus(room, usable, chunk.gpus);
    return wait_cause_of_shortfall(&shortfall);
}

static bool shuts_out(const struct room *room, const struct closure *closure,
                      const struct past_class *class)
{
    return (closure->is_planned || closure->start_s <= room->now_s) &&
           (!closure->allow ||
            !selector_matches_any(room->past->policy, closure->allow, &class->who));
}

/* What leaves the pool too little at that time, or HAS_ROOM. */
static enum wait_cause closed_at(const struct room *room, const struct past_class *class,
                                 uint32_t pool, int64_t time_s)
{
    int64_t closed_cpus = 0;
    enum wait_cause cause = HAS_ROOM;
    for (guint i = 0; i < room->closures->len; i++) {
        const struct closure *closure = room->closures->pdata[i];
        if (closure->start_s > time_s)
            break;
        if (closure->end_s <= time_s || !closure->cpus[pool] || !shuts_out(room, closure, class))
            continue;
        /* What is idle now may be on the very nodes that are about to close. */
        if (closure->names_nodes && closure->start_s > room->now_s && pool == class->pool)
            return closure->cause;
        closed_cpus += closure->cpus[pool];
        cause = MIN(cause, closure->cause);
    }
    return closed_cpus && room_expected_cpus(room, pool, time_s) - closed_cpus < class->need.cpus
               ? cause
               : HAS_ROOM;
}

static enum wait_cause closed_anywhere_at(const struct room *room, const struct past_class *class,
                                          int64_t time_s)
{
    enum wait_cause cause = closed_at(room, class, class->pool, time_s);
    return cause == HAS_ROOM && class->pool != WHOLE_CLUSTER
               ? closed_at(room, class, WHOLE_CLUSTER, time_s)
               : cause;
}

enum wait_cause room_closed_for(const struct room *room, const struct past_class *class)
{
    enum wait_cause cause = closed_anywhere_at(room, class, room->now_s);
    int ahead = 0;
    for (guint i = 0; i < room->closures->len && cause == HAS_ROOM; i++) {
        const struct closure *closure = room->closures->pdata[i];
        if (closure->start_s >= room->now_s + class->limit_s || ahead == CLOSURES_AHEAD_MAX)
            break;
        if (closure->start_s > room->now_s && closure->is_planned) {
            cause = closed_anywhere_at(room, class, closure->start_s);
            ahead++;
        }
    }
    return cause;
}
