/* Reading what Slurm prints, and laying a cluster under a policy. */
#include "daemon/drivers/slurm/client/orders.h"
#include "daemon/drivers/slurm/client/shares.h"
#include "formats/policy_file.h"
#include "support/check.h"

static void a_cell_may_hold_any_other_separator(void **state G_GNUC_UNUSED)
{
    g_autoptr(SlurmTable) table =
        slurm_table_cut(g_strdup("1Zqa|b\n2|cZq\n3Zq(null)Zq\n"), "Zq", 2, NULL);
    assert_int_equal(slurm_table_rows(table), 2);
    assert_string_equal(slurm_table_row(table, 0)[1], "a|b\n2|c");
    assert_null(slurm_table_row(table, 1)[1]);
}

static void an_answer_that_is_cut_short_is_no_answer(void **state G_GNUC_UNUSED)
{
    const char *const answers[] = {"1Zq", "1ZqaZq", "1ZqaZq\n2", "1ZqaZqbZq\n", "error\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(answers); i++)
        assert_null(slurm_table_cut(g_strdup(answers[i]), "Zq", 2, NULL));
}

static void gpus_are_read_in_each_releases_spelling(void **state G_GNUC_UNUSED)
{
    const char *const lists[] = {"gpu:a100:2", "gres:gpu:a100:2", "gres/gpu:a100=2",
                                 "gpu:a100:2(IDX:0,3)"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        struct slurm_gpus gpus = slurm_gpus_in(lists[i]);
        assert_int_equal(gpus.count, 2);
        assert_string_equal(gpus.type, "a100");
    }
    assert_int_equal(slurm_gpus_in("gres:gpu").count, 1);
    assert_int_equal(slurm_gpus_in("cpu=2,gres/gpu:2080:3,license/a=1").count, 3);
}

static void other_gres_are_those_that_are_counted_out(void **state G_GNUC_UNUSED)
{
    bool has_uncounted = false;
    g_autoptr(GArray) items = slurm_other_gres_in("gpu:2(S:0,1),gres/disk:ssd=4G", &has_uncounted);
    assert_int_equal(items->len, 1);
    assert_string_equal(gres_after(items, NULL)->name, "disk:ssd");
    assert_int_equal(gres_after(items, NULL)->count, INT64_C(4) << 30);
    assert_false(has_uncounted);
    g_autoptr(GArray) none = slurm_other_gres_in("shard:8,net:no_consume:1", &has_uncounted);
    assert_true(none->len == 0 && has_uncounted);
}

#define SHARES                                                                                     \
    "  Nodes=n1 CPU_IDs=0-2,6 Mem=64 GRES=gpu:1(IDX:0)  Nodes=n2 CPU_IDs=0 Mem=8 GRES= X=1"

static void a_name_cannot_forge_a_share(void **state G_GNUC_UNUSED)
{
    struct external_job job = {.node_list = "n[1-2]", .totals = "cpu=5,node=2"};
    g_autofree char *shares = slurm_shares_parse(&job, "JobName=a NumNodes=2" SHARES);
    assert_string_equal(shares, "n1:4:64:1;n2:1:8:0");
    assert_null(slurm_shares_parse(&job, "JobName=a Nodes=n1 CPU_IDs=0-3 Mem=0" SHARES));
}

static void tasks_are_named_together(void **state G_GNUC_UNUSED)
{
    const struct external_job jobs[] = {{5},
                                        {6},
                                        {.array_id = 7, .task = 1},
                                        {.array_id = 7, .task = 2},
                                        {.array_id = 7, .task = 10}};
    g_autofree char *list = slurm_job_list(
        (const struct external_job *[]){jobs, jobs + 1, jobs + 2, jobs + 3, jobs + 4}, 5);
    assert_string_equal(list, "5,6,7_[1-2,10]");
}

static struct policy *over_cluster(const char *text)
{
    static const char cluster[] =
        "nodes: [{names: 'n[1-4]', cores: 8}]\n"
        "partitions: {a: {nodes: 'n[1-3]', max_time: 1h}, b: {nodes: n4, default: true}}\n"
        "accounts: {lab: {shares: 5, users: {ada: 1}}, slurm-root: {users: {root: 1, '*': 1}}}\n";
    g_autoptr(PolicySource) source = policy_source_parse(text, "policy", NULL, NULL);
    assert_true(policy_source_underlay(source, cluster, NULL));
    struct policy *policy = policy_build(source, NULL, NULL);
    assert_non_null(policy);
    return policy;
}

static void the_cluster_fills_in_what_the_policy_leaves_out(void **state G_GNUC_UNUSED)
{
    g_autoptr(Policy) policy =
        over_cluster("partitions: {a: {max_cpus: 2}}\naccounts: {lab: {users: [bob]}}");
    assert_string_equal(policy_partition(policy, "a")->nodes, "n[1-3]");
    assert_int_equal(policy_partition(policy, "a")->max_cpus, 2);
    assert_string_equal(policy->partitions[policy->default_partition].name, "b");
    const struct account *lab = policy_account(policy, "lab");
    assert_true(lab->shares == 5 && lab->member_count == 2);
    assert_string_equal(lab->members[0].user, "bob");
    assert_string_equal(lab->members[1].user, "ada");
    assert_false(policy_account(policy, UNDERLAY_OTHERS)->open_to_all);
}

static void the_policys_shares_and_groups_go_before_the_clusters_members(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *lab;
        int32_t members;
        double last_shares;
    } cases[] = {{"{users: {ada: 7}}", 1, 7},
                 {"{users: bob, user_shares: 3}", 2, 3},
                 {"{users: {bob: 2}}", 2, 1},
                 {"{users: [bob], groups: [staff]}", 1, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strdup_printf("accounts: {lab: %s}", cases[i].lab);
        g_autoptr(Policy) policy = over_cluster(text);
        const struct account *lab = policy_account(policy, "lab");
        assert_int_equal(lab->member_count, cases[i].members);
        assert_true(lab->members[lab->member_count - 1].shares == cases[i].last_shares);
    }
}

static void an_imported_root_is_not_there_twice(void **state G_GNUC_UNUSED)
{
    g_autoptr(Policy) policy = over_cluster("accounts: {root: {shares: parent, users: [root]}}");
    assert_null(policy_account(policy, UNDERLAY_OTHERS));
    assert_int_equal(policy_account(policy, "root")->member_count, 1);
}

static void the_cluster_yields_where_it_would_clash(void **state G_GNUC_UNUSED)
{
    g_autoptr(Policy) policy = over_cluster("nodes: [{names: n2, cores: 4}]\n"
                                            "partitions: {a: {default: true, default_time: 2h}}");
    assert_string_equal(policy_partition(policy, "a")->nodes, "n2");
    assert_null(policy_partition(policy, "b"));
    assert_true(policy_account(policy, UNDERLAY_OTHERS)->open_to_all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cell_may_hold_any_other_separator),
        cmocka_unit_test(an_answer_that_is_cut_short_is_no_answer),
        cmocka_unit_test(gpus_are_read_in_each_releases_spelling),
        cmocka_unit_test(other_gres_are_those_that_are_counted_out),
        cmocka_unit_test(a_name_cannot_forge_a_share),
        cmocka_unit_test(tasks_are_named_together),
        cmocka_unit_test(the_cluster_fills_in_what_the_policy_leaves_out),
        cmocka_unit_test(the_policys_shares_and_groups_go_before_the_clusters_members),
        cmocka_unit_test(an_imported_root_is_not_there_twice),
        cmocka_unit_test(the_cluster_yields_where_it_would_clash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
