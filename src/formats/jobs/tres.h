/* Amounts of resources, as Slurm's records spell them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* 0 is "not said". */
struct tres {
    int64_t memory_mib;
    double energy_j;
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

/* The GPUs of ReqGRES or AllocGRES, which Slurm had until 20.02. */
struct counted_gpus {
    int32_t in_all;
    int32_t per_node;
    int32_t per_task;
    const char *type; /* interned; NULL unless they are of one */
};

static inline int32_t as_count(int64_t number)
{
    return (int32_t)CLAMP(number, 0, INT32_MAX);
}

/* One of Slurm's trackable resources: `cpu`, `mem`, `node`, `billing`, `gres/gpu`,
 * `gres/gpu:TYPE` or `license/NAME`. Others are passed over. */
void tres_add(struct tres *amounts, const char *name, int64_t count);
/* `cpu=4,gres/gpu=2,mem=20G`. What follows a cut (`+`) is unknown, and a bad item costs only
 * itself. */
bool tres_read(struct tres *amounts, const char *text, GError **error);
/* `gpu:a100:2(IDX:0,1),hbm:0` is a total; from 18.08 a request is like `PER_NODE:gpu:2`. */
struct counted_gpus counted_gpus_read(const char *text);
bool memory_wish_read(struct memory_wish *wish, const char *text, GError **error);
