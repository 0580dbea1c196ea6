#include "cli/slurm_compat/jobs_json.h"

#include "base/size.h"
#include "formats/json_wire.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum shape {
    TEXT,   /* "" if there is none */
    NUMBER, /* whole, and 0 if there is none */
    NUMBER_OR_NULL,
    MINUTES,
    FLAG,
    TRES,
    EXIT,
    CPU_TIME,
};

/* A table of these ends with a zeroed one. Both paths may have dots. */
struct member {
    const char *key;
    const char *path;
    enum shape shape;
};

static const struct member of_queued_job[] = {
    {"account", "account", TEXT},
    {"accrue_time", "eligible", NUMBER},
    {"array_job_id", "array_id", NUMBER},
    {"array_task_id", "array_task", NUMBER_OR_NULL},
    {"array_max_tasks", "array_throttle", NUMBER},
    {"array_task_string", "array_task", TEXT},
    {"batch_flag", "asked.batch", FLAG},
    {"batch_host", "first_node", TEXT},
    {"cluster", "cluster", TEXT},
    {"command", "script", TEXT},
    {"comment", "comment", TEXT},
    {"cpus", "cpus", NUMBER},
    {"cpus_per_task", "asked.cpus_per_task", NUMBER_OR_NULL},
    {"current_working_directory", "directory", TEXT},
    {"dependency", "dependency", TEXT},
    {"eligible_time", "eligible", NUMBER},
    {"end_time", "expected_end", NUMBER},
    {"excluded_nodes", "asked.excluded_nodes", TEXT},
    {"exit_code", "exit_code", NUMBER},
    {"features", "asked.features", TEXT},
    {"group_id", "gid", NUMBER},
    {"group_name", "group_name", TEXT},
    {"job_id", "id", NUMBER},
    {"job_state", "queue_state", TEXT},
    {"licenses", "asked.licenses", TEXT},
    {"memory_per_cpu", "asked.cpu_memory_mib", NUMBER_OR_NULL},
    {"memory_per_node", "asked.node_memory_mib", NUMBER_OR_NULL},
    {"name", "name", TEXT},
    {"nice", "asked.nice", NUMBER},
    {"node_count", "nodes", NUMBER},
    {"nodes", "node_list", TEXT},
    {"partition", "partition", TEXT},
    {"priority", "whole_priority", NUMBER},
    {"qos", "qos", TEXT},
    {"requeue", "asked.requeue", FLAG},
    {"required_nodes", "asked.only_nodes", TEXT},
    {"restart_cnt", "restarts", NUMBER},
    {"resv_name", "asked.reservation", TEXT},
    {"standard_error", "error", TEXT},
    {"standard_input", "input", TEXT},
    {"standard_output", "output", TEXT},
    {"start_time", "expected_start", NUMBER},
    {"state_reason", "reason_or_none", TEXT},
    {"submit_time", "submit", NUMBER},
    {"tasks", "asked.tasks", NUMBER},
    {"time_limit", "time_limit_s", MINUTES},
    {"tres_alloc_str", "allocated_tres", TEXT},
    {"tres_per_node", "gres", TEXT},
    {"tres_req_str", "tres", TEXT},
    {"user_id", "uid", NUMBER},
    {"user_name", "user", TEXT},
    {"wckey", "tag", TEXT},
    {0},
};

static const struct member of_recorded_job[] = {
    {"account", "account", TEXT},
    {"allocation_nodes", "nodes", NUMBER},
    {"array.job_id", "array_id", NUMBER},
    {"array.task", "array_task", TEXT},
    {"array.task_id", "array_task", NUMBER_OR_NULL},
    {"association.account", "account", TEXT},
    {"association.cluster", "cluster", TEXT},
    {"association.user", "user", TEXT},
    {"cluster", "cluster", TEXT},
    {"comment.job", "comment", TEXT},
    {"constraints", "asked.features", TEXT},
    {"exit_code", "exit", EXIT},
    {"group", "group_name", TEXT},
    {"job_id", "id", NUMBER},
    {"name", "name", TEXT},
    {"nodes", "node_list", TEXT},
    {"partition", "partition", TEXT},
    {"priority", "whole_priority", NUMBER},
    {"qos", "qos", TEXT},
    {"required.CPUs", "asked.cpus", NUMBER},
    {"required.memory", "memory_mib", NUMBER},
    {"reservation.name", "asked.reservation", TEXT},
    {"state.current", "state", TEXT},
    {"state.reason", "reason_or_none", TEXT},
    {"submit_line", "submit_line", TEXT},
    {"time.elapsed", "elapsed_s", NUMBER},
    {"time.eligible", "eligible", NUMBER},
    {"time.end", "end", NUMBER},
    {"time.limit", "time_limit_s", MINUTES},
    {"time.start", "start", NUMBER},
    {"time.submission", "submit", NUMBER},
    {"time.suspended", "suspended_s", NUMBER},
    {"time.system", "system_cpu_time_s", CPU_TIME},
    {"time.total", "cpu_time_s", CPU_TIME},
    {"time.user", "user_cpu_time_s", CPU_TIME},
    {"tres.allocated", "allocated_tres", TRES},
    {"tres.requested", "tres_by_name", TRES},
    {"user", "user", TEXT},
    {"wckey.wckey", "tag", TEXT},
    {"working_directory", "directory", TEXT},
    {0},
};

static const struct member of_step[] = {
    {"exit_code", "exit", EXIT},
    {"nodes.count", "nodes", NUMBER},
    {"nodes.range", "node_list", TEXT},
    {"state", "state", TEXT},
    {"step.id", "step", TEXT},
    {"step.name", "name", TEXT},
    {"tasks.count", "asked.tasks", NUMBER},
    {"time.elapsed", "elapsed_s", NUMBER},
    {"time.end", "end", NUMBER},
    {"time.start", "start", NUMBER},
    {"time.system", "system_cpu_time_s", CPU_TIME},
    {"time.total", "cpu_time_s", CPU_TIME},
    {"time.user", "user_cpu_time_s", CPU_TIME},
    {"tres.allocated", "allocated_tres", TRES},
    {0},
};

/* From `cpu=2,mem=4G,gres/gpu=1`. */
static json_t *tres_of(const char *text)
{
    json_t *list = json_array();
    g_auto(GStrv) items = g_strsplit(text ? text : "", ",", -1);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) pair = g_strsplit(*item, "=", 2);
        g_auto(GStrv) names = g_strsplit(pair[0], "/", 2);
        int64_t count = g_ascii_strtoll(pair[1], NULL, 10);
        if (!g_ascii_isdigit(pair[1][strlen(pair[1]) - 1]))
            size_parse(pair[1], &count, NULL);
        json_array_append_new(list, json_pack("{so so sI}", "type", json_text(names[0]), "name",
                                              json_text(names[1]), "count", (json_int_t)count));
    }
    return list;
}

/* From `3:0` or `0:9`. */
static json_t *exit_of(const char *text)
{
    char *colon = NULL;
    json_int_t code = g_ascii_strtoll(text, &colon, 10);
    json_int_t signal = g_ascii_strtoll(colon + 1, NULL, 10);
    if (signal)
        return json_pack("{ss si s{sI}}", "status", "SIGNALED", "return_code", 0, "signal",
                         "signal_id", signal);
    return json_pack("{ss sI}", "status", code ? "ERROR" : "SUCCESS", "return_code", code);
}

static json_t *shaped(const json_t *value, enum shape shape)
{
    double number = json_number_value(value);
    switch (shape) {
    case TEXT:
        return json_string(json_is_string(value) ? json_string_value(value) : "");
    case NUMBER:
        return json_integer(llround(number));
    case NUMBER_OR_NULL:
        return json_is_number(value) ? json_integer(llround(number)) : json_null();
    case MINUTES:
        return value ? json_integer(llround(ceil(number / (double)MINUTE_S))) : json_null();
    case FLAG:
        return json_boolean(number != 0);
    case TRES:
        return tres_of(json_string_value(value));
    case EXIT:
        return exit_of(json_string_value(value));
    default:
        return json_pack("{sI sI}", "seconds", (json_int_t)number, "microseconds",
                         (json_int_t)(fmod(number, 1) * G_USEC_PER_SEC));
    }
}

static void put_at(json_t *object, const char *path, json_t *value)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        g_autofree char *key = g_strndup(path, dot - path);
        if (!json_object_get(object, key))
            row_put(object, key, json_object());
        object = json_object_get(object, key);
    }
    row_put(object, path, value);
}

static json_t *object_of(const struct member *member, const json_t *row)
{
    json_t *object = json_object();
    for (; member->key; member++)
        put_at(object, member->key, shaped(value_at(row, member->path), member->shape));
    return object;
}

static GString *text_of(json_t *object)
{
    g_autoptr(Json) kept = object;
    g_autofree char *text = json_dumps(kept, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    return g_string_new(text);
}

GString *squeue_json_of(const json_t *job)
{
    return text_of(object_of(of_queued_job, job));
}

GString *sacct_json_of(const json_t *job, const json_t *step_rows)
{
    json_t *steps = json_array();
    for (size_t i = 0; i < json_array_size(step_rows); i++) {
        const json_t *row = json_array_get(step_rows, i);
        json_t *step = object_of(of_step, row);
        json_int_t peak_bytes = llround(json_number_at(row, "peak_memory_mib") * (1 << 20));
        put_at(step, "step.job_id", json_integer(json_integer_at(job, "id")));
        put_at(step, "tres.requested.max",
               json_pack("[{ss sn sI}]", "type", "mem", "name", "count", peak_bytes));
        json_array_append_new(steps, step);
    }
    json_t *object = object_of(of_recorded_job, job);
    row_put(object, "steps", steps);
    return text_of(object);
}

static void print_opening(const char *plugin)
{
    printf("{\n\"meta\": {\"plugin\": {\"type\": \"openapi/%s\"}, \"Slurm\": {\"version\": "
           "{\"major\": 22, \"minor\": 5, \"micro\": 8}, \"release\": \"" SLURM_VERSION "\"}},\n"
           "\"errors\": [],\n\"jobs\": [\n",
           plugin);
}

void jobs_json_print(const char *plugin, const char *text, int64_t *count)
{
    if ((*count)++ == 0)
        print_opening(plugin);
    else
        fputs(",\n", stdout);
    fputs(text, stdout);
}

void jobs_json_finish(const char *plugin, int64_t count)
{
    if (count == 0)
        print_opening(plugin);
    puts("\n]\n}");
}
