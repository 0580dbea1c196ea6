#include "daemon/api/job_rules.h"

#include "daemon/api/funds.h"
#include "daemon/core/scheduler.h"
#include "formats/submission_json.h"

#include <string.h>

#define BULK_MAX_MIB 64
#define ROW_BYTES 300
/* `:1` becomes about this many times longer once it is resolved and stored. */
#define DEPENDENCY_GROWTH 30

static bool check_deadline(const struct request *request, const struct job_request *asked,
                           GError **error)
{
    struct quote quote;
    if (!asked->deadline_s || !engine_quote(request->engine, asked, &quote, NULL))
        return true;
    if (quote.time_limit_s >= TIME_NEVER)
        return failure(error, "--deadline needs a time limit; give --time");
    return MAX(request->now_s, asked->begin_s) + quote.time_limit_s <= asked->deadline_s ||
           failure(error, "with its limit of %s the job cannot end by its --deadline",
                   duration_format(quote.time_limit_s).text);
}

bool job_rules_admit(const struct request *request, const struct job_request *old,
                     struct job_request *asked, GError **error)
{
    if (asked->nice < 0 && asked->nice != (old ? old->nice : 0) && !request->by_operator)
        return failure_as(
            error, CODE_DENIED, "--nice",
            "permission denied: only an operator may set a negative --nice or a --priority");
    if (asked->begin_s && (!old || asked->begin_s != old->begin_s))
        asked->begin_s += clock_lead_s(&request->scheduler->clock);
    if (asked->deadline_s && (!old || asked->deadline_s != old->deadline_s))
        asked->deadline_s += clock_lead_s(&request->scheduler->clock);
    return check_deadline(request, asked, error) && funds_check_spending(request, asked, error);
}

/* What is stored once for each of its jobs. */
static int64_t bulk_bytes(const struct submission *submission)
{
    g_autoptr(Json) json = submission_request_to_json(&submission->request);
    size_t bytes = json_dumpb(json, NULL, 0, JSON_COMPACT);
    bytes += submission->comment ? strlen(submission->comment) : 0;
    bytes += submission->tag ? strlen(submission->tag) : 0;
    bytes += submission->dependency ? DEPENDENCY_GROWTH * strlen(submission->dependency) : 0;
    return (int64_t)bytes;
}

static int64_t list_bytes(const char *const *list)
{
    size_t bytes = 0;
    for (; list && *list; list++)
        bytes += strlen(*list);
    return (int64_t)bytes;
}

int64_t job_rules_stored_bytes(const struct submission *submission, int64_t job_count)
{
    int64_t shared = list_bytes((const char *[]){submission->script, NULL}) +
                     list_bytes(submission->arguments) + list_bytes(submission->environment);
    const struct job_request *asked = &submission->request;
    /* The name has a column, besides its place in the request. */
    int64_t each = list_bytes((const char *[]){asked->name, asked->groups, NULL}) + ROW_BYTES;
    return shared + (job_count > 1 ? job_count * (each + bulk_bytes(submission)) : each);
}

bool job_rules_check_bulk(const struct submission *submission, int64_t job_count, GError **error)
{
    return job_count <= 1 || bulk_bytes(submission) * job_count <= (int64_t)BULK_MAX_MIB << 20 ||
           failure(error,
                   "the names, comments, node lists and dependencies of the array's tasks come to "
                   "more than %d MiB; shorten them, or split the array",
                   BULK_MAX_MIB);
}
