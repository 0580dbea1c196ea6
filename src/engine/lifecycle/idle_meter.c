#include "engine/lifecycle/idle_meter.h"

#include <math.h>

/* The default partition if it has any of the reserved nodes, else the first that has. */
static const struct partition *partition_holding(const struct cluster *cluster,
                                                 const struct bitset *node_types,
                                                 int32_t *node_type)
{
    const struct policy *policy = cluster->policy;
    for (int32_t turn = -1; turn < policy->partition_count; turn++) {
        int32_t index = turn < 0 ? policy->default_partition : turn;
        bitset_foreach (candidate, cluster->partition_node_types[index]) {
            *node_type = candidate;
            if (!node_types || bitset_has(node_types, candidate))
                return &policy->partitions[index];
        }
    }
    return NULL;
}

static double idle_rate(const struct cluster *cluster, const struct reserved *reserved)
{
    int32_t node_type = 0;
    const struct partition *partition =
        partition_holding(cluster, reserved->node_types, &node_type);
    if (!partition)
        return partition_default(NULL).rates.cpu;
    return billing_rates(partition, cluster->node_types[node_type].hardware).cpu *
           partition->charge_factor;
}

struct meter *idle_meters_new(const struct engine *engine)
{
    const struct reservations *reservations = engine->planner->reservations;
    struct meter *meters = g_new0(struct meter, reservations->count);
    for (int32_t i = 0; i < reservations->count; i++) {
        const struct reserved *reserved = &reservations->all[i];
        meters[i].reading = (struct idle_meter){reserved->rule->name, engine->now_s};
        meters[i].units_per_cpu_hour = idle_rate(engine->planner->cluster, reserved);
    }
    return meters;
}

static int64_t cpus_inside(const struct cluster *cluster, const struct reserved *reserved,
                           const struct allocation *allocation)
{
    if (!reserved->node_types)
        return allocation->cpus;
    int64_t cpus = 0;
    for (int32_t i = 0; i < allocation->placement.count; i++) {
        const struct node_share *share = &allocation->placement.shares[i];
        bitset_foreach (index, reserved->node_types) {
            const struct node_type *node_type = &cluster->node_types[index];
            cpus += (int64_t)bitset_count(node_type->nodes, share->first_node, share->node_count) *
                    share->each.cores * node_type->hardware->threads_per_core;
        }
    }
    return cpus;
}

void idle_meters_count(struct engine *engine, const struct job *job, int sign)
{
    const struct reservations *reservations = engine->planner->reservations;
    const struct access_class *access_class = job->job_class->demand.access.access_class;
    bitset_foreach (i, reservations->charging) {
        const struct reserved *reserved = &reservations->all[i];
        if (reservation_allows(reservations, reserved, access_class))
            engine->meters[i].used_cpus +=
                sign * cpus_inside(engine->planner->cluster, reserved, &job->running->allocation);
    }
}

/* The stretch that the next charge covers. */
static struct span period_after(struct reserved *reserved, int64_t time_s)
{
    if (!reserved->rule->charge_idle_to)
        return (struct span){TIME_NEVER, TIME_NEVER};
    struct span span = occurrence_after(&reserved->occurrences, time_s);
    if (time_s > span.start_s)
        span.start_s += (time_s - span.start_s) / DAY_S * DAY_S;
    span.end_s = MIN(span.end_s, span.start_s + DAY_S);
    return span;
}

static void charge_period(struct engine *engine, const struct reserved *reserved,
                          struct meter *meter, struct span period)
{
    struct bank_charge charge = {
        .payer = reserved->rule->charge_idle_to,
        .amount = cost_of_time(meter->units_per_cpu_hour, 1, llround(meter->reading.idle_cpu_s)),
        .start_s = period.start_s,
        .end_s = period.end_s,
        .reservation = reserved->rule->name};
    meter->reading.idle_cpu_s = 0;
    if (charge.amount > 0)
        bank_charge(engine->bank, &charge);
}

static void advance(struct engine *engine, struct reserved *reserved, struct meter *meter,
                    int64_t time_s)
{
    struct idle_meter *reading = &meter->reading;
    while (reading->read_s < time_s) {
        struct span period = period_after(reserved, reading->read_s);
        int64_t until_s = MIN(time_s, period.end_s);
        int64_t reserved_s = until_s - MAX(reading->read_s, period.start_s);
        if (reserved_s > 0 && meter->used_cpus < reserved->cpus)
            reading->idle_cpu_s += (double)reserved_s * (double)(reserved->cpus - meter->used_cpus);
        reading->read_s = until_s;
        if (until_s == period.end_s)
            charge_period(engine, reserved, meter, period);
    }
}

void idle_meters_advance(struct engine *engine, int64_t time_s)
{
    struct reservations *reservations = engine->planner->reservations;
    bitset_foreach (i, reservations->charging)
        advance(engine, &reservations->all[i], &engine->meters[i], time_s);
}

struct idle_meter idle_meters_reading(const struct engine *engine, int32_t reservation)
{
    struct idle_meter reading = engine->meters[reservation].reading;
    if (!bitset_has(engine->planner->reservations->charging, reservation))
        reading.read_s = MAX(reading.read_s, engine->now_s);
    return reading;
}

void idle_meters_restore(struct engine *engine, const struct idle_meter *reading)
{
    struct reservations *reservations = engine->planner->reservations;
    const struct reserved *reserved = reservations_find(reservations, reading->reservation);
    if (!reserved)
        return;
    struct idle_meter *own = &engine->meters[reserved - reservations->all].reading;
    own->read_s = reading->read_s;
    own->idle_cpu_s = reading->idle_cpu_s;
}

void idle_meters_close(struct engine *engine, const struct engine *successor)
{
    struct reservations *reservations = engine->planner->reservations;
    bitset_foreach (i, reservations->charging) {
        struct reserved *reserved = &reservations->all[i];
        struct span period = period_after(reserved, engine->now_s);
        struct reserved *heir =
            reservations_find(successor->planner->reservations, reserved->rule->name);
        bool goes_on = heir && period_after(heir, engine->now_s).start_s <= engine->now_s &&
                       g_strcmp0(heir->rule->charge_idle_to, reserved->rule->charge_idle_to) == 0;
        if (!goes_on && period.start_s < engine->now_s)
            charge_period(engine, reserved, &engine->meters[i],
                          (struct span){period.start_s, engine->now_s});
    }
}

int64_t idle_meters_next_charge_s(const struct engine *engine)
{
    struct reservations *reservations = engine->planner->reservations;
    int64_t next_s = TIME_NEVER;
    bitset_foreach (i, reservations->charging)
        next_s = MIN(next_s,
                     period_after(&reservations->all[i], engine->meters[i].reading.read_s).end_s);
    return next_s;
}

int64_t idle_meters_open_until_s(const struct engine *engine)
{
    struct reservations *reservations = engine->planner->reservations;
    int64_t until_s = TIME_NEVER;
    bitset_foreach (i, reservations->charging) {
        struct span period = period_after(&reservations->all[i], engine->now_s);
        if (period.start_s <= engine->last_job_event_s)
            until_s = MIN(until_s, period.end_s);
    }
    return until_s;
}
