#include "engine/queue/job_details.h"

#include "engine/queue/state.h"

#include <string.h>

static const struct job_request no_request;
const struct job_details no_details = {&no_request, .last_start_s = TIME_NONE,
                                       .first_in_line_s = TIME_NONE};

/* Whether the job and its class have room for all of it. */
static bool is_plain(const struct job_request *request)
{
    struct job_request rest = *request;
    rest.name = NULL;
    rest.array_index = 0;
    rest.no_requeue = false;
    return job_request_has_only_class_keys(&rest) && request->name_family == 0 &&
           request->known_runtime_s == (int32_t)request->known_runtime_s;
}

static struct job_details *details_holding(const struct job_request *request)
{
    struct job_details *details = g_new(struct job_details, 1);
    *details = no_details;
    details->request = request;
    return details;
}

static struct job_details *details_with(const struct job_request *request)
{
    return details_holding(job_request_copy(request));
}

struct job *job_new(int64_t id, const struct job_request *request, bool will_have_class)
{
    bool may_be_plain = is_plain(request);
    const char *name = may_be_plain && request->name ? request->name : "";
    struct job *job = g_malloc(MAX(sizeof *job, offsetof(struct job, name) + strlen(name) + 1));
    *job = (struct job){.id = id,
                        .arrival = job_arrival(id),
                        .promised_s = TIME_NEVER,
                        .details =
                            may_be_plain && will_have_class ? &no_details : details_with(request),
                        .known_runtime_s = (int32_t)request->known_runtime_s,
                        .array_index = request->array_index,
                        .no_requeue = request->no_requeue,
                        .has_name = request->name != NULL};
    g_stpcpy(job->name, name);
    return job;
}

static void details_free(const struct job_details *shown)
{
    if (shown == &no_details)
        return;
    struct job_details *details = (struct job_details *)shown;
    g_clear_pointer(&details->waiters, g_array_unref);
    if (details->refusal)
        g_free(details->refusal->detail);
    g_free(details->refusal);
    g_free((void *)details->request);
    g_free(details);
}

void job_free_details(struct job *job)
{
    details_free(job->details);
}

struct job_request job_request_of(const struct job *job)
{
    if (job->details != &no_details)
        return *job->details->request;
    const struct class_key *key = &job->job_class->key;
    struct job_request request = job_request_of_keys(key->applicant, key->fit);
    request.time_limit_s = key->time_limit_s;
    request.known_runtime_s = job->known_runtime_s;
    request.name = job->has_name ? job->name : NULL;
    request.array_id = job->array ? job->array->id : 0;
    request.array_index = job->array_index;
    request.no_requeue = job->no_requeue;
    return request;
}

struct job_details *job_own_details(struct job *job)
{
    if (job->details == &no_details) {
        struct job_request request = job_request_of(job);
        job->details = details_with(&request);
    }
    return (struct job_details *)job->details;
}

void job_borrow_details(struct job *job)
{
    if (job->details != &no_details)
        return;
    struct job_request *request = g_new(struct job_request, 1);
    *request = job_request_of(job);
    job->details = details_holding(request);
    job->borrows_texts = true;
}

void job_stop_borrowing(struct job *job, struct pointers *spent_blocks)
{
    if (!job->borrows_texts)
        return;
    struct job_details *details = job_own_details(job);
    pointers_add(spent_blocks, (void *)details->request);
    details->request = job_request_copy(details->request);
    job->borrows_texts = false;
}

void job_drop_details(struct job *job)
{
    const struct job_details *details = job->details;
    if (job->job_class && !job->running && is_plain(details->request) && !details->refusal &&
        details->last_start_s == TIME_NONE && details->first_in_line_s == TIME_NONE &&
        !details->evicted_for_run && !details->passed_delays && !details->waiters &&
        !details->namesake_link) {
        details_free(details);
        job->details = &no_details;
    }
}
