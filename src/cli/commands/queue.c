#include "cli/job_client.h"
#include "cli/output.h"
#include "cli/queue_table.h"

extern const struct command command_queue;

static void warn_of_store_error(const json_t *reply)
{
    if (json_text_at(reply, "trouble"))
        command_warn("the queue stands still, as the scheduler cannot write %s",
                     json_text_at(reply, "trouble"));
}

static bool list_as_json(const char *state, json_t *arguments, GError **error)
{
    g_autoptr(Json) reply = queue_fetch(state, arguments, error);
    if (!reply)
        return false;
    warn_of_store_error(reply);
    print_json(json_object_get(reply, "jobs"));
    return true;
}

static bool list_as_table(const char *state, json_t *arguments, GError **error)
{
    g_autoptr(Json) replies = fetch_pages(state, "queue_rows", arguments, error);
    if (!replies)
        return false;
    warn_of_store_error(json_array_get(replies, 0));
    g_autoptr(Table) table = queue_table_new(replies);
    print_table(table);
    return true;
}

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    g_auto(JobFilters) filters = {0};
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        JOB_FILTER_OPTIONS(&filters), STATE_OPTION(&state), JSON_OPTION(&as_json), {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_queue, entries, &argc, &argv, &error))
        return command_report(error);
    g_autoptr(Json) arguments = job_filters_to_json(&filters, argc - 1, argv + 1, &error);
    if (!arguments || !(as_json ? list_as_json : list_as_table)(state, arguments, &error))
        return command_report(error);
    return 0;
}

const struct command command_queue = {
    .name = "queue",
    .help_section = FOR_USERS,
    .operands = "[ID...]",
    .summary = "List running and waiting jobs, with reasons and estimated starts",
    .example = "mete queue\nmete queue --me --states pending",
    .run = run,
};
