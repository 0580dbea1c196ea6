/* Random policies and jobs against the engine, with an auditor at each step. A failure prints the
 * scenario, cut down to what the fault needs. support/seeds.h says how to run more seeds. */
#include "auditor.h"
#include "support/check.h"
#include "support/seeds.h"

#include <string.h>

#define SEED_COUNT 1500
#define LEAST_OBSERVED_RUNS 10

/* NULL if a policy does not load. `sights` may be NULL, for a run with no auditor. */
static struct world *play(const struct scenario *scenario, int64_t *sights, GError **error)
{
    struct world *world = world_new(scenario, error);
    if (!world)
        return NULL;
    world->auditor = sights ? auditor_new(world, sights) : NULL;
    world_run(world);
    g_clear_pointer(&world->auditor, auditor_free);
    return world;
}

static bool breaks(const struct scenario *scenario, const char *rule)
{
    int64_t sights[SIGHT_COUNT] = {0};
    struct world *world = play(scenario, sights, NULL);
    bool is_broken = world && world->broken_rule == rule;
    g_clear_pointer(&world, world_free);
    return is_broken;
}

static bool drop_steps(struct scenario *scenario, const char *rule)
{
    int32_t count_before = scenario->step_count;
    for (int32_t i = scenario->step_count - 1; i >= 0; i--) {
        struct scenario smaller = *scenario;
        memmove(&smaller.steps[i], &smaller.steps[i + 1],
                (size_t)(--smaller.step_count - i) * sizeof *smaller.steps);
        if (breaks(&smaller, rule))
            *scenario = smaller;
    }
    return scenario->step_count < count_before;
}

/* The end of the line that starts here, and of the lines indented under it. */
static const char *end_of_block(const char *line)
{
    const char *end = strchr(line, '\n') + 1;
    while (*end && strspn(end, " ") > strspn(line, " "))
        end = strchr(end, '\n') + 1;
    return end;
}

/* The nodes stay, as all policies must have the same. */
static bool drop_policy_lines(struct scenario *scenario, char **policy, const char *rule)
{
    bool dropped = false;
    size_t at = (size_t)(end_of_block(strstr(*policy, "nodes:")) - *policy);
    while ((*policy)[at]) {
        g_autofree char *whole = *policy;
        *policy = g_strdup_printf("%.*s%s", (int)at, whole, end_of_block(whole + at));
        if (breaks(scenario, rule)) {
            dropped = true;
            continue;
        }
        g_free(*policy);
        *policy = g_steal_pointer(&whole);
        at += strcspn(*policy + at, "\n") + 1;
    }
    return dropped;
}

static void report(struct scenario *scenario, const char *rule)
{
    for (bool shrank = true; shrank;) {
        shrank = drop_steps(scenario, rule);
        for (int i = 0; i < POLICY_COUNT; i++)
            shrank = drop_policy_lines(scenario, &scenario->policies[i], rule) || shrank;
    }
    int64_t sights[SIGHT_COUNT] = {0};
    struct world *world = play(scenario, sights, NULL);
    g_autofree char *description = scenario_describe(scenario);
    g_printerr("%s--- the engine's actions\n%s--- fault\n%s\n", description, world->story->str,
               world->fault);
    world_free(world);
}

static bool try_seed(uint32_t seed, int64_t *sights)
{
    struct scenario scenario;
    scenario_generate(&scenario, seed);
    g_autoptr(GError) error = NULL;
    struct world *audited = play(&scenario, sights, &error);
    if (!audited) {
        fail_msg("%s in\n%s\nor\n%s", error->message, scenario.policies[0], scenario.policies[1]);
        return false;
    }
    bool is_sound = !audited->fault;
    if (is_sound) {
        /* With no auditor nobody looks at the engine, which must make no difference either. */
        struct world *again = play(&scenario, NULL, NULL);
        assert_string_equal(again->log->str, audited->log->str);
        world_free(again);
    } else {
        report(&scenario, audited->broken_rule);
    }
    world_free(audited);
    scenario_release(&scenario);
    return is_sound;
}

#define SIGHT_NAME(name) #name,

static void the_engine_keeps_its_rules(void **state)
{
    static const char *const names[SIGHT_COUNT] = {SIGHTS(SIGHT_NAME)};
    int32_t seed_counts[SIGHT_COUNT] = {0};
    struct seeds *seeds = *state;
    while (seeds_next(seeds, SEED_COUNT)) {
        int64_t sights[SIGHT_COUNT] = {0};
        assert_true(try_seed(seeds->current, sights));
        for (int sight = 0; sight < SIGHT_COUNT; sight++)
            seed_counts[sight] += sights[sight] > 0;
    }
    for (int sight = 0; sight < SIGHT_COUNT && seeds_are_the_default(); sight++)
        if (seed_counts[sight] < LEAST_OBSERVED_RUNS)
            fail_msg("only %d scenarios bring about %s", seed_counts[sight], names[sight]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {seeded_test(the_engine_keeps_its_rules)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
