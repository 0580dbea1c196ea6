#include "base/calendar.h"
#include "cli/job_client.h"
#include "cli/job_pages.h"
#include "cli/job_table.h"
#include "cli/output.h"

extern const struct command command_history;

static bool add_date(json_t *arguments, const char *name, const char *text, GError **error)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(GError) cause = NULL;
    int64_t time_s = TIME_NONE;
    if (text && !instant_parse(text, zone, &time_s, &cause))
        return usage_failure(error, "--%s: %s", name, cause->message);
    json_object_set_new(arguments, name, json_seconds(time_s));
    return true;
}

static void take_rows(void *table, json_t *reply)
{
    outcome_table_add(table, json_object_get(reply, "jobs"));
}

static bool list_as_table(const char *state, const GArray *ids, GError **error)
{
    g_autoptr(Json) none = json_object();
    g_autoptr(Table) table = outcome_table_new();
    if (!pager_read(&(struct pager){state, "history", none, take_rows, table}, ids, error))
        return false;
    print_table(table);
    return true;
}

static bool list_as_json(const char *state, const GArray *ids, GError **error)
{
    g_autoptr(Json) none = json_object();
    struct json_stream list = {0};
    if (!pager_read(&(struct pager){state, "history", none, print_jobs_as_json, &list}, ids, error))
        return false;
    json_stream_close(&list);
    return true;
}

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    g_autofree char *from = NULL;
    g_autofree char *until = NULL;
    g_auto(JobFilters) filters = {0};
    int last = 0;
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        JOB_FILTER_OPTIONS(&filters),
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &from, "Only jobs that ended then or later", "DATE"},
        {"until", 0, 0, G_OPTION_ARG_FILENAME, &until, "Only jobs that ended before then", "DATE"},
        {"last", 'n', 0, G_OPTION_ARG_INT, &last, "Only the newest N jobs", "N"},
        STATE_OPTION(&state),
        JSON_OPTION(&as_json),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_history, entries, &argc, &argv, &error))
        return command_report(error);
    if (last < 0) {
        command_warn("--last takes a count of jobs");
        return ERROR_USAGE;
    }
    g_autoptr(Json) arguments = job_filters_to_json(&filters, argc - 1, argv + 1, &error);
    if (!arguments || !add_date(arguments, "from", from, &error) ||
        !add_date(arguments, "until", until, &error))
        return command_report(error);
    g_autoptr(GArray) ids =
        job_keys_to_ids(ended_keys_fetch(state, arguments, (size_t)last, &error));
    if (!ids || !(as_json ? list_as_json : list_as_table)(state, ids, &error))
        return command_report(error);
    return 0;
}

const struct command command_history = {
    .name = "history",
    .help_section = FOR_USERS,
    .operands = "[ID...]",
    .summary = "List jobs that have ended, with peak memory, CPU time and charge",
    .example =
        "mete history --me --last 20\nmete history --account physics --from 2026-03-01 --json",
    .run = run,
};
