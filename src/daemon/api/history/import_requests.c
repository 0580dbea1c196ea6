/* The requests behind `mete import-history`. The client reads and prices the files. */
#include "daemon/api/handlers.h"
#include "daemon/core/decisions.h"
#include "daemon/core/site_policy.h"
#include "formats/record_json.h"
#include "store/imports.h"

static json_t *policy_in_force(struct request *request, GError **error)
{
    g_autofree char *text = site_policy_in_force(request->store, error);
    return text ? json_pack("{so}", "text", json_text(text)) : NULL;
}

static bool is_whole(const json_t *run, int64_t now_s)
{
    struct job_record record = record_from_json(run);
    return record.id && record.request.user && record.request.account &&
           record.request.cpus != CPUS_UNKNOWN && !job_record_unfinished(&record) &&
           record.submit_s != TIME_NONE && record.start_s >= 0 && record.start_s <= record.end_s &&
           record.end_s <= now_s + MINUTE_S && json_number_at(run, "policy_billing") >= 0 &&
           json_number_at(run, "usage_factor") >= 0;
}

static bool check_whole(const json_t *runs, int64_t now_s, GError **error)
{
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (!is_whole(json_array_get(runs, i), now_s))
            return failure(error, "run %zu of the request is incomplete, or has not ended", i + 1);
    return true;
}

static void import_run_samples(struct request *request, const json_t *runs)
{
    for (size_t i = 0; i < json_array_size(runs); i++) {
        struct run_sample run_sample;
        if (!import_store_run_sample(request->store, json_array_get(runs, i), &run_sample))
            continue;
        request_apply(request, (struct event){EVENT_RUN_SAMPLE, .run_sample = &run_sample}, NULL);
        decisions_note_run_sample(request->scheduler, &run_sample);
    }
}

/* {runs} as import_store_run takes them, and likewise {run_samples}, in order of their ends. */
static json_t *import_runs(struct request *request, GError **error)
{
    const json_t *runs = json_object_get(request->arguments, "runs");
    const json_t *run_samples = json_object_get(request->arguments, "run_samples");
    if (!check_whole(runs, request->now_s, error) ||
        !check_whole(run_samples, request->now_s, error))
        return NULL;
    int64_t next_id = driver_lowest_job_id(request->scheduler->driver);
    json_int_t imported = 0;
    for (size_t i = 0; i < json_array_size(runs); i++) {
        struct usage_record usage;
        if (!import_store_run(request->store, json_array_get(runs, i), next_id, &usage))
            continue;
        request_apply(request, (struct event){EVENT_PAST_USAGE, .usage = &usage}, NULL);
        request->scheduler->usage_records++;
        imported++;
    }
    import_run_samples(request, run_samples);
    return json_pack("{sI}", "imported", imported);
}

const struct request_type import_requests[] = {
    {"policy-in-force", policy_in_force, REQUEST_FOR_OPERATORS},
    {"import-runs", import_runs, REQUEST_WRITES | REQUEST_FOR_OPERATORS},
    {0},
};
