#include "engine/admission/elastic.h"

#include <math.h>

/* How much more would run under this cap. What is already above it stays, since nothing is killed.
 */
static double growth_under(const GPtrArray *counters, enum measure measure, double cap)
{
    double growth = 0;
    for (guint i = 0; i < counters->len; i++) {
        const struct counter *counter = counters->pdata[i];
        growth += CLAMP(cap - counter->used[measure], 0, counter->waiting[measure]);
    }
    return growth;
}

static int64_t idle_count(const struct rule *rule, int32_t resource,
                          const struct timeline *timeline)
{
    int64_t idle = 0;
    node_groups_foreach(node_group, &timeline->node_groups)
    {
        const struct hardware *hardware =
            timeline->cluster->node_types[node_group->node_type].hardware;
        if (!node_group->drained && bitset_has(rule->node_types, node_group->node_type))
            idle += node_group->node_count *
                    hardware_count_in(hardware, resource, node_group_idle(node_group));
    }
    return idle;
}

double elastic_cap(const struct rule *rule, enum measure measure, const struct timeline *timeline)
{
    const struct cap *cap = &rule->limit->caps[measure];
    int64_t total = 0;
    int32_t resource = measure == MEASURE_RESOURCE ? rule->limit->resource.index : RESOURCE_GPU;
    int64_t idle = measure == MEASURE_CPUS ? 0 : idle_count(rule, resource, timeline);
    bitset_foreach (node_type, rule->node_types) {
        const struct hardware *hardware = timeline->cluster->node_types[node_type].hardware;
        const struct supply *supply = &timeline->supply[node_type];
        bool cpus = measure == MEASURE_CPUS;
        total += supply->nodes *
                 (cpus ? hardware_cpus(hardware)
                       : hardware_count_in(hardware, resource,
                                           &timeline->cluster->node_types[node_type].total));
        idle += cpus ? supply->idle_cpus : 0;
    }
    const double rounding = 1e-9; /* 10% of 30 must not come to more than 3 */
    double room =
        (double)idle - cap->keep_idle_count - cap->keep_idle_fraction * (double)total + rounding;
    double highest = MAX(cap->min, MIN(cap->max, MAX((double)total, cap->goal)));
    if (growth_under(rule->counters, measure, highest) <= room)
        return isfinite(cap->max) ? cap->max : highest;

    double low = cap->min;
    for (double high = highest; high - low > 1;) {
        double middle = floor((low + high + 1) / 2);
        if (growth_under(rule->counters, measure, middle) <= room)
            low = middle;
        else
            high = middle;
    }
    return low;
}
