/* The scheduler says where each job's processes are, and this measures them itself. */
#include "cli/cells.h"
#include "cli/job_client.h"
#include "cli/job_pages.h"
#include "cli/output.h"
#include "os/nvml.h"
#include "os/process_use.h"

#include <stdio.h>
#include <unistd.h>

#define SAMPLE_US 500000
#define REFRESH_US 2000000
#define MOST_WAITING_SHOWN 10
#define CLEAR_SCREEN "\033[H\033[2J"

extern const struct command command_top;

static void take_page(void *jobs, json_t *reply)
{
    json_array_extend(jobs, json_object_get(reply, "jobs"));
}

static json_t *cards_of(const json_t *job)
{
    const char *list = json_text_at(job, "gpu_ids");
    g_auto(GStrv) ids = g_strsplit(list ? list : "", ",", -1);
    json_t *cards = json_array();
    for (char **id = ids; *id; id++) {
        struct gpu_use use;
        bool is_read = nvml_read(*id, &use);
        json_array_append_new(cards,
                              json_pack("{ss so so}", "id", *id, "busy_percent",
                                        is_read ? json_integer(use.busy_percent) : json_null(),
                                        "memory_used_mib",
                                        is_read ? json_integer(use.memory_mib) : json_null()));
    }
    return cards;
}

static json_t *with_keys(const json_t *job, const char *keys)
{
    json_t *row = json_object();
    g_auto(GStrv) names = g_strsplit(keys, " ", -1);
    for (char **name = names; *name; name++)
        json_object_set(row, *name, json_object_get(job, *name));
    return row;
}

static json_t *measure(const json_t *jobs)
{
    g_autoptr(GArray) before = g_array_new(false, false, sizeof(struct tree_use));
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        struct tree_use tree = {(pid_t)json_integer_at(json_array_get(jobs, i), "shepherd_pid")};
        g_array_append_val(before, tree);
    }
    g_autoptr(GArray) after = g_array_copy(before);
    int64_t began_us = g_get_monotonic_time();
    process_use_measure(before);
    g_usleep(before->len ? SAMPLE_US : 0);
    double passed_s = (double)(g_get_monotonic_time() - began_us) / G_USEC_PER_SEC;
    process_use_measure(after);
    json_t *rows = json_array();
    for (guint i = 0; i < after->len; i++) {
        const struct tree_use *now = &g_array_index(after, struct tree_use, i);
        double cpu_s = MAX(now->cpu_s - g_array_index(before, struct tree_use, i).cpu_s, 0);
        json_t *row =
            with_keys(json_array_get(jobs, i),
                      "id label user name runtime_s time_limit_s cpus memory_mib peak_memory_mib "
                      "suspended_since idle_gpus idle_gpus_since");
        bool is_seen = now->memory_kib > 0;
        json_object_update_new(
            row, json_pack("{so so so}", "cpus_used",
                           is_seen ? json_real(cpu_s / passed_s) : json_null(), "memory_used_mib",
                           is_seen ? json_integer((now->memory_kib + 1023) >> 10) : json_null(),
                           "gpus", cards_of(json_array_get(jobs, i))));
        json_array_append_new(rows, row);
    }
    return rows;
}

static json_t *look(const char *state, GError **error)
{
    g_autoptr(Json) jobs = json_array();
    g_autoptr(Json) query = json_pack("{ss sb}", "state", "RUNNING", "details", 1);
    if (!pager_read_all(&(struct pager){state, "queue", query, take_page, jobs}, error))
        return NULL;
    g_autoptr(Json) first_page =
        client_call(state, "queue", json_pack("{ss}", "state", "PENDING"), error);
    if (!first_page)
        return NULL;
    const json_t *waiting = json_object_get(first_page, "jobs");
    json_t *next = json_array();
    for (size_t i = 0; i < MIN(json_array_size(waiting), MOST_WAITING_SHOWN); i++)
        json_array_append_new(
            next, with_keys(json_array_get(waiting, i),
                            "id label user name cpus memory_mib gpus reason estimated_start"));
    return json_pack("{so so}", "running", measure(jobs), "next", next);
}

static void add_identity(struct table *table, const json_t *job)
{
    table_text(table, text_field(job, "label"));
    table_text(table, text_field(job, "user"));
    name_cell(table, text_field(job, "name"));
}

static void print_running(const json_t *jobs)
{
    g_autoptr(Table) table = table_new("ID>|USER|NAME|TIME>|CPUS USED>|MEMORY USED>|GPUS");
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        const json_t *cards = json_object_get(job, "gpus");
        g_autoptr(GString) text = g_string_new(json_array_size(cards) ? "" : "-");
        for (size_t at = 0; at < json_array_size(cards); at++) {
            const json_t *card = json_array_get(cards, at);
            g_string_append_printf(text, "%s%s", at ? ", " : "", text_field(card, "id"));
            if (json_is_integer(json_object_get(card, "busy_percent")))
                g_string_append_printf(text, " (%s%%, %s)",
                                       number_field(card, "busy_percent", 0).text,
                                       size_field(card, "memory_used_mib").text);
        }
        add_identity(table, job);
        table_text(table, duration_field(job, "runtime_s").text);
        table_cell(table, "%s/%s", number_field(job, "cpus_used", 1).text,
                   number_field(job, "cpus", 0).text);
        table_cell(table, "%s/%s", size_field(job, "memory_used_mib").text,
                   size_field(job, "memory_mib").text);
        table_text(table, text->str);
    }
    print_table(table);
}

static void print_notes(const json_t *jobs)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const json_t *job = json_array_get(jobs, i);
        if (json_object_get(job, "suspended_since"))
            print_line("Job %s has been suspended since %s.", text_field(job, "label"),
                       instant_field(job, "suspended_since", zone).text);
        if (json_text_at(job, "idle_gpus"))
            print_line("Job %s has not used GPU %s since %s.", text_field(job, "label"),
                       text_field(job, "idle_gpus"),
                       instant_field(job, "idle_gpus_since", zone).text);
    }
}

static void print_view(const json_t *view)
{
    const json_t *next = json_object_get(view, "next");
    print_running(json_object_get(view, "running"));
    print_notes(json_object_get(view, "running"));
    if (json_array_size(next) == 0)
        return;
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    g_autoptr(Table) table = table_new("NEXT>|USER|NAME|CPUS>|GPUS>|REASON|ESTIMATED START");
    for (size_t i = 0; i < json_array_size(next); i++) {
        const json_t *job = json_array_get(next, i);
        add_identity(table, job);
        table_text(table, number_field(job, "cpus", 0).text);
        table_text(table, number_field(job, "gpus", 0).text);
        table_text(table, text_field(job, "reason"));
        table_text(table, instant_field(job, "estimated_start", zone).text);
    }
    print_line("%s", "");
    print_table(table);
}

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    gboolean as_json = false;
    gboolean once = false;
    const GOptionEntry entries[] = {
        {"once", 0, 0, G_OPTION_ARG_NONE, &once, "Print once, as it does off a terminal", NULL},
        STATE_OPTION(&state),
        JSON_OPTION(&as_json),
        {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_top, entries, &argc, &argv, &error) ||
        !require_no_operands(&command_top, argc, argv, &error))
        return command_report(error);
    for (bool repeats = !once && !as_json && isatty(STDOUT_FILENO);; g_usleep(REFRESH_US)) {
        g_autoptr(Json) view = look(state, &error);
        if (!view)
            return command_report(error);
        fputs(repeats ? CLEAR_SCREEN : "", stdout);
        (as_json ? print_json : print_view)(view);
        if (!repeats || fflush(stdout) != 0)
            return 0;
    }
}

const struct command command_top = {
    .name = "top",
    .help_section = FOR_USERS,
    .operands = "",
    .summary = "Show what running jobs use now, who has which GPU, and what waits",
    .example = "mete top --once",
    .run = run,
};
