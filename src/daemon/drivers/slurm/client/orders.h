/* Commands that change Slurm's jobs, gathered to be run in turn on another thread. */
#pragma once

#include "daemon/drivers/slurm/client/job.h"

/* Every comment that mete writes begins so. */
#define ANNOTATION_PREFIX "mete: "
#define ANNOTATION_OF_START ANNOTATION_PREFIX "started"
/* Without it Slurm would first go through all the jobs that wait at the gate. */
#define START_PRIORITY INT64_C(4000000000)

struct slurm_order {
    int64_t job_id; /* whom to tell of the outcome; 0: nobody */
    GPtrArray *arguments;
    bool may_fail;  /* as when its job has just ended, so a failure is no news */
    bool is_sequel; /* it must not be left undone if the one before it was run */
    bool was_run;
    GError *error;
};

/* An array that owns its struct slurm_order. */
GPtrArray *slurm_orders_new(void);
/* The words end with NULL. */
struct slurm_order *slurm_orders_add(GPtrArray *orders, int64_t job_id, ...) G_GNUC_NULL_TERMINATED;
/* `scontrol update` for one job, or a list of them, with settings still to be added. */
struct slurm_order *slurm_orders_add_update(GPtrArray *orders, int64_t job_id, const char *labels);
void slurm_order_add_word(struct slurm_order *order, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The words, and then what the job's comment must go on saying. Free with g_free. */
char *slurm_comment_for(const struct slurm_job *job, const char *words);
/* Adds the settings that let a job through the gate, unless it was edited after this reading. */
void slurm_order_add_start(struct slurm_order *order, const struct slurm_job *job,
                           const char *own_licenses);

/* Blocks. It leaves the rest undone once it has taken that long. */
void slurm_orders_run(GPtrArray *orders, int64_t allowance_us);

/* `5,7_[1-3]`, of jobs in order of arrival. An update that names all the tasks which Slurm has not
 * split off leaves them together. Free with g_free. */
char *slurm_job_list(const struct slurm_job *const *jobs, size_t count);
