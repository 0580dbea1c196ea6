#include "formats/array_json.h"

#include "model/job.h"

#include <inttypes.h>

/* An array is in the state of its task that says most: running, then waiting, then failed. */
static int weight_of_state(const json_t *task)
{
    enum job_state state = JOB_COMPLETED;
    job_state_parse(json_text_at(task, "state"), &state);
    if (state == JOB_RUNNING || state == JOB_PENDING)
        return state == JOB_RUNNING ? 3 : 2;
    return state != JOB_COMPLETED;
}

json_t *array_json(int64_t array_id, json_t *tasks)
{
    json_t *telling = json_array_get(tasks, 0);
    int64_t start_s = TIME_NEVER;
    int64_t end_s = TIME_NONE;
    int64_t exit_code = 0;
    double charge = 0;
    double money = 0;
    for (size_t i = 0; i < json_array_size(tasks); i++) {
        json_t *task = json_array_get(tasks, i);
        telling = weight_of_state(task) > weight_of_state(telling) ? task : telling;
        start_s = MIN(start_s, json_seconds_at(task, "start", TIME_NEVER));
        end_s = MAX(end_s, json_seconds_at(task, "end", TIME_NEVER));
        exit_code = MAX(exit_code, json_integer_at(task, "exit_code"));
        charge += json_number_at(task, "charge");
        money += json_number_at(task, "money");
    }
    json_t *json = json_copy(telling);
    const char *const of_one_task[] = {"array_task", "runtime_s",  "node_list",      "signal",
                                       "priority",   "cpu_time_s", "peak_memory_mib"};
    for (size_t i = 0; i < G_N_ELEMENTS(of_one_task); i++)
        json_object_set_new(json, of_one_task[i], json_null());
    if (exit_code == 0 && weight_of_state(telling) > 0)
        exit_code = ERROR_FAILED;
    json_put_count(json, "id", array_id);
    json_object_set_new(json, "label", json_sprintf("%" PRId64, array_id));
    json_object_set_new(json, "start", json_seconds(start_s));
    json_object_set_new(json, "end", json_seconds(end_s));
    json_object_set_new(json, "exit_code",
                        end_s == TIME_NEVER ? json_null() : json_integer(exit_code));
    json_put_figure(json, "charge", charge);
    json_put_figure(json, "money", money);
    json_object_set_new(json, "tasks", tasks);
    return json;
}
