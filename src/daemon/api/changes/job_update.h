/* Applying sbatch's options to a job that waits. */
#pragma once

#include "daemon/api/request.h"
#include "store/jobs.h"

/* Takes {options}, a list of words, and {begin}, which is --begin as the client's zone reads it. */
bool job_update(struct request *request, const struct stored_job *job, GError **error);
