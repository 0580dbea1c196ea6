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

static void add_some(struct queue_heap *order, struct entrant *entrants, int tries, GRand *dice)
{
    guint sorted_count = order->count;
    for (int i = 0; i < tries; i++) {
        struct entrant *entrant = &entrants[g_rand_int_range(dice, 0, CLASS_QUEUE_COUNT)];
        if (entrant->class_queue.order)
            continue;
        entrant->queue_entry = (struct queue_entry){
            g_rand_int_range(dice, 0, 30), entrant - entrants, g_rand_int_range(dice, 0, 30),
            .class_queue = &entrant->class_queue};
        queue_heap_append(order, entrant->queue_entry);
    }
    queue_heap_sort_in(order, sorted_count);
}

static void an_order_finds_the_best_class_queue_that_is_short_enough(void **state)
{
    for (struct seeds *seeds = *state; seeds_next(seeds, 20);) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seeds->current);
        struct entrant entrants[CLASS_QUEUE_COUNT] = {0};
        struct queue_heap order = {0};
        for (int turn = 0; turn < 1000; turn++) {
            struct class_queue *leaver =
                &entrants[g_rand_int_range(dice, 0, CLASS_QUEUE_COUNT)].class_queue;
            if (leaver->order)
                queue_heap_remove(leaver);
            else
                add_some(&order, entrants, turn == 0 ? CLASS_QUEUE_COUNT : 1 + turn % 3, dice);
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
        struct lag *lag = lag_new(machine.timeline);
        machine.fitter = fitter_new(lag);
        for (int32_t node = 0; node < NODE_COUNT; node++)
            machine.idle[node] = CORES;
        churn(&machine, dice);
        for (int32_t job = 0; job < JOB_COUNT; job++)
            end_job(&machine, job);
        const struct node_group *whole = node_groups_find(&machine.timeline->node_groups, 0);
        assert_int_equal(whole->node_count, NODE_COUNT);
        assert_int_equal(whole->segment_count, 1);
        fitter_free(machine.fitter);
        lag_free(lag);
        timeline_free(machine.timeline);
    }
    cluster_free(cluster);
}

/* The same bookings on a timeline that lags, and on one that does not. */
struct twin_plans {
    struct lag *lag;
    struct timeline *prompt;
    struct lagging_booking *bookings[JOB_COUNT];
};

#define ISLAND_NODES (NODE_COUNT / 2)

static struct lagging_booking *any_booking(struct lag *lag, GRand *dice)
{
    struct placement placement = {g_new(struct node_share, 3), g_rand_int_range(dice, 1, 4)};
    int32_t node = g_rand_boolean(dice) ? ISLAND_NODES : 0;
    for (int32_t i = 0; i < placement.count; i++) {
        placement.shares[i] = (struct node_share){node + g_rand_int_range(dice, 0, 20),
                                                  g_rand_int_range(dice, 1, 6),
                                                  {g_rand_int_range(dice, 1, CORES)}};
        node = share_end_node(&placement.shares[i]);
    }
    int64_t from_s = g_rand_int_range(dice, 1, 9);
    return lag_add(lag, placement, from_s, from_s + g_rand_int_range(dice, 1, 9));
}

static void make_or_give_back(struct twin_plans *plans, struct lagging_booking *booking)
{
    timeline_add(plans->prompt, &booking->placement, booking->from_s, booking->until_s,
                 booking->is_made ? +1 : -1);
    lag_set_made(plans->lag, booking, !booking->is_made);
}

static const struct profile *profile_at(const struct timeline *timeline, int32_t node)
{
    return &node_groups_find(&timeline->node_groups, node)->profile;
}

static void look_at(struct twin_plans *plans, int32_t node, bool catches_up)
{
    const struct cluster *cluster = plans->prompt->cluster;
    struct profile foreseen = {0};
    lag_true_profile(plans->lag, node, &foreseen);
    assert_true(profile_equal(&foreseen, profile_at(plans->prompt, node)));
    profile_release(&foreseen);
    if (!catches_up)
        return;
    int32_t other_island =
        cluster->node_types[cluster->node_type_of_node[NODE_COUNT - 1 - node]].island;
    guint other_arrears = plans->lag->by_island[other_island].bookings.count;
    g_autofree struct bitset *node_types = bitset_new(cluster->node_type_count);
    bitset_put(node_types, cluster->node_type_of_node[node], true);
    lag_catch_up(plans->lag, node_types);
    assert_true(
        profile_equal(profile_at(plans->lag->timeline, node), profile_at(plans->prompt, node)));
    assert_int_equal(plans->lag->arrear_count, other_arrears);
}

static void play_bookings(struct twin_plans *plans, GRand *dice)
{
    for (int turn = 0; turn < 500; turn++) {
        struct lagging_booking **booking = &plans->bookings[g_rand_int_range(dice, 0, JOB_COUNT)];
        if (!*booking)
            *booking = any_booking(plans->lag, dice);
        else if ((*booking)->is_made || g_rand_boolean(dice))
            make_or_give_back(plans, *booking);
        else
            lag_drop(plans->lag, g_steal_pointer(booking));
        look_at(plans, g_rand_int_range(dice, 0, NODE_COUNT), g_rand_int_range(dice, 0, 30) == 0);
    }
}

static void a_look_brings_its_island_up_to_date_and_no_other(void **state)
{
    g_autoptr(Policy) policy = policy_from_text(
        "nodes: [{names: 'n[1-150]', cores: 4}]\n"
        "partitions: {a: {nodes: 'n[1-75]', default: true}, b: {nodes: 'n[76-150]'}}",
        &(struct policy_setting){0}, NULL);
    g_autoptr(GPtrArray) reservations = g_ptr_array_new();
    struct cluster *cluster = cluster_new(policy, reservations);
    for (struct seeds *seeds = *state; seeds_next(seeds, 20);) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seeds->current);
        struct timeline *lagging = timeline_new(cluster);
        struct twin_plans plans = {lag_new(lagging), timeline_new(cluster)};
        play_bookings(&plans, dice);
        for (int32_t job = 0; job < JOB_COUNT; job++)
            lagging_booking_free(plans.bookings[job]);
        lag_free(plans.lag);
        timeline_free(plans.prompt);
        timeline_free(lagging);
    }
    cluster_free(cluster);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(an_order_finds_the_best_class_queue_that_is_short_enough),
        seeded_test(scattered_nodes_are_packed_in_order_and_join_again),
        seeded_test(a_look_brings_its_island_up_to_date_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
