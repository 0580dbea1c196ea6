#include "formats/policy_file.h"
#include "support/check.h"

#include <math.h>

static struct policy *load(const char *text, const struct policy_setting *setting)
{
    g_autoptr(GError) error = NULL;
    struct policy *policy = policy_from_text(text, setting, &error);
    assert_string_equal(error ? error->message : "", "");
    return policy;
}

static void a_window_alone_means_no_decay(G_GNUC_UNUSED void **state)
{
    g_autoptr(Policy) alone = load("extends: fair\nfairshare: {window: 90d}", NULL);
    g_autoptr(Policy) both = load("fairshare: {window: 90d, half_life: 1d}", NULL);
    assert_int_equal(alone->fairshare.half_life_s, 0);
    assert_int_equal(both->fairshare.half_life_s, DAY_S);
}

static void an_elastic_cap_has_defaults(G_GNUC_UNUSED void **state)
{
    g_autoptr(Policy) policy =
        load("limits: [{per: all, cpus: {min: 5, keep_idle: 10%}, gpus: {keep_idle: 2}}]", NULL);
    const struct cap *caps = policy->limits[0].caps;
    assert_string_equal(policy->limits[0].name, "limit-1");
    assert_near(caps[MEASURE_CPUS].goal, 5, 0);
    assert_true(isinf(caps[MEASURE_CPUS].max));
    assert_near(caps[MEASURE_CPUS].keep_idle_fraction, 0.1, 1e-12);
    assert_near(caps[MEASURE_GPUS].keep_idle_count, 2, 0);
}

static void members_take_the_accounts_default_shares(G_GNUC_UNUSED void **state)
{
    g_autoptr(Policy) policy =
        load("accounts: {a: {users: {ada: 3, bob: parent, cy: , '*': }, user_shares: 2}}", NULL);
    const struct account *account = policy_account(policy, "a");
    assert_true(account->open_to_all);
    assert_int_equal(account->member_count, 3);
    assert_near(account->members[0].shares, 3, 0);
    assert_near(account->members[1].shares, SHARES_PARENT, 0);
    assert_near(account->members[2].shares, 2, 0);
}

static void the_default_node_serves_only_where_the_file_has_none(G_GNUC_UNUSED void **state)
{
    struct hardware hardware = {.cores = 3, .threads_per_core = 2};
    struct policy_setting setting = {.default_node = &(struct node){"here", &hardware}};
    g_autoptr(Policy) without = load("partitions: {a: {nodes: here}}", &setting);
    g_autoptr(Policy) with = load("nodes: [{names: n1, cores: 1}]", &setting);
    assert_int_equal(policy_cpu_count(without), 6);
    assert_int_equal(policy_cpu_count(with), 1);
}

static void a_pool_turns_reserved_nodes_into_a_count(G_GNUC_UNUSED void **state)
{
    g_autoptr(Policy) policy = load("nodes: [{names: 'n[1-4]', cores: 8, cost: 80}]\n"
                                    "reservations: {r: {days: mon, nodes: 'n[1-2]'}}",
                                    &(struct policy_setting){.pool_cpus = 100});
    assert_int_equal(policy->node_count, 1);
    assert_int_equal(policy->reservations[0].cpus, 16);
    assert_near(policy->nodes[0].hardware->cost, 1000, 1e-9);
}

static void a_live_scheduler_cannot_know_exact_run_times(G_GNUC_UNUSED void **state)
{
    GError *error = NULL;
    struct policy_setting live = {.live = true};
    assert_null(policy_from_text("extends: easy-exact", &live, &error));
    assert_error_says(&error, "only a replay");
}

static void the_merged_text_means_the_same_by_itself(G_GNUC_UNUSED void **state)
{
    const char *text = "extends: fair\n"
                       "partitions: {a: &a {max_time: 1h}, b: {<<: *a, priority: 2}, c: }\n"
                       "accounts: {'null': {users: ['*', 'null', 'a: b', '#', 'é']}}";
    const char *overrides[] = {"priority.weights.age=7", NULL};
    g_autoptr(PolicySource) source = policy_source_parse(text, "site", overrides, NULL);
    g_autofree char *merged = policy_source_text(source);
    g_autoptr(Policy) policy = load(merged, NULL);

    assert_null(g_strrstr(merged, "extends"));
    assert_near(policy->priority.weights[FACTOR_USAGE], 48000, 0);
    assert_near(policy->priority.weights[FACTOR_AGE], 7, 0);
    assert_int_equal(policy->partition_count, 3);
    assert_int_equal(policy_partition(policy, "b")->max_time_s, HOUR_S);
    const struct account *account = policy_account(policy, "null");
    assert_int_equal(account->member_count, 4);
    assert_string_equal(account->members[1].user, "a: b");
}

/* Whatever is cut out of a policy or put into it, the loader gives a policy or a message. */
static void damaged_policies_never_crash(G_GNUC_UNUSED void **state)
{
    static const char *const insertions[] = {"",  "null", "[]", "{}", ": ",
                                             ",", "-1",   "\n", "~",  "*"};
    static const char *const sites[] = {"campus", "cost-billing", "capability"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 600; round++) {
        g_autofree char *path = g_strdup_printf(SOURCE_DIR "/examples/%s.yaml", sites[round % 3]);
        g_autofree char *original = NULL;
        assert_true(g_file_get_contents(path, &original, NULL, NULL));
        g_autoptr(GString) text = g_string_new(original);
        g_string_replace(text, "0001-8256", "1-900", 0);
        int at = g_rand_int_range(random, 0, (int)text->len - 12);
        g_string_erase(text, at, g_rand_int_range(random, 0, 12));
        g_string_insert(text, at, insertions[g_rand_int(random) % G_N_ELEMENTS(insertions)]);

        g_autoptr(GError) error = NULL;
        g_autoptr(Policy) policy = policy_from_text(text->str, NULL, &error);
        assert_true(policy ? !error : g_str_has_prefix(error->message, "policy:"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_window_alone_means_no_decay),
        cmocka_unit_test(an_elastic_cap_has_defaults),
        cmocka_unit_test(members_take_the_accounts_default_shares),
        cmocka_unit_test(the_default_node_serves_only_where_the_file_has_none),
        cmocka_unit_test(a_pool_turns_reserved_nodes_into_a_count),
        cmocka_unit_test(a_live_scheduler_cannot_know_exact_run_times),
        cmocka_unit_test(the_merged_text_means_the_same_by_itself),
        cmocka_unit_test(damaged_policies_never_crash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
