#include "cli/cells.h"
#include "cli/job_client.h"
#include "cli/output.h"

#include <inttypes.h>
#include <string.h>

extern const struct command command_queue;

static bool waits(const json_t *job)
{
    return strcmp(text_field(job, "state"), "PENDING") == 0;
}

/* Whether `job` is the next task of the same array, waiting in the same way. */
static bool continues(const json_t *job, const json_t *previous)
{
    static const char *const same[] = {"array_id",  "state", "reason", "name",        "account",
                                       "partition", "cpus",  "gpus",   "time_limit_s"};
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++)
        if (!json_equal(json_object_get(job, same[i]), json_object_get(previous, same[i])))
            return false;
    return waits(job) && json_integer_at(job, "array_id") &&
           json_integer_at(job, "array_task") == json_integer_at(previous, "array_task") + 1;
}

static void estimate_cell(struct table *table, const json_t *job, int64_t now_s)
{
    int64_t start_s = json_seconds_at(job, "estimated_start", TIME_NONE);
    if (start_s == TIME_NONE)
        table_cell(table, "-");
    else
        table_cell(table, "in %s", duration_format_brief(MAX(0, start_s - now_s)).text);
}

/* One row for the jobs from `job` to `last`. */
static void add_row(struct table *table, const json_t *job, const json_t *last, int64_t now_s)
{
    if (job == last)
        table_cell(table, "%s", text_field(job, "label"));
    else
        table_cell(table, "%" PRId64 "_[%" PRId64 "-%" PRId64 "]", json_integer_at(job, "array_id"),
                   json_integer_at(job, "array_task"), json_integer_at(last, "array_task"));
    name_cell(table, job);
    table_cell(table, "%s", text_field(job, "user"));
    table_cell(table, "%s", text_field(job, "account"));
    table_cell(table, "%s", text_field(job, "partition"));
    table_cell(table, "%s", text_field(job, "state"));
    table_cell(table, "%s", number_field(job, "cpus", 0).text);
    table_cell(table, "%s", number_field(job, "gpus", 0).text);
    table_cell(table, "%s", duration_field(job, "runtime_s").text);
    table_cell(table, "%s", duration_field(job, "time_limit_s").text);
    estimate_cell(table, job, now_s);
    table_cell(table, waits(job) ? "(%s)" : "%s",
               text_field(job, waits(job) ? "reason" : "node_list"));
}

static void print_queue(const json_t *jobs, int64_t now_s)
{
    g_autoptr(Table) table = table_new(
        "ID|NAME|USER|ACCOUNT|PARTITION|STATE|CPUS>|GPUS>|TIME>|LIMIT>|STARTS|NODES (REASON)");
    for (size_t first = 0, end = 0; first < json_array_size(jobs); first = end) {
        end = first + 1;
        while (continues(json_array_get(jobs, end), json_array_get(jobs, end - 1)))
            end++;
        add_row(table, json_array_get(jobs, first), json_array_get(jobs, end - 1), now_s);
    }
    print_table(table);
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
    g_autoptr(Json) reply = arguments ? queue_fetch(state, arguments, &error) : NULL;
    if (!reply)
        return command_report(error);
    if (json_text_at(reply, "trouble"))
        command_warn("the queue stands still, as the scheduler cannot write %s",
                     json_text_at(reply, "trouble"));
    if (as_json)
        print_json(json_object_get(reply, "jobs"));
    else
        print_queue(json_object_get(reply, "jobs"), json_integer_at(reply, "now"));
    return 0;
}

const struct command command_queue = {
    .name = "queue",
    .audience = FOR_USERS,
    .operands = "[ID...]",
    .summary = "List running and waiting jobs, with reasons and estimated starts",
    .example = "mete queue\nmete queue --me --states pending",
    .run = run,
};
