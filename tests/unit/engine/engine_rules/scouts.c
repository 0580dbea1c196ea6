/* When the first of many like jobs goes ahead, to show how long they all take. */
#include "stage.h"

#include <math.h>

#define POLICY                                                                                     \
    "nodes: [{names: box, cores: 4}]\n"                                                            \
    "priority: {weights: {urgency: 1000}, scout_from: 3, overdue_after: 2h}\n"

/* The machine is busy for an hour. Bob's job 2 waits, and then Ada's, which are longer. */
static struct stage *stage_with_like_jobs(int count)
{
    struct stage *stage = stage_new(POLICY);
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S, .user = "cy");
    submit(stage, .cpus = 2, .time_limit_s = HOUR_S, .user = "bob");
    for (int i = 0; i < count; i++)
        submit(stage, .cpus = 2, .time_limit_s = 2 * HOUR_S);
    assert_decided(stage, "start 1 on box");
    return stage;
}

static double urgency_of(struct stage *stage, int64_t job_id)
{
    return view_of(stage, job_id).priority.factors[FACTOR_URGENCY];
}

static void only_one_of_the_like_jobs_goes_ahead(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_with_like_jobs(5);
    finish(stage, HOUR_S, 1);
    assert_decided(stage, "end 1 COMPLETED; start 3 on box; start 2 on box");
}

static void too_few_jobs_have_no_scout(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_with_like_jobs(2);
    submit(stage, .cpus = 2, .time_limit_s = 2 * HOUR_S, .name = "other");
    submit(stage, .cpus = 2, .time_limit_s = 2 * HOUR_S, .user = "dan");
    submit(stage, .cpus = 2, .time_limit_s = 2 * HOUR_S, .begin_s = DAY_S);
    assert_true(urgency_of(stage, 3) < urgency_of(stage, 2));
}

static void the_lead_goes_with_the_copies(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_with_like_jobs(3);
    /* 1 - log2(2^0.75 * sqrt(7200) / (0.5 / 10)) / 48 */
    assert_near(urgency_of(stage, 3), 0.7609, 0.0001);
    apply(stage, (struct event){EVENT_CANCEL, .job_id = 5});
    tick(stage);
    assert_true(urgency_of(stage, 3) < urgency_of(stage, 2));
}

static void a_new_engine_knows_that_the_scout_runs(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_with_like_jobs(5);
    double of_scout = urgency_of(stage, 3);
    finish(stage, HOUR_S, 1);
    double of_follower = urgency_of(stage, 4);
    assert_true(of_follower < of_scout);
    reload(stage, POLICY);
    assert_near(urgency_of(stage, 4), of_follower, 0);
}

static void a_scout_pays_its_users_debt(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_with_like_jobs(3);
    struct run_sample misleading = {"ada", .cpus = 1, .limit_s = DAY_S, .run_s = DAY_S,
                                    .surprise = 13};
    apply(stage, (struct event){EVENT_RUN_SAMPLE, .run_sample = &misleading});
    tick(stage);
    assert_true(urgency_of(stage, 3) < urgency_of(stage, 2));
}

static double surprise_after_scout(int64_t run_s, bool reloads)
{
    g_autoptr(Stage) stage = stage_with_like_jobs(3);
    finish(stage, HOUR_S, 1);
    if (reloads)
        reload(stage, POLICY);
    finish(stage, HOUR_S + run_s, 3);
    g_autoptr(GArray) run_samples = engine_run_samples(stage->engine);
    for (guint i = 0; i < run_samples->len; i++)
        if (g_array_index(run_samples, struct run_sample, i).run_s == run_s)
            return g_array_index(run_samples, struct run_sample, i).surprise;
    return NAN;
}

static void a_long_scout_counts_against_its_user(void **state G_GNUC_UNUSED)
{
    double of_scout = log2(sqrt(2 * HOUR_S) / (0.5 / 10));
    assert_near(surprise_after_scout(HOUR_S, false), 1.5 * log2(HOUR_S) - of_scout, 1e-9);
    assert_near(surprise_after_scout(HOUR_S, true), 1.5 * log2(HOUR_S) - of_scout, 1e-9);
    assert_near(surprise_after_scout(1, false), -2, 1e-9);
}

static void jobs_that_run_one_at_a_time_are_not_all_scouts(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(POLICY);
    for (int i = 0; i < 12; i++)
        submit_only(stage, (struct job_request){.cpus = 4, .time_limit_s = HOUR_S});
    tick(stage);
    for (int64_t id = 1; id <= 12; id++) {
        assert_int_equal(view_of(stage, id).run->is_scout, id == 1);
        finish(stage, id * HOUR_S, id);
    }
}

/* Job 3 is overdue. It has booked three CPUs at 3 h, and will have one to spare at 4 h. */
static void a_scout_passes_as_a_brief_job(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new("nodes: [{names: box, cores: 4}]\n"
                  "priority: {weights: {urgency: 1000}, scout_from: 3, overdue_after: 2h}\n"
                  "scheduling: {slack: {min: 1h, max: 1h, brief: 10m}}\n");
    submit(stage, .cpus = 1, .time_limit_s = 3 * HOUR_S, .user = "cy");
    submit(stage, .cpus = 1, .time_limit_s = 4 * HOUR_S, .user = "cy");
    submit(stage, .cpus = 3, .time_limit_s = DAY_S, .user = "bob");
    wait_until(stage, 2 * HOUR_S);
    for (int i = 0; i < 2; i++)
        submit(stage, .cpus = 1, .time_limit_s = DAY_S);
    assert_decided(stage, "start 1 on box; start 2 on box");
    submit(stage, .cpus = 1, .time_limit_s = DAY_S);
    assert_decided(stage, "start 4 on box");
}

int run_scout_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_one_of_the_like_jobs_goes_ahead),
        cmocka_unit_test(too_few_jobs_have_no_scout),
        cmocka_unit_test(the_lead_goes_with_the_copies),
        cmocka_unit_test(a_new_engine_knows_that_the_scout_runs),
        cmocka_unit_test(a_scout_pays_its_users_debt),
        cmocka_unit_test(a_long_scout_counts_against_its_user),
        cmocka_unit_test(jobs_that_run_one_at_a_time_are_not_all_scouts),
        cmocka_unit_test(a_scout_passes_as_a_brief_job),
    };
    return cmocka_run_group_tests_name("scouts", tests, NULL, NULL);
}
