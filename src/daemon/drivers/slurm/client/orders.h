/* Commands that change Slurm's jobs, gathered to be run in turn on another thread. */
#pragma once

#include "daemon/drivers/slurm/client/job.h"

struct slurm_order {
    int64_t job_id; /* whom to tell of the outcome; 0: nobody */
    GPtrArray *arguments;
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

/* Blocks. It leaves the rest undone once it has taken that long. */
void slurm_orders_run(GPtrArray *orders, int64_t allowance_us);

/* `5,7_[1-3]`, of jobs in order of arrival. An update that names all the tasks which Slurm has not
 * split off leaves them together. Free with g_free. */
char *slurm_job_list(const struct slurm_job *const *jobs, size_t count);
