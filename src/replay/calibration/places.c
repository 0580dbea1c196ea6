#include "replay/calibration/places.h"

#include "base/hostlist.h"
#include "base/whole.h"

/* Of a node that states none. Sums of it do not overflow. */
#define UNBOUNDED_MEMORY_MIB (INT64_C(1) << 40)

struct placing {
    struct past *past;
    struct load *idle; /* of each node */
    GArray *nodes;     /* int32_t: those of the job in hand */
};

int64_t class_chunks(const struct past_class *class)
{
    if (class->node_count)
        return class->node_count;
    return MAX(1, class->need.gpus ? class->need.gpus : class->need.cpus);
}

struct load class_chunk(const struct past_class *class)
{
    int64_t chunks = class_chunks(class);
    return (struct load){divide_up(class->need.cpus, chunks), class->need.memory_mib / chunks,
                         divide_up(class->need.gpus, chunks)};
}

static int64_t times_within(int64_t idle, int64_t each)
{
    if (idle < each)
        return 0;
    return each > 0 ? idle / each : INT32_MAX;
}

int64_t class_chunks_within(const struct past_class *class, const struct load *chunk,
                            const struct load *idle, const struct hardware *hardware)
{
    if (idle->cpus < chunk->cpus || (class->is_exclusive && idle->cpus < hardware_cpus(hardware)))
        return 0;
    int64_t chunks = MIN(times_within(idle->cpus, chunk->cpus),
                         MIN(times_within(MAX(idle->memory_mib, 0), chunk->memory_mib),
                             times_within(MAX(idle->gpus, 0), chunk->gpus)));
    return class->node_count ? MIN(chunks, 1) : chunks;
}

struct load node_load(const struct hardware *hardware)
{
    return (struct load){hardware_cpus(hardware),
                         hardware->memory_mib ? hardware->memory_mib : UNBOUNDED_MEMORY_MIB,
                         hardware_gpus(hardware)};
}

void load_take(struct load *idle, const struct past_share *share, int sign)
{
    idle->cpus -= (int64_t)sign * share->cpus;
    idle->memory_mib -= (int64_t)sign * share->memory_mib;
    idle->gpus -= (int64_t)sign * share->gpus;
}

/* False unless the policy has every node that the record names. */
static bool read_nodes(struct placing *placing, const char *list)
{
    g_autoptr(GPtrArray) names = list ? hostlist_expand(list, NULL) : NULL;
    for (guint i = 0; names && i < names->len; i++) {
        int32_t node = policy_node_index(placing->past->policy, names->pdata[i]);
        if (node < 0)
            return false;
        g_array_append_val(placing->nodes, node);
    }
    return placing->nodes->len > 0;
}

/* Nodes in use first, then idle ones. A job for which there was no room overfills the first. */
static void guess_nodes(struct placing *placing, const struct past_class *class)
{
    const struct policy *policy = placing->past->policy;
    const struct bitset *usable = placing->past->pools[class->pool].nodes;
    struct load chunk = class_chunk(class);
    int64_t missing = class_chunks(class);
    g_array_set_size(placing->nodes, 0);
    for (int wants_idle = 0; wants_idle <= 1; wants_idle++) {
        for (int32_t node = bitset_next(usable, 0); node >= 0 && missing > 0;
             node = bitset_next(usable, node + 1)) {
            const struct hardware *hardware = policy->nodes[node].hardware;
            const struct load *idle = &placing->idle[node];
            if (idle->cpus <= 0 || (idle->cpus == hardware_cpus(hardware)) != wants_idle)
                continue;
            int64_t chunks = class_chunks_within(class, &chunk, idle, hardware);
            missing -= chunks;
            if (chunks > 0)
                g_array_append_val(placing->nodes, node);
        }
    }
    if (placing->nodes->len == 0)
        g_array_append_val(placing->nodes, (int32_t){MAX(0, bitset_next(usable, 0))});
}

static int by_rising_room(const void *left, const void *right, void *idle)
{
    int64_t a = ((const struct load *)idle)[*(const int32_t *)left].cpus;
    int64_t b = ((const struct load *)idle)[*(const int32_t *)right].cpus;
    return (a > b) - (a < b);
}

/* With the fullest nodes first: even parts, or all that each has left. */
static int64_t cpus_on(const struct placing *placing, const struct past_class *class, guint index,
                       int64_t cpus_left)
{
    int64_t nodes_left = placing->nodes->len - index;
    int64_t room = MAX(1, placing->idle[g_array_index(placing->nodes, int32_t, index)].cpus);
    if (nodes_left == 1)
        return cpus_left;
    bool is_even = class->node_count || class->need.gpus;
    return MAX(0, MIN(room, is_even ? cpus_left / nodes_left : cpus_left - (nodes_left - 1)));
}

static void share_out(struct placing *placing, struct past_job *job)
{
    const struct past_class *class = job->class;
    struct past *past = placing->past;
    g_array_sort_with_data(placing->nodes, by_rising_room, placing->idle);
    job->first_share = past->shares->len;
    job->share_count = placing->nodes->len;
    struct load left = {class->need.cpus, class->need.memory_mib, class->need.gpus};
    for (guint i = 0; i < job->share_count; i++) {
        int32_t node = g_array_index(placing->nodes, int32_t, i);
        const struct hardware *hardware = past->policy->nodes[node].hardware;
        int64_t cpus = cpus_on(placing, class, i, left.cpus);
        double part = cpus < left.cpus ? (double)cpus / (double)left.cpus : 1;
        struct past_share share = {
            node, (int32_t)cpus, (int32_t)MIN(part * (double)left.memory_mib, NODE_MEMORY_MAX_MIB),
            (int32_t)divide_up(left.gpus, job->share_count - i)};
        load_take(&left, &share, +1);
        share.cpus = class->is_exclusive ? MAX(share.cpus, hardware_cpus(hardware))
                                         : (int32_t)divide_up(cpus, hardware->threads_per_core) *
                                               hardware->threads_per_core;
        if (class->need.memory_mib == 0)
            share.memory_mib =
                (int32_t)((int64_t)hardware->memory_mib * MIN(share.cpus, hardware_cpus(hardware)) /
                          hardware_cpus(hardware));
        g_array_append_val(past->shares, share);
    }
}

void places_fill(struct past *past, const struct workload *workload)
{
    g_autofree struct load *idle = g_new0(struct load, past->policy->node_count);
    for (int32_t node = 0; node < past->policy->node_count; node++)
        idle[node] = node_load(past->policy->nodes[node].hardware);
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(int32_t));
    struct placing placing = {past, idle, nodes};
    size_t known = 0;
    struct past_cursor cursor = {0};
    for (struct past_change change; past_take(past, &cursor, TIME_NEVER, &change);) {
        struct past_job *job = &past->jobs[change.job];
        if (change.sign > 0) {
            g_array_set_size(nodes, 0);
            if (past->policy->node_count > 1 &&
                read_nodes(&placing, workload_at(workload, change.job)->node_list))
                known++;
            else
                guess_nodes(&placing, job->class);
            share_out(&placing, job);
        }
        const struct past_share *shares = past_shares(past, job);
        for (uint32_t i = 0; i < job->share_count; i++)
            load_take(&idle[shares[i].node], &shares[i], change.sign);
    }
    past->knows_places = known > past->started_count - past->started_count / 10 - 1;
}
