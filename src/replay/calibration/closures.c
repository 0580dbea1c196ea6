#include "replay/calibration/closures.h"

static void closure_clear(void *closure)
{
    g_free(((struct closure *)closure)->cpus);
}

/* A count of CPUs may lie anywhere, so it is held against the whole cluster alone. */
static void add_closure(GArray *closures, const struct past *past, struct closure closure,
                        int64_t cpus, const char *node_list)
{
    int64_t cluster_cpus = past->pools[WHOLE_CLUSTER].total.cpus;
    closure.cpus = g_new0(int64_t, past->pool_count);
    if (cpus > 0 && cpus < cluster_cpus) {
        closure.cpus[WHOLE_CLUSTER] = cpus;
    } else {
        g_autofree struct bitset *nodes = policy_known_nodes(past->policy, node_list);
        bitset_foreach (node, nodes)
            pools_foreach (pool, past->pools_of_node[node])
                closure.cpus[pool] += hardware_cpus(past->policy->nodes[node].hardware);
        closure.names_nodes = closure.cpus[WHOLE_CLUSTER] < cluster_cpus;
    }
    g_array_append_val(closures, closure);
}

static void add_occurrence(GArray *closures, const struct past *past,
                           const struct reservation *reservation, int64_t start_s, int64_t end_s)
{
    struct closure closure = {start_s, end_s, WAIT_RESERVATION, .is_planned = true};
    closure.allow = selector_is_given(&reservation->allow) ? &reservation->allow : NULL;
    add_closure(closures, past, closure, reservation->cpus, reservation->nodes);
}

/* The engine knows the calendars. Its clock is moved from one occurrence's end to the next. */
static void add_reservations(GArray *closures, const struct past *past, int64_t from_s,
                             int64_t until_s)
{
    struct bank *bank = bank_new();
    struct engine *engine = engine_new(past->policy, bank, from_s);
    g_autofree int64_t *known_until_s = g_new0(int64_t, past->policy->reservation_count);
    for (int64_t now_s = from_s; now_s < until_s;) {
        struct action_list actions;
        engine_step(engine, &(struct event){EVENT_WATCH, now_s}, &actions, NULL);
        g_autoptr(GArray) rows = engine_reservations(engine);
        now_s = TIME_NEVER;
        for (guint i = 0; i < rows->len; i++) {
            const struct reservation_row *row = &g_array_index(rows, struct reservation_row, i);
            if (row->next_start_s >= until_s)
                continue;
            if (row->next_end_s != known_until_s[i])
                add_occurrence(closures, past, &past->policy->reservations[i], row->next_start_s,
                               row->next_end_s);
            known_until_s[i] = row->next_end_s;
            now_s = MIN(now_s, row->next_end_s);
        }
    }
    engine_free(engine);
    bank_free(bank);
}

static int by_start(const void *left, const void *right)
{
    int64_t a_s = ((const struct closure *)left)->start_s;
    int64_t b_s = ((const struct closure *)right)->start_s;
    return (a_s > b_s) - (a_s < b_s);
}

GArray *closures_of(const struct past *past, const struct workload *workload)
{
    const struct policy *policy = past->policy;
    GArray *closures = g_array_new(false, false, sizeof(struct closure));
    g_array_set_clear_func(closures, closure_clear);
    for (int32_t i = 0; i < policy->outage_count; i++) {
        const struct outage *outage = &policy->outages[i];
        add_closure(
            closures, past,
            (struct closure){outage->start_s, outage->end_s, WAIT_OUTAGE, outage->is_planned},
            outage->cpus, outage->nodes);
    }
    if (policy->reservation_count > 0 && past->started_count > 0)
        add_reservations(closures, past, workload_at(workload, 0)->submit_s,
                         past->jobs[past->by_start[past->started_count - 1]].start_s +
                             past->reach_s);
    for (size_t i = 0; i < workload->site.event_count; i++) {
        const struct event *event = &workload->site.events[i];
        if (event->kind == EVENT_RESERVE && !event->reservation->weekdays)
            add_occurrence(closures, past, event->reservation,
                           MAX(event->time_s, event->reservation->start_s),
                           event->reservation->end_s);
    }
    g_array_sort(closures, by_start);
    return closures;
}
