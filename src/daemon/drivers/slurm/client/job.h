/* Reading Slurm's jobs, from its queue and from its accounts. */
#pragma once

#include "daemon/drivers/slurm/client/table.h"
#include "daemon/external/polls/job.h"
#include "model/gres.h"

/* As in 2605 for 26.05. */
#define SLURM_NEWEST_RELEASE 2605
#define SLURM_EXCLUSIVE_RELEASE 2605 /* it has `Exclusive`, and `OverSubscribe=NO` is usual */

/* GPUs in a list such as `gres:gpu:a100:2,gres:nic`. */
struct slurm_gpus {
    int32_t count;
    char type[64]; /* "": any */
};

struct slurm_gpus slurm_gpus_in(const char *list);
/* The struct gres_item of such a list other than GPUs. Those that Slurm does not simply count out,
 * such as shares of a GPU, are left out, and set *has_uncounted. Unref it. */
GArray *slurm_other_gres_in(const char *list, bool *has_uncounted);

/* Sets the ids from Slurm's number, its array's and its index, which is NULL for a lone job. */
void slurm_job_set_ids(struct external_job *job, int64_t number, int64_t array_id,
                       const char *task);
/* Sets the phase and the outcome from Slurm's word. */
void slurm_job_set_state(struct external_job *job, const char *state);
/* From `3:0`, or from the status of wait(2), which squeue prints before 23.02. */
bool slurm_job_set_exit(struct external_job *job, const char *status);
/* Sets `held` from the totals of a job that has nodes. */
void slurm_job_set_held(struct external_job *job);
/* 0 if the list of licences lacks the gate's. */
int32_t slurm_gate_count_in(const char *licenses);
/* `cpu`, `node`, `gres/gpu`, or `mem` in MiB; 0 if it is not among the job's totals. */
int64_t slurm_job_total(const struct external_job *job, const char *resource);

/* These block. NULL if Slurm gave no answer. */

/* Every job that the controller remembers, in order of arrival. */
struct external_jobs *slurm_queue_read(int release, GError **error);
/* Adds the job, task or whole array of that name, if there is one. The controller then packs only
 * that, which it does not for a list of names. */
bool slurm_queue_read_one(struct external_jobs *jobs, const char *label, int release,
                          GError **error);
/* The runs and jobs that ended from then until a second ago, in the order of their ends. */
struct external_jobs *slurm_accounts_read(int64_t from_s, int timeout_ms, GError **error);
