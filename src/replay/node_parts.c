#include "replay/node_parts.h"

static int by_falling_jobs(const void *left, const void *right)
{
    const struct usable_nodes *a = *(const struct usable_nodes *const *)left;
    const struct usable_nodes *b = *(const struct usable_nodes *const *)right;
    return (a->jobs < b->jobs) - (a->jobs > b->jobs);
}

/* Where only some of a part's nodes are in the set, they become a part of their own. */
static void cut(struct node_parts *parts, uint8_t *part_of, int32_t *sizes,
                const struct bitset *nodes)
{
    int32_t inside[NODE_PARTS_MAX] = {0};
    uint8_t moved_to[NODE_PARTS_MAX] = {0};
    bitset_foreach (node, nodes)
        inside[part_of[node]]++;
    for (uint32_t part = 0, count = parts->count; part < count; part++) {
        bool is_cut =
            inside[part] > 0 && inside[part] < sizes[part] && parts->count < NODE_PARTS_MAX;
        moved_to[part] = (uint8_t)(is_cut ? parts->count++ : part);
        sizes[part] -= inside[part];
        sizes[moved_to[part]] += inside[part];
    }
    bitset_foreach (node, nodes)
        part_of[node] = moved_to[part_of[node]];
}

/* The sets of the most jobs come first, in case the parts run out. Free with g_free. */
static uint8_t *divide(struct node_parts *parts)
{
    const GPtrArray *usable = parts->log->usable;
    g_autoptr(GPtrArray) by_jobs = g_ptr_array_sized_new(usable->len);
    g_ptr_array_extend(by_jobs, (GPtrArray *)usable, NULL, NULL);
    g_ptr_array_sort(by_jobs, by_falling_jobs);
    uint8_t *part_of = g_new0(uint8_t, parts->node_count);
    int32_t sizes[NODE_PARTS_MAX] = {parts->node_count};
    for (guint i = 0; i < by_jobs->len && parts->count < NODE_PARTS_MAX; i++)
        cut(parts, part_of, sizes, ((const struct usable_nodes *)by_jobs->pdata[i])->nodes);
    return part_of;
}

static int32_t *counts_before(const struct node_parts *parts, uint32_t part)
{
    return parts->before + part * ((size_t)parts->node_count + 1);
}

static const struct logged_share *shares_of(const struct node_parts *parts, size_t run)
{
    return &g_array_index(parts->log->shares, struct logged_share,
                          run_log_at(parts->log, run)->first_share);
}

static uint64_t find_held(const struct node_parts *parts, const uint8_t *part_of, size_t run)
{
    const struct logged_share *shares = shares_of(parts, run);
    uint64_t held = 0;
    for (uint32_t i = 0; i < run_log_at(parts->log, run)->share_count; i++)
        for (int32_t node = 0; node < shares[i].node_count; node++)
            held |= UINT64_C(1) << part_of[shares[i].first_node + node];
    return held;
}

static void index_parts(struct node_parts *parts, const uint8_t *part_of)
{
    const struct run_log *log = parts->log;
    parts->of_usable = g_new0(uint64_t, log->usable->len);
    for (guint i = 0; i < log->usable->len; i++)
        bitset_foreach (node, ((const struct usable_nodes *)log->usable->pdata[i])->nodes)
            parts->of_usable[i] |= UINT64_C(1) << part_of[node];
    parts->of_run = g_new(uint64_t, (size_t)log->runs->len + 1);
    for (guint run = 0; run < log->runs->len; run++)
        parts->of_run[run] = find_held(parts, part_of, run);
    parts->before = g_new0(int32_t, parts->count * ((size_t)parts->node_count + 1));
    for (uint32_t part = 0; part < parts->count; part++) {
        int32_t *before = counts_before(parts, part);
        for (int32_t node = 0; node < parts->node_count; node++)
            before[node + 1] = before[node] + (part_of[node] == part);
    }
}

struct node_parts node_parts_of(const struct run_log *log)
{
    struct node_parts parts = {log, 1};
    if (log->usable->len < 2)
        return parts;
    parts.node_count = ((const struct usable_nodes *)log->usable->pdata[0])->nodes->size;
    g_autofree uint8_t *part_of = divide(&parts);
    index_parts(&parts, part_of);
    return parts;
}

void node_parts_clear(struct node_parts *parts)
{
    g_free(parts->of_usable);
    g_free(parts->of_run);
    g_free(parts->before);
}

uint64_t node_parts_wanted(const struct node_parts *parts, size_t run)
{
    const struct run_log *log = parts->log;
    return parts->of_run ? parts->of_usable[g_array_index(log->usable_of_job, uint32_t,
                                                          run_log_at(log, run)->job)]
                         : 1;
}

uint64_t node_parts_held(const struct node_parts *parts, size_t run)
{
    return parts->of_run ? parts->of_run[run] : 1;
}

double node_parts_fraction(const struct node_parts *parts, size_t run, uint32_t part)
{
    if (node_parts_held(parts, run) == UINT64_C(1) << part)
        return 1;
    const struct logged_share *shares = shares_of(parts, run);
    const int32_t *before = counts_before(parts, part);
    double inside = 0;
    double all = 0;
    for (const struct logged_share *share = shares;
         share < shares + run_log_at(parts->log, run)->share_count; share++) {
        double cores = MAX(share->cores, 1);
        inside +=
            cores * (before[share->first_node + share->node_count] - before[share->first_node]);
        all += cores * share->node_count;
    }
    return inside / all;
}
