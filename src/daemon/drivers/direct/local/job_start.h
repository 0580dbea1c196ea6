/* The steps from a shepherd to a job's first process. */
#pragma once

#include "daemon/drivers/direct/local/handover.h"
#include "daemon/drivers/direct/local/record.h"

struct job_start;

/* Makes a child that confines itself, gives up its privileges, and only then acts on the command.
 * Free the result once that child has gone; the plan must last as long. NULL on error. */
struct job_start *job_start_new(const struct run_plan *plan, const struct handover *files,
                                pid_t *child, GError **error);
/* Makes one more child, confined alike, that runs srun for `srun --jobid` outside the job. */
void job_start_visitor(struct job_start *start, int64_t token);
/* Accepts NULL. */
void job_start_free(struct job_start *start);

/* Why the child, which has gone, never became the job; NULL if it did. Borrowed. */
const char *job_start_failure(struct job_start *start);
