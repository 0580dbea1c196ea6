/* The future as a plain list of allocations, added up anew for each instant that is asked about. */
#include "rules.h"

#include <string.h>

#define LOOK_AHEAD_S (9 * DAY_S)

#define foreach_allocation(each, plan)                                                             \
    for (const struct allocation *(each) = (plan)->allocations;                                    \
         (each) < (plan)->allocations + (plan)->count; (each)++)
#define foreach_reservation(each, policy)                                                          \
    for (const struct reservation *(each) = (policy)->reservations;                                \
         (each) && (each) < (policy)->reservations + (policy)->reservation_count; (each)++)

struct spare {
    struct resources on[MOST_NODES];
    int32_t licenses;
    /* Where bookings name no nodes: the others that share them with this node, and what is left. */
    unsigned stock_nodes[MOST_NODES];
    int32_t stock_cores[MOST_NODES];
};

int64_t cpus_on(const struct policy *policy, unsigned nodes, const struct resources *on)
{
    int64_t cpus = 0;
    for (int32_t node = 0; node < policy->node_count; node++) {
        const struct hardware *hardware = policy->nodes[node].hardware;
        if (nodes & (1U << node))
            cpus += (int64_t)(on ? on[node].cores : hardware->cores) * hardware->threads_per_core;
    }
    return cpus;
}

int64_t limit_of_s(const struct auditor *auditor, const struct job *job)
{
    return MIN(job->phase == RUNNING ? job->run.time_limit_s : terms_of(auditor, job)->time_limit_s,
               YEAR_S);
}

int64_t estimate_s(const struct auditor *auditor, const struct job *job)
{
    enum estimates estimates = auditor->world->policy->scheduling.estimates;
    if (estimates == ESTIMATES_PREDICTED && job->phase != RUNNING)
        return predicted_s(auditor, job);
    if (estimates == ESTIMATES_PREDICTED && job->run.predicted_s > 0)
        return MIN(job->run.predicted_s, limit_of_s(auditor, job));
    return MIN(limit_of_s(auditor, job),
               estimates == ESTIMATES_EXACT ? job->request->known_runtime_s : TIME_NEVER);
}

static struct allocation allocation_from(const struct auditor *auditor, const struct job *job,
                                         int64_t start_s)
{
    return (struct allocation){job, .start_s = start_s, .end_s = start_s + estimate_s(auditor, job),
                               .limit_end_s = start_s + limit_of_s(auditor, job)};
}

static struct allocation allocation_of_run(const struct auditor *auditor, const struct job *job)
{
    int64_t now_s = auditor->world->now_s;
    struct allocation run = allocation_from(auditor, job, job->run.start_s);
    int64_t stop_by_s = job->stop_by_s;
    while (run.limit_end_s <= now_s)
        run.limit_end_s += MINUTE_S;
    while (stop_by_s <= now_s)
        stop_by_s += MINUTE_S;
    run.limit_end_s = MIN(run.limit_end_s, stop_by_s);
    run.end_s = run.end_s > now_s ? MIN(run.end_s, run.limit_end_s) : run.limit_end_s;
    run.start_s = now_s;
    memcpy(run.on, job->on, sizeof run.on);
    return run;
}

int64_t expected_end_s(const struct auditor *auditor, const struct job *job)
{
    return allocation_of_run(auditor, job).end_s;
}

int64_t latest_end_s(const struct auditor *auditor, const struct job *job)
{
    return allocation_of_run(auditor, job).limit_end_s;
}

void plan_begin(struct plan *plan, const struct auditor *auditor, job_set running)
{
    plan->auditor = auditor;
    plan->count = 0;
    plan->closed_nodes = 0;
    plan->ignores_reservations = false;
    for (int node = 0; node < MOST_NODES; node++)
        plan->closed_nodes |= (unsigned)auditor->world->drained[node] << node;
    foreach_job (job, auditor->world)
        if (running & JOB_BIT(job))
            plan->allocations[plan->count++] = allocation_of_run(auditor, job);
}

void plan_without(struct plan *plan, const struct auditor *auditor, job_set running,
                  const struct job *job)
{
    plan_begin(plan, auditor, running);
    foreach_job (other, auditor->world)
        if (other != job)
            plan_add_booking(plan, other, &auditor->opinions[other->id].booking);
}

void plan_add_booking(struct plan *plan, const struct job *job, const struct booking *booking)
{
    const struct terms *terms = terms_of(plan->auditor, job);
    if (booking->start_s == TIME_NONE || !terms->partition)
        return;
    struct allocation allocation = allocation_from(plan->auditor, job, booking->start_s);
    memcpy(allocation.on, booking->on, sizeof allocation.on);
    allocation.stock_nodes = booking->stock_nodes;
    const struct job_request *request = job->request;
    int32_t chunk_count = request->nodes ? request->nodes : request->gpus;
    if (chunk_count > 0 && request->cpus % chunk_count != 0)
        allocation.padding_cpus =
            cpus_on(plan->auditor->world->policy, ~0U, allocation.on) - request->cpus;
    plan->allocations[plan->count++] = allocation;
}

static bool holds_stock_at(const struct allocation *allocation, int64_t time_s)
{
    return allocation->stock_nodes && allocation->start_s <= time_s && time_s < allocation->end_s;
}

static void narrow_stocks(const struct plan *plan, int64_t time_s, const int32_t *cores_left,
                          struct spare *spare)
{
    foreach_allocation(booking, plan)
    {
        if (!holds_stock_at(booking, time_s))
            continue;
        int32_t cores = 0;
        for (int node = 0; node < MOST_NODES; node++)
            if (booking->stock_nodes & (1U << node) && !plan->auditor->world->drained[node])
                cores += cores_left[node];
        foreach_allocation(other, plan)
        {
            if (holds_stock_at(other, time_s) && other->stock_nodes & booking->stock_nodes)
                cores -= other->on[__builtin_ctz(other->stock_nodes)].cores;
        }
        for (int node = 0; node < MOST_NODES; node++) {
            if (!(booking->stock_nodes & (1U << node)))
                continue;
            spare->stock_cores[node] =
                spare->stock_nodes[node] ? MIN(spare->stock_cores[node], cores) : cores;
            spare->stock_nodes[node] = booking->stock_nodes;
        }
    }
}

/* Makes `spare` no more than what is free at this instant. */
static void narrow_to_instant(const struct plan *plan, int64_t time_s, struct spare *spare)
{
    const struct policy *policy = plan->auditor->world->policy;
    int32_t licenses = policy->license_count ? policy->licenses[0].count : 0;
    foreach_allocation(allocation,
                       plan) if (allocation->start_s <= time_s && time_s < allocation->end_s)
        licenses -= licenses_of(allocation->job->request);
    spare->licenses = MIN(spare->licenses, licenses);

    int32_t cores_left[MOST_NODES] = {0};
    for (int32_t node = 0; node < policy->node_count; node++) {
        struct resources left = node_capacity(policy, node);
        foreach_allocation(allocation, plan)
        {
            if (allocation->stock_nodes || allocation->start_s > time_s ||
                time_s >= allocation->end_s)
                continue;
            left.cores -= allocation->on[node].cores;
            left.memory_mib -= allocation->on[node].memory_mib;
            for (int type = 0; type < RESOURCE_SLOTS; type++)
                left.counts[type] -= allocation->on[node].counts[type];
        }
        cores_left[node] = left.cores;
        struct resources *least = &spare->on[node];
        least->cores = MIN(least->cores, left.cores);
        least->memory_mib = MIN(least->memory_mib, left.memory_mib);
        for (int type = 0; type < RESOURCE_SLOTS; type++)
            least->counts[type] = MIN(least->counts[type], left.counts[type]);
    }
    narrow_stocks(plan, time_s, cores_left, spare);
}

static struct spare spare_during(const struct plan *plan, const struct allocation *period)
{
    const struct policy *policy = plan->auditor->world->policy;
    struct spare spare = {.licenses = INT32_MAX};
    for (int32_t node = 0; node < policy->node_count; node++)
        spare.on[node] = node_capacity(policy, node);
    narrow_to_instant(plan, period->start_s, &spare);
    foreach_allocation(allocation, plan) if (allocation->start_s > period->start_s &&
                                             allocation->start_s < period->end_s)
        narrow_to_instant(plan, allocation->start_s, &spare);
    return spare;
}

bool plan_has_room_for(const struct plan *plan, const struct allocation *allocation)
{
    const struct policy *policy = plan->auditor->world->policy;
    struct spare spare = spare_during(plan, allocation);
    bool has_room = licenses_of(allocation->job->request) == 0 || spare.licenses >= 0;
    for (int32_t node = 0; node < policy->node_count; node++) {
        const struct resources *left = &spare.on[node];
        bool fits = left->cores >= 0 && spare.stock_cores[node] >= 0 &&
                    (left->memory_mib >= 0 || node_capacity(policy, node).memory_mib == 0);
        for (int type = 0; type < RESOURCE_SLOTS; type++)
            fits = fits && left->counts[type] >= 0;
        /* A stock's cores are written on its first node, and need not lie there. */
        fits = allocation->stock_nodes ? spare.stock_cores[node] >= 0 : fits;
        has_room = has_room && (fits || allocation->on[node].cores == 0);
    }
    return has_room;
}

bool is_welcome(const struct auditor *auditor, const struct reservation *reservation,
                const struct job *job)
{
    return any_list_matches(auditor->world->policy, &reservation->allow, who_is(auditor, job));
}

static bool reaches_into(const struct allocation *allocation, const struct reservation *reservation)
{
    return span_after(reservation, allocation->start_s).start_s < allocation->limit_end_s;
}

/* Those that reservations of nodes keep from the job during this allocation. */
static unsigned reserved_nodes(const struct plan *plan, const struct allocation *allocation)
{
    const struct policy *policy = plan->auditor->world->policy;
    unsigned nodes = 0;
    foreach_reservation (each, policy)
        if (!each->cpus && reaches_into(allocation, each) &&
            !is_welcome(plan->auditor, each, allocation->job))
            nodes |= node_bits(policy, each->nodes);
    return nodes;
}

/* What the jobs that a reservation allows, or those that it does not, may hold at an instant. */
static int64_t cpus_allocated(const struct plan *plan, const struct reservation *reservation,
                              bool by_the_welcome, int64_t time_s, bool at_most)
{
    int64_t cpus = 0;
    foreach_allocation(allocation,
                       plan) if (allocation->start_s <= time_s &&
                                 time_s < (at_most ? allocation->limit_end_s : allocation->end_s) &&
                                 is_welcome(plan->auditor, reservation, allocation->job) ==
                                     by_the_welcome) cpus +=
        cpus_on(plan->auditor->world->policy, ~0U, allocation->on) -
        (at_most ? 0 : allocation->padding_cpus);
    return cpus;
}

static bool holds_at(const struct reservation *reservation, int64_t time_s)
{
    return span_after(reservation, time_s).start_s <= time_s;
}

static int64_t cpus_reserved(const struct policy *policy, int64_t time_s)
{
    int64_t cpus = 0;
    foreach_reservation (each, policy)
        if (holds_at(each, time_s))
            cpus += each->cpus ? each->cpus : cpus_on(policy, node_bits(policy, each->nodes), NULL);
    return cpus;
}

/* The CPUs that reservations by count surely leave to the job at an instant. Where several
 * reservations hold at once, each is taken to need all its CPUs beside every allocation. */
static int64_t cpus_surely_left(const struct plan *plan, const struct job *job, int64_t time_s)
{
    const struct world *world = plan->auditor->world;
    const struct reservation *by_count = NULL;
    int32_t holding_count = 0;
    foreach_reservation (each, world->policy)
        if (holds_at(each, time_s)) {
            holding_count++;
            by_count = each->cpus ? each : by_count;
        }
    if (!by_count || (holding_count == 1 && is_welcome(plan->auditor, by_count, job)))
        return INT64_MAX;
    unsigned open_nodes = 0;
    for (int node = 0; node < MOST_NODES; node++)
        open_nodes |= (unsigned)!world->drained[node] << node;
    int64_t reserved = cpus_reserved(world->policy, time_s);
    int64_t welcome = cpus_allocated(plan, by_count, true, time_s, true);
    return cpus_on(world->policy, open_nodes, NULL) -
           cpus_allocated(plan, by_count, false, time_s, true) -
           (holding_count == 1 ? MAX(reserved, welcome) : reserved + welcome);
}

typedef int64_t headroom_at(const struct plan *plan, const struct job *job, int64_t time_s);

/* Headroom shrinks only where an allocation or an occurrence begins, and occurrences repeat weekly.
 */
static int64_t least_headroom(const struct plan *plan, const struct allocation *period,
                              headroom_at *at)
{
    const struct policy *policy = plan->auditor->world->policy;
    int64_t least = INT64_MAX;
    for (int32_t i = -1; i < plan->count && policy->reservation_count > 0; i++) {
        int64_t from_s = i < 0 ? period->start_s : plan->allocations[i].start_s;
        if (i >= 0 && from_s <= period->start_s)
            continue;
        for (int64_t time_s = from_s; time_s < MIN(period->limit_end_s, from_s + LOOK_AHEAD_S);
             time_s = next_reservation_edge_s(policy, time_s)) {
            int64_t headroom = at(plan, period->job, time_s);
            least = MIN(least, headroom);
        }
    }
    return least;
}

/* Below zero where those whom a reservation does not allow, like this job, leave it too little. A
 * job that its own reservations could hold takes nothing that was not set aside already. */
static int64_t cpus_possibly_left(const struct plan *plan, const struct job *job, int64_t time_s)
{
    const struct policy *policy = plan->auditor->world->policy;
    const struct allocation *own = plan->allocations;
    while (own->job != job)
        own++;
    int64_t least = INT64_MAX;
    int64_t outside_cpus = cpus_on(policy, ~0U, own->on) - own->padding_cpus;
    foreach_reservation (each, policy) {
        if (!holds_at(each, time_s))
            continue;
        if (is_welcome(plan->auditor, each, job))
            outside_cpus -=
                each->cpus ? each->cpus : cpus_on(policy, node_bits(policy, each->nodes), NULL);
        else if (each->cpus)
            least = MIN(least, policy_cpu_count(policy) - each->cpus -
                                   cpus_allocated(plan, each, false, time_s, false));
    }
    return outside_cpus <= 0 ? 0 : least;
}

static bool lies_within(const struct plan *plan, const struct allocation *allocation,
                        const struct reservation *reservation)
{
    struct span span = span_after(reservation, allocation->start_s);
    return span.start_s <= allocation->start_s && allocation->limit_end_s <= span.end_s &&
           is_welcome(plan->auditor, reservation, allocation->job);
}

bool plan_honours_reservations(const struct plan *plan, const struct allocation *allocation)
{
    const struct policy *policy = plan->auditor->world->policy;
    struct way way = way_of(allocation->on);
    unsigned nodes = nodes_of(&way) | allocation->stock_nodes;
    bool has_a_place = !(terms_of(plan->auditor, allocation->job)->qos->flags & QOS_RESERVED_ONLY);
    unsigned own_nodes = 0;
    int64_t own_cpus = allocation->padding_cpus;
    foreach_reservation (each, policy)
        if (lies_within(plan, allocation, each)) {
            own_nodes |= each->cpus ? 0 : node_bits(policy, each->nodes);
            own_cpus += each->cpus;
        }
    has_a_place = has_a_place || cpus_on(policy, ~own_nodes, allocation->on) <= own_cpus;
    return nodes == 0 || (has_a_place && !(nodes & reserved_nodes(plan, allocation)) &&
                          least_headroom(plan, allocation, cpus_possibly_left) >= 0);
}

struct room {
    struct spare spare;
    unsigned nodes;
    int64_t cpus;
};

static int32_t cores_among(const struct way *way, unsigned nodes)
{
    int32_t cores = 0;
    for (int node = 0; node < MOST_NODES; node++)
        cores += nodes & (1U << node) ? way->on[node].cores : 0;
    return cores;
}

/* NULL if there is none. */
static const struct way *way_that_fits(const struct plan *plan, const struct job *job,
                                       const struct room *room)
{
    const struct policy *policy = plan->auditor->world->policy;
    const struct terms *terms = terms_of(plan->auditor, job);
    bool is_whole = takes_whole_nodes(job->request, terms);
    for (guint i = 0; i < terms->ways->len; i++) {
        const struct way *way = &g_array_index(terms->ways, struct way, i);
        bool fits = !(nodes_of(way) & ~room->nodes);
        for (int32_t node = 0; node < policy->node_count && fits; node++) {
            const struct portion *wanted = &way->on[node];
            const struct resources *left = &room->spare.on[node];
            int32_t gpus = is_whole ? (int32_t)resources_count(left)
                                    : suitable_gpus(policy, job->request, node, left);
            fits = wanted->cores == 0 || (wanted->cores <= left->cores && wanted->gpus <= gpus &&
                                          (wanted->memory_mib <= left->memory_mib ||
                                           node_capacity(policy, node).memory_mib == 0) &&
                                          cores_among(way, room->spare.stock_nodes[node]) <=
                                              room->spare.stock_cores[node]);
        }
        if (fits && (job->request->cpus == 0 ||
                     amounts_of(policy, job->request, terms, way).cpus <= room->cpus))
            return way;
    }
    return NULL;
}

bool plan_name_nodes(struct plan *plan)
{
    struct allocation unnamed[MOST_JOBS + 1];
    int32_t count = 0;
    for (int32_t i = plan->count; i-- > 0;)
        if (plan->allocations[i].stock_nodes) {
            unnamed[count++] = plan->allocations[i];
            plan->allocations[i] = plan->allocations[--plan->count];
        }
    while (count > 0) {
        struct allocation *first = unnamed;
        for (int32_t i = 1; i < count; i++)
            first = unnamed[i].start_s < first->start_s ? &unnamed[i] : first;
        struct room room = {spare_during(plan, first), first->stock_nodes & ~plan->closed_nodes,
                            cpus_on(plan->auditor->world->policy, ~0U, first->on)};
        const struct way *way = way_that_fits(plan, first->job, &room);
        if (!way)
            return false;
        first->stock_nodes = 0;
        for (int node = 0; node < MOST_NODES; node++)
            first->on[node] = (struct resources){way->on[node].cores, way->on[node].memory_mib};
        plan->allocations[plan->count++] = *first;
        *first = unnamed[--count];
    }
    return true;
}

static bool fits_inside_a_reservation(const struct plan *plan, const struct allocation *allocation,
                                      const struct room *room)
{
    const struct policy *policy = plan->auditor->world->policy;
    foreach_reservation (each, policy) {
        struct room inside = *room;
        inside.nodes &= node_bits(policy, each->nodes);
        int64_t taken = 0;
        foreach_allocation(other, plan) if (other->start_s < allocation->limit_end_s &&
                                            allocation->start_s < other->limit_end_s &&
                                            is_welcome(plan->auditor, each, other->job)) taken +=
            cpus_on(policy, ~0U, other->on);
        if (each->cpus)
            inside.cpus = MIN(inside.cpus, each->cpus - taken);
        if (lies_within(plan, allocation, each) && way_that_fits(plan, allocation->job, &inside))
            return true;
    }
    return false;
}

bool plan_fits(const struct plan *plan, const struct job *job, int64_t start_s)
{
    const struct terms *terms = terms_of(plan->auditor, job);
    struct allocation allocation = allocation_from(plan->auditor, job, start_s);
    struct room room = {spare_during(plan, &allocation), ~plan->closed_nodes, INT64_MAX};
    if (licenses_of(job->request) > MAX(room.spare.licenses, 0) || !(terms->nodes & room.nodes) ||
        !way_that_fits(plan, job, &room))
        return false;
    if (plan->ignores_reservations)
        return true;
    room.nodes &= ~reserved_nodes(plan, &allocation);
    room.cpus = least_headroom(plan, &allocation, cpus_surely_left);
    if (terms->qos->flags & QOS_RESERVED_ONLY)
        return fits_inside_a_reservation(plan, &allocation, &room);
    return way_that_fits(plan, job, &room);
}

int64_t plan_earliest_s(const struct plan *plan, const struct job *job)
{
    const struct world *world = plan->auditor->world;
    for (int64_t time_s = world->now_s; time_s < world->now_s + LOOK_AHEAD_S;) {
        if (plan_fits(plan, job, time_s))
            return time_s;
        int64_t next_s = next_reservation_edge_s(world->policy, time_s);
        foreach_allocation(allocation, plan) if (allocation->end_s > time_s) next_s =
            MIN(next_s, allocation->end_s);
        time_s = next_s;
    }
    return TIME_NEVER;
}
