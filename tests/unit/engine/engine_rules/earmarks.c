/* Room under a cap that is kept for an overdue first in line. */
#include "stage.h"

#include <string.h>

#define LAB                                                                                        \
    "extends: fair\nscheduling: {slack: 0}\nnodes: [{names: box, cores: 16}]\n"                    \
    "accounts: {lab: {users: [ada, bob]}, other: {users: [cy]}}\n"
#define CAP "limits:\n  - {per: account, where: {account: lab}, cpus: 8}\n"

static bool runs(struct stage *stage, int64_t job_id)
{
    return view_of(stage, job_id).run != NULL;
}

/* Bob's job 1 keeps Ada's job 2 out of the cap. Returns whether his next starts after this time. */
static bool is_overtaken_after(const char *policy, int64_t wait_s)
{
    g_autoptr(Stage) stage = stage_new(policy);
    submit(stage, .user = "bob", .cpus = 2, .time_limit_s = 9 * DAY_S);
    submit(stage, .user = "ada", .cpus = 8, .time_limit_s = 30 * HOUR_S);
    wait_until(stage, wait_s);
    submit(stage, .user = "bob", .cpus = 2, .time_limit_s = 9 * DAY_S);
    return runs(stage, 3);
}

static void narrow_jobs_overtake_only_until_a_job_is_long_overdue(void **state G_GNUC_UNUSED)
{
    assert_true(is_overtaken_after(LAB CAP, 16 * HOUR_S - 1));
    assert_false(is_overtaken_after(LAB CAP, 16 * HOUR_S));
}

static void no_room_is_kept_for_a_job_that_could_not_use_it(void **state G_GNUC_UNUSED)
{
    assert_true(is_overtaken_after(
        LAB CAP "reservations: {nightly: {from: '23:00', until: '23:30', cpus: 12}}", 17 * HOUR_S));
    assert_true(is_overtaken_after(LAB CAP "qos: {normal: {flags: [no_booking]}}", 17 * HOUR_S));
}

static void room_is_kept_only_from_when_a_cap_could_have_it(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(LAB CAP "  - {per: all, cpus: 12}");
    submit(stage, .user = "bob", .cpus = 2, .time_limit_s = 30 * HOUR_S);
    submit(stage, .user = "bob", .cpus = 2, .time_limit_s = 9 * DAY_S);
    submit(stage, .user = "ada", .cpus = 6, .time_limit_s = HOUR_S);
    wait_until(stage, 20 * HOUR_S);
    submit(stage, .user = "cy", .cpus = 3, .time_limit_s = 10 * HOUR_S + 1);
    submit(stage, .user = "cy", .cpus = 3, .time_limit_s = 10 * HOUR_S);
    submit(stage, .user = "bob", .cpus = 2, .time_limit_s = 10 * HOUR_S);
    for (int64_t job_id = 4; job_id <= 6; job_id++)
        assert_int_equal(runs(stage, job_id), job_id > 4);
}

static void a_job_that_waits_for_a_count_of_jobs_earmarks_nothing(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new(LAB "limits: [{per: account, cpus: 10}, {per: user, running_jobs: 1}]");
    submit(stage, .user = "ada", .cpus = 2, .time_limit_s = DAY_S);
    submit(stage, .user = "ada", .cpus = 8, .time_limit_s = HOUR_S);
    wait_until(stage, 17 * HOUR_S);
    submit(stage, .user = "bob", .cpus = 2, .time_limit_s = DAY_S);
    assert_true(runs(stage, 3));
}

static void a_job_may_backfill_in_earmarked_room(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(LAB CAP);
    submit(stage, .user = "cy", .cpus = 10, .time_limit_s = 22 * HOUR_S);
    submit(stage, .user = "ada", .cpus = 8, .time_limit_s = HOUR_S);
    wait_until(stage, 17 * HOUR_S);
    submit(stage, .user = "bob", .cpus = 2, .time_limit_s = 5 * HOUR_S + 1);
    submit(stage, .user = "bob", .cpus = 2, .time_limit_s = 5 * HOUR_S);
    assert_false(runs(stage, 3));
    assert_true(runs(stage, 4));
    struct explanation explanation = {0};
    assert_true(engine_explain(stage->engine, 3, NULL, &explanation));
    assert_non_null(strstr(explanation.text, "Kept for job 2, which is overdue: 8 CPUs."));
    explanation_release(&explanation);
}

int run_earmark_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_jobs_overtake_only_until_a_job_is_long_overdue),
        cmocka_unit_test(no_room_is_kept_for_a_job_that_could_not_use_it),
        cmocka_unit_test(room_is_kept_only_from_when_a_cap_could_have_it),
        cmocka_unit_test(a_job_that_waits_for_a_count_of_jobs_earmarks_nothing),
        cmocka_unit_test(a_job_may_backfill_in_earmarked_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
