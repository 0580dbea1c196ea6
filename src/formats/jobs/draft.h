/* A row's values before they are weighed against each other, as files say one thing in many ways.
 */
#pragma once

#include "formats/jobs/dates.h"
#include "model/record.h"

/* 0 is "not said". */
struct tres {
    int64_t memory_mib;
    int32_t cpus;
    int32_t gpus;
    int32_t nodes;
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
    const char *wckey;
    const char *comment;
    bool has_cpus; /* even if none */
    bool has_state;
    bool end_is_unknown; /* in so many words */
};

void draft_begin(struct draft *draft);
/* Leaves the outcome in `record`. `dates` may be NULL where no date was local. */
bool draft_finish(struct draft *draft, const struct dates *dates, GError **error);

/* One of Slurm's trackable resources: `cpu`, `mem`, `node`, `gres/gpu` or `gres/gpu:TYPE`. Others
 * are passed over. */
void tres_add(struct tres *amounts, const char *name, int64_t count);
/* `cpu=4,gres/gpu=2,mem=20G`. What follows a cut (`+`) is unknown. */
bool tres_read(struct tres *amounts, const char *text, GError **error);
/* The GPUs in `gpu:a100:2(IDX:0,1),hbm:0`. */
int32_t gres_gpus(const char *text);
bool memory_wish_read(struct memory_wish *wish, const char *text, GError **error);
