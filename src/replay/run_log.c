#include "replay/run_log.h"

#include "engine/view.h"

#include <math.h>

/* A time limit bears on a job's nodes only by the partition that a route leads it to. */
struct request_key {
    const struct job_record *common;
    int64_t routed_limit_s;
};

static guint hash_key(const void *data)
{
    const struct request_key *key = data;
    return g_direct_hash(key->common) ^ (guint)key->routed_limit_s * 2654435761U;
}

static gboolean keys_are_equal(const void *left, const void *right)
{
    const struct request_key *a = left;
    const struct request_key *b = right;
    return a->common == b->common && a->routed_limit_s == b->routed_limit_s;
}

static void usable_free(void *usable)
{
    g_free(((struct usable_nodes *)usable)->nodes);
    g_free(usable);
}

struct run_log *run_log_new(void)
{
    struct run_log *log = g_new0(struct run_log, 1);
    log->runs = g_array_new(false, false, sizeof(struct logged_run));
    log->shares = g_array_new(false, false, sizeof(struct logged_share));
    log->usable = g_ptr_array_new_with_free_func(usable_free);
    log->usable_of_job = g_array_new(false, true, sizeof(uint32_t));
    log->by_nodes = g_tree_new((GCompareFunc)bitset_compare);
    log->by_request = g_hash_table_new_full(hash_key, keys_are_equal, g_free, NULL);
    return log;
}

void run_log_free(struct run_log *log)
{
    if (!log)
        return;
    g_array_unref(log->runs);
    g_array_unref(log->shares);
    g_ptr_array_unref(log->usable);
    g_array_unref(log->usable_of_job);
    g_tree_unref(log->by_nodes);
    g_hash_table_unref(log->by_request);
    g_free(log);
}

static struct usable_nodes *find_usable(struct run_log *log, struct engine *engine,
                                        const struct job_request *request)
{
    g_autofree struct bitset *nodes = engine_usable_nodes(engine, request);
    if (!nodes)
        nodes = policy_known_nodes(engine_policy(engine), NULL);
    struct usable_nodes *usable = g_tree_lookup(log->by_nodes, nodes);
    if (usable)
        return usable;
    usable = g_new(struct usable_nodes, 1);
    *usable = (struct usable_nodes){g_steal_pointer(&nodes), .number = log->usable->len};
    g_ptr_array_add(log->usable, usable);
    g_tree_insert(log->by_nodes, usable->nodes, usable);
    return usable;
}

static bool may_be_routed(const struct policy *policy, const struct job_request *request)
{
    const struct partition *partition = request->partition
                                            ? policy_partition(policy, request->partition)
                                            : &policy->partitions[policy->default_partition];
    return !partition || partition->route;
}

void run_log_admit(struct run_log *log, struct engine *engine, size_t job,
                   const struct job_record *common, const struct job_request *request)
{
    const struct policy *policy = engine_policy(engine);
    if (policy->node_count == 1)
        return;
    struct request_key key = {common, may_be_routed(policy, request) ? request->time_limit_s : 0};
    struct usable_nodes *usable = g_hash_table_lookup(log->by_request, &key);
    if (!usable) {
        usable = find_usable(log, engine, request);
        g_hash_table_insert(log->by_request, g_memdup2(&key, sizeof key), usable);
    }
    usable->jobs++;
    if (job >= log->usable_of_job->len)
        g_array_set_size(log->usable_of_job, (guint)job + 1);
    g_array_index(log->usable_of_job, uint32_t, job) = usable->number;
}

void run_log_add(struct run_log *log, struct logged_run run, const struct placement *placement)
{
    run.first_share = log->shares->len;
    run.share_count = placement && log->usable->len > 0 ? (uint32_t)placement->count : 0;
    for (uint32_t i = 0; i < run.share_count; i++) {
        const struct node_share *share = &placement->shares[i];
        g_array_append_val(log->shares, ((struct logged_share){share->first_node, share->node_count,
                                                               share->each.cores}));
    }
    g_array_append_val(log->runs, run);
}

double run_log_utilization(const struct run_log *log, int64_t cluster_cpus, struct span time)
{
    struct span whole = {TIME_NEVER, TIME_NONE};
    double cpu_s = 0;
    for (guint i = 0; i < log->runs->len; i++) {
        const struct logged_run *run = run_log_at(log, i);
        whole = (struct span){MIN(whole.from_s, run->queued_s), MAX(whole.until_s, run->end_s)};
        cpu_s += run->cpus *
                 (double)span_length_s(span_overlap((struct span){run->start_s, run->end_s}, time));
    }
    double capacity = (double)cluster_cpus * (double)span_length_s(span_overlap(whole, time));
    return capacity > 0 ? cpu_s / capacity : NAN;
}
