#include "engine/planner/phases.h"

#include "base/min_heap.h"
#include "engine/planner/reservations.h"

#define MOST_BYTES_KEPT (16 << 20)
/* With what the allocator adds, and without its two sets' members. */
#define PHASE_BYTES 96

void phases_release(struct phases *phases)
{
    g_clear_pointer(&phases->days, g_hash_table_unref);
    *phases = (struct phases){0};
}

static void phase_release(void *data)
{
    struct phase *phase = data;
    g_free(phase->in_force);
    g_free(phase->counts);
}

/* Brings one reservation up to `time_s`, and notes its next edge. */
static void follow(struct reservations *reservations, int32_t index, int64_t time_s,
                   struct phase *phase, struct min_heap *edges)
{
    struct reserved *reserved = &reservations->all[index];
    struct span span = occurrence_after(&reserved->occurrences, time_s);
    bool is_in_force = span.start_s <= time_s;
    phase->cpus += (is_in_force - bitset_has(phase->in_force, index)) * reserved->cpus;
    bitset_put(phase->in_force, index, is_in_force);
    bitset_put(phase->counts, index, is_in_force && !reserved->node_types);
    min_heap_add(edges, span_next_edge_s(span, time_s), index, NULL);
}

static GArray *phases_of_day(struct reservations *reservations, int64_t day)
{
    GArray *phases = g_array_new(FALSE, FALSE, sizeof(struct phase));
    g_array_set_clear_func(phases, phase_release);
    struct phase now = {0, 0, bitset_new(reservations->count), bitset_new(reservations->count)};
    struct min_heap edges = {0};
    for (int32_t i = 0; i < reservations->count; i++)
        follow(reservations, i, day * DAY_S, &now, &edges);
    for (;;) {
        struct phase phase = {min_heap_next_s(&edges), now.cpus, bitset_copy(now.in_force),
                              bitset_copy(now.counts)};
        g_array_append_val(phases, phase);
        if (phase.end_s >= (day + 1) * DAY_S)
            break;
        for (struct min_heap_entry edge; min_heap_take(&edges, phase.end_s, &edge);)
            follow(reservations, (int32_t)edge.tie, phase.end_s, &now, &edges);
    }
    min_heap_release(&edges);
    phase_release(&now);
    return phases;
}

static void turn_to(struct reservations *reservations, int64_t day)
{
    struct phases *cache = &reservations->phases;
    if (cache->bytes > MOST_BYTES_KEPT)
        phases_release(cache);
    if (!cache->days)
        cache->days = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    GArray *phases = g_hash_table_lookup(cache->days, GSIZE_TO_POINTER(day));
    if (!phases) {
        phases = phases_of_day(reservations, day);
        g_hash_table_insert(cache->days, GSIZE_TO_POINTER(day), phases);
        cache->bytes += (int64_t)phases->len * (PHASE_BYTES + reservations->count / 4);
    }
    cache->last_day = day;
    cache->last_phases = phases;
}

const struct phase *phase_at(struct reservations *reservations, int64_t time_s)
{
    struct phases *cache = &reservations->phases;
    int64_t day = time_s / DAY_S - (time_s % DAY_S < 0);
    if (!cache->last_phases || cache->last_day != day)
        turn_to(reservations, day);
    const struct phase *phases = (const struct phase *)cache->last_phases->data;
    /* A search mostly asks for one after another. */
    guint next = ++cache->last_index;
    if (next < cache->last_phases->len && phases[next - 1].end_s <= time_s &&
        time_s < phases[next].end_s)
        return &phases[next];
    guint low = 0;
    for (guint high = cache->last_phases->len - 1; low < high;) {
        guint middle = (low + high) / 2;
        if (phases[middle].end_s > time_s)
            high = middle;
        else
            low = middle + 1;
    }
    cache->last_index = low;
    return &phases[low];
}
