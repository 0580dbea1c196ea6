#include "cli/job_client.h"
#include "cli/job_pages.h"
#include "cli/output.h"
#include "cli/queue_table.h"
#include "protocol/protocol.h"

extern const struct command command_queue;

static void warn_of_store_error(const json_t *reply)
{
    bool is_first_page = !json_object_get(reply, "done");
    if (is_first_page && json_text_at(reply, "trouble"))
        command_warn("the queue stands still, as the scheduler cannot write %s",
                     json_text_at(reply, "trouble"));
}

static void take_jobs(void *list, json_t *reply)
{
    warn_of_store_error(reply);
    print_jobs_as_json(list, reply);
}

static bool list_as_json(const char *state, json_t *arguments, GError **error)
{
    struct json_stream list = {0};
    if (!pager_read_all(&(struct pager){state, "queue", arguments, take_jobs, &list}, error))
        return false;
    json_stream_close(&list);
    return true;
}

static void take_rows(void *rows, json_t *reply)
{
    warn_of_store_error(reply);
    g_string_append(rows, json_text_at(reply, PROTOCOL_ATTACHMENT));
}

static bool list_as_table(const char *state, json_t *arguments, GError **error)
{
    g_autoptr(GString) rows = g_string_new(NULL);
    if (!pager_read_all(&(struct pager){state, "queue_rows", arguments, take_rows, rows}, error))
        return false;
    g_autoptr(Table) table = queue_table_new(rows->str);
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
