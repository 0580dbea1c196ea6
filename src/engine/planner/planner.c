#include "engine/planner/planner.h"

#include "engine/planner/known_fits.h"
#include "engine/planner/openings.h"
#include "engine/planner/planner_queries.h"

#define STEPS_BETWEEN_OPENINGS 16

struct planner *planner_new(const struct policy *policy, const GPtrArray *reservations)
{
    struct planner *planner = g_new0(struct planner, 1);
    planner->cluster = cluster_new(policy, reservations);
    planner->timeline = timeline_new(planner->cluster);
    planner->lag = lag_new(planner->timeline);
    planner->reservations = reservations_new(planner->cluster, reservations);
    planner->fitter = fitter_new(planner->lag);
    planner->stocks = stocks_new(planner->lag);
    planner->known_fits = known_fits_new(planner->lag);
    planner->licenses = g_new(struct profile, policy->license_count);
    for (int32_t i = 0; i < policy->license_count; i++)
        planner->licenses[i] = profile_new((struct resources){policy->licenses[i].count});
    planner->misfits = g_ptr_array_new();
    planner->node_types = bitset_new(planner->cluster->node_type_count);
    planner->preferred = bitset_new(planner->cluster->node_type_count);
    planner->nodes = bitset_new(policy->node_count);
    return planner;
}

void planner_free(struct planner *planner)
{
    for (int32_t i = 0; i < planner->cluster->policy->license_count; i++)
        profile_release(&planner->licenses[i]);
    g_free(planner->licenses);
    g_ptr_array_unref(planner->misfits);
    openings_forget(planner);
    known_fits_free(planner->known_fits);
    g_clear_pointer(&planner->known_amounts, g_hash_table_unref);
    g_free(planner->node_types);
    g_free(planner->preferred);
    g_free(planner->nodes);
    stocks_release(&planner->stocks);
    fitter_free(planner->fitter);
    reservations_free(planner->reservations);
    lag_free(planner->lag);
    timeline_free(planner->timeline);
    cluster_free(planner->cluster);
    g_free(planner);
}

void demand_release(struct demand *demand)
{
    shape_release(&demand->shape);
    g_clear_pointer(&demand->licenses, g_free);
    g_clear_pointer(&demand->least, g_free);
    demand->license_count = 0;
}

bool demands_share_a_license(const struct demand *a, const struct demand *b)
{
    for (int32_t i = 0; i < a->license_count; i++)
        for (int32_t j = 0; j < b->license_count; j++)
            if (a->licenses[i].license == b->licenses[j].license)
                return true;
    return false;
}

int64_t placement_cpus(const struct policy *policy, const struct placement *placement)
{
    int64_t cpus = 0;
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        cpus += (int64_t)share->node_count * share->each.cores *
                policy->nodes[share->first_node].hardware->threads_per_core;
    }
    return cpus;
}

static void add_all_but_cores(struct planner *planner, const struct allocation *allocation,
                              int sign)
{
    for (int32_t i = 0; i < allocation->placement.count; i++) {
        struct node_share share = allocation->placement.shares[i];
        share.each.cores = 0;
        timeline_add(planner->timeline, &(struct placement){&share, 1}, allocation->from_s,
                     allocation->until_s, sign);
    }
}

static void add_hardware(struct planner *planner, const struct allocation *allocation, int sign)
{
    struct stock *stock = allocation->stock;
    if (stock) {
        int32_t cores = (int32_t)(allocation->cpus / stock->sample->hardware->threads_per_core);
        stock->bookings -= sign;
        core_plan_add(&stock->free, allocation->from_s, allocation->until_s, sign * cores);
        return;
    }
    known_fits_note(planner->known_fits, allocation, sign);
    if (allocation->known)
        lag_set_made(planner->lag, allocation->known, sign < 0);
    else if (allocation->is_suspended)
        add_all_but_cores(planner, allocation, sign);
    else
        timeline_add(planner->timeline, &allocation->placement, allocation->from_s,
                     allocation->until_s, sign);
    if (allocation->from_s == TIME_NONE)
        stocks_follow_run(&planner->stocks, allocation->until_s);
}

static void add_allocation(struct planner *planner, const struct demand *demand,
                           const struct allocation *allocation, int sign)
{
    add_hardware(planner, allocation, sign);
    for (int32_t i = 0; i < demand->license_count; i++)
        profile_add(&planner->licenses[demand->licenses[i].license], allocation->from_s,
                    allocation->until_s, &(struct resources){demand->licenses[i].count}, sign);
    if (allocation->is_suspended)
        return;
    reservations_add_use(planner->reservations, demand->access.access_class, allocation->cpus,
                         allocation->from_s, allocation->limit_until_s, allocation->is_confined,
                         sign);
}

void planner_take(struct planner *planner, const struct demand *demand,
                  const struct allocation *allocation)
{
    add_allocation(planner, demand, allocation, -1);
}

void planner_give_back(struct planner *planner, const struct demand *demand,
                       const struct allocation *allocation)
{
    add_allocation(planner, demand, allocation, +1);
    planner->change_count += allocation->from_s == TIME_NONE;
    planner_forget(planner);
}

void planner_impose(struct planner *planner, const struct demand *demand,
                    const struct allocation *allocation)
{
    planner_take(planner, demand, allocation);
    planner->change_count++;
    planner->imposed_count++;
}

void planner_drain(struct planner *planner, int32_t node, bool drained)
{
    timeline_drain(planner->timeline, node, drained);
    stocks_mark_stale(&planner->stocks);
    known_fits_forget(planner->known_fits);
    openings_forget(planner);
    planner->change_count++;
    planner->imposed_count++;
}

void planner_forget(struct planner *planner)
{
    planner->forget_count++;
    planner->foreseen = NULL;
    if (planner->misfits->len > 0)
        g_ptr_array_set_size(planner->misfits, 0);
}

void planner_begin_scan(struct planner *planner)
{
    planner_forget(planner);
    known_fits_begin(planner->known_fits);
}

static int64_t stock_fit_s(struct stock *stock, const struct demand *demand, int64_t start_s)
{
    return core_plan_first_fit_s(&stock->free, start_s, demand->estimate_s,
                                 stock_cores_for(stock, &demand->shape));
}

/* `start_s` if licences and reserved counts allow it, else a later time worth trying. */
static int64_t shared_fit_s(struct planner *planner, const struct demand *demand, int64_t start_s)
{
    int64_t licensed_s = licenses_fit_s(planner, demand, start_s, demand->estimate_s);
    if (licensed_s > start_s)
        return licensed_s;
    return counts_fit_s(planner, demand, start_s);
}

/* The same with the bookings that name no nodes. */
static int64_t unnamed_fit_s(struct planner *planner, const struct demand *demand, int64_t start_s)
{
    struct stock *stock = stocks_find(&planner->stocks, &demand->shape);
    int64_t stocked_s =
        stock && stock->bookings > 0 ? stock_fit_s(stock, demand, start_s) : start_s;
    return stocked_s > start_s ? stocked_s : shared_fit_s(planner, demand, start_s);
}

/* Completes an allocation whose nodes are chosen. Whole cores can make it larger than the request,
 * and too large for a reserved count: then it drops the allocation and returns a later time worth
 * trying. */
static int64_t complete_allocation(struct planner *planner, const struct demand *demand,
                                   int64_t start_s, struct allocation *allocation)
{
    const struct stock *stock = allocation->stock;
    allocation->cpus = stock ? (int64_t)stock_cores_for(stock, &demand->shape) *
                                   stock->sample->hardware->threads_per_core
                             : placement_cpus(planner->cluster->policy, &allocation->placement);
    allocation->is_suspended = false;
    allocation->known = NULL;
    allocation->from_s = start_s;
    allocation->until_s = start_s + demand->estimate_s;
    allocation->limit_until_s = start_s + demand->access.limit_s;
    allocation->is_confined =
        demand->access.inside_only && reservations_confine(planner->reservations, &demand->access,
                                                           &allocation->placement, start_s);
    if (allocation->cpus == demand->shape.cpus && !demand->access.inside_only)
        return start_s;
    int64_t fit_s = counts_allow_s(planner, demand, allocation);
    if (fit_s > start_s)
        g_clear_pointer(&allocation->placement.shares, g_free);
    return fit_s;
}

/* Uneven shares fit only where each node has room for the largest. A booking must keep that much,
 * or backfill could take what the next pass will look for. */
static void pad_for_booking(struct planner *planner, struct fit_query *query,
                            struct allocation *allocation)
{
    if (shape_is_even(query->shape))
        return;
    query->padded = true;
    g_free(allocation->placement.shares);
    allocation->placement = fit_place_found(planner->fitter, query);
    query->padded = false;
}

/* As complete_allocation, but where the chosen nodes give too many CPUs it tries those that give
 * the fewest. */
static int64_t settle_allocation(struct planner *planner, const struct demand *demand,
                                 struct fit_query *query, bool for_booking,
                                 struct allocation *allocation)
{
    allocation->stock = NULL;
    int64_t fit_s = complete_allocation(planner, demand, query->from_s, allocation);
    query->fewest_cpus = fit_s > query->from_s;
    if (query->fewest_cpus && fit_place(planner->fitter, query, &allocation->placement))
        fit_s = complete_allocation(planner, demand, query->from_s, allocation);
    if (fit_s == query->from_s && for_booking)
        pad_for_booking(planner, query, allocation);
    query->fewest_cpus = false;
    return fit_s;
}

/* Whether `larger` finds no nodes wherever `demand` finds none. */
static bool demand_is_within(const struct demand *demand, const struct demand *larger)
{
    const struct reservation_access *own = &demand->access;
    return demand->estimate_s <= larger->estimate_s && own->limit_s <= larger->access.limit_s &&
           !own->inside_only && own->access_class == larger->access.access_class &&
           shape_is_within(&demand->shape, &larger->shape);
}

static bool is_known_misfit(const struct planner *planner, const struct demand *demand)
{
    if (demand == planner->foreseen)
        return true;
    for (guint i = 0; i < planner->misfits->len; i++)
        if (demand_is_within(planner->misfits->pdata[i], demand))
            return true;
    return false;
}

static void remember_misfit(struct planner *planner, const struct demand *demand)
{
    for (guint i = planner->misfits->len; i-- > 0;)
        if (demand_is_within(demand, planner->misfits->pdata[i]))
            g_ptr_array_remove_index_fast(planner->misfits, i);
    g_ptr_array_add(planner->misfits, (void *)demand);
}

/* False if licences or reserved counts rule the attempt out; else it fills in what to ask the
 * nodes. */
static inline bool open_query(struct planner *planner, const struct attempt *attempt, bool is_now,
                              struct fit_query *query)
{
    if (unnamed_fit_s(planner, attempt->demand, attempt->start_s) > attempt->start_s)
        return false;
    *query = query_for(planner, attempt);
    query->idle_now = is_now;
    heed_reserved_nodes(planner, attempt->demand, attempt->start_s, query);
    return true;
}

static bool fit(struct planner *planner, const struct attempt *attempt, bool is_now,
                struct allocation *allocation)
{
    const struct demand *demand = attempt->demand;
    struct fit_query query;
    if (!open_query(planner, attempt, is_now, &query))
        return false;
    if (!fit_place(planner->fitter, &query, &allocation->placement)) {
        if (is_now)
            remember_misfit(planner, demand);
        return false;
    }
    return settle_allocation(planner, demand, &query, attempt->for_booking, allocation) ==
           attempt->start_s;
}

bool planner_fit_now(struct planner *planner, const struct attempt *attempt,
                     struct allocation *allocation)
{
    if (attempt->demand->shape.cpus == 0) {
        struct fit_query query = query_for(planner, attempt);
        allocation->stock = NULL;
        return fit_place_nothing(planner->fitter, &query, &allocation->placement) &&
               complete_allocation(planner, attempt->demand, attempt->start_s, allocation) ==
                   attempt->start_s;
    }
    return planner_has_idle_cpus(planner, attempt->demand) &&
           !is_known_misfit(planner, attempt->demand) && fit(planner, attempt, true, allocation);
}

/* The attempt's start, or a later one if a like job has found none before that. */
static int64_t hinted_start_s(const struct planner *planner, const struct attempt *attempt)
{
    const struct fit_hint *hint = attempt->hint;
    bool holds = hint && hint->forget_count == planner->forget_count;
    return holds ? MAX(attempt->start_s, hint->start_s) : attempt->start_s;
}

/* Reserved counts are left out, as a miss by rounding must be found for each job. */
static bool a_like_job_must_wait(const struct planner *planner, const struct attempt *attempt)
{
    return hinted_start_s(planner, attempt) > attempt->start_s &&
           !planner->reservations->has_counts;
}

void planner_foresee(struct planner *planner, const struct attempt *attempt)
{
    bool must_wait =
        attempt->hint && (a_like_job_must_wait(planner, attempt) ||
                          (known_fits_cover(planner, attempt) &&
                           known_fits_next_s(planner->known_fits, attempt) > attempt->start_s));
    planner->foreseen = must_wait ? attempt->demand : NULL;
}

bool planner_could_fit_now(struct planner *planner, const struct attempt *attempt)
{
    struct fit_query query;
    return planner_has_idle_cpus(planner, attempt->demand) &&
           !is_known_misfit(planner, attempt->demand) &&
           open_query(planner, attempt, true, &query) && fit_place(planner->fitter, &query, NULL);
}

/* Moves query->from_s on to the first start that the nodes allow and fills the allocation, or stops
 * at a time before which the job cannot start and returns false. */
static bool search_on(struct planner *planner, const struct demand *demand, struct fit_query *query,
                      struct allocation *allocation)
{
    int64_t changes_s = heed_reserved_nodes(planner, demand, query->from_s, query);
    int64_t start_s = fit_earliest_s(planner->fitter, query, changes_s);
    query->from_s = start_s < changes_s ? unnamed_fit_s(planner, demand, start_s) : changes_s;
    if (start_s >= changes_s || query->from_s > start_s)
        return false;
    heed_reserved_nodes(planner, demand, start_s, query);
    allocation->placement = fit_place_found(planner->fitter, query);
    query->from_s = settle_allocation(planner, demand, query, true, allocation);
    if (query->from_s == start_s)
        return true;
    /* Other nodes may round the request up by less. */
    lag_catch_up(planner->lag, NULL);
    int64_t other_nodes_s = MIN(changes_s, timeline_next_step_s(planner->timeline, start_s));
    query->from_s = MIN(query->from_s, other_nodes_s);
    return false;
}

/* The same for a booking from a stock, whose nodes every reservation takes or leaves together. */
static bool search_stock(struct planner *planner, const struct demand *demand, struct stock *stock,
                         struct fit_query *query, struct allocation *allocation)
{
    int64_t start_s = query->from_s = stock_fit_s(stock, demand, query->from_s);
    if (start_s == TIME_NEVER)
        return false;
    int64_t changes_s = heed_reserved_nodes(planner, demand, start_s, query);
    bool is_open = bitset_next(query->node_types, 0) >= 0;
    query->from_s = is_open ? shared_fit_s(planner, demand, start_s) : changes_s;
    if (query->from_s > start_s)
        return false;
    *allocation = (struct allocation){.stock = stock};
    query->from_s = complete_allocation(planner, demand, start_s, allocation);
    return query->from_s == start_s;
}

static struct stock *stock_for(const struct planner *planner, const struct attempt *attempt)
{
    return attempt->from_stock ? stocks_find(&planner->stocks, &attempt->demand->shape) : NULL;
}

bool planner_fit_at(struct planner *planner, const struct attempt *attempt,
                    struct allocation *allocation)
{
    struct stock *stock = stock_for(planner, attempt);
    if (!stock)
        return fit(planner, attempt, false, allocation);
    struct fit_query query = query_for(planner, attempt);
    return search_stock(planner, attempt->demand, stock, &query, allocation) &&
           allocation->from_s == attempt->start_s;
}

static bool is_past_horizon(const struct planner *planner, int64_t now_s, int64_t start_s)
{
    if (start_s <= now_s + YEAR_S || start_s <= planner_horizon_moves_s(now_s) + YEAR_S)
        return false;
    lag_catch_up(planner->lag, NULL);
    return start_s > timeline_last_end_s(planner->timeline) + YEAR_S &&
           start_s > stocks_last_end_s(&planner->stocks) + YEAR_S;
}

static bool search_earliest(struct planner *planner, const struct attempt *attempt,
                            struct allocation *allocation)
{
    struct fit_query query = query_for(planner, attempt);
    struct stock *stock = stock_for(planner, attempt);
    /* Or the search would go from one reservation to the next, up to its horizon. */
    if (!stock && planner->reservations->count > 0 && !fit_is_possible(planner->fitter, &query))
        return false;
    query.from_s = hinted_start_s(planner, attempt);
    for (int step = 0;; step++, planner->search_steps++) {
        if (step % STEPS_BETWEEN_OPENINGS == 0 && query.from_s < TIME_NEVER)
            query.from_s = opening_next_s(planner, attempt->demand, query.from_s);
        if (is_past_horizon(planner, attempt->start_s, query.from_s))
            return false;
        if (stock ? search_stock(planner, attempt->demand, stock, &query, allocation)
                  : search_on(planner, attempt->demand, &query, allocation))
            return true;
    }
}

bool planner_fit_earliest(struct planner *planner, const struct attempt *attempt,
                          struct allocation *allocation)
{
    bool is_covered = known_fits_cover(planner, attempt);
    if (!(is_covered && known_fits_recall(planner->known_fits, attempt, allocation)) &&
        !search_earliest(planner, attempt, allocation))
        return false;
    if (is_covered)
        known_fits_remember(planner->known_fits, attempt, allocation);
    if (attempt->hint) {
        attempt->hint->start_s = allocation->from_s;
        attempt->hint->forget_count = planner->forget_count;
    }
    return true;
}

bool planner_has_idle_nodes(struct planner *planner, const struct demand *demand)
{
    struct fit_query query = query_beside_running_jobs(planner, demand);
    return fit_place(planner->fitter, &query, NULL) &&
           licenses_fit_s(planner, demand, TIME_NONE, 1) == TIME_NONE;
}

bool planner_has_idle_room(struct planner *planner, const struct attempt *attempt, int64_t now_s)
{
    const struct demand *demand = attempt->demand;
    struct fit_query query =
        query_for(planner, &(struct attempt){demand, TIME_NONE, attempt->barred});
    query.duration_s = 1;
    query.idle_now = true;
    heed_reserved_nodes(planner, demand, attempt->start_s, &query);
    return fit_place(planner->fitter, &query, NULL) &&
           licenses_fit_s(planner, demand, TIME_NONE, 1) == TIME_NONE &&
           counts_fit_s(planner, demand, now_s) == now_s;
}

bool planner_allocation_holds(struct planner *planner, const struct demand *demand,
                              const struct allocation *allocation)
{
    int64_t from_s = allocation->from_s;
    if (allocation->stock)
        return planner_fit_at(planner, &(struct attempt){demand, from_s, .from_stock = true},
                              &(struct allocation){0});
    struct fit_query query = query_for(planner, &(struct attempt){demand, from_s});
    heed_reserved_nodes(planner, demand, from_s, &query);
    return allocation->placement.count > 0 &&
           fit_holds(planner->fitter, &query, &allocation->placement) &&
           licenses_fit_s(planner, demand, from_s, demand->estimate_s) == from_s &&
           counts_allow_s(planner, demand, allocation) == from_s;
}

bool planner_fit_as_booked(struct planner *planner, const struct demand *demand,
                           const struct allocation *booking, struct allocation *allocation)
{
    const struct placement *booked = &booking->placement;
    if (booking->stock || !planner_allocation_holds(planner, demand, booking))
        return false;
    if (shape_is_even(&demand->shape)) {
        *allocation = *booking;
        allocation->placement.shares =
            g_memdup2(booked->shares, booked->count * sizeof *booked->shares);
        return true;
    }
    /* It has booked more than it needs. */
    struct fit_query query = query_for(planner, &(struct attempt){demand, booking->from_s});
    bitset_clear(planner->nodes);
    for (int32_t i = 0; i < booked->count; i++)
        for (int32_t j = 0; j < booked->shares[i].node_count; j++)
            bitset_put(planner->nodes, booked->shares[i].first_node + j, true);
    query.nodes = planner->nodes;
    return fit_place(planner->fitter, &query, &allocation->placement) &&
           settle_allocation(planner, demand, &query, false, allocation) == booking->from_s;
}
