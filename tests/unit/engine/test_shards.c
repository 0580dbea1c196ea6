/* Shared GPUs: random jobs, checked by books of the test's own in which each card is named. */
#include "engine/view.h"
#include "formats/policy_file.h"
#include "model/shards.h"
#include "support/check.h"
#include "support/seeds.h"

#define NODES 2
#define CORES 24
#define JOBS 80
#define SEEDS 200

struct test_job {
    int gpus;
    int shards;
    int limit_s;
    bool waits;
    int64_t end_s; /* 0 unless it runs */
    int node;
    int berth;
};

struct world {
    GRand *random;
    int cards;
    int bookings;
    bool keeps_bookings;
    bool runs_to_limit;
    struct engine *engine;
    int64_t now_s;
    struct test_job jobs[JOBS + 1];
};

static int up_to(struct world *world, int most)
{
    return g_rand_int_range(world->random, 0, most + 1);
}

static struct policy *policy_of(const struct world *world)
{
    g_autofree char *text = g_strdup_printf("nodes: [{names: 'n[1-%d]', cores: %d, gpus: %d}]\n"
                                            "partitions: {main: {rates: {cpu: 0, gpu: 16}}}\n"
                                            "scheduling: {bookings: %d, keep_bookings: %s}\n",
                                            NODES, CORES, world->cards, world->bookings,
                                            world->keeps_bookings ? "true" : "false");
    g_autoptr(GError) error = NULL;
    struct policy *policy = policy_from_text(text, NULL, &error);
    if (!policy)
        fail_msg("%s", error->message);
    return policy;
}

static void note_start(struct world *world, const struct action *start)
{
    struct test_job *job = &world->jobs[start->job_id];
    const struct node_share *share = start->placement->shares;
    job->waits = false;
    job->end_s =
        world->now_s + (world->runs_to_limit ? job->limit_s : 1 + up_to(world, job->limit_s - 1));
    job->node = share->first_node;
    for (int slot = 1; slot < RESOURCE_SLOTS; slot++)
        job->berth = share->each.counts[slot] ? slot : job->berth;
    assert_int_equal(share->each.counts[0], job->gpus);
    assert_int_equal(resources_count(&share->each), job->gpus + job->shards);
    assert_int_equal(share->each.counts[job->berth], job->gpus + job->shards);
    assert_near(start->run->amounts.billing, 16 * job->gpus + 2 * job->shards, 0);
    /* Where nothing ends early, no booked start is missed. */
    assert_false(world->runs_to_limit && start->run->is_near_miss);
}

static void step(struct world *world, struct event event)
{
    struct action_list actions;
    event.time_s = world->now_s;
    assert_true(engine_step(world->engine, &event, &actions, NULL));
    for (size_t i = 0; i < actions.count; i++) {
        assert_true(actions.items[i].kind != ACTION_INADMISSIBLE &&
                    actions.items[i].kind != ACTION_REFUSE);
        if (actions.items[i].kind == ACTION_START)
            note_start(world, &actions.items[i]);
    }
    engine_check(world->engine);
}

struct node_use {
    int cores;
    int whole_cards;
    int shared_cards;
    int shards[RESOURCE_SLOTS];
};

static struct node_use use_of(const struct world *world, int node)
{
    struct node_use use = {0};
    for (const struct test_job *job = world->jobs; job <= world->jobs + JOBS; job++) {
        if (!job->end_s || job->node != node)
            continue;
        use.cores++;
        use.whole_cards += job->gpus;
        use.shared_cards += job->shards && !use.shards[job->berth];
        use.shards[job->berth] += job->shards;
    }
    return use;
}

static bool fits(const struct world *world, const struct node_use *use, const struct test_job *job)
{
    int free_cards = world->cards - use->whole_cards - use->shared_cards;
    bool has_room = job->gpus ? job->gpus <= free_cards
                              : free_cards > 0 && use->shared_cards < RESOURCE_SLOTS - 1;
    for (int berth = 1; job->shards && berth < RESOURCE_SLOTS; berth++)
        has_room |= use->shards[berth] && use->shards[berth] + job->shards <= SHARDS_PER_GPU;
    return has_room && use->cores < CORES;
}

/* Returns whether any job runs. */
static bool audit(const struct world *world)
{
    bool any_runs = false;
    for (int node = 0; node < NODES; node++) {
        struct node_use use = use_of(world, node);
        any_runs |= use.cores > 0;
        assert_in_range(use.whole_cards + use.shared_cards, 0, world->cards);
        for (int berth = 0; berth < RESOURCE_SLOTS; berth++)
            assert_in_range(use.shards[berth], 0, SHARDS_PER_GPU);
        /* With no bookings, nothing is kept from a job that fits. */
        for (int id = 1; id <= JOBS && world->bookings == 0; id++)
            assert_false(world->jobs[id].waits && fits(world, &use, &world->jobs[id]));
    }
    return any_runs;
}

static bool pass_a_second(struct world *world)
{
    world->now_s++;
    for (int id = 1; id <= JOBS; id++) {
        if (world->jobs[id].end_s != world->now_s)
            continue;
        world->jobs[id].end_s = 0;
        step(world, (struct event){EVENT_FINISH, .job_id = id, .outcome = JOB_COMPLETED,
                                   .end_s = world->now_s});
    }
    step(world, (struct event){EVENT_TICK});
    return audit(world);
}

static void submit_random(struct world *world, int id)
{
    struct test_job *job = &world->jobs[id];
    *job = (struct test_job){.limit_s = 1 + up_to(world, 40), .waits = true};
    if (up_to(world, 3) == 0)
        job->gpus = 1 + up_to(world, world->cards - 1);
    else
        job->shards = 1 + up_to(world, up_to(world, 1) ? 2 : SHARDS_PER_GPU - 1);
    g_autofree char *gres = job->shards ? g_strdup_printf("shard:%d", job->shards) : NULL;
    struct job_request request = {.user = "ada",
                                  .cpus = 1,
                                  .nodes = 1,
                                  .gpus = job->gpus,
                                  .gres = gres,
                                  .time_limit_s = job->limit_s};
    step(world, (struct event){EVENT_SUBMIT, .job_id = id, .request = &request});
}

static void play(struct world *world)
{
    g_autoptr(Policy) policy = policy_of(world);
    g_autoptr(Bank) bank = bank_new();
    g_autoptr(Engine) engine = engine_new(policy, bank, 0);
    world->engine = engine;
    for (int id = 1; id <= JOBS; id++) {
        submit_random(world, id);
        g_autoptr(Policy) same = up_to(world, 15) ? NULL : policy_of(world);
        if (same)
            step(world, (struct event){EVENT_POLICY, .policy = same});
        for (int seconds = up_to(world, 2); seconds > 0; seconds--)
            pass_a_second(world);
    }
    while (pass_a_second(world)) {
    }
    for (int id = 1; id <= JOBS; id++)
        assert_false(world->jobs[id].waits);
}

static void no_card_is_given_twice_and_what_fits_starts(void **state)
{
    struct seeds *seeds = *state;
    while (seeds_next(seeds, SEEDS)) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seeds->current);
        struct world world = {random};
        world.cards = 1 + up_to(&world, up_to(&world, 1) ? 2 : 7);
        world.bookings = up_to(&world, 2) ? 1 + up_to(&world, 8) : 0;
        world.keeps_bookings = world.bookings && up_to(&world, 1);
        world.runs_to_limit = world.keeps_bookings && up_to(&world, 1);
        play(&world);
    }
}

static void assert_carried(const char *stored, const char *node, const char *expected)
{
    g_autofree char *text = g_strdup_printf("nodes: [{names: n1, cores: 4, %s}]", node);
    g_autoptr(Policy) policy = policy_from_text(text, NULL, NULL);
    struct placement placement;
    assert_true(placement_from_text(policy, stored, &placement, NULL));
    g_autofree char *again = placement_to_text(policy, &placement);
    g_free(placement.shares);
    assert_string_equal(again, expected);
}

static void shards_keep_their_berth_or_else_a_whole_card(G_GNUC_UNUSED void **state)
{
    assert_carried("n1:1:0,shard@4=3", "gpus: 2, tmp: 9G", "n1:1:0,shard@4=3");
    assert_carried("n1:1:0,shard@4=3", "gpus: 1", "n1:1:0,gpu=1");
    assert_carried("n1:1:0,shard@9=3", "tmp: 9G", "n1:1:0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shards_keep_their_berth_or_else_a_whole_card),
        seeded_test(no_card_is_given_twice_and_what_fits_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
