#include "daemon/api/job_filter.h"

#include "base/ids.h"
#include "base/text.h"
#include "daemon/api/job_ids.h"

#define NAMED_JOBS_MAX 200000

struct job_filter job_filter_of(const struct request *request)
{
    const json_t *arguments = request->arguments;
    return (struct job_filter){
        json_flag_at(arguments, "mine") ? request->caller->user : NULL,
        json_text_at(arguments, "user"),
        json_text_at(arguments, "account"),
        json_text_at(arguments, "partition"),
        json_text_at(arguments, "state"),
        json_text_at(arguments, "tag"),
        json_text_at(arguments, "name"),
    };
}

static bool lets_through(const char *list, const char *value)
{
    return !list || (value && text_list_has(list, value));
}

static bool passes(const struct job_filter *filter, const char *user, const char *account,
                   const char *partition, enum job_state state, const char *name)
{
    return lets_through(filter->caller, user) && lets_through(filter->users, user) &&
           lets_through(filter->accounts, account) && lets_through(filter->partitions, partition) &&
           lets_through(filter->states, job_state_name(state)) && lets_through(filter->names, name);
}

bool job_filter_passes(const struct job_filter *filter, const struct stored_job *job)
{
    return passes(filter, job->user, job->account, job->partition, job->state, job->name) &&
           lets_through(filter->tags, job->tag);
}

bool job_filter_passes_view(const struct job_filter *filter, const struct job_view *view)
{
    return passes(filter, view->request->user, view->account, view->partition, view->state,
                  view->request->name);
}

bool job_filter_read_ids(const struct request *request, GArray **ids, GError **error)
{
    const json_t *texts = json_object_get(request->arguments, "jobs");
    bool may_skip = json_flag_at(request->arguments, "skip_unknown");
    int64_t lookups = 0;
    if (json_array_size(texts) == 0)
        return true;
    *ids = g_array_new(false, false, sizeof(int64_t));
    for (size_t i = 0; i < json_array_size(texts); i++) {
        g_autoptr(JobSelection) selection = job_selection_new(
            request->store, json_string_value(json_array_get(texts, i)), may_skip ? NULL : error);
        if (!selection && may_skip)
            continue;
        if (!selection)
            return false;
        lookups += selection->lookups;
        if (lookups > NAMED_JOBS_MAX)
            return usage_failure(error, "the ids name more than %d jobs", NAMED_JOBS_MAX);
        g_array_append_vals(*ids, selection->ids->data, selection->ids->len);
    }
    ids_sort(*ids);
    return true;
}
