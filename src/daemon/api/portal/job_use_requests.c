/* What one job, {job}, has used and written: `efficiency` and `output`. */
#include "analysis/efficiency.h"
#include "daemon/api/handlers.h"
#include "daemon/api/job_ids.h"
#include "daemon/api/turns.h"
#include "daemon/core/job_json.h"
#include "formats/json_wire.h"
#include "os/spawn.h"
#include "store/records.h"

#include <string.h>

#define READING_TAKES_MS 5000

static struct stored_job *one_job(const struct request *request, GError **error)
{
    const char *text = json_text_at(request->arguments, "job");
    bool is_array = false;
    int64_t id = job_id_find(request->store, text, &is_array, error);
    if (is_array)
        (void)usage_failure(error, "job %s is an array; name one task, as in %s_1", text, text);
    return id && !is_array ? job_store_get(request->store, id) : NULL;
}

static void put_efficiency(void *json, const struct job_record *record,
                           const struct run_cost *cost G_GNUC_UNUSED)
{
    struct efficiency efficiency;
    json_object_clear(json);
    if (!efficiency_of(record, &efficiency))
        return;
    const double amounts[HELD_COUNT] = {
        record->allocated_cpus, (double)record->allocated_memory_mib, record->allocated_gpus};
    for (enum held held = 0; held < HELD_COUNT; held++)
        if (efficiency.used[held] >= 0)
            json_object_set_new(json, held_keys[held].name,
                                json_pack("{sf sf sf sf}", "fraction",
                                          efficiency.used[held] / amounts[held], "held",
                                          amounts[held], "used", efficiency.used[held],
                                          "sufficient", efficiency.sufficient[held]));
}

/* Of its last run. Anyone may ask, as for `records`. */
static json_t *efficiency(struct request *request, GError **error)
{
    g_autoptr(StoredJob) job = one_job(request, error);
    json_t *json = job ? json_object() : NULL;
    if (job)
        record_store_each_run(request->store, job, request->now_s, put_efficiency, json);
    return json;
}

/* The job's user chose the path, so the file is read by a process with only the caller's rights. */
struct reading {
    GStrv command;
    char *answer;
    GError *error;
};

static void reading_free(void *state)
{
    struct reading *reading = state;
    g_strfreev(reading->command);
    g_free(reading->answer);
    g_clear_error(&reading->error);
    g_free(reading);
}

static void read_as_caller(void *state)
{
    struct reading *reading = state;
    reading->answer = helper_output("/proc/self/exe", (const char *const *)reading->command,
                                    READING_TAKES_MS, &reading->error);
}

static char *path_to_read(const struct request *request, const struct stored_job *job,
                          GError **error)
{
    struct job_id_text label = stored_job_label(job);
    if (!job_is_open_to(request, job)) {
        (void)failure_as(error, CODE_DENIED, label.text, "permission denied: job %s belongs to %s",
                         label.text, job->user);
        return NULL;
    }
    if (job->progress.run_count == 0) {
        (void)failure(error, "job %s has not run", label.text);
        return NULL;
    }
    g_autoptr(Json) files = job_files_json(request->store, job, error);
    const char *path =
        json_text_at(files, json_flag_at(request->arguments, "stderr") ? "error" : "output");
    if (files && !path)
        (void)failure(error, "job %s has no output file", label.text);
    return path ? g_strcompress(path) : NULL;
}

static json_t *outcome_of(struct reading *reading, GError **error)
{
    g_autoptr(Json) json =
        reading->answer ? json_parse(reading->answer, strlen(reading->answer)) : NULL;
    if (json_text_at(json, "text"))
        return g_steal_pointer(&json);
    const char *cause = reading->error ? reading->error->message : "the reader failed";
    if (json_text_at(json, "error"))
        (void)failure(error, "%s", json_text_at(json, "error"));
    else
        (void)failure(error, "cannot read the job's output: %s", cause);
    return NULL;
}

/* The end of its output, or with {stderr} of its errors. */
static json_t *output(struct request *request, GError **error)
{
    if (turn_state(request))
        return outcome_of(turn_state(request), error);
    if (!turn_has_room_aside(request))
        return turn_wait(request);
    g_autoptr(StoredJob) job = one_job(request, error);
    g_autofree char *path = job ? path_to_read(request, job, error) : NULL;
    if (!path)
        return NULL;
    g_autofree char *ids =
        g_strdup_printf("%u:%u:%u", request->caller->uid, request->caller->gid, job->uid);
    struct reading reading = {g_strdupv((char *[]){"mete", "tail-output", ids, path, NULL})};
    return turn_go_aside(request, read_as_caller, g_memdup2(&reading, sizeof reading),
                         reading_free);
}

const struct request_type job_use_requests[] = {
    {"efficiency", efficiency},
    {"output", output},
    {0},
};
