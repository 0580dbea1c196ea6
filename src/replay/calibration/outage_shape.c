#include "replay/calibration/outage_shape.h"

#include "base/min_heap.h"

/* With less than this part of the pool in use and no start, it is all out but for stragglers. */
#define STRAGGLERS_SHARE 0.1

/* The first place in by_start of a job that started at that time or later. */
static size_t starts_before(const struct past *past, int64_t time_s)
{
    size_t low = 0;
    for (size_t high = past->started_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (past->jobs[past->by_start[middle]].start_s < time_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The earliest time for which the scheduler can have kept all but `level` CPUs clear, given what it
 * had started by `last_start_s`. With no level, jobs that had ended by then count too. */
static int64_t drained_by_s(const struct past *past, uint32_t pool, int64_t level,
                            int64_t last_start_s)
{
    struct min_heap ends = {0};
    for (size_t i = starts_before(past, last_start_s + 1); i-- > 0;) {
        const struct past_job *job = &past->jobs[past->by_start[i]];
        if (job->start_s < last_start_s - past->reach_s)
            break;
        if (past_limit_end_s(job) > last_start_s && (level == 0 || job->end_s > last_start_s))
            min_heap_add(&ends, -past_limit_end_s(job), past_cpus_in_pool(past, job, pool), NULL);
    }
    int64_t drained_s = last_start_s;
    int64_t cpus = 0;
    for (struct min_heap_entry end; cpus <= level && min_heap_take(&ends, TIME_NEVER, &end);) {
        cpus += end.tie;
        drained_s = cpus > level ? -end.time_s : drained_s;
    }
    min_heap_release(&ends);
    return drained_s;
}

/* Whether few of the jobs could have ended before a planned start. Those would have run. */
static bool all_reach(const GPtrArray *jobs, int64_t lull_s, int64_t start_s)
{
    guint short_ones = 0;
    for (guint i = 0; i < jobs->len; i++) {
        const struct past_job *job = jobs->pdata[i];
        short_ones += MAX(job->eligible_s, lull_s) + job->class->limit_s < start_s;
    }
    return short_ones <= jobs->len / 10;
}

struct shaped_outage outage_shape(const struct past *past, uint32_t pool,
                                  const struct use_curve *curve, struct lull lull,
                                  const GPtrArray *jobs)
{
    const struct use_step *steps = curve->steps;
    struct shaped_outage outage = {TIME_NEVER, TIME_NONE, lull.level, steps[lull.first].from_s,
                                   .jobs = jobs->len};
    for (guint i = 0; i < jobs->len; i++) {
        const struct past_job *job = jobs->pdata[i];
        outage.start_s = MIN(outage.start_s, job->eligible_s);
        outage.end_s = MAX(outage.end_s, job->start_s);
    }
    outage.end_s = MIN(outage.end_s, steps[lull.end].from_s);
    uint32_t last_start = lull.first - (lull.first > 0);
    while (last_start > 0 && !steps[last_start].has_start)
        last_start--;
    bool has_starts = false;
    for (uint32_t step = lull.first; steps[step].from_s < outage.end_s; step++)
        has_starts |= steps[step].has_start;
    if (!has_starts &&
        (double)lull.level <= STRAGGLERS_SHARE * (double)past->pools[pool].total.cpus)
        outage.level = 0;
    if (last_start == 0)
        return outage;
    int64_t planned_s = drained_by_s(past, pool, outage.level, steps[last_start].from_s);
    outage.is_planned = planned_s < outage.end_s && all_reach(jobs, outage.lull_s, planned_s);
    outage.start_s =
        MAX(outage.start_s, outage.is_planned ? planned_s : steps[last_start].from_s + 1);
    return outage;
}

/* The pool's nodes on which nothing ran in the lull. */
static struct bitset *idle_nodes(const struct past *past, uint32_t pool,
                                 const struct shaped_outage *outage)
{
    struct bitset *nodes = bitset_new(past->policy->node_count);
    bitset_assign(nodes, past->pools[pool].nodes);
    int64_t from_s = MAX(outage->start_s, outage->lull_s);
    for (size_t i = starts_before(past, outage->end_s); i-- > 0;) {
        const struct past_job *job = &past->jobs[past->by_start[i]];
        if (job->start_s < from_s - past->reach_s)
            break;
        for (uint32_t share = 0; job->end_s > from_s && share < job->share_count; share++)
            bitset_put(nodes, past_shares(past, job)[share].node, false);
    }
    return nodes;
}

/* NULL where a count of CPUs says it better. */
static const char *lost_nodes(struct site *site, const struct past *past, uint32_t pool,
                              const struct shaped_outage *outage, int64_t lost_cpus)
{
    const struct policy *policy = past->policy;
    g_autofree struct bitset *nodes =
        past->knows_places && outage->level > 0 ? idle_nodes(past, pool, outage) : NULL;
    bool are_known = nodes && 2 * policy_cpus_of(policy, nodes) >= lost_cpus;
    if (!are_known && pool == WHOLE_CLUSTER)
        return NULL;
    g_autofree struct bitset *lost = bitset_new(policy->node_count);
    const struct bitset *choice = are_known ? nodes : past->pools[pool].nodes;
    for (int32_t node = bitset_previous(choice, choice->size - 1); node >= 0;
         node = node > 0 ? bitset_previous(choice, node - 1) : -1) {
        int32_t cpus = hardware_cpus(policy->nodes[node].hardware);
        bitset_put(lost, node, cpus <= lost_cpus);
        lost_cpus -= cpus <= lost_cpus ? cpus : 0;
    }
    g_autoptr(GString) list = g_string_new(NULL);
    policy_append_host_list(policy, lost, list);
    return list->len ? site_keep(site, list->str) : NULL;
}

static void add_outage(struct site *site, const struct past *past, uint32_t pool,
                       const struct shaped_outage *shaped)
{
    struct found_outage found = {{shaped->start_s, shaped->end_s, .is_planned = shaped->is_planned},
                                 .jobs = shaped->jobs};
    if (pool != WHOLE_CLUSTER || shaped->level > 0) {
        found.lost_cpus = past->pools[pool].total.cpus - shaped->level;
        found.outage.nodes = lost_nodes(site, past, pool, shaped, found.lost_cpus);
        found.outage.cpus = found.outage.nodes ? 0 : found.lost_cpus;
        if (found.lost_cpus <= 0 || (!found.outage.nodes && pool != WHOLE_CLUSTER))
            return;
    }
    g_array_append_val(site->outages, found);
}

static int by_rising_level(const void *left, const void *right)
{
    int64_t a = ((const struct shaped_outage *)left)->level;
    int64_t b = ((const struct shaped_outage *)right)->level;
    return (a > b) - (a < b);
}

/* Counts add up, so this leaves out what the partial outages from `deeper` up to `end` cover. */
static void add_uncovered(struct site *site, const struct past *past, uint32_t pool,
                          struct shaped_outage piece, const struct shaped_outage *deeper,
                          const struct shaped_outage *end)
{
    for (; deeper < end && piece.start_s < piece.end_s; deeper++) {
        if (deeper->level == 0 || deeper->end_s <= piece.start_s || deeper->start_s >= piece.end_s)
            continue;
        struct shaped_outage before = piece;
        before.end_s = deeper->start_s;
        add_uncovered(site, past, pool, before, deeper + 1, end);
        piece.start_s = deeper->end_s;
    }
    if (piece.start_s < piece.end_s && site->outages->len < POLICY_OUTAGES_MAX / 2)
        add_outage(site, past, pool, &piece);
}

void outages_add_shaped(struct site *site, const struct past *past, uint32_t pool, GArray *shaped)
{
    g_array_sort(shaped, by_rising_level);
    array_foreach (struct shaped_outage, outage, shaped)
        add_uncovered(site, past, pool, *outage, (struct shaped_outage *)shaped->data, outage);
}
