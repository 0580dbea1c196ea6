#include "cli/slurm_compat/step_rows.h"

#include "base/size.h"
#include "base/text.h"
#include "cli/job_client.h"

#include <inttypes.h>

json_t *steps_fetch(const char *job, int64_t run, GError **error)
{
    json_t *arguments = job_argument(job);
    json_put_count(arguments, "run", run);
    g_autoptr(Json) reply = client_call(NULL, "steps", arguments, error);
    return json_incref(json_object_get(reply, "steps"));
}

static json_t *row_like(const json_t *job, const char *step)
{
    json_t *row = json_copy((json_t *)job);
    json_t *asked = json_copy(json_object_get(job, "asked"));
    row_put(row, "asked", asked ? asked : json_object());
    row_put(row, "step", json_string(step));
    row_put(row, "label", json_sprintf("%s.%s", json_text_at(job, "label"), step));
    return row;
}

static json_t *mib_at(const json_t *step, const char *key)
{
    return value_at(step, key) ? json_real(json_number_at(step, key) / KIB_PER_MIB) : json_null();
}

/* One whose srun was killed has told of no end. */
static void put_times(json_t *row, const json_t *job, const json_t *step)
{
    int64_t start_s = json_integer_at(step, "start");
    int64_t last_s = json_integer_at(job, "start") + json_integer_at(job, "runtime_s");
    int64_t end_s = json_seconds_at(step, "end", json_seconds_at(job, "end", TIME_NONE));
    if (!value_at(step, "end"))
        row_put(row, "state", json_string(end_s == TIME_NONE ? "RUNNING" : "CANCELLED"));
    row_put(row, "submit", json_integer(start_s));
    row_put(row, "eligible", json_integer(start_s));
    row_put(row, "end", json_seconds(end_s));
    row_put(row, "runtime_s", json_integer((end_s == TIME_NONE ? last_s : end_s) - start_s));
}

static json_t *row_of_step(const json_t *job, json_t *step)
{
    static const char *const measures[] = {"exit_code",         "signal",     "cpu_time_s",
                                           "system_cpu_time_s", "gres",       "stopping",
                                           "suspended_s",       "submit_line"};
    g_autofree char *number = g_strdup_printf("%" PRId64, json_integer_at(step, "step"));
    json_t *row = row_like(job, number);
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++)
        json_object_del(row, measures[i]);
    json_object_update(row, step);
    row_put(row, "step", json_string(number));
    put_times(row, job, step);
    row_put(row, "peak_memory_mib", mib_at(step, "peak_memory_kib"));
    row_put(row, "mean_memory_mib", mib_at(step, "mean_memory_kib"));
    json_put_count(json_object_get(row, "asked"), "tasks", json_integer_at(step, "tasks"));
    json_put_count(json_object_get(row, "asked"), "cpus", json_integer_at(step, "cpus"));
    return row;
}

/* The script's CPU time is the job's, less that of its steps. */
static json_t *row_of_script(const json_t *job, const json_t *steps)
{
    static const char *const times[] = {"cpu_time_s", "system_cpu_time_s"};
    json_t *row = row_like(job, "batch");
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        double left_s = json_number_at(job, times[i]);
        for (size_t at = 0; at < json_array_size(steps); at++)
            left_s -= json_number_at(json_array_get(steps, at), times[i]);
        if (value_at(job, times[i]))
            row_put(row, times[i], json_real(MAX(left_s, 0)));
    }
    if (text_list_has("TIMEOUT,PREEMPTED,REQUEUED,NODE_FAIL", json_text_at(job, "state")))
        row_put(row, "state", json_string("CANCELLED"));
    row_put(row, "name", json_string("batch"));
    row_put(row, "submit_line", json_null());
    json_object_set(row, "submit", json_object_get(job, "start"));
    json_object_set(row, "eligible", json_object_get(job, "start"));
    json_object_set(row, "mean_memory_mib", json_object_get(job, "peak_memory_mib"));
    json_put_count(json_object_get(row, "asked"), "tasks", 1);
    return row;
}

/* Slurm leaves what only a job has empty. */
static void finish_row(json_t *row)
{
    static const char *const blanks[] = {
        "user", "uid",          "group_name", "gid",           "partition",
        "qos",  "time_limit_s", "memory_mib", "directory",     "reason",
        "tag",  "tres_by_name", "comment",    "whole_priority"};
    for (size_t i = 0; i < G_N_ELEMENTS(blanks); i++)
        row_put(row, blanks[i], json_string(""));
    row_put(row, "id",
            json_sprintf("%" PRId64 ".%s", json_integer_at(row, "id"), json_text_at(row, "step")));
    if (json_integer_at(row, "signal"))
        row_put(row, "exit", json_sprintf("0:%" PRId64, json_integer_at(row, "signal")));
}

json_t *step_rows_of(const json_t *job, char memory_unit, GError **error)
{
    g_autofree char *id = g_strdup_printf("%" PRId64, json_integer_at(job, "id"));
    g_autoptr(Json) steps = json_integer_at(job, "step_count") > 0
                                ? steps_fetch(id, json_integer_at(job, "number"), error)
                                : json_array();
    json_t *rows = steps ? json_array() : NULL;
    if (rows && value_at(job, "start") && json_integer_value(value_at(job, "asked.batch")))
        json_array_append_new(rows, row_of_script(job, steps));
    for (size_t i = 0; i < json_array_size(steps); i++)
        json_array_append_new(rows, row_of_step(job, json_array_get(steps, i)));
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_del(json_array_get(rows, i), "billing");
    jobs_describe(rows, memory_unit);
    for (size_t i = 0; i < json_array_size(rows); i++)
        finish_row(json_array_get(rows, i));
    return rows;
}
