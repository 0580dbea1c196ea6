#include "engine/planner/fewest_cpus.h"

/* The chunks that are placed by trying every way. Whole nodes have one way each, so more can be. */
#define EXACT_CHUNKS 256
#define EXACT_CHUNKS_ON_WHOLE_NODES 1024
#define NO_WAY INT64_MAX

struct host {
    int32_t node;
    const struct node_option *option;
    const struct node_type *node_type;
    int64_t full_cpus; /* with all the chunks that it has room for */
    int32_t chunks;    /* that it is given */
};

static int64_t cpus_on(const struct host *host, const struct shape *shape, int32_t chunks)
{
    struct resources share = shape_share(shape, host->node_type, &host->option->free, 0, chunks);
    return (int64_t)share.cores * host->node_type->hardware->threads_per_core;
}

static bool are_alike(const struct host *a, const struct host *b)
{
    return a->node_type == b->node_type && a->option->chunks == b->option->chunks;
}

/* Like hosts come out together. */
static int by_cpus_per_chunk(const void *left, const void *right)
{
    const struct host *a = left;
    const struct host *b = right;
    int64_t gap = a->full_cpus * b->option->chunks - b->full_cpus * a->option->chunks;
    gap = gap ? gap : a->node_type - b->node_type;
    gap = gap ? gap : b->option->chunks - a->option->chunks;
    gap = gap ? gap : a->node - b->node;
    return (gap > 0) - (gap < 0);
}

static int by_node(const void *left, const void *right)
{
    return ((const struct host *)left)->node - ((const struct host *)right)->node;
}

static void add_hosts(GArray *hosts, const struct timeline *timeline, const struct fit_query *query,
                      const struct node_option *option)
{
    const struct node_group *node_group = option->node_group;
    struct host host = {0, option, &timeline->cluster->node_types[node_group->node_type]};
    host.full_cpus = cpus_on(&host, query->shape, option->chunks);
    for (int32_t i = 0; i < node_group->segment_count; i++) {
        int32_t first = node_group->firsts[i];
        int32_t end = first + timeline->node_groups.segments[first].node_count;
        for (host.node = first; host.node < end; host.node++)
            if (!query->nodes || bitset_has(query->nodes, host.node))
                g_array_append_val(hosts, host);
    }
}

/* Lets `cpus`, the least for each count of chunks, use one more host, and notes what that takes. */
static void try_host(const struct host *host, const struct shape *shape, int32_t wanted,
                     int64_t *cpus, int16_t *taken)
{
    int32_t most = MIN(host->option->chunks, wanted);
    g_autofree int64_t *costs = g_new(int64_t, most + 1);
    for (int32_t chunks = 1; chunks <= most; chunks++)
        costs[chunks] = cpus_on(host, shape, chunks);
    for (int32_t total = wanted; total > 0; total--)
        for (int32_t chunks = MIN(most, total); chunks > 0; chunks--) {
            if (cpus[total - chunks] != NO_WAY &&
                cpus[total - chunks] + costs[chunks] < cpus[total]) {
                cpus[total] = cpus[total - chunks] + costs[chunks];
                taken[total] = (int16_t)chunks;
            }
            if (shape->exclusive)
                break;
        }
}

/* A knapsack. Of many like hosts it needs only enough to hold the chunks twice over. */
static void place_exactly(struct host *hosts, int32_t count, const struct shape *shape,
                          int32_t wanted)
{
    g_autofree int64_t *cpus = g_new0(int64_t, wanted + 1);
    for (int32_t total = 1; total <= wanted; total++)
        cpus[total] = NO_WAY;
    g_autoptr(GPtrArray) taken = g_ptr_array_new_with_free_func(g_free);
    for (int32_t i = 0, like_count = 0; i < count; i++) {
        like_count = i > 0 && are_alike(&hosts[i - 1], &hosts[i]) ? like_count + 1 : 0;
        bool is_needed = (int64_t)(like_count - 2) * hosts[i].option->chunks < INT64_C(2) * wanted;
        g_ptr_array_add(taken, is_needed ? g_new0(int16_t, wanted + 1) : NULL);
        if (is_needed)
            try_host(&hosts[i], shape, wanted, cpus, taken->pdata[i]);
    }
    for (int32_t i = count; i-- > 0;) {
        hosts[i].chunks = taken->pdata[i] ? ((int16_t *)taken->pdata[i])[wanted] : 0;
        wanted -= hosts[i].chunks;
    }
    g_assert(wanted == 0);
}

static struct placement placement_on(const GArray *hosts, struct node_selection *selection,
                                     const struct fit_query *query)
{
    int32_t share_count = 0;
    int32_t placed = 0;
    for (guint i = 0; i < hosts->len; i++) {
        const struct host *host = &g_array_index(hosts, struct host, i);
        if (host->chunks == 0)
            continue;
        selection->shares[share_count++] =
            (struct node_share){host->node, 1,
                                shape_share(query->shape, host->node_type, &host->option->free,
                                            query->padded ? 0 : placed, host->chunks)};
        placed += host->chunks;
    }
    return placement_from_shares(selection->timeline->cluster->policy, selection->shares,
                                 share_count);
}

struct placement fewest_cpus_choose(struct node_selection *selection, const struct fit_query *query)
{
    g_autoptr(GArray) hosts = g_array_new(FALSE, FALSE, sizeof(struct host));
    for (int32_t i = 0; i < selection->count; i++)
        if (selection->all[i].chunks > 0)
            add_hosts(hosts, selection->timeline, query, &selection->all[i]);
    g_array_sort(hosts, by_cpus_per_chunk);

    struct host *next = (struct host *)hosts->data;
    struct host *end = next + hosts->len;
    int32_t wanted = query->shape->chunks;
    for (; wanted > (query->shape->exclusive ? EXACT_CHUNKS_ON_WHOLE_NODES : EXACT_CHUNKS);
         next++) {
        next->chunks = MIN(next->option->chunks, wanted);
        wanted -= next->chunks;
    }
    place_exactly(next, (int32_t)(end - next), query->shape, wanted);
    g_array_sort(hosts, by_node);
    return placement_on(hosts, selection, query);
}
