/* Who is first in a user's line, and who goes to the back. */
#include "stage.h"

#include <string.h>

#define BOX "nodes: [{names: box, cores: 4}]\n"

static const char *const presets[] = {"fair",      "smart",      "fcfs",        "easy",
                                      "easy-sjbf", "easy-exact", "conservative"};

static struct stage *stage_under(const char *preset)
{
    g_autofree char *policy = g_strconcat(BOX "extends: ", preset, NULL);
    return stage_new(policy);
}

static bool is_overdue(struct stage *stage, int64_t job_id)
{
    return view_of(stage, job_id).priority.factors[FACTOR_URGENCY] == 1;
}

static void only_the_first_in_line_becomes_overdue(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_under("fair");
    submit(stage, .cpus = 4, .time_limit_s = 9 * DAY_S, .user = "bob");
    submit(stage, .cpus = 4);
    submit(stage, .cpus = 1);
    wait_until(stage, 4 * HOUR_S - 1);
    assert_false(is_overdue(stage, 2));
    wait_until(stage, 2 * DAY_S);
    assert_true(is_overdue(stage, 2));
    assert_false(is_overdue(stage, 3));

    apply(stage, (struct event){EVENT_CANCEL, .job_id = 2});
    reload(stage, BOX "extends: fair");
    wait_until(stage, 2 * DAY_S + 4 * HOUR_S - 1);
    assert_false(is_overdue(stage, 3));
    wait_until(stage, 2 * DAY_S + 4 * HOUR_S);
    assert_true(is_overdue(stage, 3));
}

/* Whether a job is overdue after this wait, once two users have each waited so long. */
static bool is_overdue_after(int64_t longest_s, int64_t wait_s)
{
    g_autoptr(Stage) stage = stage_under("fair");
    submit(stage, .cpus = 4, .time_limit_s = 99 * DAY_S, .user = "cy");
    submit(stage, .cpus = 2);
    submit(stage, .cpus = 2, .user = "bob");
    for (int64_t job_id = 1; job_id <= 3; job_id++)
        finish(stage, longest_s, job_id);
    submit(stage, .cpus = 4, .time_limit_s = 9 * DAY_S, .user = "cy");
    submit(stage, .cpus = 4);
    wait_until(stage, longest_s + wait_s);
    return is_overdue(stage, 5);
}

static void fair_is_more_patient_where_waits_are_long(void **state G_GNUC_UNUSED)
{
    assert_false(is_overdue_after(100 * HOUR_S, 8 * HOUR_S - 1));
    assert_true(is_overdue_after(100 * HOUR_S, 8 * HOUR_S));
    assert_false(is_overdue_after(30 * DAY_S, 20 * HOUR_S - 1));
    assert_true(is_overdue_after(30 * DAY_S, 20 * HOUR_S));
}

#define NINE_TO_ONE                                                                                \
    "extends: fair\n"                                                                              \
    "accounts: {big: {shares: 9, users: [bo]}, small: {users: [ada, cy, di]}}\n"

/* Ada's second job, number 2, starts overdue at 5:00 for ten hours. Cy's has waited since 4:00, and
 * so many of Bo's since 4:30, each for five hours of the whole box. */
static struct stage *after_an_overdue_start(const char *policy, int count, const char *partition)
{
    struct stage *stage = stage_new(policy);
    submit(stage, .user = "ada", .cpus = 4, .time_limit_s = 6 * HOUR_S);
    submit(stage, .user = "ada", .cpus = 4, .time_limit_s = 10 * HOUR_S);
    wait_until(stage, 4 * HOUR_S);
    submit(stage, .user = "cy", .cpus = 4, .time_limit_s = 5 * HOUR_S);
    wait_until(stage, 4 * HOUR_S + 30 * MINUTE_S);
    for (int i = 0; i < count; i++)
        submit(stage, .user = "bo", .cpus = 4, .time_limit_s = 5 * HOUR_S, .partition = partition);
    finish(stage, 5 * HOUR_S, 1);
    assert_int_equal(view_of(stage, 2).state, JOB_RUNNING);
    return stage;
}

static void check_is_overdue_from(struct stage *stage, int64_t job_id, int64_t time_s)
{
    wait_until(stage, time_s - 1);
    assert_false(is_overdue(stage, job_id));
    wait_until(stage, time_s);
    assert_true(is_overdue(stage, job_id));
}

static void a_clock_is_set_back_only_for_work_that_others_have_waiting(void **state G_GNUC_UNUSED)
{
    const struct {
        const char *policy;
        int count;
        const char *partition;
        int64_t overdue_s;
    } cases[] = {
        {BOX NINE_TO_ONE, 0, NULL, 8 * HOUR_S},
        {BOX NINE_TO_ONE, 3, NULL, 11 * HOUR_S},
        {BOX NINE_TO_ONE "limits: [{where: {user: bo}, per: user, cpus: 2, soft: true}]", 3, NULL,
         8 * HOUR_S},
        {"nodes: [{names: box, cores: 4}, {names: far, cores: 4}]\n" NINE_TO_ONE
         "partitions: {main: {default: true, nodes: box}, far: {nodes: far}}",
         3, "far", 8 * HOUR_S},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Stage) stage =
            after_an_overdue_start(cases[i].policy, cases[i].count, cases[i].partition);
        check_is_overdue_from(stage, 3, cases[i].overdue_s);
    }
}

static void a_newcomer_goes_behind_those_who_were_set_back(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = after_an_overdue_start(BOX NINE_TO_ONE, 5, NULL);
    reload(stage, BOX NINE_TO_ONE);
    submit(stage, .user = "di", .cpus = 1);
    check_is_overdue_from(stage, stage->last_id, 13 * HOUR_S);
    assert_true(is_overdue(stage, 3));
}

#define TWO_PARTITIONS BOX "extends: fair\npartitions: {main: {}, other: {}}\nqos: {long: {}}"

static void each_partition_and_qos_has_a_line(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(TWO_PARTITIONS);
    submit(stage, .cpus = 4, .time_limit_s = 9 * DAY_S, .user = "bob");
    submit(stage, .cpus = 4);
    submit(stage, .cpus = 4, .partition = "other");
    submit(stage, .cpus = 4, .qos = "long");
    submit(stage, .cpus = 4, .account = "made-up");
    wait_until(stage, 4 * HOUR_S);
    for (int64_t job_id = 2; job_id <= 5; job_id++)
        assert_int_equal(is_overdue(stage, job_id), job_id < 5);
}

static void a_job_that_changes_lines_brings_no_time_along(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage = stage_new(TWO_PARTITIONS);
    submit(stage, .cpus = 4, .time_limit_s = 9 * DAY_S, .user = "bob");
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S);
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S);
    wait_until(stage, DAY_S);
    struct job_request moved = {
        .user = "ada", .cpus = 4, .time_limit_s = HOUR_S, .partition = "other"};
    apply(stage, (struct event){EVENT_UPDATE, .job_id = 3, .request = &moved});
    check_is_overdue_from(stage, 3, DAY_S + 4 * HOUR_S);
}

/* Ada has had the box alone for ten days, and her run has a day left, when her second job comes. */
static void a_heavy_user_waits_for_their_run_and_for_what_they_owe(void **state G_GNUC_UNUSED)
{
    const struct {
        int count; /* of Bob's jobs of ten hours */
        const char *more;
        int64_t wait_h;
    } cases[] = {
        {0, "", 4},
        {2, "", 24 + 54},   /* 2.7 times his backlog */
        {50, "", 24 + 264}, /* what she will have had */
        {50, "accounts: {lab: {users: {ada: 2, bob: 1}}}", 24 + 132},
        {50, "accounts: {a: {users: ada}, top: {shares: 3}, b: {parent: top, users: bob}}",
         24 + 4 * (24 + 48)}, /* four times her work */
        {50, "accounts: {lab: {users: [ada, bob], user_shares: parent}}", 4},
        {50, "limits: [{where: {user: bob}, per: user, cpus: 2, soft: true}]", 4},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *policy =
            g_strconcat(BOX "extends: fair\nfairshare: {half_life: 0}\n", cases[i].more, NULL);
        g_autoptr(Stage) stage = stage_new(policy);
        submit(stage, .cpus = 4, .time_limit_s = 11 * DAY_S);
        wait_until(stage, 10 * DAY_S);
        for (int count = 0; count < cases[i].count; count++)
            submit(stage, .user = "bob", .cpus = 4, .time_limit_s = 10 * HOUR_S);
        submit(stage, .cpus = 4, .time_limit_s = 2 * DAY_S);
        reload(stage, policy);
        struct explanation why = {0};
        engine_explain(stage->engine, stage->last_id, NULL, &why);
        assert_int_equal(strstr(why.text, "becomes overdue only at") != NULL, cases[i].wait_h > 4);
        explanation_release(&why);
        check_is_overdue_from(stage, stage->last_id, 10 * DAY_S + cases[i].wait_h * HOUR_S);
    }
}

/* Ada's job has become first in line as a smaller one, or under an account that has had nothing. */
static void an_update_escapes_no_deferral(void **state G_GNUC_UNUSED)
{
    const struct job_request wanted = {
        .user = "ada", .account = "lab", .cpus = 4, .time_limit_s = 2 * DAY_S};
    const struct job_request disguises[] = {
        wanted,
        {.account = "lab", .cpus = 1, .time_limit_s = MINUTE_S},
        {.account = "course", .cpus = 4, .time_limit_s = 2 * DAY_S},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(disguises); i++) {
        g_autoptr(Stage) stage =
            stage_new(BOX "extends: fair\nfairshare: {half_life: 0}\n"
                          "accounts: {lab: {users: [ada, bob]}, course: {users: ada}}");
        submit(stage, .account = "lab", .cpus = 4, .time_limit_s = 11 * DAY_S);
        wait_until(stage, 10 * DAY_S);
        for (int count = 0; count < 50; count++)
            submit(stage, .user = "bob", .cpus = 4, .time_limit_s = 10 * HOUR_S);
        submit_only(stage, disguises[i]);
        apply(stage, (struct event){EVENT_UPDATE, .job_id = stage->last_id, .request = &wanted});
        check_is_overdue_from(stage, stage->last_id, 10 * DAY_S + (24 + 264) * HOUR_S);
    }
}

/* Ada has had the box for a day, and Bob for so long. Each of her jobs is in a line of its own. */
static void a_user_who_is_ahead_waits_a_round_for_each_line(void **state G_GNUC_UNUSED)
{
    const struct {
        int64_t bobs_run_h;
        int64_t bobs_backlog_h;
        int64_t other_line_min;
        int64_t wait_h;
    } cases[] = {{12, 40, 120, 4 + 3 * 2},
                 {12, 4, 120, 4 + 2},
                 {12, 40, 20, 4 + 1},
                 {12, 0, 120, 4},
                 {24, 40, 120, 4}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Stage) stage = stage_new(TWO_PARTITIONS "\nfairshare: {half_life: 0}");
        submit(stage, .cpus = 4, .time_limit_s = DAY_S);
        finish(stage, DAY_S, 1);
        submit(stage, .cpus = 4, .time_limit_s = DAY_S, .user = "bob");
        finish(stage, DAY_S + cases[i].bobs_run_h * HOUR_S, 2);
        wait_until(stage, 2 * DAY_S);
        submit(stage, .cpus = 4, .time_limit_s = 9 * DAY_S, .user = "cy");
        if (cases[i].bobs_backlog_h)
            submit(stage, .cpus = 4, .time_limit_s = cases[i].bobs_backlog_h * HOUR_S,
                   .user = "bob");
        submit(stage, .cpus = 4, .time_limit_s = cases[i].other_line_min * MINUTE_S);
        submit(stage, .cpus = 4, .time_limit_s = 2 * HOUR_S, .partition = "other");
        check_is_overdue_from(stage, stage->last_id, 2 * DAY_S + cases[i].wait_h * HOUR_S);
    }
}

/* Four users have filled the box, and so many of them each have five hours of it waiting when Ada's
 * first job starts overdue. That takes a quarter of the box for an hour, and her second all. */
static void a_small_job_leaves_the_rest_of_its_turn_to_the_next(void **state G_GNUC_UNUSED)
{
    const char *const users[] = {"bob", "cy", "di", "ed"};
    const struct {
        int64_t start_h;
        int waiting_count;
        int64_t overdue_h;
    } cases[] = {
        {15, 4, 16},
        {15, 3, 19}, /* overdue jobs do not fill the box */
        {10, 4, 14}, /* her demand has not lasted */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Stage) stage = stage_new(BOX "extends: fair\nscheduling: {slack: 0}");
        for (int user = 0; user < 4; user++)
            submit(stage, .cpus = 1, .time_limit_s = DAY_S, .user = users[user]);
        submit(stage, .cpus = 1, .time_limit_s = HOUR_S);
        submit(stage, .cpus = 4, .time_limit_s = HOUR_S);
        wait_until(stage, (cases[i].start_h - 1) * HOUR_S);
        for (int user = 0; user < cases[i].waiting_count; user++)
            submit(stage, .cpus = 4, .time_limit_s = 5 * HOUR_S, .user = users[user]);
        finish(stage, cases[i].start_h * HOUR_S, 1);
        assert_int_equal(view_of(stage, 5).state, JOB_RUNNING);
        reload(stage, BOX "extends: fair\nscheduling: {slack: 0}");
        check_is_overdue_from(stage, 6, cases[i].overdue_h * HOUR_S);
    }
}

static bool stays_overdue_after_renice(const char *preset, int32_t old_nice, int32_t new_nice)
{
    g_autoptr(Stage) stage = stage_under(preset);
    struct job_request request = {
        .user = "ada", .cpus = 4, .time_limit_s = HOUR_S, .nice = new_nice};
    submit(stage, .cpus = 4, .time_limit_s = 9 * DAY_S, .user = "cy");
    submit(stage, .cpus = 4, .time_limit_s = HOUR_S, .nice = old_nice);
    wait_until(stage, 5 * DAY_S);
    apply(stage, (struct event){EVENT_UPDATE, .job_id = 2, .request = &request});
    return is_overdue(stage, 2);
}

static void a_job_that_was_parked_with_nice_begins_anew(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < 2; i++) {
        assert_false(stays_overdue_after_renice(presets[i], 1000000, 0));
        assert_true(stays_overdue_after_renice(presets[i], 0, 100));
        assert_true(stays_overdue_after_renice(presets[i], 0, -100));
    }
}

/* Ada is ahead, though not heavy, and her second line is deferred. Di is in her account. */
static void a_colleague_does_not_go_behind_a_deferral(void **state G_GNUC_UNUSED)
{
    g_autoptr(Stage) stage =
        stage_new("nodes: [{names: box, cores: 40}]\nextends: fair\n"
                  "partitions: {main: {}, other: {}}\naccounts: {lab: {users: '*'}}");
    submit(stage, .cpus = 2, .time_limit_s = 9 * DAY_S);
    for (int i = 0; i < 38; i++) {
        g_autofree char *user = g_strdup_printf("user%d", i);
        submit(stage, .cpus = 1, .time_limit_s = 9 * DAY_S, .user = user);
    }
    wait_until(stage, DAY_S);
    submit(stage, .cpus = 40, .time_limit_s = 2 * DAY_S, .user = "bob");
    submit(stage, .cpus = 40, .time_limit_s = 2 * HOUR_S);
    submit(stage, .cpus = 40, .time_limit_s = 2 * HOUR_S, .partition = "other");
    submit(stage, .cpus = 40, .user = "di");
    check_is_overdue_from(stage, stage->last_id, DAY_S + 4 * HOUR_S);
    assert_false(is_overdue(stage, stage->last_id - 1));
}

static void a_job_that_requeues_itself_goes_to_the_back(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++) {
        g_autoptr(Stage) stage = stage_under(presets[i]);
        submit(stage, .cpus = 4);
        submit(stage, .cpus = 4, .user = "bob");
        wait_until(stage, 90);
        apply(stage, (struct event){EVENT_REQUEUE, .job_id = 1});
        finish(stage, 90, 1);
        assert_non_null(view_of(stage, 2).run);
    }
}

/* Returns whether Ada's job, which is the older, still starts first after the update. */
static bool keeps_its_place(const char *preset, int32_t old_cpus, int64_t old_limit_s)
{
    g_autoptr(Stage) stage = stage_under(preset);
    struct job_request request = {.user = "ada", .cpus = 3, .time_limit_s = HOUR_S};
    submit(stage, .cpus = 4, .time_limit_s = 9 * DAY_S, .user = "cy");
    submit(stage, .cpus = old_cpus, .time_limit_s = old_limit_s);
    wait_until(stage, 5 * DAY_S);
    submit(stage, .cpus = 3, .time_limit_s = HOUR_S, .user = "bob");
    wait_until(stage, 5 * DAY_S + MINUTE_S);
    apply(stage, (struct event){EVENT_UPDATE, .job_id = 2, .request = &request});
    finish(stage, 5 * DAY_S + HOUR_S, 1);
    return view_of(stage, 2).run != NULL;
}

static void an_update_that_asks_for_more_goes_to_the_back(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(presets); i++) {
        assert_false(keeps_its_place(presets[i], 1, HOUR_S));
        assert_false(keeps_its_place(presets[i], 4, MINUTE_S));
        assert_true(keeps_its_place(presets[i], 4, DAY_S));
    }
}

int run_line_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_first_in_line_becomes_overdue),
        cmocka_unit_test(fair_is_more_patient_where_waits_are_long),
        cmocka_unit_test(a_clock_is_set_back_only_for_work_that_others_have_waiting),
        cmocka_unit_test(a_newcomer_goes_behind_those_who_were_set_back),
        cmocka_unit_test(each_partition_and_qos_has_a_line),
        cmocka_unit_test(a_job_that_changes_lines_brings_no_time_along),
        cmocka_unit_test(a_heavy_user_waits_for_their_run_and_for_what_they_owe),
        cmocka_unit_test(an_update_escapes_no_deferral),
        cmocka_unit_test(a_user_who_is_ahead_waits_a_round_for_each_line),
        cmocka_unit_test(a_small_job_leaves_the_rest_of_its_turn_to_the_next),
        cmocka_unit_test(a_job_that_was_parked_with_nice_begins_anew),
        cmocka_unit_test(a_colleague_does_not_go_behind_a_deferral),
        cmocka_unit_test(a_job_that_requeues_itself_goes_to_the_back),
        cmocka_unit_test(an_update_that_asks_for_more_goes_to_the_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
