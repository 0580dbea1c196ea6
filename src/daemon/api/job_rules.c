#include "daemon/api/job_rules.h"

#include "daemon/api/funds.h"
#include "daemon/core/scheduler.h"
#include "formats/submission_json.h"

#include <string.h>

#define BULK_MAX_MIB 64
/* `:1` becomes about this many times longer once it is resolved and stored. */
#define DEPENDENCY_GROWTH 30

bool job_rules_admit(const struct request *request, const struct job_request *old,
                     struct job_request *asked, GError **error)
{
    if (asked->nice < 0 && asked->nice != (old ? old->nice : 0) && !request->by_operator)
        return failure_as(error, CODE_DENIED, "--nice",
                          "permission denied: only an operator may set a negative --nice");
    if (asked->begin_s && (!old || asked->begin_s != old->begin_s))
        asked->begin_s += clock_lead_s(&request->scheduler->clock);
    return funds_check_spending(request, asked, error);
}

bool job_rules_check_bulk(const struct submission *submission, int64_t job_count, GError **error)
{
    if (job_count <= 1)
        return true;
    g_autoptr(Json) json = submission_request_to_json(&submission->request);
    size_t bytes = json_dumpb(json, NULL, 0, JSON_COMPACT);
    bytes += submission->comment ? strlen(submission->comment) : 0;
    bytes += submission->tag ? strlen(submission->tag) : 0;
    bytes += submission->dependency ? DEPENDENCY_GROWTH * strlen(submission->dependency) : 0;
    return (int64_t)bytes * job_count <= (int64_t)BULK_MAX_MIB << 20 ||
           failure(error,
                   "the names, comments, node lists and dependencies of the array's tasks come to "
                   "more than %d MiB; shorten them, or split the array",
                   BULK_MAX_MIB);
}
