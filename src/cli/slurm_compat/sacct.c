#include "base/calendar.h"
#include "base/text.h"
#include "cli/slurm_compat/job_feed.h"
#include "cli/slurm_compat/jobs_json.h"
#include "cli/slurm_compat/listing.h"
#include "cli/slurm_compat/step_rows.h"
#include "formats/submit_values.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_FORMAT "JobID,JobName,Partition,Account,AllocCPUS,State,ExitCode"
#define JSON_PLUGIN "dbv0.0.38"
#define BRIEF_FORMAT "JobID,State,ExitCode"
#define LONG_FORMAT                                                                                \
    "JobID,JobIDRaw,JobName,Partition,MaxRSS,NTasks,AllocCPUS,Elapsed,State,ExitCode,ReqMem,"      \
    "ReqTRES,AllocTRES"

static const struct field fields[] = {
    {"Account", "account", AS_USERS_TEXT, NULL, 10},
    {"AdminComment", NULL, AS_TEXT, NULL, 15},
    {"AllocCPUS", "cpus", AS_TEXT, NULL, 10},
    {"AllocNodes", "nodes", AS_TEXT, NULL, 10},
    {"AllocTRES", "allocated_tres", AS_TEXT, NULL, 10},
    {"AveRSS", "mean_memory_mib", AS_MEMORY, NULL, 10},
    {"Cluster", NULL, AS_TEXT, CLUSTER_NAME, 10},
    {"Comment", "comment", AS_USERS_TEXT, NULL, 14},
    {"Constraints", "asked.features", AS_USERS_TEXT, NULL, 19},
    {"CPUTime", "cpu_elapsed_s", AS_CLOCK, NULL, 10},
    {"CPUTimeRAW", "cpu_elapsed_s", AS_TEXT, NULL, 10},
    {"Elapsed", "elapsed_s", AS_CLOCK, NULL, 10},
    {"ElapsedRaw", "elapsed_s", AS_TEXT, NULL, 10},
    {"Eligible", "eligible", AS_INSTANT, "Unknown", 19},
    {"End", "end", AS_INSTANT, "Unknown", 19},
    {"ExitCode", "exit", AS_TEXT, NULL, 8},
    {"GID", "gid", AS_TEXT, NULL, 6},
    {"Group", "group_name", AS_TEXT, NULL, 9},
    {"JobID", "label", AS_TEXT, NULL, -12},
    {"JobIDRaw", "id", AS_TEXT, NULL, -12},
    {"JobName", "name", AS_USERS_TEXT, NULL, 10},
    {"MaxRSS", "peak_memory_mib", AS_MEMORY, NULL, 10},
    {"MaxVMSize", NULL, AS_TEXT, NULL, 10},
    {"NCPUS", "cpus", AS_TEXT, NULL, 10},
    {"NNodes", "nodes", AS_TEXT, NULL, 8},
    {"NodeList", "node_list", AS_TEXT, "None assigned", 15},
    {"NTasks", "asked.tasks", AS_TEXT, NULL, 8},
    {"Partition", "partition", AS_USERS_TEXT, NULL, 10},
    {"Priority", "whole_priority", AS_ROUNDED, NULL, 10},
    {"QOS", "qos", AS_USERS_TEXT, NULL, 10},
    {"Reason", "reason", AS_TEXT, "None", 22},
    {"ReqCPUS", "asked.cpus", AS_TEXT, "0", 8},
    {"ReqMem", "memory_mib", AS_MEMORY, NULL, 10},
    {"ReqNodes", "nodes", AS_TEXT, NULL, 8},
    {"ReqTRES", "tres_by_name", AS_TEXT, NULL, 10},
    {"Reservation", "asked.reservation", AS_USERS_TEXT, NULL, 20},
    {"Start", "recorded_start", AS_INSTANT, "Unknown", 19},
    {"State", "state", AS_TEXT, NULL, 10},
    {"Submit", "submit", AS_INSTANT, NULL, 19},
    {"SubmitLine", "submit_line", AS_USERS_TEXT, NULL, 20},
    {"Suspended", "suspended_s", AS_CLOCK, "00:00:00", 10},
    {"SystemCPU", "system_cpu_time_s", AS_CPU_TIME, "00:00:00", 10},
    {"Timelimit", "time_limit_s", AS_CLOCK, "UNLIMITED", 10},
    {"TimelimitRaw", "time_limit_s", AS_MINUTES, "UNLIMITED", 12},
    {"TotalCPU", "cpu_time_s", AS_CPU_TIME, "00:00:00", 10},
    {"UID", "uid", AS_TEXT, NULL, 6},
    {"User", "user", AS_TEXT, NULL, 9},
    {"UserCPU", "user_cpu_time_s", AS_CPU_TIME, "00:00:00", 10},
    {"WCKey", "tag", AS_USERS_TEXT, NULL, 10},
    {"WorkDir", "directory", AS_USERS_TEXT, NULL, 20},
    {0},
};

static bool read_format(struct layout *layout, const struct slurm_line *line, GError **error)
{
    const char *units = line_value(line, "units");
    if (units && (!*units || !strchr("KMGTP", g_ascii_toupper(*units))))
        return failure(error, "--units: `%s` is none of K, M, G, T and P", units);
    if (units)
        layout->memory_unit = g_ascii_toupper(*units);
    g_autofree char *given = line_list(line, "format");
    const char *format = given;
    if (!format && line_value(line, "brief"))
        format = BRIEF_FORMAT;
    if (!format)
        format = line_value(line, "long") ? LONG_FORMAT : g_getenv("SACCT_FORMAT");
    return layout_read_ruled(layout, format ? format : DEFAULT_FORMAT, error);
}

/* Leaves *time_s as it is if the option was not given. */
static bool read_time(const struct slurm_line *line, const char *option, int64_t *time_s,
                      GError **error)
{
    const char *text = line_value(line, option);
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    return !text || moment_parse(text, time(NULL), zone, time_s) ||
           failure(error, "Invalid time specification for --%s: %s", option, text);
}

/* Unless jobs are named, these are one's own since midnight, or for root everyone's. */
static bool read_query(json_t *query, const struct slurm_line *line, int64_t *from_s,
                       int64_t *until_s, GError **error)
{
    g_autofree char *ids = line_list(line, "jobs");
    if (!job_query_add_ids(query, ids, error)) {
        g_prefix_error(error, "Bad job/step specified: ");
        return false;
    }
    bool everyone = ids || line_value(line, "allusers") || line_value(line, "user") || !getuid();
    g_autoptr(GTimeZone) zone = g_time_zone_new_local();
    row_put(query, "mine", json_boolean(!everyone));
    row_put(query, "details", json_boolean(line_value(line, "duplicates") != NULL));
    *from_s = ids ? TIME_NONE : calendar_instant(calendar_day(time(NULL), zone), 0, zone);
    *until_s = TIME_NEVER;
    return read_time(line, "starttime", from_s, error) &&
           read_time(line, "endtime", until_s, error);
}

/* Every run but the one that the job's own row tells of. */
static void add_earlier_runs(json_t *rows, json_t *job)
{
    const json_t *runs = json_object_get(job, "runs");
    for (size_t i = 0; i + (value_at(job, "start") != NULL) < json_array_size(runs); i++) {
        json_t *row = json_copy(job);
        json_object_update(row, json_array_get(runs, i));
        json_object_del(row, "reason");
        if (json_seconds_at(row, "eligible", TIME_NEVER) > json_integer_at(row, "start"))
            json_object_set(row, "eligible", json_object_get(row, i ? "start" : "submit"));
        json_array_append_new(rows, row);
    }
}

static json_t *rows_of(json_t *jobs, bool with_every_run, int64_t until_s)
{
    json_t *rows = json_array();
    size_t i = 0;
    json_t *job = NULL;
    json_array_foreach (jobs, i, job) {
        if (json_integer_at(job, "submit") > until_s)
            continue;
        if (with_every_run)
            add_earlier_runs(rows, job);
        json_array_append(rows, job);
    }
    return rows;
}

struct report {
    const struct layout *layout;
    bool with_every_run;
    int64_t until_s;
    const char *states;
    const char *qos;
    struct listing *unfinished;
    bool with_steps;
    const char *ids; /* as they were given, which may name steps; or NULL */
    bool as_json;
    int64_t printed;
    GError **error;
};

static void print_entry(struct report *report, const char *text)
{
    if (report->as_json) {
        jobs_json_print(JSON_PLUGIN, text, &report->printed);
        return;
    }
    if (report->printed++ == 0)
        layout_print_headings(report->layout);
    layout_print_cells(report->layout, text);
}

/* Prints the jobs that wait or run and come before this row; with NULL, all that are left. */
static void catch_up(struct report *report, const json_t *row)
{
    for (const char *text; (text = listing_next(report->unfinished, row));)
        print_entry(report, text);
}

/* Jobs that have ended come in order, and may be any number, so none of them is kept. */
static void add_entry(struct report *report, const json_t *job, bool has_ended, GString *text)
{
    if (!has_ended) {
        listing_add(report->unfinished, job, text);
        return;
    }
    catch_up(report, job);
    print_entry(report, text->str);
    g_string_free(text, true);
}

/* Where steps of a job are named and the job is not, only those are shown. */
static bool is_asked_for(const struct report *report, const json_t *job, const json_t *row)
{
    const char *label = json_text_at(job, "label");
    g_autofree char *list = g_strconcat(",", report->ids, NULL);
    g_autofree char *any_step = g_strconcat(",", label, ".", NULL);
    return !strstr(list, any_step) || text_list_has(report->ids, label) ||
           text_list_has(report->ids, json_text_at(row, "label"));
}

static void add_job(struct report *report, const json_t *job, bool has_ended)
{
    const struct layout *layout = report->layout;
    g_autoptr(Json) steps = report->with_steps && !*report->error
                                ? step_rows_of(job, layout->memory_unit, report->error)
                                : NULL;
    if (report->as_json) {
        add_entry(report, job, has_ended, sacct_json_of(job, steps));
        return;
    }
    for (size_t i = 0; i <= json_array_size(steps); i++) {
        const json_t *row = i ? json_array_get(steps, i - 1) : job;
        if (!report->with_steps || !report->ids || !strchr(report->ids, '.') ||
            is_asked_for(report, job, row))
            add_entry(report, job, has_ended, layout_cells(layout, row));
    }
}

static void take_jobs(void *context, json_t *jobs)
{
    struct report *report = context;
    bool have_ended = value_at(json_array_get(jobs, 0), "end") != NULL;
    g_autoptr(Json) rows = rows_of(jobs, report->with_every_run, report->until_s);
    rows_keep(rows, "state", report->states);
    rows_keep(rows, "qos", report->qos);
    jobs_describe(rows, report->layout->memory_unit);
    for (size_t i = 0; i < json_array_size(rows); i++)
        add_job(report, json_array_get(rows, i), have_ended);
}

static bool print_jobs(const struct slurm_line *line, const struct layout *layout, GError **error)
{
    static const struct sort_key by_id[] = {{"first_id", 1}, {0}};
    g_autoptr(Json) query = job_query_new(line);
    g_autofree char *states = line_list(line, "state");
    g_autofree char *qos = line_list(line, "qos");
    g_autofree char *tags = line_list(line, "wckeys");
    int64_t from_s = 0;
    int64_t until_s = 0;
    if (!read_query(query, line, &from_s, &until_s, error) || !states_normalize(&states, error))
        return false;
    job_query_fit(query, layout);
    bool with_every_run = line_value(line, "duplicates") != NULL;
    row_put(query, "tag", json_text(tags));
    /* An earlier run may be in another state than its job, and a suspended job counts as running.
     */
    bool is_exact = !with_every_run && !(states && text_list_has(states, "SUSPENDED"));
    row_put(query, "state", json_text(is_exact ? states : NULL));
    g_autoptr(Listing) unfinished = listing_new(by_id);
    g_autofree char *ids = line_list(line, "jobs");
    g_autoptr(GError) of_steps = NULL;
    struct report report = {layout,
                            with_every_run,
                            until_s,
                            states,
                            qos,
                            unfinished,
                            !line_value(line, "allocations"),
                            ids,
                            line_value(line, "json") != NULL,
                            .error = &of_steps};
    if (report.with_steps || report.as_json)
        row_put(query, "details", json_true());
    if (!job_feed_read(
            &(struct job_feed){query, from_s, !line_value(line, "array"), take_jobs, &report},
            error))
        return false;
    catch_up(&report, NULL);
    if (report.as_json)
        jobs_json_finish(JSON_PLUGIN, report.printed);
    else if (report.printed == 0)
        layout_print_headings(layout);
    return !of_steps || failure(error, "%s", of_steps->message);
}

static int run(const struct slurm_line *line)
{
    if (line_value(line, "helpformat")) {
        for (const struct field *field = fields; field->names; field++)
            puts(field->names);
        return 0;
    }
    g_autoptr(GError) error = NULL;
    g_auto(Layout) layout = layout_new(fields, line);
    if (!read_format(&layout, line, &error) || !print_jobs(line, &layout, &error))
        return slurm_fail(error);
    return 0;
}

static const struct slurm_option options[] = {
    {"jobs", 'j', "IDS", "Only these jobs, whenever they ran"},
    {"allusers", 'a', NULL, "Everyone's jobs"},
    {"user|uid", 'u', "LIST", "Only jobs of these users"},
    {"account|accounts", 'A', "LIST", "Only jobs of these accounts"},
    {"partition", 'r', "LIST", "Only jobs in these partitions"},
    {"qos", 'q', "LIST", "Only jobs with these QOS"},
    {"name", 0, "LIST", "Only jobs with these names"},
    {"wckeys", 'W', "LIST", "Only jobs with these tags"},
    {"state", 's', "LIST", "Only jobs in these states"},
    {"starttime", 'S', "TIME", "Jobs that had not ended by then (default: midnight)"},
    {"endtime", 'E', "TIME", "Jobs that were submitted by then"},
    {"duplicates", 'D', NULL, "Every run of a requeued job"},
    {"array", 0, NULL, "A line for each waiting task of an array"},
    {"format|fields", 'o', "LIST", "Columns: JobID,State%20, or ALL"},
    {"helpformat", 'e', NULL, "List the fields"},
    {"brief", 'b', NULL, "Id, state and exit code"},
    {"long", 'l', NULL, "More columns"},
    RULED_LAYOUT_OPTIONS,
    {"delimiter", 0, "TEXT", "In place of |"},
    {"units", 0, "UNIT", "Memory in K, M, G, T or P"},
    {"noconvert", 0, NULL, "Memory in MiB"},
    {"allocations", 'X', NULL, "Jobs alone, without their steps"},
    {"json", 0, NULL, "Print JSON in Slurm's shape"},
    CLUSTERS_OPTION,
    {"allclusters", 'L'},
    {"local"},
    {0},
};

const struct slurm_command slurm_sacct = {
    .name = "sacct",
    .summary = "List jobs and how they ended",
    .example = "sacct -S now-7days -P -o JobID,State,Elapsed",
    .options = options,
    .variables = (const char *const[]){"SLURM_CLUSTERS=clusters", NULL},
    .run = run,
};
