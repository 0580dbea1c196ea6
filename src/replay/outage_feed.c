#include "replay/outage_feed.h"

#include "base/min_heap.h"

struct outage_feed {
    struct reservation *reservations;
    GStringChunk *texts;
    struct min_heap changes; /* a tie of 0 deletes, and any other makes */
    GPtrArray *made;
    const struct policy *policy;
    struct min_heap drains; /* of nodes; a tie of +1 begins an outage, and -1 ends one */
    int32_t *outages_of_node;
    bool has_other_reservations;
};

/* False if it takes nothing that the policy has. */
static bool choose_nodes(struct outage_feed *feed, const struct policy *policy,
                         const struct outage *outage, struct reservation *reservation)
{
    if (outage->cpus < policy_cpu_count(policy))
        reservation->cpus = outage->cpus;
    if (!outage->nodes)
        return true;
    g_autofree struct bitset *nodes = policy_known_nodes(policy, outage->nodes);
    g_autoptr(GString) list = g_string_new(NULL);
    policy_append_host_list(policy, nodes, list);
    reservation->nodes = g_string_chunk_insert(feed->texts, list->str);
    return list->len > 0;
}

/* A drain costs the engine far less than a reservation, and a site may have thousands. */
static void plan_drains(struct outage_feed *feed, const struct outage *outage)
{
    g_autofree struct bitset *nodes = policy_known_nodes(feed->policy, outage->nodes);
    bitset_foreach (node, nodes) {
        min_heap_add(&feed->drains, outage->start_s, +1, &feed->outages_of_node[node]);
        min_heap_add(&feed->drains, outage->end_s, -1, &feed->outages_of_node[node]);
    }
}

struct outage_feed *outage_feed_new(const struct policy *policy, const struct workload *workload)
{
    struct outage_feed *feed = g_new0(struct outage_feed, 1);
    feed->reservations = g_new0(struct reservation, policy->outage_count);
    feed->texts = g_string_chunk_new(1 << 10);
    feed->made = g_ptr_array_new();
    feed->policy = policy;
    feed->outages_of_node = g_new0(int32_t, policy->outage_count ? policy->node_count : 0);
    feed->has_other_reservations = policy->reservation_count > 0 || workload->site.event_count > 0;
    int64_t notice_s = policy->outage_count ? workload_reach_s(workload) : 0;
    for (int32_t i = 0; i < policy->outage_count; i++) {
        const struct outage *outage = &policy->outages[i];
        if (outage->nodes && !outage->is_planned) {
            plan_drains(feed, outage);
            continue;
        }
        struct reservation *reservation = &feed->reservations[i];
        /* No reservation of a policy has a comma in its name. */
        g_autofree char *name = g_strdup_printf("outage,%d", i + 1);
        *reservation = (struct reservation){g_string_chunk_insert(feed->texts, name),
                                            outage->start_s, outage->end_s};
        if (choose_nodes(feed, policy, outage, reservation))
            min_heap_add(&feed->changes, outage->start_s - (outage->is_planned ? notice_s : 0),
                         i + 1, reservation);
    }
    return feed;
}

void outage_feed_free(struct outage_feed *feed)
{
    min_heap_release(&feed->changes);
    min_heap_release(&feed->drains);
    g_free(feed->outages_of_node);
    g_ptr_array_unref(feed->made);
    g_string_chunk_free(feed->texts);
    g_free(feed->reservations);
    g_free(feed);
}

int64_t outage_feed_next_s(const struct outage_feed *feed)
{
    return MIN(min_heap_next_s(&feed->changes), min_heap_next_s(&feed->drains));
}

bool outage_feed_take(struct outage_feed *feed, int64_t now_s, struct event *event)
{
    for (struct min_heap_entry entry; min_heap_take(&feed->drains, now_s, &entry);) {
        int32_t *outages = entry.item;
        *outages += (int32_t)entry.tie;
        if (*outages == (entry.tie > 0)) {
            *event =
                (struct event){EVENT_NODE, now_s, .drained = *outages > 0,
                               .name = feed->policy->nodes[outages - feed->outages_of_node].name};
            return true;
        }
    }
    for (struct min_heap_entry entry; min_heap_take(&feed->changes, now_s, &entry);) {
        struct reservation *reservation = entry.item;
        if (entry.tie == 0) {
            g_ptr_array_remove(feed->made, reservation);
            *event = (struct event){EVENT_UNRESERVE, now_s, .name = reservation->name};
            return true;
        }
        if (reservation->end_s > now_s) {
            g_ptr_array_add(feed->made, reservation);
            min_heap_add(&feed->changes, reservation->end_s, 0, reservation);
            *event = (struct event){EVENT_RESERVE, now_s, .reservation = reservation};
            return true;
        }
    }
    return false;
}

bool outage_feed_is_to_blame(const struct outage_feed *feed, int64_t now_s)
{
    for (guint i = 0; i < feed->made->len; i++) {
        const struct reservation *reservation = feed->made->pdata[i];
        if (!feed->has_other_reservations || reservation->start_s <= now_s)
            return true;
    }
    return false;
}
