#include "base/text.h"
#include "cli/slurm_compat/job_feed.h"
#include "cli/slurm_compat/jobs_json.h"
#include "cli/slurm_compat/listing.h"

#include <pwd.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_FORMAT "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R"
#define LONG_FORMAT "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R"
#define START_FORMAT "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R"
#define JSON_PLUGIN "v0.0.38"
#define UNFINISHED "PENDING,RUNNING,SUSPENDED,COMPLETING"

static const struct field fields[] = {
    {"Account", "account", AS_USERS_TEXT, "(null)", 0, 'a', "ACCOUNT"},
    {"AccrueTime", "eligible", AS_INSTANT, "N/A", 0, 0, "ACCRUE_TIME"},
    {"admin_comment", NULL, AS_TEXT, "(null)", 0, 0, "ADMIN_COMMENT"},
    {"ArrayJobID", "base_id", AS_TEXT, NULL, 0, 'F', "ARRAY_JOB_ID"},
    {"ArrayTaskID", "array_task", AS_TEXT, "N/A", 0, 'K', "ARRAY_TASK_ID"},
    {"BatchFlag", "asked.batch", AS_TEXT, NULL, 0, 0, "BATCH_FLAG"},
    {"BatchHost", "first_node", AS_TEXT, "n/a", 0, 'B', "EXEC_HOST"},
    {"Cluster", NULL, AS_TEXT, CLUSTER_NAME, 0, 0, "CLUSTER"},
    {"Command", "script", AS_USERS_TEXT, "(null)", 0, 'o', "COMMAND"},
    {"Comment", "comment", AS_USERS_TEXT, "(null)", 0, 'k', "COMMENT"},
    {"Contiguous", NULL, AS_TEXT, "0", 0, 'O', "CONTIGUOUS"},
    {"Cores", NULL, AS_TEXT, "*", 0, 'I', "CORES_PER_SOCKET"},
    {"CoreSpec", NULL, AS_TEXT, "N/A", 0, 'X', "CORE_SPEC"},
    {"cpus-per-task", "asked.cpus_per_task", AS_TEXT, NULL, 0, 0, "CPUS_PER_TASK"},
    {"Dependency", "dependency", AS_USERS_TEXT, "(null)", 0, 'E', "DEPENDENCY"},
    {"EligibleTime", "eligible", AS_INSTANT, "N/A", 0, 0, "ELIGIBLE_TIME"},
    {"EndTime", "queue_end", AS_INSTANT, "N/A", 0, 'e', "END_TIME"},
    {"ExcNodes", "asked.excluded_nodes", AS_USERS_TEXT, NULL, 0, 'x', "EXC_NODES"},
    {"exit_code", "exit", AS_TEXT, NULL, 0, 0, "EXIT_CODE"},
    {"Feature", "asked.features", AS_USERS_TEXT, "(null)", 0, 'f', "FEATURES"},
    {"GroupID", "gid", AS_TEXT, NULL, 0, 'G', "GROUP"},
    {"GroupName", "group_name", AS_TEXT, NULL, 0, 'g', "GROUP"},
    {"JobArrayID", "label", AS_TEXT, NULL, 0, 'i', "JOBID"},
    {"JobID", "id", AS_TEXT, NULL, 0, 'A', "JOBID"},
    {"Licenses", "asked.licenses", AS_USERS_TEXT, "(null)", 0, 'W', "LICENSES"},
    {"MinCpus", "asked.cpus_per_task", AS_TEXT, NULL, 0, 'c', "MIN_CPUS"},
    {"MinMemory", "asked.least_memory_mib", AS_MEMORY, NULL, 0, 'm', "MIN_MEMORY"},
    {"MinTmpDisk", "tmp_mib", AS_MEMORY, "0", 0, 'd', "MIN_TMP_DISK"},
    {"Name", "name", AS_USERS_TEXT, "(null)", 0, 'j', "NAME"},
    {"Nice", "asked.nice", AS_TEXT, "0", 0, 'y', "NICE"},
    {"NodeList", "node_list", AS_TEXT, NULL, 0, 'N', "NODELIST"},
    {"NumCPUs", "cpus", AS_TEXT, NULL, 0, 'C', "CPUS"},
    {"NumNodes", "nodes", AS_TEXT, NULL, 0, 'D', "NODES"},
    {"NumTasks", "asked.tasks", AS_TEXT, NULL, 0, 0, "TASKS"},
    {"OverSubscribe", "asked.oversubscribe", AS_TEXT, NULL, 0, 'h', "OVER_SUBSCRIBE"},
    {"Partition", "partition", AS_USERS_TEXT, "(null)", 0, 'P', "PARTITION"},
    {"Priority", "whole_priority", AS_ROUNDED, NULL, 0, 'p', "PRIORITY"},
    {"PriorityLong", "whole_priority", AS_ROUNDED, NULL, 0, 'Q', "PRIORITY"},
    {"QOS", "qos", AS_USERS_TEXT, "(null)", 0, 'q', "QOS"},
    {"Reason", "reason", AS_TEXT, "None", 0, 'r', "REASON"},
    {"ReasonList", "nodes_or_reason", AS_TEXT, NULL, 0, 'R', "NODELIST(REASON)"},
    {"ReqNodes", "asked.only_nodes", AS_USERS_TEXT, NULL, 0, 'n', "REQ_NODES"},
    {"Requeue", "asked.requeue", AS_TEXT, NULL, 0, 0, "REQUEUE"},
    {"Reservation", "asked.reservation", AS_USERS_TEXT, "(null)", 0, 'v', "RESERVATION"},
    {"RestartCnt", "restarts", AS_TEXT, NULL, 0, 0, "RESTART_COUNT"},
    {"SchedNodes", NULL, AS_TEXT, "(null)", 0, 'Y', "SCHEDNODES"},
    {"SCT", NULL, AS_TEXT, "*:*:*", 0, 'z', "S:C:T"},
    {"Sockets", NULL, AS_TEXT, "*", 0, 'H', "SOCKETS_PER_NODE"},
    {"StartTime", "expected_start", AS_INSTANT, "N/A", 0, 'S', "START_TIME"},
    {"State", "queue_state", AS_TEXT, NULL, 0, 'T', "STATE"},
    {"StateCompact", "state_code", AS_TEXT, NULL, 0, 't', "ST"},
    {"STDERR", "error", AS_USERS_TEXT, "(null)"},
    {"STDIN", "input", AS_USERS_TEXT, "(null)"},
    {"STDOUT", "output", AS_USERS_TEXT, "(null)"},
    {"SubmitTime", "submit", AS_INSTANT, NULL, 0, 'V', "SUBMIT_TIME"},
    {"Threads", NULL, AS_TEXT, "*", 0, 'J', "THREADS_PER_CORE"},
    {"TimeLeft", "left_s", AS_SHORT_CLOCK, "UNLIMITED", 0, 'L', "TIME_LEFT"},
    {"TimeLimit", "time_limit_s", AS_SHORT_CLOCK, "UNLIMITED", 0, 'l', "TIME_LIMIT"},
    {"TimeUsed", "elapsed_s", AS_SHORT_CLOCK, NULL, 0, 'M', "TIME"},
    {"tres-alloc,tres", "tres", AS_TEXT, NULL, 0, 0, "TRES_ALLOC"},
    {"tres-per-node,gres", "gres", AS_TEXT, "N/A", 0, 'b', "TRES_PER_NODE"},
    {"UserID", "uid", AS_TEXT, NULL, 0, 'U', "UID"},
    {"UserName", "user", AS_TEXT, NULL, 0, 'u', "USER"},
    {"WCKey", "tag", AS_USERS_TEXT, "(null)", 0, 'w', "WCKEY"},
    {"WorkDir", "directory", AS_USERS_TEXT, "(null)", 0, 'Z', "WORK_DIR"},
    {0},
};

static bool read_format(struct layout *layout, const struct slurm_line *line, GError **error)
{
    if (line_value(line, "Format"))
        return layout_read_long(layout, line_value(line, "Format"), error);
    const char *format = line_value(line, "format");
    if (!format && g_getenv("SQUEUE_FORMAT2") && !g_getenv("SQUEUE_FORMAT") &&
        !line_value(line, "long") && !line_value(line, "start"))
        return layout_read_long(layout, g_getenv("SQUEUE_FORMAT2"), error);
    if (!format && line_value(line, "start"))
        format = START_FORMAT;
    if (!format)
        format = line_value(line, "long") ? LONG_FORMAT : g_getenv("SQUEUE_FORMAT");
    return layout_read_letters(layout, format ? format : DEFAULT_FORMAT, error);
}

static bool read_ids(json_t *query, const struct slurm_line *line, GError **error)
{
    g_autofree char *list = line_list(line, "jobs");
    /* `-j` may stand apart from its list, which is then an operand. */
    if (line->operands[0] && (!line_value(line, "jobs") || line->operands[1]))
        return failure(error, "Unrecognized option: %s", line->operands[0]);
    if (!job_query_add_ids(query, list, error) ||
        !job_query_add_ids(query, line->operands[0], error)) {
        g_prefix_error(error, "Invalid job id: ");
        return false;
    }
    row_put(query, "skip_unknown",
            json_boolean(json_array_size(json_object_get(query, "jobs")) > 1));
    return true;
}

static void warn_of_unknown_users(const char *list)
{
    g_auto(GStrv) users = g_strsplit(list ? list : "", ",", -1);
    for (char **user = users; *user; user++)
        if (!g_ascii_isdigit(**user) && !getpwnam(*user))
            slurm_error("Invalid user: %s", *user);
}

struct selection {
    const struct layout *layout;
    const char *states;
    const char *qos;
    struct listing *listing;
    bool as_json;
};

static void take_jobs(void *context, json_t *jobs)
{
    const struct selection *selection = context;
    jobs_describe(jobs, selection->layout->memory_unit);
    rows_keep(jobs, "queue_state", selection->states);
    rows_keep(jobs, "qos", selection->qos);
    if (!selection->as_json)
        listing_add_rows(selection->listing, selection->layout, jobs);
    for (size_t i = 0; selection->as_json && i < json_array_size(jobs); i++)
        listing_add(selection->listing, json_array_get(jobs, i),
                    squeue_json_of(json_array_get(jobs, i)));
}

static bool select_jobs(const struct slurm_line *line, const struct layout *layout,
                        struct listing *listing, GError **error)
{
    g_autoptr(Json) query = job_query_new(line);
    g_autofree char *states = line_list(line, "states");
    g_autofree char *qos = line_list(line, "qos");
    int64_t since_s = states ? time(NULL) - MIN_JOB_AGE_S : TIME_NEVER;
    if (!states)
        states = g_strdup(line_value(line, "start") ? "PENDING" : UNFINISHED);
    if (!read_ids(query, line, error) || !states_normalize(&states, error))
        return false;
    warn_of_unknown_users(json_text_at(query, "user"));
    job_query_fit(query, layout);
    struct selection selection = {layout, states, qos, listing, line_value(line, "json") != NULL};
    if (selection.as_json)
        row_put(query, "details", json_true());
    return job_feed_read(
        &(struct job_feed){query, since_s, !line_value(line, "array"), take_jobs, &selection},
        error);
}

static void print_as_json(struct listing *listing)
{
    int64_t count = 0;
    for (const char *text; (text = listing_next(listing, NULL));)
        jobs_json_print(JSON_PLUGIN, text, &count);
    jobs_json_finish(JSON_PLUGIN, count);
}

static int list_once(const struct slurm_line *line)
{
    g_autoptr(GError) error = NULL;
    g_auto(Layout) layout = layout_new(fields, line);
    const char *order = line_value(line, "sort");
    if (!order)
        order = line_value(line, "start") ? "S,i" : "P,t,-p";
    g_autofree struct sort_key *keys =
        read_format(&layout, line, &error) ? layout_read_order(&layout, order, &error) : NULL;
    g_autoptr(Listing) listing = listing_new(keys);
    if (!keys || !select_jobs(line, &layout, listing, &error)) {
        if (!is_unknown_job(error))
            return slurm_fail(error);
        slurm_say(UNKNOWN_JOB_TEXT);
        return ERROR_FAILED;
    }
    if (line_value(line, "json")) {
        print_as_json(listing);
        return 0;
    }
    if (line_value(line, "long") || line_value(line, "iterate"))
        layout_print_date(&layout);
    layout_print_headings(&layout);
    listing_print(listing, &layout, NULL);
    return 0;
}

static int run(const struct slurm_line *line)
{
    const char *text = line_value(line, "iterate");
    int64_t every_s = 0;
    if (text && !text_to_integer(text, 1, INT32_MAX, &every_s, NULL))
        return slurm_error("--iterate=%s; give a number of seconds", text);
    int status = list_once(line);
    while (status == 0 && every_s && putchar('\n') != EOF && fflush(stdout) == 0) {
        sleep((unsigned)every_s);
        status = list_once(line);
    }
    return status;
}

static const struct slurm_option options[] = {
    {"jobs|job", 'j', "[IDS]", "Only these jobs"},
    {"user|users", 'u', "LIST", "Only jobs of these users"},
    {"me", 0, NULL, "Only your own jobs"},
    {"account|accounts", 'A', "LIST", "Only jobs of these accounts"},
    {"partition|partitions", 'p', "LIST", "Only jobs in these partitions"},
    {"qos", 'q', "LIST", "Only jobs with these QOS"},
    {"name", 'n', "LIST", "Only jobs with these names"},
    {"states", 't', "LIST", "Only these states; `all` adds jobs that have just ended"},
    {"array", 'r', NULL, "A line for each task of an array"},
    {"start", 0, NULL, "Waiting jobs, with their estimated starts"},
    {"long", 'l', NULL, "More columns"},
    {"format", 'o', "FORMAT", "Columns by letter: '%.18i %T'"},
    {"Format", 'O', "LIST", "Columns by name: JobID:12,State"},
    {"sort", 'S', "LIST", "Order by these letters: P,-i"},
    {"json", 0, NULL, "Print JSON in Slurm's shape"},
    {"iterate", 'i', "SECONDS", "List again and again"},
    {"noheader", 'h', NULL, "No headings"},
    {"noconvert", 0, NULL, "Memory in MiB"},
    CLUSTERS_OPTION,
    {"all", 'a'},
    {"local"},
    {"only-job-state"},
    {0},
};

const struct slurm_command slurm_squeue = {
    .name = "squeue",
    .operands = "",
    .summary = "List the jobs that wait or run",
    .example = "squeue --me -o '%i %T %R'",
    .options = options,
    .variables = (const char *const[]){"SQUEUE_ACCOUNT=account", "SQUEUE_ARRAY=array",
                                       "SQUEUE_NAMES=name", "SQUEUE_PARTITION=partition",
                                       "SQUEUE_QOS=qos", "SQUEUE_SORT=sort", "SQUEUE_STATES=states",
                                       "SQUEUE_USERS=user", "SQUEUE_LICENSES=licenses",
                                       "SQUEUE_PRIORITY=priority", "SLURM_CLUSTERS=clusters", NULL},
    .run = run,
};
