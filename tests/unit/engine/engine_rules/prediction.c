/* What the engine learns from jobs that have ended, and what it does with it. */
#include "stage.h"

#include <math.h>

#define BOX "nodes: [{names: box, cores: 4}]\n"
#define PREDICTED BOX "scheduling: {estimates: predicted}\n"
#define URGENT BOX "priority: {weights: {urgency: 1000}, overdue_after: 1h}\n"

/* Runs such a job three times over, on an empty machine. */
static void teach(struct stage *stage, struct job_request request, int64_t run_s,
                  enum job_state outcome)
{
    for (int i = 0; i < 3; i++) {
        submit_only(stage, request);
        tick(stage);
        finish_as(stage, stage->now_s + run_s, stage->last_id, outcome);
    }
    g_string_truncate(stage->log, 0);
}

static const struct job_request fit = {.name = "fit1", .cpus = 1, .time_limit_s = HOUR_S};

/* Leaves one CPU idle for 100 s, and says whether a job with an hour's limit gets it. */
static bool backfills(struct stage *stage, struct job_request request)
{
    submit(stage, .user = "bob", .cpus = 3);
    submit(stage, .user = "bob", .cpus = 4);
    submit_only(stage, request);
    tick(stage);
    return view_of(stage, stage->last_id).state == JOB_RUNNING;
}

static void only_a_users_like_jobs_shorten_the_estimate(void **state G_GNUC_UNUSED)
{
    const struct {
        struct job_request request;
        bool backfills;
    } cases[] = {
        {{.name = "fit27", .cpus = 1, .time_limit_s = HOUR_S}, true},
        {{.name = "train", .cpus = 1, .time_limit_s = HOUR_S}, false},
        {{.name = "fit1", .cpus = 1, .time_limit_s = DAY_S}, false},
        {{.name = "fit1", .cpus = 1, .time_limit_s = HOUR_S, .user = "cy"}, false},
        {{.name = "train", .cpus = 1, .time_limit_s = HOUR_S, .known_runtime_s = 1}, false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Stage) stage = stage_new(PREDICTED);
        teach(stage, fit, 60, JOB_COMPLETED);
        assert_int_equal(backfills(stage, cases[i].request), cases[i].backfills);
    }
}

static void a_run_that_was_cut_short_is_not_taken_for_a_short_one(void **state G_GNUC_UNUSED)
{
    const enum job_state outcomes[] = {JOB_NODE_FAIL, JOB_TIMEOUT};
    struct job_request once = fit;
    once.no_requeue = true;
    for (size_t i = 0; i < G_N_ELEMENTS(outcomes); i++) {
        g_autoptr(Stage) stage = stage_new(PREDICTED);
        teach(stage, once, 60, outcomes[i]);
        assert_false(backfills(stage, fit));
    }
}

static void a_job_may_outlast_its_prediction(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(PREDICTED);
    teach(stage, fit, 60, JOB_COMPLETED);
    assert_true(backfills(stage, fit));
    assert_decided(stage, "start 4 on box; start 6 on box");
    assert_int_equal(view_of(stage, 6).run->time_limit_s, HOUR_S);
    reload(stage, PREDICTED);
    assert_int_equal(view_of(stage, 5).booked_s, 280);
    wait_until(stage, 240);
    assert_decided(stage, "");
    assert_int_equal(view_of(stage, 5).booked_s, 180 + HOUR_S);
}

static void another_engine_can_be_taught_the_same(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) teacher = stage_new(PREDICTED);
    for (int i = 0; i < 20; i++)
        teach(teacher, fit, i < 17 ? 3000 : 60, JOB_COMPLETED);
    g_autoptr(GArray) run_samples = engine_run_samples(teacher->engine);
    assert_int_equal(run_samples->len, 16);

    g_autoptr(Stage) pupil = stage_new(PREDICTED);
    for (guint i = 0; i < run_samples->len; i++)
        apply(pupil, (struct event){EVENT_RUN_SAMPLE, .run_sample = &g_array_index(
                                                          run_samples, struct run_sample, i)});
    struct stage *both[] = {teacher, pupil};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        reload(both[i], URGENT);
        submit(both[i], .user = "bob", .cpus = 4);
        submit(both[i], .name = "fit", .cpus = 1, .time_limit_s = HOUR_S);
    }
    double priority = view_of(pupil, 2).priority.total;
    assert_near(view_of(teacher, teacher->last_id).priority.total, priority, 0);
    submit(pupil, .user = "cy", .cpus = 1, .time_limit_s = HOUR_S);
    assert_true(view_of(pupil, 3).priority.total < priority);
}

static void waiting_jobs_gain_from_a_run_that_ends(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(URGENT);
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S);
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S / 2, .user = "bob");
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S);
    assert_int_equal(view_of(stage, 2).booked_s, HOUR_S);
    finish(stage, 5, 1);
    assert_decided(stage, "start 1 on box; end 1 COMPLETED; start 3 on box");
}

static void an_overdue_job_books_but_backfills_in_its_turn(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(URGENT);
    submit(stage, .cpus = 3, .time_limit_s = DAY_S, .user = "bob");
    submit(stage, .cpus = 1, .time_limit_s = DAY_S, .user = "cy");
    submit(stage, .cpus = 4, .time_limit_s = DAY_S);
    submit(stage, .cpus = 1, .time_limit_s = HOUR_S);
    wait_until(stage, HOUR_S - 1);
    submit(stage, .cpus = 1);
    assert_int_equal(view_of(stage, 3).booked_s, TIME_NONE);
    finish(stage, HOUR_S, 2);
    assert_decided(stage, "start 1 on box; start 2 on box; end 2 COMPLETED; start 5 on box");
    assert_int_equal(view_of(stage, 3).booked_s, DAY_S);
}

static int64_t overdue_after_s(struct stage *stage)
{
    int64_t submit_s = stage->now_s;
    submit(stage, .cpus = 4);
    while (view_of(stage, stage->last_id).priority.factors[FACTOR_URGENCY] < 1)
        wait_until(stage, stage->now_s + HOUR_S);
    return stage->now_s - submit_s;
}

static void the_longest_wait_of_a_year_sets_when_jobs_are_overdue(void **state G_GNUC_UNUSED)
{
    const struct {
        struct run_sample run_sample;
        int64_t after_s;
    } steps[] = {
        {{.wait_s = HOUR_S}, 6 * HOUR_S},
        {{.wait_s = 50 * DAY_S}, 3 * DAY_S},
        {{.wait_s = 20 * HOUR_S, .end_s = 300 * DAY_S}, 3 * DAY_S},
        {{.end_s = 400 * DAY_S}, 7 * HOUR_S},
    };
    const char *policy = BOX "priority: {weights: {urgency: 1}}";
    g_autoptr(Stage) stage = stage_new(policy);
    submit(stage, .cpus = 4);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        apply(stage, (struct event){EVENT_RUN_SAMPLE, .run_sample = &steps[i].run_sample});
        reload(stage, policy);
        assert_int_equal(overdue_after_s(stage), steps[i].after_s);
    }
}

static void check_start_by_likely_times(const char *policy)
{
    g_autoptr(Stage) stage = stage_new(policy);
    engine_learn_run_times(stage->engine);
    reload(stage, policy);
    struct job_request whole = {.cpus = 4, .time_limit_s = HOUR_S};
    teach(stage, whole, 600, JOB_COMPLETED);
    teach(stage, whole, 60, JOB_COMPLETED);
    int64_t start_s = stage->now_s;
    for (int i = 0; i < 3; i++)
        submit(stage, .cpus = 4, .time_limit_s = HOUR_S);
    assert_int_equal(view_of(stage, 8).booked_s, start_s + HOUR_S);
    assert_int_equal(engine_estimated_start_s(stage->engine, 9), start_s + 120);
    wait_until(stage, start_s + 100);
    assert_int_equal(engine_estimated_start_s(stage->engine, 8), start_s + 600);
    wait_until(stage, start_s + 700);
    assert_int_equal(engine_estimated_start_s(stage->engine, 8), start_s + HOUR_S);
}

static void the_estimated_start_goes_by_likely_times(void **state G_GNUC_UNUSED)
{
    check_start_by_likely_times(URGENT);
    check_start_by_likely_times(BOX);
}

static double urgency_after_long_runs(enum job_state outcome)
{
    g_autoptr(Stage) stage = stage_new(URGENT);
    struct job_request whole = {.cpus = 4, .time_limit_s = HOUR_S};
    teach(stage, whole, 1, JOB_COMPLETED);
    submit_only(stage, whole);
    tick(stage);
    finish_as(stage, stage->now_s + 1800, stage->last_id, outcome);
    if (outcome != JOB_REQUEUED)
        submit(stage, .cpus = 4, .time_limit_s = HOUR_S);
    finish(stage, stage->now_s + 1, stage->last_id);
    submit(stage, .cpus = 4, .user = "bob");
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S);
    assert_int_equal(engine_precedent(stage->engine, stage->last_id).longest_s, 1800);
    return view_of(stage, stage->last_id).priority.factors[FACTOR_URGENCY];
}

static void a_run_cannot_be_hidden_by_a_requeue(void **state G_GNUC_UNUSED)
{
    assert_true(urgency_after_long_runs(JOB_REQUEUED) == urgency_after_long_runs(JOB_COMPLETED));
}

static double urgency_after_decoys(int count)
{
    g_autoptr(Stage) stage = stage_new(URGENT);
    struct job_request whole = {.cpus = 4, .time_limit_s = 4 * HOUR_S};
    teach(stage, whole, 2 * HOUR_S, JOB_COMPLETED);
    for (int i = 0; i < count; i++) {
        submit_only(stage, whole);
        tick(stage);
        finish_as(stage, stage->now_s + 1, stage->last_id, JOB_COMPLETED);
    }
    submit_only(stage, whole);
    return view_of(stage, stage->last_id).priority.factors[FACTOR_URGENCY];
}

static void no_job_ranks_as_shorter_than_its_usual_time(void **state G_GNUC_UNUSED)
{
    double of_two_hours = 1 - (0.75 * log2(4) + 1.5 * log2(2 * HOUR_S)) / 48;
    assert_near(urgency_after_decoys(0), of_two_hours, 1e-9);
    assert_near(urgency_after_decoys(1), of_two_hours, 1e-9);
    assert_true(urgency_after_decoys(4) > of_two_hours + 0.1);
}

static void later_runs_do_not_cover_decoys_up(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(URGENT);
    struct job_request real = {.cpus = 1, .time_limit_s = 4 * HOUR_S};
    for (int i = 0; i < 3; i++)
        teach(stage, real, 1, JOB_COMPLETED);
    submit_only(stage, real);
    tick(stage);
    int64_t real_id = stage->last_id;
    for (int i = 0; i < 6; i++)
        teach(stage, fit, 1, JOB_COMPLETED);
    finish_as(stage, 2 * HOUR_S, real_id, JOB_COMPLETED);
    submit_only(stage, real);
    assert_near(view_of(stage, stage->last_id).priority.factors[FACTOR_URGENCY],
                1 - 1.5 * log2(4 * HOUR_S) / 48, 1e-9);
}

int run_prediction_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_users_like_jobs_shorten_the_estimate),
        cmocka_unit_test(a_run_that_was_cut_short_is_not_taken_for_a_short_one),
        cmocka_unit_test(a_job_may_outlast_its_prediction),
        cmocka_unit_test(another_engine_can_be_taught_the_same),
        cmocka_unit_test(waiting_jobs_gain_from_a_run_that_ends),
        cmocka_unit_test(no_job_ranks_as_shorter_than_its_usual_time),
        cmocka_unit_test(later_runs_do_not_cover_decoys_up),
        cmocka_unit_test(an_overdue_job_books_but_backfills_in_its_turn),
        cmocka_unit_test(the_longest_wait_of_a_year_sets_when_jobs_are_overdue),
        cmocka_unit_test(the_estimated_start_goes_by_likely_times),
        cmocka_unit_test(a_run_cannot_be_hidden_by_a_requeue),
    };
    return cmocka_run_group_tests_name("prediction", tests, NULL, NULL);
}
