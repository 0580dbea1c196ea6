/* Putting a job that runs, or has just ended, back in the queue. */
#pragma once

#include "daemon/api/request.h"
#include "store/jobs.h"

bool job_requeue(struct request *request, const struct stored_job *job, GError **error);
