/* Starts by a projection, and beyond its reach by the backlog. */
#pragma once

#include "engine/queue/state.h"

/* As engine_estimated_start_s, were this job submitted now; in the steps of an estimation. */
struct new_job_estimate;

/* Borrows the request. */
struct new_job_estimate *new_job_estimate_begin(struct engine *engine, int64_t job_id,
                                                const struct job_request *request,
                                                int32_t array_tasks);
void new_job_estimate_run(struct new_job_estimate *estimate);
/* As engine_soonest_start_s, once it has run; 0 if the job would be refused. */
int64_t new_job_estimate_soonest_s(const struct new_job_estimate *estimate);
/* Frees it. With no engine it does only that. */
int64_t new_job_estimate_end_s(struct new_job_estimate *estimate, struct engine *engine);
