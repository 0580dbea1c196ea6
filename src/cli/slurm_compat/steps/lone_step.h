/* srun outside a job: a job is made that runs srun again, with its streams joined to this one's. */
#pragma once

#include "model/submission.h"

/* `words` is srun's command line. Returns the job's exit status, unless it sets an error. */
int lone_step_run(struct submission *submission, char **words, GError **error);
/* The same for a job that runs its own command. */
int joined_job_run(struct submission *submission, GError **error);
