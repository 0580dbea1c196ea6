/* A job as Slurm tells of it, in its queue or in its accounts. */
#pragma once

#include "daemon/drivers/slurm/client/table.h"
#include "model/gres.h"

#include <sys/types.h>

enum slurm_phase {
    SLURM_WAITS,
    SLURM_RUNS,   /* or is suspended */
    SLURM_LEAVES, /* its run is over, but it still holds nodes */
    SLURM_HAS_ENDED,
    SLURM_UNKNOWN, /* a state of some later release */
};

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

/* The text belongs to the job's list; NULL is text that is not set. Accounts leave much of it 0. */
struct slurm_job {
    int64_t id;        /* mete's, as are `array_id` and `het_leader` */
    int64_t number;    /* Slurm's; the tasks that it has not yet split off share their array's */
    int64_t array_id;  /* 0: it is no task */
    int64_t id_offset; /* what mete adds to Slurm's numbers, once those have come round again */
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

    int64_t read_s; /* just before Slurm was asked, by the wall clock and by the monotonic one */
    int64_t read_us;
    const char *unknown; /* `State=WORD`, for a value that mete cannot interpret */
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
    double cpu_s;      /* these two only in the accounts, and perhaps NOT_MEASURED */
    int64_t peak_memory_kib;

    const char *account;
    const char *partition;
    const char *qos;
    const char *reservation;
    const char *features;
    const char *preferred_features;
    const char *licenses;
    const char *license_choice; /* `a|b:2`, of which `licenses` has one */
    const char *required_nodes;
    const char *excluded_nodes;
    const char *dependency;
    int64_t time_limit_s;
    int32_t nice;
    int32_t restarts;   /* -1 in the accounts */
    int32_t gate_count; /* how much of the gate's licence it asks for */
    bool is_batch;
    bool may_requeue;
    bool exclusive;
    bool shuns_others; /* it shares nodes or switches only with some jobs, as by --exclusive=user */
    bool one_thread_per_core;
    int32_t cpus;
    int32_t nodes; /* the fewest; Slurm's estimate where the user gave no count */
    int32_t most_nodes;
    int32_t tasks;
    int32_t cpus_per_task;
    int32_t sockets_per_node;
    int32_t least_cpus_per_node;
    int64_t tmp_mib;
    int64_t least_memory_mib; /* for each CPU or for each node: Slurm does not say which */
    const char *totals;       /* `cpu=2,mem=1G,node=1`: asked for, and from its start allocated */
    const char *gres_per_node;
    const char *gres_per_job;
    const char *gres_per_task;
    const char *gres_per_socket;
    const char *memory_per_gpu;
    const char *cpus_per_gpu;
    guint64 fingerprint; /* changes with what the job asks for */

    const char *node_list; /* NULL unless it runs or ran */
    const char *shares;    /* `HOSTS:CPUS:MEMORY_MIB:GPUS;...` of a run on several nodes; or NULL */
};

/* Sets the ids from Slurm's number, its array's and its index, which is NULL for a lone job. */
void slurm_job_set_ids(struct slurm_job *job, int64_t number, int64_t array_id, const char *task);
/* Moves mete's ids of a job that has no offset yet. */
void slurm_job_set_offset(struct slurm_job *job, int64_t id_offset);
/* Sets the phase and the outcome from Slurm's word. */
void slurm_job_set_state(struct slurm_job *job, const char *state);
/* From `3:0`, or from the status of wait(2), which squeue prints before 23.02. */
bool slurm_job_set_exit(struct slurm_job *job, const char *status);
/* 0 if the list of licences lacks the gate's. */
int32_t slurm_gate_count_in(const char *licenses);
/* `cpu`, `node`, `gres/gpu`, or `mem` in MiB; 0 if it is not among the job's totals. */
int64_t slurm_job_total(const struct slurm_job *job, const char *resource);

static inline bool slurm_job_is_gated(const struct slurm_job *job)
{
    return job->gate_count > 0;
}

/* As Slurm knows it. */
static inline struct job_id_text slurm_job_label(const struct slurm_job *job)
{
    return job_id_format(job->id - job->id_offset,
                         job->array_id ? job->array_id - job->id_offset : 0, job->task);
}

typedef struct slurm_jobs {
    GArray *all; /* struct slurm_job */
    GPtrArray *tables;
    GStringChunk *texts;
} SlurmJobs;

struct slurm_jobs *slurm_jobs_new(void);
void slurm_jobs_free(struct slurm_jobs *jobs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmJobs, slurm_jobs_free)

/* Notes a value that has no meaning to mete. */
void slurm_jobs_note_unknown(struct slurm_jobs *jobs, struct slurm_job *job, const char *field,
                             const char *value);

static inline struct slurm_job *slurm_job_at(const struct slurm_jobs *jobs, unsigned index)
{
    return &g_array_index(jobs->all, struct slurm_job, index);
}

/* These block. NULL if Slurm gave no answer. */

/* Every job that the controller remembers, in order of arrival. */
struct slurm_jobs *slurm_queue_read(int release, GError **error);
/* Adds the job, task or whole array of that name, if there is one. The controller then packs only
 * that, which it does not for a list of names. */
bool slurm_queue_read_one(struct slurm_jobs *jobs, const char *label, int release, GError **error);
/* The runs and jobs that ended from then until a second ago, in the order of their ends. */
struct slurm_jobs *slurm_accounts_read(int64_t from_s, int timeout_ms, GError **error);
