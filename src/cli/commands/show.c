#include "cli/cells.h"
#include "cli/job_client.h"
#include "cli/job_table.h"
#include "cli/output.h"
#include "model/policy.h"

#include <stdio.h>
#include <string.h>

extern const struct command command_show;

/* A fact that is not known is left out. */
static void print_fact(const char *label, const char *value)
{
    if (strcmp(value, "-") != 0)
        print_line("  %-16s %s", label, value);
}

static void print_identity(const json_t *job)
{
    static const char *const facts[][2] = {
        {"name", "name"}, {"user", "user"}, {"account", "account"}, {"partition", "partition"},
        {"QOS", "qos"},   {"tag", "tag"},   {"comment", "comment"}, {"dependency", "dependency"},
    };
    const char *reason = json_text_at(job, "reason");
    print_line("%s %s: %s%s%s%s", json_object_get(job, TASK_PAGES) ? "Array" : "Job",
               text_field(job, "label"),
               json_object_get(job, "suspended_since") ? "SUSPENDED" : text_field(job, "state"),
               reason ? " (" : "", reason ? reason : "", reason ? ")" : "");
    print_fact("note", text_field(job, "detail"));
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        print_fact(facts[i][0], text_field(job, facts[i][1]));
}

static void print_resources(const json_t *job)
{
    print_fact("CPUs", number_field(job, "cpus", 0).text);
    if (json_integer_at(job, "memory_mib"))
        print_fact("memory", size_field(job, "memory_mib").text);
    if (json_integer_at(job, "gpus"))
        print_fact("GPUs", number_field(job, "gpus", 0).text);
    print_fact("on each node", text_field(job, "gres"));
    print_fact("nodes", text_field(job, "node_list"));
    print_fact("time limit",
               duration_format(json_seconds_at(job, "time_limit_s", TIME_NEVER)).text);
}

static void print_course(const json_t *job)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    print_fact("submitted", instant_field(job, "submit", zone).text);
    print_fact("booked start", instant_field(job, "booked_start", zone).text);
    print_fact("estimated start", instant_field(job, "estimated_start", zone).text);
    print_fact("started", instant_field(job, "start", zone).text);
    print_fact("ended", instant_field(job, "end", zone).text);
    print_fact("run time", duration_field(job, "runtime_s").text);
    print_fact("suspended for", duration_field(job, "suspended_s").text);
    print_fact("idle GPUs", text_field(job, "idle_gpus"));
    print_fact("idle since", instant_field(job, "idle_gpus_since", zone).text);
    if (json_integer_at(job, "run_count") > 1)
        print_fact("runs", number_field(job, "run_count", 0).text);
    if (json_integer_at(job, "near_misses") > 0)
        print_fact("near misses", number_field(job, "near_misses", 0).text);
    print_fact("exit code", number_field(job, "exit_code", 0).text);
    if (json_integer_at(job, "signal"))
        print_fact("signal", g_strsignal((int)json_integer_at(job, "signal")));
    print_fact("CPU time", duration_field(job, "cpu_time_s").text);
    print_fact("peak memory", size_field(job, "peak_memory_mib").text);
}

static void print_cost(const json_t *job)
{
    print_fact("billing", number_field(job, "billing", 4).text);
    if (!json_is_number(json_object_get(job, "charge")) ||
        (!json_is_number(json_object_get(job, "exit_code")) && json_number_at(job, "charge") == 0))
        return;
    g_autoptr(GString) charge = g_string_new(number_field(job, "charge", 6).text);
    g_string_append(charge, " service units");
    if (json_text_at(job, "currency"))
        g_string_append_printf(charge, " (%s %.2f)", json_text_at(job, "currency"),
                               json_number_at(job, "money"));
    print_fact("charge", charge->str);
}

static void print_files(const json_t *job)
{
    g_autofree char *command = list_field(job, "command", " ");
    print_fact("command", command);
    print_fact("directory", text_field(job, "directory"));
    print_fact("output", text_field(job, "output"));
    if (strcmp(text_field(job, "output"), text_field(job, "error")) != 0)
        print_fact("errors", text_field(job, "error"));
}

static void add_term(struct table *table, const char *name, const json_t *term, double points)
{
    table_cell(table, "  %s", name);
    table_cell(table, "%s", term ? number_field(term, "factor", 4).text : "");
    table_cell(table, "%s", term ? number_field(term, "weight", 2).text : "");
    table_cell(table, "%s", number_format(points, 2).text);
}

static void print_priority(const json_t *priority)
{
    g_autoptr(Table) table = table_new("  PRIORITY|FACTOR>|WEIGHT>|POINTS>");
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++) {
        const json_t *term = json_object_get(priority, factor_name(factor));
        if (json_number_at(term, "weight") != 0)
            add_term(table, factor_name(factor), term, json_number_at(term, "points"));
    }
    if (json_number_at(priority, "boost") != 0)
        add_term(table, "boost", NULL, json_number_at(priority, "boost"));
    if (json_number_at(priority, "nice") != 0)
        add_term(table, "nice", NULL, -json_number_at(priority, "nice"));
    add_term(table, "total", NULL, json_number_at(priority, "total"));
    putchar('\n');
    print_table(table);
}

static void print_tasks(const json_t *array)
{
    putchar('\n');
    g_autoptr(Table) table = outcome_table_new();
    json_t *tasks = NULL;
    for (size_t page = 0; (tasks = view_tasks(array, page)); page++, json_decref(tasks))
        outcome_table_add(table, tasks);
    print_table(table);
}

static void print_job(const json_t *job)
{
    print_identity(job);
    print_resources(job);
    print_course(job);
    print_cost(job);
    print_files(job);
    if (json_is_object(json_object_get(job, "priority_breakdown")))
        print_priority(json_object_get(job, "priority_breakdown"));
    if (json_object_get(job, TASK_PAGES))
        print_tasks(job);
}

static int run(int argc, char **argv)
{
    return jobs_view_command(&command_show, argc, argv, print_job);
}

const struct command command_show = {
    .name = "show",
    .help_section = FOR_USERS,
    .operands = "ID...",
    .summary = "Show jobs in full, with the terms of their priority",
    .example = "mete show 15\nmete show 15 --json",
    .run = run,
};
