#include "engine/pass/retry.h"

/* The last occurrence of a weekly reservation can be so far from the end of its season. */
#define SEASON_MARGIN_S (8 * DAY_S)

struct search {
    const struct demand *demand;
    int64_t after_s;
    int64_t first_s;
};

static void consider(struct search *search, int64_t start_s)
{
    if (start_s > search->after_s)
        search->first_s = MIN(search->first_s, start_s);
}

/* Room changes where the job's start passes an edge, and where its estimate or limit reaches one.
 */
static void consider_edge(struct search *search, int64_t edge_s)
{
    consider(search, edge_s);
    consider(search, edge_s - search->demand->estimate_s + 1);
    consider(search, edge_s - search->demand->access.limit_s + 1);
}

static void consider_allocation(struct search *search, const struct allocation *allocation)
{
    if (allocation->from_s != TIME_NONE)
        consider_edge(search, allocation->from_s);
    consider(search, allocation->until_s);
    consider(search, allocation->limit_until_s);
}

int64_t retry_fit_after_s(struct engine *engine, const struct job *job, int64_t start_s)
{
    struct search search = {&job->job_class->demand, start_s, TIME_NEVER};
    for (guint i = 0; i < engine->running.count; i++)
        consider_allocation(&search,
                            &((struct job *)engine->running.items[i])->running->allocation);
    for (guint i = 0; i < engine->booked.count; i++)
        consider_allocation(&search, ((struct job *)engine->booked.items[i])->booking);
    int64_t reaches_s[] = {start_s, start_s + search.demand->access.limit_s - 1};
    for (size_t i = 0; i < G_N_ELEMENTS(reaches_s); i++) {
        int64_t edge_s = reservations_next_edge_s(engine->planner->reservations, reaches_s[i]);
        if (edge_s < TIME_NEVER)
            consider_edge(&search, edge_s);
    }
    return search.first_s;
}

int64_t retry_fit_s(struct engine *engine, const struct job *job)
{
    return retry_fit_after_s(engine, job, engine->now_s);
}

static bool has_new_grace(const struct policy *policy, int32_t qos)
{
    for (int32_t i = 0; i < qos; i++)
        if (policy->qos[i].grace_s == policy->qos[qos].grace_s)
            return false;
    return true;
}

int64_t retry_eviction_s(struct engine *engine, const struct job *job)
{
    int64_t retry_s = TIME_NEVER;
    for (int32_t i = 0; i < engine->policy->qos_count; i++) {
        int64_t grace_s = engine->policy->qos[i].grace_s;
        int64_t start_s = has_new_grace(engine->policy, i)
                              ? retry_fit_after_s(engine, job, engine->now_s + grace_s)
                              : TIME_NEVER;
        if (start_s < TIME_NEVER)
            retry_s = MIN(retry_s, start_s - grace_s);
    }
    return retry_s;
}

/* Calendars repeat, so a later horizon shows nothing new until it nears the start or end of a
 * reservation's season. */
int64_t retry_horizon_s(const struct engine *engine)
{
    int64_t retry_s = TIME_NEVER;
    for (guint i = 0; i < engine->reservation_rules->len; i++) {
        const struct reservation *rule = engine->reservation_rules->pdata[i];
        int64_t edges_s[] = {rule->start_s, rule->end_s};
        for (size_t j = 0; j < G_N_ELEMENTS(edges_s); j++)
            if (edges_s[j] < TIME_NEVER && edges_s[j] > engine->now_s + YEAR_S - SEASON_MARGIN_S)
                retry_s = MIN(retry_s, edges_s[j] - YEAR_S - SEASON_MARGIN_S);
    }
    return MAX(retry_s, planner_horizon_moves_s(engine->now_s));
}
