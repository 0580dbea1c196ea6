#include "cli/job_client.h"

#include "cli/job_pages.h"
#include "cli/output.h"
#include "formats/array_json.h"
#include "formats/json_wire.h"
#include "model/error_code.h"
#include "model/job.h"
#include "protocol/state_dir.h"

#include <stdio.h>

#define IDS_AT_ONCE 1000
#define SLURM_LAG_US (INT64_C(3) * G_USEC_PER_SEC)
#define ASKING_EVERY_US (G_USEC_PER_SEC / 10)

bool require_ids(const struct command *command, int argc, GError **error)
{
    return argc > 1 ||
           usage_failure(error, "name at least one job, as in `mete %s 15`", command->name);
}

bool require_no_operands(const struct command *command, int argc, char **argv, GError **error)
{
    return argc == 1 ||
           usage_failure(error, "unexpected `%s`; see `mete %s --help`", argv[1], command->name);
}

json_t *job_argument(const char *id)
{
    return json_pack("{so}", "job", json_text(id));
}

void jobs_allow_for_slurm(const char *state, const char *const *ids)
{
    g_autofree char *state_dir = state_dir_find(state);
    g_autofree char *conf = state_dir_slurm_conf(state_dir);
    int64_t deadline_us = g_get_monotonic_time() + SLURM_LAG_US;
    while (conf && *ids && g_get_monotonic_time() < deadline_us) {
        g_autoptr(GError) error = NULL;
        json_decref(client_call(state_dir, "find", job_argument(*ids), &error));
        if (error_is(error, CODE_NO_SUCH_JOB))
            g_usleep(ASKING_EVERY_US);
        else
            ids++;
    }
}

int jobs_wait(const char *state, const char *const *ids, GError **error)
{
    g_autofree char *state_dir = state_dir_find(state);
    jobs_allow_for_slurm(state_dir, ids);
    /* Say at once that a later id is wrong, rather than after a day of waiting for the first. */
    for (const char *const *id = ids + 1; *id; id++) {
        g_autoptr(Json) found = client_call_patiently(state_dir, "find", job_argument(*id), error);
        if (!found)
            return -1;
    }
    int status = 0;
    for (; *ids; ids++) {
        g_autoptr(Json) reply = client_call_patiently(state_dir, "wait", job_argument(*ids), error);
        if (!reply)
            return -1;
        status = MAX(status, (int)json_integer_at(reply, "exit_status"));
    }
    return status;
}

static void warn_of_each(const json_t *lines)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        command_warn("%s", json_text_at(json_array_get(lines, i), "message"));
}

json_t *jobs_change_quietly(const char *state, const char *request, const char *const *ids,
                            json_t *arguments, GError **error)
{
    g_autoptr(Json) kept = arguments;
    json_t *outcome = json_pack("{s[] s[] si}", "notes", "problems", "status", 0);
    while (*ids) {
        json_t *batch = json_array();
        for (size_t i = 0; ids[i] && i < IDS_AT_ONCE; i++)
            json_array_append_new(batch, json_text(ids[i]));
        json_object_set_new(kept, "jobs", batch);
        g_autoptr(Json) reply = client_call(state, request, json_incref(kept), error);
        if (!reply)
            break;
        int64_t resume = json_integer_at(reply, "resume");
        ids +=
            CLAMP(json_integer_at(reply, "done"), resume ? 0 : 1, (int64_t)json_array_size(batch));
        json_object_set_new(kept, "resume", json_integer(resume));
        json_array_extend(json_object_get(outcome, "notes"), json_object_get(reply, "notes"));
        json_array_extend(json_object_get(outcome, "problems"), json_object_get(reply, "problems"));
        if (json_integer_at(reply, "status") > json_integer_at(outcome, "status"))
            json_object_set(outcome, "status", json_object_get(reply, "status"));
    }
    return outcome;
}

int jobs_change(const char *state, const char *request, const char *const *ids, json_t *arguments)
{
    g_autoptr(GError) error = NULL;
    jobs_allow_for_slurm(state, ids);
    g_autoptr(Json) outcome = jobs_change_quietly(state, request, ids, arguments, &error);
    warn_of_each(json_object_get(outcome, "notes"));
    warn_of_each(json_object_get(outcome, "problems"));
    return error ? command_report(error) : (int)json_integer_at(outcome, "status");
}

int jobs_change_command(const struct command *command, int argc, char **argv)
{
    g_autofree char *state = NULL;
    const GOptionEntry entries[] = {STATE_OPTION(&state), {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(command, entries, &argc, &argv, &error) ||
        !require_ids(command, argc, &error))
        return command_report(error);
    return jobs_change(state, command->name, (const char *const *)argv + 1, json_object());
}

static void take_tasks(void *context, json_t *page)
{
    json_t *view = context;
    json_t *tasks = json_object_get(page, "tasks");
    if (!tasks) {
        json_object_update(view, page);
        return;
    }
    g_autoptr(Json) pages = json_incref(json_object_get(view, TASK_PAGES));
    g_autofree char *text = json_to_text(tasks);
    if (pages) {
        /* The totals so far stand for the tasks so far. */
        json_array_insert_new(tasks, 0, json_copy(view));
        json_object_update_new(view, array_json(json_integer_at(view, "id"), json_incref(tasks)));
    } else {
        json_object_update(view, page);
        json_object_set_new(view, TASK_PAGES, json_array());
    }
    json_object_del(view, "tasks");
    json_array_append_new(json_object_get(view, TASK_PAGES), json_string_nocheck(text));
}

static json_t *fetch_view(const char *state, const char *request, const char *id, GError **error)
{
    g_autoptr(Json) arguments = job_argument(id);
    g_autoptr(Json) view = json_object();
    bool is_read =
        pager_read_all(&(struct pager){state, request, arguments, take_tasks, view}, error);
    return is_read ? g_steal_pointer(&view) : NULL;
}

json_t *view_tasks(const json_t *view, size_t page)
{
    const json_t *text = json_array_get(json_object_get(view, TASK_PAGES), page);
    return text ? json_parse(json_string_value(text), json_string_length(text)) : NULL;
}

static void stream_view(struct json_stream object, json_t *view)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (view, key, value)
        if (!g_str_equal(key, TASK_PAGES))
            json_stream_add(&object, key, value);
    if (json_object_get(view, TASK_PAGES)) {
        struct json_stream list = json_stream_open(&object, "tasks", false);
        json_t *tasks = NULL;
        for (size_t page = 0; (tasks = view_tasks(view, page)); page++, json_decref(tasks))
            for (size_t i = 0; i < json_array_size(tasks); i++)
                json_stream_add(&list, NULL, json_array_get(tasks, i));
        json_stream_close(&list);
    }
    json_stream_close(&object);
}

static void print_views_as_json(const json_t *views, bool as_list)
{
    if (!as_list) {
        stream_view((struct json_stream){.is_object = true}, json_array_get(views, 0));
        return;
    }
    struct json_stream list = {0};
    for (size_t i = 0; i < json_array_size(views); i++)
        stream_view(json_stream_open(&list, NULL, true), json_array_get(views, i));
    json_stream_close(&list);
}

int jobs_view_command(const struct command *command, int argc, char **argv,
                      void (*print)(const json_t *answer))
{
    g_autofree char *state = NULL;
    gboolean as_json = false;
    const GOptionEntry entries[] = {STATE_OPTION(&state), JSON_OPTION(&as_json), {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(command, entries, &argc, &argv, &error) ||
        !require_ids(command, argc, &error))
        return command_report(error);

    jobs_allow_for_slurm(state, (const char *const *)argv + 1);
    g_autoptr(Json) answers = json_array();
    int status = 0;
    for (int i = 1; i < argc; i++) {
        g_autoptr(GError) problem = NULL;
        json_t *answer = fetch_view(state, command->name, argv[i], &problem);
        if (answer)
            json_array_append_new(answers, answer);
        else
            status = command_report(problem);
    }
    if (as_json && json_array_size(answers))
        print_views_as_json(answers, argc > 2);
    for (size_t i = 0; !as_json && i < json_array_size(answers); i++) {
        if (i > 0)
            putchar('\n');
        print(json_array_get(answers, i));
    }
    return status;
}

int report_command(const struct command *command, int argc, char **argv,
                   void (*print)(const json_t *reply))
{
    g_autofree char *state = NULL;
    gboolean as_json = false;
    const GOptionEntry entries[] = {STATE_OPTION(&state), JSON_OPTION(&as_json), {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(command, entries, &argc, &argv, &error) ||
        !require_no_operands(command, argc, argv, &error))
        return command_report(error);
    g_autoptr(Json) reply = client_call(state, command->name, NULL, &error);
    if (!reply)
        return command_report(error);
    (as_json ? print_json : print)(reply);
    return 0;
}

void job_filters_clear(struct job_filters *filters)
{
    for (enum job_filter filter = 0; filter < FILTER_COUNT; filter++)
        g_free(filters->lists[filter]);
}

static bool check_states(const char *list, GError **error)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    enum job_state state = JOB_PENDING;
    for (char **name = names; *name; name++)
        if (!job_state_parse(*name, &state))
            return usage_failure(error,
                                 "--states: `%s` is not a state, such as PENDING, RUNNING, "
                                 "COMPLETED, FAILED, TIMEOUT or CANCELLED",
                                 *name);
    return true;
}

json_t *job_filters_to_json(const struct job_filters *filters, int id_count, char **ids,
                            GError **error)
{
    static const char *const keys[] = {"user", "account", "partition", "state", "tag", "name"};
    const char *states = filters->lists[FILTER_STATE];
    if (states && !check_states(states, error))
        return NULL;
    g_autofree char *upper_states = states ? g_ascii_strup(states, -1) : NULL;
    json_t *json = json_pack("{sb s[]}", "mine", filters->mine, "jobs");
    for (enum job_filter filter = 0; filter < FILTER_COUNT; filter++)
        json_object_set_new(
            json, keys[filter],
            json_text(filter == FILTER_STATE ? upper_states : filters->lists[filter]));
    for (int i = 0; i < id_count; i++)
        json_array_append_new(json_object_get(json, "jobs"), json_text(ids[i]));
    return json;
}
