#include "onlookers.h"

#include "clients.h"
#include "daemon/serve.h"
#include "machine.h"

#include <inttypes.h>

#define LAST_S (ORIGIN_S + 8 * HOUR_S)

static void ignore_end(void *context G_GNUC_UNUSED, int64_t job_id G_GNUC_UNUSED)
{
}

static void start(struct world *world)
{
    g_clear_pointer(&world->scheduler, scheduler_close);
    world->scheduler =
        scheduler_open(NULL, serve_drivers, &(struct scheduler_options){STATE_DIR}, NULL);
    g_assert(world->scheduler);
    scheduler_act(world->scheduler, ignore_end, NULL);
}

static void look(struct world *world, struct dice *dice)
{
    const char *name =
        pick(dice, "queue", "status", "history", "show", "why", "shares", "limits", "nodes");
    json_t *job = json_sprintf("%" PRId64, world->ids[between(dice, 1, MOST_JOBS)]);
    json_decref(client_ask(world, name, json_pack("{so}", "job", job)));
}

/* `onlooker` is NULL for a round of the scenario's own. */
static void run_round(struct world *world, struct dice *onlooker)
{
    g_assert_true(scheduler_begin(world->scheduler, NULL));
    g_autoptr(Json) replies = clients_send(world);
    if (onlooker)
        look(world, onlooker);
    g_assert_true(scheduler_commit(world->scheduler, NULL));
    clients_hear(world, replies);
    scheduler_act(world->scheduler, ignore_end, NULL);
}

static char *describe_runs(const struct world *world)
{
    GString *text = g_string_new(NULL);
    foreach_process (process, world) {
        g_string_append_printf(text, "job %" PRId64 " from %" PRId64 " to %" PRId64 "%s on",
                               process->id.job_id, process->terms.start_s - ORIGIN_S,
                               process->end_s - ORIGIN_S,
                               process->terms.is_near_miss ? ", late," : "");
        for (int node = 0; node < MOST_NODES; node++)
            g_string_append_printf(text, " %d", process->on[node].cores);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, FALSE);
}

static int64_t next_round_s(struct world *world)
{
    int64_t idle_s = scheduler_idle_us(world->scheduler) / G_USEC_PER_SEC;
    return MIN(MIN(machine_next_s(world), clients_next_s(world)), world->now_s + idle_s);
}

char *play_calmly(struct world *world, const struct scenario *scenario, bool has_onlookers)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(scenario->seed);
    struct dice dice = {random};
    world_begin(world, scenario);
    world->is_calm = true;
    world->orders_left = -1;
    start(world);
    for (int64_t look_s = has_onlookers ? ORIGIN_S : TIME_NEVER; world->now_s < LAST_S;) {
        machine_advance(world);
        if (clients_next_s(world) <= world->now_s || scheduler_idle_us(world->scheduler) == 0) {
            run_round(world, NULL);
        } else if (look_s <= world->now_s) {
            if (one_in(&dice, 8))
                start(world);
            run_round(world, &dice);
            look_s = world->now_s + between(&dice, 1, 900);
        }
        int64_t next_s = next_round_s(world);
        world->now_s = MAX(world->now_s, MIN(next_s, look_s));
    }
    return describe_runs(world);
}
