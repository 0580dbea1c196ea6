/* What the scheduler asks of a new or changed job before the engine sees it. */
#pragma once

#include "daemon/api/request.h"
#include "model/submission.h"

/* Checks the caller's right to what `asked` changes from `old` (NULL for a new job), and moves a
 * new begin time from the client's clock to the scheduler's. */
bool job_rules_admit(const struct request *request, const struct job_request *old,
                     struct job_request *asked, GError **error);

/* Each task has its own copy of the request, so a small message could ask for a vast amount. */
bool job_rules_check_bulk(const struct submission *submission, int64_t job_count, GError **error);
/* About what it will count for against the bound on one user. */
int64_t job_rules_stored_bytes(const struct submission *submission, int64_t job_count);
