#include "base/hostlist.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/job_client.h"
#include "cli/output.h"
#include "cli/slurm_compat/cluster.h"
#include "cli/slurm_compat/job_feed.h"
#include "cli/slurm_compat/listing.h"
#include "cli/slurm_compat/records.h"
#include "formats/submit_values.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Keywords may be cut short, in any case. */
static bool means(const char *word, const char *keyword, size_t least_letters)
{
    return strlen(word) >= least_letters && g_ascii_strncasecmp(word, keyword, strlen(word)) == 0;
}

static void add_names(json_t *job)
{
    row_put(
        job, "owner",
        json_sprintf("%s(%" PRId64 ")", json_text_at(job, "user"), json_integer_at(job, "uid")));
    if (json_text_at(job, "gpu_ids"))
        row_put(job, "gres_detail",
                json_sprintf("gpu:%" PRId64 "(IDX:%s)", json_integer_at(job, "gpus"),
                             json_text_at(job, "gpu_ids")));
    row_put(job, "group",
            json_sprintf("%s(%" PRId64 ")", json_text_at(job, "group_name"),
                         json_integer_at(job, "gid")));
}

struct job_records {
    struct listing *listing;
    bool on_one_line;
};

static void take_jobs(void *context, json_t *jobs)
{
    const struct job_records *records = context;
    jobs_describe(jobs, 0);
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        json_t *job = json_array_get(jobs, i);
        add_names(job);
        listing_add(records->listing, job, record_text(job_record, job, records->on_one_line));
    }
}

static int show_jobs(const char *id, bool on_one_line)
{
    static const struct sort_key by_id[] = {{"id", 1}, {0}};
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) query = json_pack("{s[] sb}", "jobs", "details", 1);
    g_autoptr(Listing) listing = listing_new(by_id);
    struct job_feed feed = {query, id ? TIME_NONE : time(NULL) - MIN_JOB_AGE_S, true, take_jobs,
                            &(struct job_records){listing, on_one_line}};
    if (!job_query_add_ids(query, id, NULL) || !job_feed_read(&feed, &error)) {
        if (error && !is_unknown_job(error))
            return slurm_fail(error);
        slurm_say(UNKNOWN_JOB_TEXT);
        return ERROR_FAILED;
    }
    const char *text = listing_next(listing, NULL);
    if (!text)
        puts("No jobs in the system");
    for (; text; text = listing_next(listing, NULL))
        fputs(text, stdout);
    return 0;
}

static int show_cluster(bool nodes, const char *name, bool on_one_line)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *names = name ? host_names(name, &error) : NULL;
    g_autoptr(Json) site = error ? NULL : cluster_fetch(&error);
    if (!site)
        return slurm_fail(error);
    json_t *rows = json_object_get(site, nodes ? "nodes" : "partitions");
    rows_keep(rows, nodes ? "name" : "partition", names);
    for (size_t i = 0; i < json_array_size(rows); i++)
        record_print(nodes ? node_record : partition_record, json_array_get(rows, i), on_one_line);
    if (json_array_size(rows) || !name)
        return 0;
    print_line("%s %s not found", nodes ? "Node" : "Partition", name);
    return ERROR_FAILED;
}

static int show_config(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) site = client_call(NULL, "site", NULL, &error);
    if (!site)
        return slurm_fail(error);
    g_autoptr(Json) now = json_integer(time(NULL));
    g_autoptr(GString) date = g_string_new("");
    append_value(date, AS_INSTANT, now, 0);
    printf("Configuration data as of %s\n", date->str);
    for (const struct field *field = config_record; field->names; field++) {
        g_autofree char *text = field_text(field, site, 0);
        printf("%-23s = %s\n", field->names, text);
    }
    return 0;
}

static int show_hosts(const char *list, bool as_one_list)
{
    g_autoptr(GError) error = NULL;
    if (!list)
        return slurm_error("host list is empty");
    g_autoptr(GPtrArray) names = hostlist_expand(list, &error);
    if (!names)
        return slurm_fail(error);
    g_autoptr(GString) folded = g_string_new("");
    hostlist_append(folded, (const char *const *)names->pdata, names->len);
    if (as_one_list)
        print_line("%s", folded->str);
    for (unsigned i = 0; !as_one_list && i < names->len; i++)
        print_line("%s", (const char *)names->pdata[i]);
    return 0;
}

static int show(char **words, bool on_one_line)
{
    g_auto(GStrv) pair = g_strsplit(words[0] ? words[0] : "", "=", 2);
    if (!pair[0])
        return slurm_error("too few arguments for keyword:show");
    const char *name = pair[1] ? pair[1] : words[1];
    if (words[1] && words[2])
        return slurm_error("too many arguments for keyword:show");
    if (means(pair[0], "jobs", 1) || means(pair[0], "jobid", 1))
        return show_jobs(name, on_one_line);
    if (means(pair[0], "partitions", 1) || means(pair[0], "partitionname", 1))
        return show_cluster(false, name, on_one_line);
    if (means(pair[0], "nodes", 1) || means(pair[0], "nodename", 1))
        return show_cluster(true, name, on_one_line);
    if (means(pair[0], "configuration", 1))
        return show_config();
    if (means(pair[0], "hostnames", 5) || means(pair[0], "hostlist", 5))
        return show_hosts(name ? name : g_getenv("SLURM_JOB_NODELIST"),
                          means(pair[0], "hostlist", 5));
    return slurm_error("`show %s` is not supported; show job, partition, node, config, hostnames "
                       "or hostlist",
                       pair[0]);
}

/* `ids` ends in NULL, and each is a list. It takes over `arguments`. */
static int change(const char *request, char **ids, json_t *arguments)
{
    g_autoptr(Json) kept = arguments;
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) query = json_pack("{s[]}", "jobs");
    for (; *ids; ids++) {
        bool is_keyed = g_ascii_strncasecmp(*ids, "jobid=", strlen("jobid=")) == 0;
        if (!job_query_add_ids(query, is_keyed ? strchr(*ids, '=') + 1 : *ids, &error))
            return slurm_error("Invalid job id specified: %s", error->message);
    }
    const json_t *jobs = json_object_get(query, "jobs");
    if (json_array_size(jobs) == 0)
        return slurm_error("too few arguments for keyword:%s", request);
    g_autoptr(Json) problems = jobs_request_change(request, jobs, json_incref(kept), &error);
    if (!problems)
        return slurm_fail(error);
    size_t i = 0;
    json_t *problem = NULL;
    json_array_foreach (problems, i, problem) {
        const char *text = problem_text(problem);
        if (text == json_text_at(problem, "message"))
            slurm_error("%s", text);
        else
            slurm_say("%s for job %s", text, json_text_at(problem, "job"));
    }
    return json_array_size(problems) ? ERROR_FAILED : 0;
}

static const char *option_for(const char *key)
{
    static const char *const options[][2] = {
        {"timelimit", "time"},    {"partition", "partition"},   {"qos", "qos"},
        {"account", "account"},   {"dependency", "dependency"}, {"nice", "nice"},
        {"name", "job-name"},     {"jobname", "job-name"},      {"comment", "comment"},
        {"deadline", "deadline"}, {"priority", "priority"},

        {"gres", "gres"},         {"trespernode", "gres"},      {"mintmpdisknode", "tmp"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (g_ascii_strcasecmp(key, options[i][0]) == 0)
            return options[i][1];
    return NULL;
}

/* `TimeLimit=+30` and `TimeLimit+=30` add to the limit that the job has. */
static bool resolve_limit(json_t *settings, GError **error)
{
    const char *limit = json_text_at(settings, "timelimit");
    const char *more = limit && *limit == '+' ? limit + 1 : json_text_at(settings, "timelimit+");
    int64_t more_s = 0;
    if (!more)
        return true;
    g_autoptr(Json) job =
        time_limit_parse(more, &more_s, error)
            ? client_call(NULL, "show", job_argument(json_text_at(settings, "jobid")), error)
            : NULL;
    if (!job)
        return false;
    int64_t limit_s = json_seconds_at(job, "time_limit_s", TIME_NEVER);
    if (limit_s == TIME_NEVER || more_s == TIME_NEVER)
        return failure(error, "there is no adding to or with a limit of none");
    json_object_del(settings, "timelimit+");
    row_put(settings, "timelimit", json_sprintf("%" PRId64 "s", limit_s + more_s));
    return true;
}

static int update_job(json_t *settings)
{
    g_autoptr(GError) error = NULL;
    if (!resolve_limit(settings, &error))
        return slurm_fail(error);
    g_autoptr(Json) options = json_array();
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, key, value) {
        if (option_for(key))
            json_array_append_new(
                options, json_sprintf("--%s=%s", option_for(key), json_string_value(value)));
        else if (strcmp(key, "jobid") != 0)
            return slurm_error("updating `%s` is not supported; see `mete update --help`", key);
    }
    char *ids[] = {(char *)json_text_at(settings, "jobid"), NULL};
    return change("update", ids, json_pack("{sO}", "options", options));
}

static int update_nodes(const json_t *settings)
{
    const char *state = json_text_at(settings, "state");
    bool drains = state && means(state, "drain", 3);
    size_t known = json_text_at(settings, "reason") ? 3 : 2;
    if (!state || (!drains && !means(state, "resume", 3)) || json_object_size(settings) > known)
        return slurm_error("of a node, only State=DRAIN, State=RESUME and Reason are supported");
    g_autoptr(GError) error = NULL;
    g_autoptr(Json) reply =
        client_call(NULL, "drain",
                    json_pack("{sO sb sO?}", "nodes", json_object_get(settings, "nodename"),
                              "drained", drains, "reason", json_object_get(settings, "reason")),
                    &error);
    return reply ? 0 : slurm_fail(error);
}

static int update(char **words)
{
    g_autoptr(Json) settings = json_object();
    for (; *words; words++) {
        const char *equals = strchr(*words, '=');
        if (!equals)
            return slurm_error("Invalid input: %s; write KEY=VALUE", *words);
        g_autofree char *key = g_ascii_strdown(*words, equals - *words);
        row_put(settings, strcmp(key, "job") == 0 ? "jobid" : key, json_text(equals + 1));
    }
    if (json_text_at(settings, "jobid"))
        return update_job(settings);
    if (json_text_at(settings, "nodename"))
        return update_nodes(settings);
    return slurm_error("only `update JobId=...` and `update NodeName=...` are supported");
}

static int run(const struct slurm_line *line)
{
    static const char *const changes[] = {"hold", "release", "requeue", "suspend", "resume"};
    const char *keyword = line->operands[0];
    if (!keyword)
        return slurm_error("give a command, as in `scontrol show job 15`");
    if (means(keyword, "show", 3))
        return show(line->operands + 1, line_value(line, "oneliner") != NULL);
    if (means(keyword, "update", 1))
        return update(line->operands + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        if (means(keyword, changes[i], 3))
            return change(changes[i], line->operands + 1, json_object());
    if (means(keyword, "requeuehold", 8))
        return change("requeue", line->operands + 1, json_pack("{sb}", "hold", true));
    return slurm_error("invalid or unsupported keyword: %s", keyword);
}

static const struct slurm_option options[] = {
    {"oneliner", 'o', NULL, "A line for each record"},
    CLUSTERS_OPTION,
    {"details", 'd'},
    {"all", 'a'},
    {"local"},
    {0},
};

const struct slurm_command slurm_scontrol = {
    .name = "scontrol",
    .operands = "(show job|partition|node|config|hostnames [NAME] | "
                "hold|release|requeue|requeuehold|suspend|resume ID... | update KEY=VALUE...)",
    .summary = "Show jobs and the cluster, and change jobs",
    .example = "scontrol show job 15",
    .options = options,
    .run = run,
};
