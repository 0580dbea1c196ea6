/* One use of srun inside a job: its tasks, which run as children of srun on this machine. */
#pragma once

#include "formats/job_files.h"

struct step {
    const struct submission *command; /* its arguments, environment, directory and streams */
    struct job_label label;           /* of the job, with the step's number */
    int32_t tasks;
    const char *const *nodes; /* over which the tasks are dealt in blocks */
    int32_t node_count;
    bool labels_lines;
    bool is_unbuffered;
    bool ends_on_failure; /* one task's failure ends the others */
};

/* Returns the highest of the tasks' exit statuses, unless it sets an error. */
int step_run(const struct step *step, GError **error);
