/* A row's values before they are weighed against each other, as files say one thing in many ways.
 */
#pragma once

#include "formats/jobs/dates.h"
#include "formats/jobs/steps.h"

/* 0 is "not said". */
struct tres {
    int64_t memory_mib;
    int32_t cpus;
    int32_t gpus;
    int32_t nodes;
    int32_t billing;
    bool has_billing;
    bool has_several_gpu_types;
    const char *gpu_type; /* this and the next are interned */
    const char *licenses;
};

/* Slurm's ReqMem. */
struct memory_wish {
    int64_t size_mib;
    char per; /* `c` for each CPU, `n` for each node, or 0 in all */
};

struct draft {
    struct job_record record;
    struct tres plain; /* from columns that do not say whether they were asked for or given */
    struct tres requested;
    struct tres allocated;
    struct tres requested_tres;
    struct tres allocated_tres;
    struct memory_wish memory_wish;
    int32_t requested_gpus_per_node;
    int32_t allocated_gpus_per_node;
    int32_t gres_gpus; /* on each node, in the `gres` column */
    const char *gres_gpu_type;
    int64_t wait_s;
    int64_t eligible_wait_s;
    int64_t suspended_s;
    int64_t rough_runtime_s; /* from a cell that was cut short */
    double held_cpu_s;       /* CPUs times run time */
    struct step_use use;     /* from Slurm's columns, in which a zero may mean nothing */
    double user_cpu_s;
    double system_cpu_s;
    double task_memory_mib; /* the most that one task took */
    double task_gpu_percent;
    int32_t tasks;
    const char *wckey;
    const char *comment;
    bool has_cpus; /* even if none */
    bool has_state;
    bool is_slurms;
    bool has_times; /* the file has a place for its start or run time, filled or not */
    bool missed_deadline;
    bool got_no_nodes;   /* in so many words */
    bool limit_is_bare;  /* a number with no unit */
    bool end_is_unknown; /* in so many words */
};

void draft_begin(struct draft *draft);
/* What a row says that it used, be it a job's or a step's. */
struct step_use draft_use(const struct draft *draft);
/* Leaves the outcome in `record`. `dates` may be NULL where no date was local. */
bool draft_finish(struct draft *draft, const struct dates *dates, GError **error);

/* One of Slurm's trackable resources: `cpu`, `mem`, `node`, `billing`, `gres/gpu`,
 * `gres/gpu:TYPE` or `license/NAME`. Others are passed over. */
void tres_add(struct tres *amounts, const char *name, int64_t count);
/* `cpu=4,gres/gpu=2,mem=20G`. What follows a cut (`+`) is unknown. */
bool tres_read(struct tres *amounts, const char *text, GError **error);
/* The GPUs in `gpu:a100:2(IDX:0,1),hbm:0`. */
int32_t gres_gpus(const char *text);
bool memory_wish_read(struct memory_wish *wish, const char *text, GError **error);
