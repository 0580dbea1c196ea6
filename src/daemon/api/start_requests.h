/* What replies say of a start to come. docs/users.md has the keys. */
#pragma once

#include "daemon/api/request.h"
#include "model/submission.h"
#include "store/jobs.h"

/* The range of the job's start; nulls unless it waits and has an estimate. */
void start_range_add(const struct request *request, int64_t job_id, json_t *json);

/* These two take turns (turns.h), and give NULL or false while the call goes on. */

/* Sentences; unref them. */
GPtrArray *start_advice(struct request *request, const struct stored_job *job);
/* The estimate, its range and the advice, were this submitted now. Of an array, its first task's.
 */
bool start_prospect_add(struct request *request, const struct submission *submission,
                        bool is_refused, json_t *json);
