#include "cli/live_history.h"

#include "cli/cells.h"
#include "cli/client.h"
#include "formats/record_json.h"

bool live_history_read(const char *state, enum live_jobs jobs, live_record_sink *sink,
                       void *context, GError **error)
{
    json_int_t page = 0;
    do {
        g_autoptr(Json) reply =
            client_call(state, "records",
                        json_pack("{sI sb}", "page", page, "unfinished", jobs == ALL_JOBS), error);
        if (!reply)
            return false;
        const json_t *records = json_object_get(reply, "records");
        for (size_t i = 0; i < json_array_size(records); i++) {
            const json_t *json = json_array_get(records, i);
            struct job_record record = record_from_json(json);
            if (!record.id || !record.request.user)
                return failure(error, "the scheduler sent a job with no id or no user");
            sink(context, &record, json_number_at(json, "charge"));
        }
        page = json_integer_at(reply, "next");
    } while (page);
    return true;
}

bool live_history_facts(const char *state, struct job_file_facts *facts, GError **error)
{
    g_autoptr(Json) policy = client_call(state, "policy", NULL, error);
    if (!policy) {
        g_prefix_error(error, "with no job file named, this reads the scheduler's history: ");
        return false;
    }
    facts->pool_cpus = (int32_t)json_integer_at(policy, "cpus");
    facts->zone = zone_field(policy);
    return true;
}

bool live_history_check_usage(name_list paths, const struct job_file_flags *flags,
                              const char *state, GError **error)
{
    if (!*paths && job_file_flags_given(flags))
        return usage_failure(error, "those options are for job files: name some, or `-`");
    return !*paths || !state ||
           usage_failure(error, "--state is for the scheduler's own history: name no job file");
}
