/* Estimates and advice for jobs that are yet to be submitted, and in queues too long to copy. */
#include "stage.h"

#define ONE_NODE "nodes: [{names: n1, cores: 4}]\n"
#define LONG_QUEUE 52000

static void assert_advice(GPtrArray *advice, const char *expected)
{
    g_ptr_array_add(advice, NULL);
    g_autofree char *text = g_strjoinv(" ", (char **)advice->pdata);
    g_ptr_array_unref(advice);
    assert_string_equal(text, expected);
}

static void assert_prospect(struct stage *stage, struct job_request request, int64_t start_s,
                            const char *advice)
{
    request.user = request.user ? request.user : "ada";
    struct prospect prospect = engine_prospect(stage->engine, &(struct new_job){request});
    assert_int_equal(prospect.start_s, start_s);
    assert_advice(prospect.advice, advice);
}

static void submit_many(struct stage *stage, int count, struct job_request request)
{
    for (int i = 0; i < count; i++) {
        submit_only(stage, request);
        request.array_index += request.array_id != 0;
    }
    tick(stage);
}

static void the_change_that_starts_soonest_comes_first(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new("nodes: [{names: n1, cores: 4}, {names: n2, cores: 4}]\n"
                  "partitions: {main: {nodes: n1, default: true}, spare: {nodes: n2}}");
    assert_prospect(stage, (struct job_request){.cpus = 4, .time_limit_s = HOUR_S}, 0, "");
    submit(stage, .cpus = 2, .time_limit_s = 5 * HOUR_S);
    submit(stage, .cpus = 2, .time_limit_s = 2 * HOUR_S);
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S, .partition = "spare");
    assert_prospect(stage, (struct job_request){.cpus = 4, .time_limit_s = HOUR_S}, 5 * HOUR_S,
                    "In partition `spare` it would start in about 1h. "
                    "With 2 CPUs it would start in about 2h.");
    assert_decided(stage, "start 1 on n1; start 2 on n1; start 3 on n2");
}

static void advice_names_a_higher_price(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(
        "nodes: [{names: n1, cores: 4}, {names: n2, cores: 4}]\n"
        "partitions: {main: {nodes: n1}, paid: {nodes: n2, payment: postpaid, rates: {cpu: 50}}}");
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S);
    assert_prospect(stage, (struct job_request){.cpus = 1, .time_limit_s = HOUR_S}, HOUR_S,
                    "In partition `paid`, for 50 units an hour in place of 0, it would start now.");
}

static void a_shorter_limit_may_fit_a_gap_to_come(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new(ONE_NODE "reservations: {repair: {start: 9000, end: 36000, nodes: n1}}");
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S);
    assert_prospect(stage, (struct job_request){.cpus = 1, .time_limit_s = 4 * HOUR_S}, 36000,
                    "With a limit of 1h it would start in about 1h.");
}

static void every_job_of_a_long_queue_has_an_estimate(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE);
    submit_many(stage, LONG_QUEUE, (struct job_request){.cpus = 1});
    submit(stage, .cpus = 1, .user = "bob");
    int64_t asked_alone_s = engine_estimated_start_s(stage->engine, 30001);
    for (int64_t job_id = 5; job_id <= LONG_QUEUE + 1; job_id++) {
        int64_t start_s = (job_id - 1) / 4 * 100;
        int64_t slack_s = job_id < 4000 ? 0 : 100;
        assert_in_range(engine_estimated_start_s(stage->engine, job_id), start_s - slack_s,
                        start_s + slack_s);
    }
    assert_int_equal(engine_estimated_start_s(stage->engine, 30001), asked_alone_s);
    struct prospect prospect =
        engine_prospect(stage->engine, &(struct new_job){{.user = "cy", .cpus = 1}});
    assert_in_range(prospect.start_s, LONG_QUEUE * 25 - 100, LONG_QUEUE * 25 + 100);
    assert_advice(prospect.advice, "");
}

static void advice_is_given_behind_a_long_queue(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE);
    submit_many(stage, LONG_QUEUE, (struct job_request){.cpus = 3, .time_limit_s = HOUR_S});
    submit(stage, .cpus = 2, .time_limit_s = HOUR_S, .user = "bob");
    assert_advice(engine_advise(stage->engine, LONG_QUEUE + 1), "With 1 CPU it would start now.");
}

static void a_throttled_array_drains_at_its_own_rate(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE);
    submit(stage, .cpus = 2, .time_limit_s = 1000 * DAY_S, .user = "bob");
    submit_many(stage, 8000, (struct job_request){.cpus = 1, .array_id = 2, .array_throttle = 1});
    assert_int_equal(engine_estimated_start_s(stage->engine, 8001), 7999 * 100);
}

static void a_job_is_not_estimated_before_one_that_it_waits_for(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE "qos: {high: {boost: 1}}");
    submit_many(stage, 8000, (struct job_request){.cpus = 4});
    struct dependency terms[] = {{AFTER_ANY, 3}, {AFTER_ANY, 8000}};
    submit(stage, .cpus = 1, .qos = "high", .dependencies = &terms[0], .dependency_count = 1);
    submit(stage, .cpus = 1, .qos = "high", .dependencies = &terms[1], .dependency_count = 1);
    assert_int_equal(engine_estimated_start_s(stage->engine, 8001), 300);
    assert_true(engine_estimated_start_s(stage->engine, 8002) == TIME_NONE);
}

static void a_job_with_no_nodes_up_has_no_estimate(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new("nodes: [{names: n1, cores: 4}, {names: n2, cores: 4}]");
    apply(stage, (struct event){EVENT_NODE, .name = "n2", .drained = true});
    submit_many(stage, 8000, (struct job_request){.cpus = 4});
    submit(stage, .cpus = 8);
    assert_true(engine_estimated_start_s(stage->engine, 8001) == TIME_NONE);
}

static void a_rough_start_heeds_reservations(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new("nodes: [{names: n1, cores: 4}, {names: n2, cores: 4}, {names: n3, cores: 4}]\n"
                  "reservations: {ever: {nodes: n3}, long: {start: 0, end: 9000000, nodes: n2}}");
    submit_many(stage, 8000, (struct job_request){.cpus = 4});
    assert_prospect(stage, (struct job_request){.cpus = 8, .time_limit_s = 60}, 9000000, "");
    submit(stage, .cpus = 8);
    submit(stage, .cpus = 12);
    assert_int_equal(engine_estimated_start_s(stage->engine, 8001), 9000000);
    assert_true(engine_estimated_start_s(stage->engine, 8002) == TIME_NONE);
}

static void no_early_end_shortens_a_fixed_wait(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new(ONE_NODE "reservations: {repair: {start: 9000, end: 36000, nodes: n1}}");
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S);
    submit(stage, .cpus = 1, .begin_s = 5000);
    struct dependency terms[] = {{AFTER_OK, 2},
                                 {AFTER_START, 1, .delay_s = 600},
                                 {AFTER_ANY, 1},
                                 {AFTER_START, 2, .delay_s = 4000}};
    const struct {
        struct job_request request;
        int64_t soonest_s;
    } cases[] = {
        {{.time_limit_s = 60}, 0},
        {{.time_limit_s = 3 * HOUR_S}, 36000},
        {{.time_limit_s = 60, .dependencies = terms, .dependency_count = 2}, 5000},
        {{.time_limit_s = 60,
          .dependencies = terms,
          .dependency_count = 2,
          .any_dependency_suffices = true},
         600},
        {{.time_limit_s = 60, .dependencies = terms + 2, .dependency_count = 1}, 0},
        {{.time_limit_s = 60, .dependencies = terms + 3, .dependency_count = 1}, 36000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct job_request request = cases[i].request;
        request.user = "ada";
        request.cpus = 1;
        struct prospect prospect = engine_prospect(stage->engine, &(struct new_job){request});
        g_ptr_array_unref(prospect.advice);
        assert_int_equal(prospect.soonest_s, cases[i].soonest_s);
        submit_many(stage, 1, request);
        assert_int_equal(engine_soonest_start_s(stage->engine, stage->last_id), cases[i].soonest_s);
    }
}

/* Three jobs of 2 CPUs that have each run so long. */
static void teach(struct stage *stage, int64_t run_s)
{
    for (int i = 0; i < 3; i++) {
        submit(stage, .cpus = 2, .time_limit_s = 3 * HOUR_S);
        finish(stage, stage->now_s + run_s, stage->last_id);
    }
}

static void no_limit_is_advised_that_like_jobs_have_outlasted(void **state G_GNUC_UNUSED)
{
    for (int64_t run_min = 90; run_min <= 91; run_min++) {
        g_autoptr(Stage) stage = stage_new(ONE_NODE "extends: easy");
        engine_learn_run_times(stage->engine);
        teach(stage, run_min * MINUTE_S);
        submit(stage, .cpus = 2, .time_limit_s = 2 * HOUR_S, .user = "bob");
        submit(stage, .cpus = 4, .time_limit_s = HOUR_S, .user = "bob");
        assert_prospect(stage, (struct job_request){.cpus = 2, .time_limit_s = 3 * HOUR_S},
                        stage->now_s + 3 * HOUR_S,
                        run_min == 90 ? "With a limit of 1h30m it would start now."
                                      : "With a limit of 2h it would start now.");
    }
    g_autoptr(Stage) stage = stage_new(ONE_NODE "extends: easy");
    engine_learn_run_times(stage->engine);
    teach(stage, 100 * MINUTE_S);
    submit(stage, .cpus = 2, .time_limit_s = 95 * MINUTE_S, .user = "bob");
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S, .user = "bob");
    assert_prospect(stage, (struct job_request){.cpus = 2, .time_limit_s = 3 * HOUR_S},
                    stage->now_s + 155 * MINUTE_S, "");
}

static void advice_on_several_nodes_says_what_each_gets(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new("nodes: [{names: 'n[1-2]', cores: 8, memory: 64G, gpus: 4}]");
    submit(stage, .cpus = 2, .nodes = 2, .gpus = 4, .memory_basis = MEMORY_PER_NODE,
           .memory_mib = 40 << 10, .time_limit_s = HOUR_S);
    struct job_request request = {
        .cpus = 2, .nodes = 2, .memory_basis = MEMORY_PER_NODE, .memory_mib = 50 << 10};
    assert_prospect(stage, request, HOUR_S, "With 24G of memory on each node it would start now.");
    request.memory_basis = MEMORY_TOTAL;
    assert_prospect(stage, request, HOUR_S,
                    "With 48G of memory, or 24G of memory on each node, it would start now.");
    request.memory_mib = 1024;
    request.gpus = 6;
    assert_prospect(stage, request, HOUR_S,
                    "With 4 GPUs, or 2 GPUs on each node, it would start now.");
}

static void assert_advice_on(struct stage *stage, struct new_job job, const char *advice)
{
    job.request.user = "ada";
    assert_advice(engine_prospect(stage->engine, &job).advice, advice);
}

static void a_job_of_whole_nodes_is_advised_to_take_fewer(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new("nodes: [{names: 'n[1-4]', cores: 8, gpus: 2}]");
    submit(stage, .cpus = 1, .time_limit_s = HOUR_S);
    struct job_request request = {.cpus = 32, .nodes = 4, .gpus = 8, .exclusive = true};
    assert_advice_on(
        stage, (struct new_job){request, {.tasks = 32, .tasks_per_node = 8, .gpus_per_node = 2}},
        "With 3 nodes, and so 24 CPUs and 6 GPUs, it would start now.");
    assert_advice_on(stage, (struct new_job){request, {.tasks = 32}},
                     "With 3 nodes and 24 tasks and 6 GPUs, and so 24 CPUs, it would start now.");
}

static void advice_keeps_to_the_options_that_gave_the_size(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new("nodes: [{names: n1, cores: 32, memory: 64G, gpus: 4}]");
    submit(stage, .cpus = 13, .memory_basis = MEMORY_TOTAL, .memory_mib = 32 << 10,
           .time_limit_s = HOUR_S);
    struct job_request request = {.cpus = 32, .memory_basis = MEMORY_TOTAL, .memory_mib = 1024};
    assert_advice_on(stage, (struct new_job){request, {.tasks = 4, .cpus_per_task = 8}},
                     "With 16 CPUs in 2 tasks it would start now.");
    request.memory_mib = 64 << 10;
    assert_advice_on(
        stage,
        (struct new_job){request, {.tasks = 1, .cpus_per_task = 32, .memory_per_cpu_mib = 2048}},
        "With 16 CPUs, and so 32G of memory, it would start now.");
    request.gpus = 4;
    assert_advice_on(
        stage,
        (struct new_job){request, {.tasks = 1, .cpus_per_gpu = 8, .memory_per_gpu_mib = 16 << 10}},
        "With 2 GPUs, and so 16 CPUs and 32G of memory, it would start now.");
}

static void the_first_task_of_a_new_array_may_be_a_scout(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new(ONE_NODE "priority: {weights: {urgency: 1000}, scout_from: 8}");
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S, .user = "bob");
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S, .user = "cy");
    for (int32_t tasks = 7; tasks <= 8; tasks++) {
        struct new_job job = {{.user = "ada", .cpus = 4, .time_limit_s = 2 * HOUR_S},
                              .array_tasks = tasks};
        struct prospect prospect = engine_prospect(stage->engine, &job);
        g_ptr_array_unref(prospect.advice);
        assert_int_equal(prospect.start_s, tasks == 8 ? HOUR_S : 2 * HOUR_S);
    }
}

static void an_estimate_does_not_outlive_the_end_that_it_expected(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(ONE_NODE);
    engine_learn_run_times(stage->engine);
    teach(stage, 2);
    submit(stage, .cpus = 2, .time_limit_s = 3 * HOUR_S);
    submit(stage, .cpus = 4);
    assert_int_equal(engine_estimated_start_s(stage->engine, 5), 8);
    wait_until(stage, 10);
    assert_int_equal(engine_estimated_start_s(stage->engine, 5), 6 + 3 * HOUR_S);
}

int run_prospect_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_change_that_starts_soonest_comes_first),
        cmocka_unit_test(advice_names_a_higher_price),
        cmocka_unit_test(a_shorter_limit_may_fit_a_gap_to_come),
        cmocka_unit_test(every_job_of_a_long_queue_has_an_estimate),
        cmocka_unit_test(advice_is_given_behind_a_long_queue),
        cmocka_unit_test(a_throttled_array_drains_at_its_own_rate),
        cmocka_unit_test(a_job_is_not_estimated_before_one_that_it_waits_for),
        cmocka_unit_test(a_job_with_no_nodes_up_has_no_estimate),
        cmocka_unit_test(a_rough_start_heeds_reservations),
        cmocka_unit_test(no_early_end_shortens_a_fixed_wait),
        cmocka_unit_test(no_limit_is_advised_that_like_jobs_have_outlasted),
        cmocka_unit_test(advice_on_several_nodes_says_what_each_gets),
        cmocka_unit_test(a_job_of_whole_nodes_is_advised_to_take_fewer),
        cmocka_unit_test(advice_keeps_to_the_options_that_gave_the_size),
        cmocka_unit_test(the_first_task_of_a_new_array_may_be_a_scout),
        cmocka_unit_test(an_estimate_does_not_outlive_the_end_that_it_expected),
    };
    return cmocka_run_group_tests_name("prospect", tests, NULL, NULL);
}
