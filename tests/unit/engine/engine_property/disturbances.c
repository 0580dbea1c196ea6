#include "disturbances.h"

#include "engine/explain.h"
#include "occurrence.h"

#include <inttypes.h>

#define STRANGERS_JOB_ID 5000

static int32_t below(struct world *world, int64_t count)
{
    return g_rand_int_range(world->random, 0, (int32_t)count);
}

static void tick_only(struct world *world G_GNUC_UNUSED)
{
}

/* It concerns nobody, but the next pass cannot go on with the last one's scan. */
static void restate_a_node(struct world *world)
{
    world_apply(world, (struct event){EVENT_NODE, .name = world->policy->nodes[0].name,
                                      .drained = world->drained[0]});
}

/* A job that another depends on may be cancelled, and so end before its own soonest start. */
static void ask_when_it_starts(struct world *world, int32_t id)
{
    int64_t start_s = engine_estimated_start_s(world->engine, id);
    struct job_view view;
    if (!engine_view_terms(world->engine, id, &view) || view.run)
        return;
    int64_t soonest_s = engine_soonest_start_s(world->engine, id);
    expect(world, start_s == TIME_NONE || view.request.dependency_count > 0 || soonest_s <= start_s,
           "job %d is estimated to start before it could", id);
}

static void read_about_a_job(struct world *world)
{
    int32_t id = 1 + below(world, world->scenario->job_count);
    struct job_view view;
    struct explanation explanation;
    engine_view_job(world->engine, id, &view);
    engine_explain(world->engine, id, NULL, &explanation);
    explanation_release(&explanation);
    if (below(world, 20) == 0)
        ask_when_it_starts(world, id);
    g_array_unref(engine_job_ids(world->engine));
    g_array_unref(engine_shares(world->engine));
}

static struct event reload_event(const struct world *world)
{
    return (struct event){EVENT_POLICY, .policy = world->policies[world->policy_index],
                          .handover = world->handover};
}

static void begin_a_reload(struct world *world)
{
    struct event event = reload_event(world);
    if (!world->handover)
        world->handover = engine_begin_handover(world->engine, &event);
    handover_advance(world->handover, 1 + below(world, 30));
}

static void reload(struct world *world)
{
    world_apply(world, reload_event(world));
    g_clear_pointer(&world->handover, handover_free);
}

/* Somebody new submits a job that is refused, or that may not begin before it is cancelled. */
static void submit_as_a_stranger(struct world *world)
{
    struct job_request request = {.user = "zed",
                                  .groups = "staff",
                                  .cpus = below(world, 2) ? 1 : 9999,
                                  .time_limit_s = HOUR_S,
                                  .begin_s = world->now_s + MINUTE_S};
    world_apply(world,
                (struct event){EVENT_SUBMIT, .job_id = STRANGERS_JOB_ID, .request = &request});
    world_tick(world);
    world_try(world, (struct event){EVENT_CANCEL, .job_id = STRANGERS_JOB_ID}, NULL);
}

/* Times at which something could well have been missed. */
static int64_t choose_time_s(struct world *world, int64_t next_s)
{
    int64_t now_s = world->now_s;
    int64_t every_s = world->policy->fairshare.every_s;
    int64_t span_s = MIN(next_s - now_s, 2 * DAY_S);
    int64_t times_s[] = {now_s,
                         now_s + 1,
                         now_s + span_s - 1,
                         now_s + below(world, MAX(span_s, 1)),
                         now_s - now_s % every_s + every_s,
                         next_reservation_edge_s(world->policy, now_s)};
    int64_t time_s = times_s[below(world, G_N_ELEMENTS(times_s))];
    return time_s >= now_s && time_s < next_s ? time_s : now_s;
}

bool disturb_before(struct world *world, int64_t next_s, bool has_news)
{
    static const struct {
        const char *name;
        void (*disturb)(struct world *world);
    } kinds[] = {{"tick", tick_only},
                 {"node", restate_a_node},
                 {"node", restate_a_node},
                 {"read", read_about_a_job},
                 {"handover", begin_a_reload},
                 {"handover", begin_a_reload},
                 {"reload", reload},
                 {"restart", disk_restart},
                 {"stranger", submit_as_a_stranger}};
    /* A job may wait for days, with a refresh every few minutes. */
    if (next_s < TIME_NEVER && below(world, has_news || next_s < ORIGIN_S + DAY_S ? 2 : 50) > 0)
        return false;
    world->now_s = choose_time_s(world, next_s);
    int32_t kind = below(world, G_N_ELEMENTS(kinds));
    g_string_append_printf(world->story, "%" PRId64 " (%s)\n", world->now_s - ORIGIN_S,
                           kinds[kind].name);
    kinds[kind].disturb(world);
    world_tick(world);
    return true;
}
