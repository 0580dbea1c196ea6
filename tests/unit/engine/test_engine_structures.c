/* The engine's indexes against plain loops, at sizes that the auditor's clusters do not reach. */
#include "engine/planner/fit.h"
#include "engine/queue/queue.h"
#include "engine/queue/queue_heap.h"
#include "formats/policy_file.h"
#include "support/check.h"
#include "support/seeds.h"

#define CLASS_QUEUE_COUNT 100
#define NODE_COUNT 150
#define CORES 4
#define JOB_COUNT 60

struct entrant {
    struct class_queue class_queue;
    struct queue_entry queue_entry;
};

static const struct class_queue *best_by_search(const struct entrant *entrants, int64_t too_long_s,
                                                bool by_length)
{
    const struct queue_entry *best = NULL;
    for (const struct entrant *entrant = entrants; entrant < entrants + CLASS_QUEUE_COUNT;
         entrant++) {
        const struct queue_entry *own = &entrant->queue_entry;
        if (entrant->class_queue.order && own->estimate_s < too_long_s &&
            (!best || (by_length ? own->estimate_s < best->estimate_s : own->key < best->key)))
            best = own;
    }
    return best ? best->class_queue : NULL;
}

static void an_order_finds_the_best_class_queue_that_is_short_enough(void **state)
{
    for (struct seeds *seeds = *state; seeds_next(seeds, 20);) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seeds->current);
        struct entrant entrants[CLASS_QUEUE_COUNT] = {0};
        struct queue_heap order = {0};
        for (int turn = 0; turn < 1000; turn++) {
            struct entrant *entrant = &entrants[g_rand_int_range(dice, 0, CLASS_QUEUE_COUNT)];
            entrant->queue_entry = (struct queue_entry){
                g_rand_int_range(dice, 0, 30), entrant - entrants, g_rand_int_range(dice, 0, 30),
                .class_queue = &entrant->class_queue};
            if (entrant->class_queue.order)
                queue_heap_remove(&entrant->class_queue);
            else
                queue_heap_add(&order, entrant->queue_entry);
            int64_t too_long_s = g_rand_int_range(dice, 0, 32);
            const struct queue_entry *best = queue_heap_best(&order, too_long_s);
            assert_ptr_equal(best ? best->class_queue : NULL,
                             best_by_search(entrants, too_long_s, false));
            assert_ptr_equal(order.count ? queue_heap_shortest(&order)->class_queue : NULL,
                             best_by_search(entrants, TIME_NEVER, true));
        }
        queue_heap_release(&order);
    }
}

struct machine {
    struct timeline *timeline;
    struct fitter *fitter;
    int32_t idle[NODE_COUNT];
    struct placement placements[JOB_COUNT];
};

static void count_placement(int32_t *idle, const struct placement *placement, int sign)
{
    for (int32_t i = 0; i < placement->count; i++)
        for (int32_t j = 0; j < placement->shares[i].node_count; j++)
            idle[placement->shares[i].first_node + j] += sign * placement->shares[i].each.cores;
}

/* The fullest nodes first, and among those the first listed. Returns whether all found room. */
static bool pack_by_hand(int32_t *idle, int32_t cpus)
{
    for (int32_t level = 1; level <= CORES; level++) {
        for (int32_t node = 0; node < NODE_COUNT && cpus > 0; node++) {
            int32_t taken = idle[node] == level ? MIN(level, cpus) : 0;
            idle[node] -= taken;
            cpus -= taken;
        }
    }
    return cpus == 0;
}

static int64_t end_of_s(int32_t job)
{
    return 100 + job % 7;
}

static void start_job(struct machine *machine, int32_t job, int32_t cpus)
{
    g_autofree struct bitset *node_types =
        cluster_node_types_named(machine->timeline->cluster, NULL);
    struct shape shape = {.cpus = cpus, .chunks = cpus, .node_types = node_types};
    struct fit_query query = {&shape, node_types, .duration_s = 1, .idle_now = true};
    g_autofree int32_t *expected = g_memdup2(machine->idle, sizeof machine->idle);
    bool fits = fit_place(machine->fitter, &query, &machine->placements[job]);
    assert_int_equal(fits, pack_by_hand(expected, cpus));
    if (!fits)
        return;
    timeline_add(machine->timeline, &machine->placements[job], TIME_NONE, end_of_s(job), -1);
    count_placement(machine->idle, &machine->placements[job], -1);
    assert_memory_equal(machine->idle, expected, sizeof machine->idle);
}

static void end_job(struct machine *machine, int32_t job)
{
    timeline_add(machine->timeline, &machine->placements[job], TIME_NONE, end_of_s(job), +1);
    count_placement(machine->idle, &machine->placements[job], +1);
    g_free(machine->placements[job].shares);
    machine->placements[job] = (struct placement){0};
}

static void churn(struct machine *machine, GRand *dice)
{
    for (int turn = 0; turn < 500; turn++) {
        int32_t job = g_rand_int_range(dice, 0, JOB_COUNT);
        if (machine->placements[job].count > 0)
            end_job(machine, job);
        else
            start_job(machine, job, g_rand_int_range(dice, 1, 2 << g_rand_int_range(dice, 0, 7)));
        for (int32_t node = 0; node < NODE_COUNT; node++)
            assert_int_equal(
                node_group_idle(node_groups_find(&machine->timeline->node_groups, node))->cores,
                machine->idle[node]);
    }
}

static void scattered_nodes_are_packed_in_order_and_join_again(void **state)
{
    g_autoptr(Policy) policy = policy_from_text("nodes: [{names: 'n[1-150]', cores: 4}]",
                                                &(struct policy_setting){0}, NULL);
    g_autoptr(GPtrArray) reservations = g_ptr_array_new();
    struct cluster *cluster = cluster_new(policy, reservations);
    for (struct seeds *seeds = *state; seeds_next(seeds, 20);) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seeds->current);
        struct machine machine = {timeline_new(cluster)};
        machine.fitter = fitter_new(machine.timeline);
        for (int32_t node = 0; node < NODE_COUNT; node++)
            machine.idle[node] = CORES;
        churn(&machine, dice);
        for (int32_t job = 0; job < JOB_COUNT; job++)
            end_job(&machine, job);
        const struct node_group *whole = node_groups_find(&machine.timeline->node_groups, 0);
        assert_int_equal(whole->node_count, NODE_COUNT);
        assert_int_equal(whole->segment_count, 1);
        fitter_free(machine.fitter);
        timeline_free(machine.timeline);
    }
    cluster_free(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(an_order_finds_the_best_class_queue_that_is_short_enough),
        seeded_test(scattered_nodes_are_packed_in_order_and_join_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
