/* One use of srun inside a job: its tasks, which run as children of srun on this machine. */
#pragma once

#include "cli/slurm_compat/steps/binding.h"
#include "cli/slurm_compat/steps/portion.h"
#include "formats/job_files.h"

enum mpi_offer {
    OFFER_NONE,
    OFFER_INSTALLED, /* PMI, and PMIx if its library is there */
    OFFER_BOTH,
};

struct step {
    const struct submission *command; /* its arguments, environment, directory and streams */
    struct job_label label;           /* of the job, with the step's number */
    int32_t tasks;
    const char *const *nodes; /* over which the tasks are dealt */
    int32_t node_count;
    bool deals_in_turn; /* else in blocks */

    struct portion portion;
    bool is_exact; /* it keeps to the CPUs of its portion; else it may use all of the job's */
    struct binding binding;
    enum mpi_offer mpi;

    int64_t time_limit_s; /* TIME_NEVER: the job's comes first */
    int64_t straggle_s;   /* how long tasks may outlast the first to end, or TIME_NEVER */
    bool labels_lines;
    bool is_unbuffered;
    bool keeps_counts;    /* the job's counts of tasks and nodes stay in the environment */
    bool ends_on_failure; /* one task's failure ends the others */
};

struct step_end {
    int status; /* the highest of the tasks' */
    enum job_state state;
    int signal;
    int64_t peak_memory_kib; /* of the largest task */
    int64_t mean_memory_kib;
    double cpu_s;
    double system_cpu_s;
};

bool step_run(const struct step *step, struct step_end *end, GError **error);
