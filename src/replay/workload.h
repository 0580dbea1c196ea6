/* The records of some job files in memory, and the policy that fits them. */
#pragma once

#include "engine/engine.h"
#include "formats/job_reader.h"
#include "formats/policy_file.h"
#include "replay/workload_job.h"

/* What a running scheduler tells beside its jobs. All zero for job files. */
struct site_history {
    const struct node *machine; /* the one that it found, where its policy names no nodes */
    const struct event *events; /* reservations and the bank's orders, in order of time */
    size_t event_count;
};

#define REQUEUES_MAX UINT16_MAX /* that a replay repeats for one job */

/* A run after which its job ran again, and which a replay leaves to the engine. */
struct requeue {
    struct workload_job run;
    int64_t next_eligible_s; /* when the job was back in the queue, by the record */
};

typedef struct workload {
    GArray *records; /* struct workload_job: those that ran, in the files' order */
    struct commons commons;
    GStringChunk *strings;
    GHashTable *dropped_ids; /* of records that were skipped */
    int64_t skipped;         /* malformed rows included */
    int64_t malformed;
    int64_t earlier_runs; /* those in `requeues` */
    int32_t pool_cpus;    /* see struct job_file_facts */
    int64_t origin_s;
    GTimeZone *zone;
    struct site_history site;
    GHashTable *requeues; /* see workload_requeue */
    bool has_linked_runs;
    bool owns_commons; /* these two are of a flattened WorkloadCopy */
    bool lost_hardware;
} Workload;

/* A run of the workload's records, which are in order of arrival. */
struct job_range {
    size_t first;
    size_t end;
};

enum workload_use {
    WORKLOAD_TO_REPLAY,  /* a record needs its submission, and asks for what it took of the machine
                          */
    WORKLOAD_TO_FIT,     /* a record needs its submission */
    WORKLOAD_AS_HISTORY, /* any one of its instants will do, and it asks for what it held */
    WORKLOAD_TO_IMPORT,  /* any one of its instants will do */
};

/* With no records. */
struct workload *workload_new(void);
/* Keeps a copy, whether or not it ran. */
void workload_append(struct workload *workload, const struct job_record *record);
/* Keeps a copy of a record that ran, and counts any other as skipped. */
void workload_add(struct workload *workload, const struct job_record *record);
/* Local dates are in the policy's zone unless `options` or the file says otherwise. A mistake in
 * the policy is reported before any file is read. NULL on error. */
struct workload *workload_read(const struct policy_source *source, name_list paths,
                               const struct job_file_options *options, enum workload_use use,
                               GError **error);
void workload_free(struct workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* For a flat pool, whose one node stands for any machine: forgets what jobs asked of the hardware,
 * and names of kinds that the policy does not define. True if that was more than node counts. */
bool workload_flatten_record(struct job_record *record, const struct policy *policy);
/* The same for a policy that names no nodes. On the site's own machine only the names go. */
bool workload_flatten(struct workload *workload, const struct policy *policy);
bool workload_needs_flattening(const struct workload *workload, const struct policy *policy);
/* Leaves the jobs to replay, in order of arrival, on a cluster of so many CPUs. */
void workload_prepare_replay(struct workload *workload, int64_t cluster_cpus);

/* In a prepared workload: the job's first, second or later such run; NULL past the last. */
const struct requeue *workload_requeue(const struct workload *workload,
                                       const struct workload_job *job, guint index);

/* Without extra runs. */
int64_t workload_job_count(const struct workload *workload, struct job_range range);

/* How far ahead of its start any job's time limit reaches, up to a month. */
int64_t workload_reach_s(const struct workload *workload);

static inline struct workload_job *workload_at(const struct workload *workload, size_t index)
{
    return &g_array_index(workload->records, struct workload_job, index);
}

static inline struct job_record workload_record(const struct workload *workload, size_t index)
{
    return workload_job_record(workload_at(workload, index));
}

/* The record's request under this policy. The QOS of a run that took place is what applied, so an
 * automatic one is left for the policy to give again. */
struct job_request workload_request(const struct job_record *record, const struct policy *policy);
