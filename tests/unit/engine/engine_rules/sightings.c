/* Runs that another launcher reports. */
#include "stage.h"

#define PAID_NODES                                                                                 \
    "nodes: [{names: 'n[1-2]', cores: 4}]\n"                                                       \
    "partitions: {main: {payment: prepaid, max_time: 2h}}\n"                                       \
    "accounts: {lab: {users: [ada], opening_balance: 100}}\n"

static void see(struct stage *stage, int64_t job_id, int64_t start_s, const char *placement,
                const struct job_request *request)
{
    struct run run = {.start_s = start_s, .time_limit_s = HOUR_S};
    apply(stage, (struct event){EVENT_SEEN_RUNNING, .job_id = job_id, .request = request,
                                .run = &run, .placement = placement});
}

static void a_start_is_charged_as_it_really_happened(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(PAID_NODES);
    submit(stage, .cpus = 2, .time_limit_s = HOUR_S);
    wait_until(stage, 100);
    see(stage, 1, 90, "n2:4:0", NULL);
    assert_int_equal(engine_view_node(stage->engine, 0).used.cores, 0);
    assert_int_equal(engine_view_node(stage->engine, 1).used.cores, 4);
    assert_int_equal(bank_funds(stage->bank, "lab").held, 4 * MICRO_PER_UNIT);
    finish(stage, 90 + 900, 1);
    assert_int_equal(bank_funds(stage->bank, "lab").balance, 99 * MICRO_PER_UNIT);
}

static void a_run_that_the_policy_forbids_is_charged_too(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(PAID_NODES);
    apply(stage, (struct event){EVENT_SUBMIT, .job_id = 1, .held = true,
                                .request = &(struct job_request){
                                    .user = "ada", .cpus = 1, .time_limit_s = 1}});
    see(stage, 1, 0, "n1:4:0",
        &(struct job_request){.user = "ada", .cpus = 4, .time_limit_s = DAY_S});
    finish(stage, 900, 1);
    assert_int_equal(bank_funds(stage->bank, "lab").balance, 99 * MICRO_PER_UNIT);
}

static void a_numberless_task_keeps_its_arrays_place(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new("nodes: [{names: n1, cores: 1}]");
    submit(stage, .cpus = 1);
    struct job_request task = {.user = "ada", .cpus = 1, .array_id = 2, .array_index = 7};
    apply(stage, (struct event){EVENT_SUBMIT, .job_id = job_id_of_task(2, 7), .request = &task});
    stage->last_id = 2;
    submit(stage, .cpus = 1);
    finish(stage, 10, 1);
    assert_int_equal(view_of(stage, job_id_of_task(2, 7)).state, JOB_RUNNING);
}

int run_observed_run_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_start_is_charged_as_it_really_happened),
        cmocka_unit_test(a_run_that_the_policy_forbids_is_charged_too),
        cmocka_unit_test(a_numberless_task_keeps_its_arrays_place),
    };
    return cmocka_run_group_tests_name("sighting", tests, NULL, NULL);
}
