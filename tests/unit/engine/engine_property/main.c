/* Random policies and jobs against the engine. Each scenario is played four times: with the plain
 * candidates and an auditor at each turn, with the engine's own candidates, with those while it
 * is disturbed, and while it forgoes promises and shares. All must give the same log. A failure
 * prints the scenario, cut down to what the fault needs. support/seeds.h says how to run more
 * seeds, and METE_TEST names one test. */
#include "auditor.h"
#include "peek.h"
#include "shrink.h"
#include "support/check.h"
#include "support/seeds.h"

#include <string.h>

#define SEED_COUNT 1500
#define CROWD_SEED_COUNT 200
#define LARGE_SEED_COUNT 24
#define LEAST_SIGHTINGS 10

static const char *const way_names[] = {"plain", "indexed", "disturbed", "hasty"};

/* NULL if a policy does not load. */
static struct world *play(const struct scenario *scenario, enum way_to_play way, int64_t *sights,
                          bool tells_story)
{
    struct world *world = world_new(scenario, way, NULL);
    if (!world)
        return NULL;
    world->tells_story = tells_story;
    use_plain_candidates(way == PLAIN, NULL);
    if (way == PLAIN && scenario->job_count <= MOST_JOBS && scenario->node_count <= MOST_NODES)
        world->auditor = auditor_new(world, sights);
    world_run(world);
    g_clear_pointer(&world->auditor, auditor_free);
    return world;
}

/* An engine that forgoes promises knows of fewer near misses. */
static bool logs_agree(const GString *plain, GString *other, enum way_to_play way)
{
    if (way != HASTY)
        return g_string_equal(plain, other);
    g_autoptr(GString) wanted = g_string_new(plain->str);
    g_string_replace(wanted, ", late", "", 0);
    g_string_replace(other, ", late", "", 0);
    return g_string_equal(wanted, other);
}

/* Returns the kind of its fault, or NULL. `report` and `digest` may be NULL. */
static const char *try_scenario(const struct scenario *scenario, int64_t *sights, GString *report,
                                GChecksum *digest)
{
    struct world *plain = play(scenario, PLAIN, sights, report != NULL);
    if (!plain)
        return "a policy does not load";
    const char *broken_rule = plain->broken_rule;
    if (report)
        g_string_append_printf(report, "--- plain\n%s%s\n", plain->story->str,
                               broken_rule ? plain->fault : "");
    for (enum way_to_play way = INDEXED; way <= HASTY && !broken_rule; way++) {
        struct world *other = play(scenario, way, NULL, false);
        broken_rule = logs_agree(plain->log, other->log, way) ? other->broken_rule : way_names[way];
        if (report && broken_rule)
            g_string_append_printf(report, "--- %s\n%s%s\n", way_names[way], other->story->str,
                                   other->fault ? other->fault : "the logs differ");
        world_free(other);
    }
    if (digest)
        g_checksum_update(digest, (const guchar *)plain->log->str, (gssize)plain->log->len);
    world_free(plain);
    return broken_rule;
}

static bool breaks(const struct scenario *scenario, const void *rule)
{
    int64_t sights[SIGHT_COUNT] = {0};
    return try_scenario(scenario, sights, NULL, NULL) == rule;
}

/* Releases the scenario. */
static void check(struct scenario *scenario, int64_t *sights, GChecksum *digest)
{
    const char *broken_rule = try_scenario(scenario, sights, NULL, digest);
    if (broken_rule) {
        shrink(scenario, breaks, broken_rule);
        g_autofree char *description = scenario_describe(scenario);
        g_autoptr(GString) report = g_string_new(description);
        try_scenario(scenario, sights, report, NULL);
        g_printerr("%s", report->str);
    }
    scenario_release(scenario);
    if (broken_rule)
        fail_msg("seed %u: %s", scenario->seed, broken_rule);
}

/* A change of structure must leave every decision as it was. After a change of the rules,
 * METE_RECORD_HASHES=1 writes the new hash. */
static void check_hash(GChecksum *digest)
{
    const char *path = SOURCE_DIR "/tests/recorded/schedule-hashes/property-seeds";
    g_autofree char *hash = g_strconcat(g_checksum_get_string(digest), "\n", NULL);
    g_autofree char *recorded = NULL;
    if (g_getenv("METE_RECORD_HASHES"))
        assert_true(g_file_set_contents(path, hash, -1, NULL));
    assert_true(g_file_get_contents(path, &recorded, NULL, NULL));
    assert_string_equal(hash, recorded);
}

#define SIGHT_NAME(name) #name,

static void the_engine_keeps_its_rules(void **state)
{
    static const char *const names[SIGHT_COUNT] = {SIGHTS(SIGHT_NAME)};
    int32_t seed_counts[SIGHT_COUNT] = {0};
    struct seeds *seeds = *state;
    g_autofree struct scenario *scenario = g_new(struct scenario, 1);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    while (seeds_next(seeds, SEED_COUNT)) {
        int64_t sights[SIGHT_COUNT] = {0};
        scenario_generate(scenario, seeds->current);
        scenario_enrich(scenario);
        scenario_add_scouts(scenario);
        scenario_add_competition(scenario);
        scenario_fill_with_overdue_jobs(scenario);
        check(scenario, sights, digest);
        for (int sight = 0; sight < SIGHT_COUNT; sight++)
            seed_counts[sight] += sights[sight] > 0;
    }
    if (!seeds_are_the_default())
        return;
    for (int sight = 0; sight < SIGHT_COUNT; sight++)
        if (seed_counts[sight] < LEAST_SIGHTINGS)
            fail_msg("only %d scenarios bring about %s", seed_counts[sight], names[sight]);
    check_hash(digest);
}

static void crowds_before_a_reservation_keep_the_rules(void **state)
{
    struct seeds *seeds = *state;
    g_autofree struct scenario *scenario = g_new(struct scenario, 1);
    while (seeds_next(seeds, CROWD_SEED_COUNT)) {
        int64_t sights[SIGHT_COUNT] = {0};
        scenario_generate(scenario, seeds->current);
        scenario_crowd_before_reservation(scenario);
        check(scenario, sights, NULL);
    }
}

static void rare_faults_stay_mended(void **state G_GNUC_UNUSED)
{
    static const uint32_t seeds[] = {2044, 3648, 5313, 10424, 10852, 12719, 23013, 28033, 35787};
    g_autofree struct scenario *scenario = g_new(struct scenario, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++) {
        int64_t sights[SIGHT_COUNT] = {0};
        scenario_generate(scenario, seeds[i]);
        check(scenario, sights, NULL);
    }
}

static void rare_faults_of_enriched_scenarios_stay_mended(void **state G_GNUC_UNUSED)
{
    static const uint32_t seeds[] = {3600,  4452,  7062,  51973,  59639,
                                     65601, 71020, 74589, 124337, 127517};
    g_autofree struct scenario *scenario = g_new(struct scenario, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++) {
        int64_t sights[SIGHT_COUNT] = {0};
        scenario_generate(scenario, seeds[i]);
        scenario_enrich(scenario);
        check(scenario, sights, NULL);
    }
}

/* Too large for the auditor's brute force. */
static void check_large(struct scenario *scenario, uint32_t seed, bool has_scouts)
{
    int64_t sights[SIGHT_COUNT] = {0};
    scenario_generate_large(scenario, seed);
    scenario_enrich(scenario);
    if (has_scouts)
        scenario_add_scouts(scenario);
    check(scenario, sights, NULL);
}

static void large_scenarios_go_alike_however_they_are_played(void **state)
{
    struct seeds *seeds = *state;
    g_autofree struct scenario *scenario = g_new(struct scenario, 1);
    while (seeds_next(seeds, LARGE_SEED_COUNT))
        check_large(scenario, seeds->current, true);
}

static void rare_faults_of_large_scenarios_stay_mended(void **state G_GNUC_UNUSED)
{
    /* In the first, a booking keeps its start and a node, but takes another part of that. */
    static const uint32_t seeds[] = {318, 104977};
    g_autofree struct scenario *scenario = g_new(struct scenario, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++)
        check_large(scenario, seeds[i], false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        seeded_test(the_engine_keeps_its_rules),
        seeded_test(crowds_before_a_reservation_keep_the_rules),
        cmocka_unit_test(rare_faults_stay_mended),
        cmocka_unit_test(rare_faults_of_enriched_scenarios_stay_mended),
        seeded_test(large_scenarios_go_alike_however_they_are_played),
        cmocka_unit_test(rare_faults_of_large_scenarios_stay_mended),
    };
    cmocka_set_test_filter(g_getenv("METE_TEST"));
    return cmocka_run_group_tests(tests, NULL, NULL);
}
