/* What has gone wrong between mete and Slurm, for the log and the status; and when to give up. */
#pragma once

#include "daemon/drivers/slurm/state/state.h"

enum start_failure {
    START_OVERTAKEN, /* its owner changed or held the job meanwhile */
    START_NOT_MADE,  /* Slurm would not run this job as it was told to */
    START_IGNORED,   /* the gate could not be opened */
};

void health_note_failed_start(struct slurm_driver *driver, const struct slurm_job *job,
                              enum start_failure failure, const char *cause);
void health_note_start(struct slurm_driver *driver);
/* Finds values that mete does not know in the last poll. */
void health_note_unknown_values(struct slurm_driver *driver);

/* True while starts keep failing, so that Slurm may take over. */
bool health_lets_lease_lapse(const struct slurm_driver *driver);
/* What an operator must see to, or NULL. Free with g_free. */
char *health_problem(const struct slurm_driver *driver);
