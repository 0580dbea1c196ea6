/* A row's values before they are weighed against each other, as files say one thing in many ways.
 */
#pragma once

#include "formats/jobs/dates.h"
#include "formats/jobs/steps.h"
#include "formats/jobs/tres.h"

struct draft {
    struct job_record record;
    struct tres plain; /* from columns that do not say whether they were asked for or given */
    struct tres requested;
    struct tres allocated;
    struct tres requested_tres;
    struct tres allocated_tres;
    struct memory_wish memory_wish;
    struct counted_gpus requested_gres;
    struct counted_gpus allocated_gres;
    int32_t cpus_per_node;
    int32_t cpus_per_task;
    int32_t gpus_per_node;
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
    double task_cpu_s;
    int32_t tasks;
    const char *wckey;
    const char *comment;
    bool has_cpus; /* even if none */
    bool has_state;
    bool is_slurms;
    bool has_times; /* the file has a place for its start or run time, filled or not */
    bool missed_deadline;
    bool got_no_nodes;   /* in so many words */
    bool limit_is_vague; /* a number with no unit, or with one colon */
    bool memory_is_bare;
    bool end_is_unknown; /* in so many words */
};

void draft_begin(struct draft *draft);
/* What a row says that it used, be it a job's or a step's. */
struct step_use draft_use(const struct draft *draft);
/* Leaves the outcome in `record`. `dates` may be NULL where no date was local. */
bool draft_finish(struct draft *draft, const struct dates *dates, GError **error);
