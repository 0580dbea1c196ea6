/* The least that a driver can be. It needs only itself and its line in a table. */
#include "daemon/api/api.h"
#include "daemon/core/scheduler.h"
#include "daemon/drivers/direct/driver.h"
#include "model/error_code.h"
#include "support/check.h"

#include <glib/gstdio.h>
#include <unistd.h>

static const struct driver_ops idle_driver_ops;

static struct driver *open_idle(struct scheduler *scheduler G_GNUC_UNUSED,
                                const struct driver_options *options G_GNUC_UNUSED,
                                GError **error G_GNUC_UNUSED)
{
    return g_memdup2(&(struct driver){&idle_driver_ops}, sizeof(struct driver));
}

static void free_idle(struct driver *driver)
{
    g_free(driver);
}

static const struct driver_ops idle_driver_ops = {"idle", .open = open_idle, .free = free_idle};

static const struct driver_ops *const drivers[] = {&direct_driver_ops, &idle_driver_ops, NULL};

static int make_folder(void **folder)
{
    *folder = g_dir_make_tmp("mete-idle-XXXXXX", NULL);
    return *folder ? 0 : -1;
}

static int remove_folder(void **folder)
{
    g_autofree char *path = *folder;
    g_autoptr(GDir) files = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; (name = g_dir_read_name(files));) {
        g_autofree char *file = g_build_filename(path, name, NULL);
        g_remove(file);
    }
    return g_rmdir(path);
}

static struct scheduler *open_with(const char *folder, const char *backend, GError **error)
{
    return scheduler_open(NULL, drivers, &(struct scheduler_options){folder, .backend = backend},
                          error);
}

static void ignore_end(void *context G_GNUC_UNUSED, int64_t job_id G_GNUC_UNUSED)
{
}

/* One round, with one call in it. */
static struct reply call(struct scheduler *scheduler, const char *name, const char *arguments)
{
    g_autoptr(Json) json = json_loads(arguments, 0, NULL);
    assert_true(scheduler_begin(scheduler, NULL));
    struct reply reply =
        api_call(scheduler, &(struct caller){geteuid(), getegid(), "ada", "lab"}, name, json);
    assert_true(scheduler_commit(scheduler, NULL));
    scheduler_act(scheduler, ignore_end, NULL);
    return reply;
}

static void assert_answers(struct scheduler *scheduler, const char *name, const char *arguments,
                           const char *key, const char *value)
{
    struct reply reply = call(scheduler, name, arguments);
    assert_string_equal(reply.error ? reply.error->message : "", "");
    if (key)
        assert_string_equal(json_text_at(reply.result, key), value);
    reply_release(&reply);
}

static void submit(struct scheduler *scheduler)
{
    assert_answers(
        scheduler, "submit",
        "{\"submission\": {\"script\": \"#!/bin/sh\", \"cpus\": 1, \"directory\": \"/\"}}", NULL,
        NULL);
}

static void every_part_of_a_round_does_without_it(void **folder)
{
    struct scheduler *scheduler = open_with(*folder, "idle", NULL);
    submit(scheduler);
    assert_answers(scheduler, "why", "{\"job\": \"1\"}", "state", "RUNNING");
    assert_answers(scheduler, "policy", "{}", "backend", "idle");
    assert_answers(scheduler, "status", "{}", NULL, NULL);
    assert_answers(scheduler, "cancel", "{\"jobs\": [\"1\"]}", NULL, NULL);
    assert_true(scheduler_idle_us(scheduler) > 0);

    struct reply reply = call(scheduler, "show", "{\"job\": \"2\"}");
    assert_true(error_is(reply.error, CODE_NO_SUCH_JOB));
    reply_release(&reply);
    scheduler_close(scheduler);
}

static void its_jobs_stay_with_it(void **folder)
{
    struct scheduler *scheduler = open_with(*folder, "idle", NULL);
    submit(scheduler);
    scheduler_close(scheduler);

    g_autoptr(GError) error = NULL;
    assert_null(open_with(*folder, "local", &error));
    assert_error_says(&error, "has unfinished jobs of --backend idle");
    scheduler = open_with(*folder, NULL, NULL);
    assert_answers(scheduler, "policy", "{}", "backend", "idle");
    assert_answers(scheduler, "show", "{\"job\": \"1\"}", "state", "RUNNING");
    scheduler_close(scheduler);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(every_part_of_a_round_does_without_it, make_folder,
                                        remove_folder),
        cmocka_unit_test_setup_teardown(its_jobs_stay_with_it, make_folder, remove_folder),
    };
    return cmocka_run_group_tests_name("idle driver", tests, NULL, NULL);
}
