/* The local launcher with no scheduler around it. This program serves as its shepherd too. */
#include "daemon/drivers/direct/local/local.h"
#include "daemon/drivers/direct/local/shepherd_main.h"
#include "daemon/drivers/direct/local/spool.h"
#include "formats/policy_file.h"
#include "os/hook.h"
#include "support/check.h"
#include "support/folder.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

struct site {
    const char *folder;
    struct event_base *loop;
    struct launcher *launcher;
    int ended;
    struct run_end end;
};

static void on_end(void *context, G_GNUC_UNUSED struct run_id id, const struct run_end *end)
{
    struct site *site = context;
    site->ended++;
    site->end = *end;
}

static void site_open(struct site *site, const char *folder)
{
    *site = (struct site){folder, event_base_new()};
    site->launcher = local_launcher_new(site->loop, folder, on_end, site, NULL);
    assert_non_null(site->launcher);
}

static void site_close(struct site *site)
{
    launcher_free(site->launcher);
    event_base_free(site->loop);
}

static bool launch(struct site *site, int64_t job_id, const char *line)
{
    g_autoptr(Policy) policy = policy_from_text("nodes: [{names: n, cores: 1}]", NULL, NULL);
    g_autoptr(Submission) submission = submission_new();
    submission->script = line;
    submission->directory = site->folder;
    submission->request.user = g_get_user_name();
    struct node_share share = {0, 1, {1}};
    struct run run = {.number = 1, .time_limit_s = 60, .amounts = {1, 100, 0, 1}};
    struct launch launch = {job_id,    {0},    submission, &submission->request,          geteuid(),
                            getegid(), policy, &run,       &(struct placement){&share, 1}};
    return launcher_launch(site->launcher, &launch, NULL);
}

static void await_ends(struct site *site, int count)
{
    while (site->ended < count)
        assert_int_equal(event_base_loop(site->loop, EVLOOP_ONCE), 0);
}

static void an_end_is_kept_until_it_is_forgotten(void **state)
{
    struct site site;
    struct run_end end;
    site_open(&site, *state);
    launcher_ready(site.launcher);
    assert_true(launch(&site, 1, "exit 3"));
    assert_false(launch(&site, 1, "exit 4"));
    await_ends(&site, 1);
    assert_int_equal(site.end.outcome, JOB_FAILED);
    site_close(&site);

    site_open(&site, *state);
    assert_int_equal(launcher_adopt(site.launcher, (struct run_id){1, 1}, &end), ADOPTED_ENDED);
    assert_int_equal(end.exit_code, 3);
    assert_true(end.end_s > 0 && end.run_ms > 0);
    site_close(&site);
}

static void a_stop_right_after_the_launch_is_not_lost(void **state)
{
    struct site site;
    site_open(&site, *state);
    launcher_ready(site.launcher);
    for (int id = 1; id <= 20; id++) {
        assert_true(launch(&site, id, "exec sleep 300"));
        launcher_stop(site.launcher, (struct run_id){id, 1}, 100);
        await_ends(&site, id);
        assert_int_equal(site.end.outcome, JOB_CANCELLED);
        assert_int_equal(site.end.signal, SIGTERM);
    }
    site_close(&site);
}

static void a_launch_that_was_cut_short_can_be_made_again(void **state)
{
    struct site site;
    struct run_end end;
    site_open(&site, *state);
    launcher_ready(site.launcher);
    site_close(&site);
    struct spool *spool = spool_open(*state, NULL);
    struct run_plan plan = {"A=b", (char *)spool_boot_id(spool), "", geteuid(), .grant = {"", ""}};
    assert_true(spool_add(spool, (struct run_id){2, 1}, &plan, "true", NULL));
    spool_free(spool);

    site_open(&site, *state);
    assert_int_equal(launcher_adopt(site.launcher, (struct run_id){1, 1}, &end),
                     ADOPTED_UNRECORDED);
    assert_int_equal(launcher_adopt(site.launcher, (struct run_id){2, 1}, &end),
                     ADOPTED_NEVER_LAUNCHED);
    launcher_ready(site.launcher);
    assert_true(launch(&site, 2, "true"));
    await_ends(&site, 1);
    assert_int_equal(site.end.outcome, JOB_COMPLETED);
    site_close(&site);
}

/* The scheduler may be killed again before it has stored the loss. */
static void a_run_lost_to_a_reboot_stays_lost(void **state)
{
    spool_free(spool_open(*state, NULL));
    g_autofree char *boot = g_build_filename(*state, "spool", "boot", NULL);
    assert_true(g_file_set_contents(boot, "earlier", -1, NULL));
    for (int start = 0; start < 2; start++) {
        struct site site;
        struct run_end end;
        site_open(&site, *state);
        assert_int_equal(launcher_adopt(site.launcher, (struct run_id){1, 1}, &end), ADOPTED_ENDED);
        assert_int_equal(end.outcome, JOB_NODE_FAIL);
        launcher_ready(site.launcher);
        site_close(&site);
    }
}

static void a_reused_pid_is_not_signalled(G_GNUC_UNUSED void **state)
{
    struct process earlier_owner;
    assert_true(process_read(getpid(), &earlier_owner));
    earlier_owner.start_ticks--;
    process_signal(&earlier_owner, SIGKILL);
    g_autoptr(GArray) strays = process_strays(geteuid(), &earlier_owner, "METE_RUN=none");
    assert_int_equal(strays->len, 0);
}

static void collect(void *context, const char *message)
{
    g_ptr_array_add(context, g_strdup(message));
}

static void every_call_of_the_hook_is_made(G_GNUC_UNUSED void **state)
{
    struct event_base *loop = event_base_new();
    g_autoptr(GPtrArray) complaints = g_ptr_array_new_with_free_func(g_free);
    struct hook *hook = hook_new(loop, collect);
    for (int i = 0; i < 10; i++)
        hook_run(hook, "read text; test -z \"$HOME\" && exit $((text + BASE))",
                 (const char *[]){"BASE=40", NULL}, "2\n", complaints, NULL);
    while (complaints->len < 10)
        event_base_loop(loop, EVLOOP_ONCE);
    for (guint i = 0; i < complaints->len; i++)
        assert_contains(complaints->pdata[i], "exit status 42");
    hook_free(hook);
    event_base_free(loop);
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], "shepherd") == 0) {
        shepherd_main(argv[2]);
        return 0;
    }
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(an_end_is_kept_until_it_is_forgotten),
        TEST_IN_FOLDER(a_stop_right_after_the_launch_is_not_lost),
        TEST_IN_FOLDER(a_launch_that_was_cut_short_can_be_made_again),
        TEST_IN_FOLDER(a_run_lost_to_a_reboot_stays_lost),
        cmocka_unit_test(a_reused_pid_is_not_signalled),
        cmocka_unit_test(every_call_of_the_hook_is_made),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
