/* Declared resources: their stored form, and random jobs checked by books of the test's own. */
#include "engine/view.h"
#include "formats/policy_file.h"
#include "support/check.h"
#include "support/seeds.h"

#include <string.h>

#define NODES 4
#define USERS 3
#define JOBS 60
#define CORES 6
#define SEEDS 300

enum kind {
    GPU_A,
    GPU_B,
    SCRATCH,
    FPGA,
    LICENSE,
    KINDS
};

static const char *const names[KINDS] = {"gpu:a", "gpu:b", "scratch", "fpga:x", "solver"};
static const char *const users[USERS] = {"ada", "bob", "cy"};

struct test_job {
    int user;
    int asked[KINDS];
    int cpus;
    bool is_plain; /* one node, and all that it takes is named */
    bool waits;
    int64_t end_s; /* 0 unless it runs */
    int cores_on[NODES];
    int held_on[NODES][KINDS]; /* licences count on the first node */
};

struct world {
    GRand *random;
    int has[NODES][LICENSE];
    int licenses;
    int caps[KINDS];
    int bookings;
    struct engine *engine;
    int64_t now_s;
    struct test_job jobs[JOBS + 1];
};

static struct policy *load(const char *text)
{
    g_autoptr(GError) error = NULL;
    struct policy *policy = policy_from_text(text, NULL, &error);
    if (!policy)
        fail_msg("%s in %s", error->message, text);
    return policy;
}

static int up_to(struct world *world, int most)
{
    return g_rand_int_range(world->random, 0, most + 1);
}

/* The same cluster each time, with its resources in another order. */
static struct policy *random_spelling(struct world *world)
{
    g_autoptr(GString) text = g_string_new("nodes:\n");
    for (int node = 0; node < NODES; node++) {
        g_string_append_printf(text, "- {names: n%d, cores: %d, resources: {", node, CORES);
        for (int i = 0, first = up_to(world, LICENSE); i < LICENSE; i++)
            g_string_append_printf(text, "'%s': %d, ", names[(first + i) % LICENSE],
                                   world->has[node][(first + i) % LICENSE]);
        g_string_append(text, "}}\n");
    }
    g_string_append_printf(
        text, "licenses: {solver: %d}\nscheduling: {bookings: %d}\nlimits: [{per: user",
        world->licenses, world->bookings);
    for (int kind = 0; kind < KINDS; kind++)
        g_string_append_printf(text, ", '%s': %d", names[kind], world->caps[kind]);
    return load(g_string_append(text, "}]\n")->str);
}

static void note_start(struct world *world, const struct action *start)
{
    const struct policy *policy = engine_policy(world->engine);
    struct test_job *job = &world->jobs[start->job_id];
    job->waits = false;
    job->end_s = world->now_s + 1 + up_to(world, 40);
    job->held_on[0][LICENSE] = job->asked[LICENSE];
    for (const struct node_share *share = start->placement->shares;
         share < start->placement->shares + start->placement->count; share++) {
        for (int node = share->first_node; node < share->first_node + share->node_count; node++) {
            job->cores_on[node] = share->each.cores;
            for (int slot = 0; slot < RESOURCE_SLOTS; slot++)
                for (int kind = 0; kind < LICENSE; kind++)
                    if (g_str_equal(
                            names[kind],
                            policy
                                ->resource_types[policy->nodes[node].hardware->slots[slot].resource]
                                .name))
                        job->held_on[node][kind] += share->each.counts[slot];
            for (int kind = 0; kind < LICENSE; kind++)
                assert_true(job->is_plain ? job->held_on[node][kind] == job->asked[kind]
                                          : job->held_on[node][kind] >= job->asked[kind]);
        }
    }
}

static void step(struct world *world, struct event event)
{
    struct action_list actions;
    event.time_s = world->now_s;
    assert_true(engine_step(world->engine, &event, &actions, NULL));
    for (const struct action *action = actions.items; action < actions.items + actions.count;
         action++) {
        assert_int_not_equal(action->kind, ACTION_INADMISSIBLE);
        if (action->kind == ACTION_START)
            note_start(world, action);
        else if (action->kind == ACTION_REFUSE)
            world->jobs[action->job_id].waits = false;
    }
}

/* -1 stands for every node or user. KINDS stands for cores. */
static int held(const struct world *world, int node, int user, enum kind kind)
{
    int sum = 0;
    for (const struct test_job *job = world->jobs; job <= world->jobs + JOBS; job++)
        for (int at = 0; job->end_s && (user < 0 || job->user == user) && at < NODES; at++)
            if (node < 0 || at == node)
                sum += kind == KINDS ? job->cores_on[at] : job->held_on[at][kind];
    return sum;
}

/* Beside the running jobs, or on an empty cluster. */
static bool fits(const struct world *world, const struct test_job *job, bool when_empty)
{
    int busy = !when_empty;
    for (int kind = 0; kind < KINDS; kind++)
        if (busy * held(world, -1, job->user, kind) + job->asked[kind] > world->caps[kind])
            return false;
    if (busy * held(world, -1, -1, LICENSE) + job->asked[LICENSE] > world->licenses)
        return false;
    for (int node = 0; node < NODES; node++) {
        bool has_room = busy * held(world, node, -1, KINDS) + job->cpus <= CORES;
        for (int kind = 0; kind < LICENSE; kind++)
            has_room &=
                busy * held(world, node, -1, kind) + job->asked[kind] <= world->has[node][kind];
        if (has_room)
            return true;
    }
    return false;
}

static void submit_random(struct world *world, int64_t id)
{
    struct test_job *job = &world->jobs[id];
    *job = (struct test_job){up_to(world, USERS - 1), .cpus = 2 + up_to(world, 2),
                             .is_plain = up_to(world, 2) > 0, .waits = true};
    struct job_request request = {
        .user = users[job->user], .cpus = job->cpus, .nodes = 1, .time_limit_s = 60};
    if (!job->is_plain) {
        request.nodes = up_to(world, 2);
        request.gpus = up_to(world, 2);
        request.exclusive = up_to(world, 5) == 0;
    }
    g_autoptr(GString) gres = g_string_new(NULL);
    for (int kind = request.gpus ? SCRATCH : 0; kind < KINDS; kind++) {
        job->asked[kind] = up_to(world, 2) ? 0 : 1 + up_to(world, 2);
        if (job->asked[kind] && kind != LICENSE)
            g_string_append_printf(gres, "%s%s:%d", gres->len ? "," : "", names[kind],
                                   job->asked[kind]);
    }
    g_autofree char *licenses = g_strdup_printf("solver:%d", job->asked[LICENSE]);
    request.gres = gres->len ? gres->str : NULL;
    request.licenses = job->asked[LICENSE] ? licenses : NULL;
    step(world, (struct event){EVENT_SUBMIT, .job_id = id, .request = &request});
    if (job->is_plain)
        assert_int_equal(job->waits, fits(world, job, true));
}

static void audit(const struct world *world)
{
    assert_true(held(world, -1, -1, LICENSE) <= world->licenses);
    for (int kind = 0; kind < KINDS; kind++) {
        for (int node = 0; node < NODES && kind != LICENSE; node++)
            assert_true(held(world, node, -1, kind) <= world->has[node][kind]);
        for (int user = 0; user < USERS; user++)
            assert_true(held(world, -1, user, kind) <= world->caps[kind]);
    }
    /* With no bookings, nothing is kept from a job that fits. */
    for (int id = 1; id <= JOBS && world->bookings == 0; id++)
        if (world->jobs[id].waits && world->jobs[id].is_plain)
            assert_false(fits(world, &world->jobs[id], false));
}

/* Returns whether any job still runs. */
static bool finish_due(struct world *world)
{
    for (int id = 1; id <= JOBS; id++) {
        if (!world->jobs[id].end_s || world->jobs[id].end_s > world->now_s)
            continue;
        world->jobs[id].end_s = 0;
        step(world, (struct event){EVENT_FINISH, .job_id = id, .outcome = JOB_COMPLETED,
                                   .end_s = world->now_s});
    }
    step(world, (struct event){EVENT_TICK});
    audit(world);
    return held(world, -1, -1, KINDS) > 0;
}

static void play(struct world *world)
{
    g_autoptr(Policy) policy = random_spelling(world);
    g_autoptr(Bank) bank = bank_new();
    g_autoptr(Engine) engine = engine_new(policy, bank, 0);
    world->engine = engine;
    for (int id = 1; id <= JOBS; id++) {
        world->now_s += up_to(world, 6);
        submit_random(world, id);
        g_autoptr(Policy) next = up_to(world, 15) ? NULL : random_spelling(world);
        if (next)
            step(world, (struct event){EVENT_POLICY, .policy = next});
        finish_due(world);
    }
    while (finish_due(world))
        world->now_s += 10;
    for (int id = 1; id <= JOBS; id++)
        assert_false(world->jobs[id].waits && world->jobs[id].is_plain);
}

static void nothing_is_overdrawn_and_what_fits_starts(void **state)
{
    struct seeds *seeds = *state;
    while (seeds_next(seeds, SEEDS)) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seeds->current);
        struct world world = {random};
        for (int node = 0; node < NODES; node++)
            for (int kind = 0; kind < LICENSE; kind++)
                world.has[node][kind] = (node == kind) + up_to(&world, 4);
        for (int kind = 0; kind < KINDS; kind++)
            world.caps[kind] = up_to(&world, 1) ? 100 : up_to(&world, 5);
        world.licenses = 1 + up_to(&world, 6);
        world.bookings = up_to(&world, 1) ? 0 : 1 + up_to(&world, 8);
        play(&world);
    }
}

static void assert_carried(const char *stored, const char *node, const char *expected)
{
    g_autofree char *text = g_strdup_printf("nodes: [{names: 'n[1-2]', cores: 4, %s}]", node);
    g_autoptr(Policy) policy = load(text);
    struct placement placement;
    assert_true(placement_from_text(policy, stored, &placement, NULL));
    g_autofree char *again = placement_to_text(policy, &placement);
    g_free(placement.shares);
    assert_string_equal(again, expected);
}

static void a_stored_placement_outlives_its_policy(G_GNUC_UNUSED void **state)
{
    const char *full = "tmp: 9G, resources: {scratch: 9}, gpus: {a: 2, b: 2}";
    assert_carried("n[1-2]:1:0,tmp=1536M,gpu:b=1,scratch=3", full,
                   "n[1-2]:1:0,gpu:b=1,scratch=3,tmp=1536M");
    assert_carried("n1:1:0,gpu=3", full, "n1:1:0,gpu:a=2,gpu:b=1");
    assert_carried("n1:1:0,gpu:old=5,fpga=1", "gpus: 2", "n1:1:0,gpu=5");
    assert_carried("n1:1:0,gpu:x\\073y=z=1", "gpus: {'x;y=z': 1}", "n1:1:0,gpu:x\\073y=z=1");
    /* As schemas 1 and 3 have them. */
    assert_carried("n1,n2:1:0:0:2", full, "n[1-2]:1:0,gpu:b=2");
    assert_carried("n1:1:0:2", "resources: {scratch: 9}", "n1:1:0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_placement_outlives_its_policy),
        seeded_test(nothing_is_overdrawn_and_what_fits_starts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
