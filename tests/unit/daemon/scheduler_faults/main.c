/* The engine's random policies and jobs, played to the live scheduler and its store while things go
 * wrong. A failure prints what happened. support/seeds.h says how to run more seeds. */
#include "onlookers.h"
#include "support/check.h"
#include "support/seeds.h"

#define SEED_COUNT 500
#define ONLOOKER_SEED_COUNT 150
#define LEAST_SIGHTINGS 10

#define SIGHT_NAME(name) #name,

static bool try_seed(uint32_t seed, int32_t *seed_counts)
{
    struct world *world = the_world();
    struct scenario scenario;
    scenario_generate(&scenario, seed);
    scenario_add_scouts(&scenario);
    world_run(world, &scenario);
    bool is_sound = !world->fault;
    if (!is_sound) {
        g_autofree char *description = scenario_describe(&scenario);
        g_printerr("%s--- what happened\n%s--- fault\n%s\n", description, world->story->str,
                   world->fault);
    }
    for (int sight = 0; sight < SIGHT_COUNT; sight++)
        seed_counts[sight] += world->sights[sight] > 0;
    world_release(world);
    scenario_release(&scenario);
    return is_sound;
}

static void no_fault_loses_repeats_or_overcharges_a_job(void **state)
{
    static const char *const names[SIGHT_COUNT] = {SIGHTS(SIGHT_NAME)};
    int32_t seed_counts[SIGHT_COUNT] = {0};
    struct seeds *seeds = *state;
    world_prepare_disk(the_world());
    while (seeds_next(seeds, SEED_COUNT))
        assert_true(try_seed(seeds->current, seed_counts));
    disk_uninstall();
    for (int sight = 0; sight < SIGHT_COUNT && seeds_are_the_default(); sight++)
        if (seed_counts[sight] < LEAST_SIGHTINGS)
            fail_msg("only %d scenarios bring about %s", seed_counts[sight], names[sight]);
}

/* A sync fails, the next scheduler cannot write, and then the power is cut. */
static void no_notice_tells_of_a_commit_that_is_not_on_disk(void **state G_GNUC_UNUSED)
{
    int32_t seed_counts[SIGHT_COUNT] = {0};
    world_prepare_disk(the_world());
    assert_true(try_seed(64480, seed_counts));
    disk_uninstall();
}

static bool goes_alike_when_watched(uint32_t seed)
{
    struct world *world = the_world();
    struct scenario scenario;
    scenario_generate(&scenario, seed);
    scenario_add_scouts(&scenario);
    g_autofree char *description = scenario_describe(&scenario);
    g_autoptr(GString) report = g_string_new(description);
    char *runs[2];
    for (int is_watched = 0; is_watched < 2; is_watched++) {
        runs[is_watched] = play_calmly(world, &scenario, is_watched);
        g_string_append_printf(report, "--- %s\n%s%s", is_watched ? "watched" : "unwatched",
                               world->story->str, runs[is_watched]);
        world_release(world);
    }
    bool is_alike = g_str_equal(runs[0], runs[1]);
    if (!is_alike)
        g_printerr("%s", report->str);
    g_free(runs[0]);
    g_free(runs[1]);
    scenario_release(&scenario);
    return is_alike;
}

static void reads_and_restarts_change_no_run(void **state)
{
    struct seeds *seeds = *state;
    world_prepare_disk(the_world());
    while (seeds_next(seeds, ONLOOKER_SEED_COUNT))
        assert_true(goes_alike_when_watched(seeds->current));
    disk_uninstall();
}

/* The first two restart while expired credit is held, and the last requeues as a purge is due. */
static void rare_faults_of_restarts_stay_mended(void **state G_GNUC_UNUSED)
{
    static const uint32_t seeds[] = {3853, 8736, 17259};
    world_prepare_disk(the_world());
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++)
        assert_true(goes_alike_when_watched(seeds[i]));
    disk_uninstall();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(no_fault_loses_repeats_or_overcharges_a_job),
        cmocka_unit_test(no_notice_tells_of_a_commit_that_is_not_on_disk),
        seeded_test(reads_and_restarts_change_no_run),
        cmocka_unit_test(rare_faults_of_restarts_stay_mended)};
    cmocka_set_test_filter(g_getenv("METE_TEST"));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
