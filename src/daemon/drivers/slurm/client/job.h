/* A job as Slurm tells of it, in its queue or in its accounts. */
#pragma once

#include "daemon/drivers/slurm/client/table.h"
#include "model/job.h"

#include <sys/types.h>

enum slurm_phase {
    SLURM_WAITS,
    SLURM_RUNS,   /* or is suspended */
    SLURM_LEAVES, /* its run is over, but it still holds nodes */
    SLURM_HAS_ENDED,
};

/* GPUs in a list such as `gres:gpu:a100:2,gres:nic`. */
struct slurm_gpus {
    int32_t count;
    char type[64];   /* "": any */
    bool has_others; /* the list names other resources too */
};

struct slurm_gpus slurm_gpus_in(const char *list);

/* The text belongs to the job's list; NULL is text that is not set. Accounts leave much of it 0. */
struct slurm_job {
    int64_t id;       /* mete's, which for all but a task is Slurm's */
    int64_t number;   /* Slurm's; the tasks that it has not yet split off share their array's */
    int64_t array_id; /* 0: it is no task */
    int32_t task;
    int32_t throttle;   /* of its array; 0: none, and -1: Slurm does not show it */
    int64_t het_leader; /* the first component of its heterogeneous job, or 0 */
    uid_t uid;
    gid_t gid;
    const char *user;
    const char *name;
    const char *tag;
    const char *directory;
    const char *output;
    const char *error;
    const char *admin_comment;

    enum slurm_phase phase;
    enum job_state outcome; /* once it has ended */
    int32_t exit_code;
    int32_t signal;
    const char *reason;
    int64_t priority; /* 0: held */
    int64_t submit_s;
    int64_t eligible_s;
    int64_t start_s;
    int64_t end_s;
    int64_t elapsed_s; /* less the time for which it was suspended */

    const char *account;
    const char *partition;
    const char *qos;
    const char *reservation;
    const char *features;
    const char *licenses;
    const char *required_nodes;
    const char *excluded_nodes;
    const char *dependency;
    int64_t time_limit_s;
    int32_t nice;
    int32_t restarts;
    bool may_requeue;
    bool exclusive;
    bool one_thread_per_core;
    int32_t cpus;
    int32_t nodes; /* the fewest; Slurm's estimate where the user gave no count */
    int32_t most_nodes;
    int32_t tasks;
    int32_t least_cpus_per_node;
    int64_t least_memory_mib; /* for each CPU or for each node: Slurm does not say which */
    const char *totals;       /* `cpu=2,mem=1G,node=1`: asked for, and from its start allocated */
    const char *gres_per_node;
    const char *gres_per_job;
    const char *gres_per_task;
    const char *memory_per_gpu;
    const char *cpus_per_gpu;
    guint64 fingerprint; /* changes with what the job asks for */

    const char *node_list; /* NULL unless it runs or ran */
    const char *shares;    /* `HOSTS:CPUS:MEMORY_MIB:GPUS;...` of a run on several nodes; or NULL */
};

/* Sets the ids from Slurm's number, its array's and its index, which is NULL for a lone job. */
void slurm_job_set_ids(struct slurm_job *job, int64_t number, int64_t array_id, const char *task);
/* Sets the phase and the outcome from Slurm's word. */
void slurm_job_set_state(struct slurm_job *job, const char *state);
/* `cpu`, `node`, `gres/gpu`, or `mem` in MiB; 0 if it is not among the job's totals. */
int64_t slurm_job_total(const struct slurm_job *job, const char *resource);
bool slurm_job_is_gated(const struct slurm_job *job);

static inline struct job_id_text slurm_job_label(const struct slurm_job *job)
{
    return job_id_format(job->id, job->array_id, job->task);
}

typedef struct slurm_jobs {
    GArray *all; /* struct slurm_job */
    GPtrArray *tables;
    GStringChunk *texts;
} SlurmJobs;

struct slurm_jobs *slurm_jobs_new(void);
void slurm_jobs_free(struct slurm_jobs *jobs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmJobs, slurm_jobs_free)

static inline struct slurm_job *slurm_job_at(const struct slurm_jobs *jobs, unsigned index)
{
    return &g_array_index(jobs->all, struct slurm_job, index);
}

/* These block. NULL if Slurm gave no answer. */

/* Every job that the controller remembers, in order of arrival. */
struct slurm_jobs *slurm_queue_read(GError **error);
/* The runs and jobs that ended from then until a second ago, in the order of their ends. */
struct slurm_jobs *slurm_accounts_read(int64_t from_s, int timeout_ms, GError **error);
