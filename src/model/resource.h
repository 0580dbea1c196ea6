/* Whatever is counted out to jobs besides cores and memory: GPUs, licences, and all that a policy
 * declares. Each is a row of the policy's table of resource types.
 *
 * A name is a family, such as `gpu` or `scratch`, or a family and a type, such as `gpu:a100`. Both
 * have a row, and whoever asks for, limits or bills a family means all its types. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* How many types one node can have. The planner's inner loops are this long. */
#define RESOURCE_SLOTS 6
/* The most of one type on a node. */
#define RESOURCE_COUNT_MAX (INT32_C(1) << 30)
/* The first row of every table, so that a zeroed slot or shape means GPUs of any type. */
#define RESOURCE_GPU 0
#define RESOURCE_GPU_NAME "gpu"
/* What --tmp asks for. It is always a size, and a bare number is MiB. */
#define RESOURCE_TMP_NAME "tmp"

enum resource_scope {
    PER_NODE,
    PER_CLUSTER, /* a licence */
};

struct resource_type {
    const char *name;
    enum resource_scope scope;
    int32_t index;  /* in the table */
    int32_t family; /* the row of `gpu` for `gpu:a100`; a family's own */
    int32_t count;  /* PER_CLUSTER: how many there are */
    bool is_size;   /* like memory, it is counted in MiB and billed by the GiB */
};

/* What a node has of one type. */
struct resource_slot {
    const char *type; /* `a100`, or NULL */
    int32_t count;
    /* Rows of the table. Hardware that no policy has yet has only GPUs, and 0 in both. */
    int32_t resource;
    int32_t family;
};

/* What one node has, has free, or gives to a job. `counts` follows the slots of its hardware. */
struct resources {
    int32_t cores;
    int32_t memory_mib;
    int32_t counts[RESOURCE_SLOTS];
};

/* So much of one type. A list of these ends with a zeroed one, and NULL is an empty list. */
struct resource_use {
    const struct resource_type *type;
    int64_t count;
};

#define resource_uses_foreach(use, list)                                                           \
    for (const struct resource_use *(use) = (list); (use) && (use)->type; (use)++)

/* 0 if the list does not have this very row. */
int64_t resource_uses_count(const struct resource_use *list, int32_t resource);

/* The sum over some slots, a bit for each. An overdrawn slot counts as empty. */
static inline int64_t count_in_slots(const struct resources *resources, unsigned slots)
{
    int64_t count = 0;
    for (int slot = 0; slots >> slot; slot++)
        if ((slots >> slot) & 1U)
            count += MAX(resources->counts[slot], 0);
    return count;
}

/* The sum over all slots, whatever they hold. */
int64_t resources_count(const struct resources *resources);

/* What the engine counts for a number that someone wrote: a size goes up to whole MiB. */
int64_t resource_count_of(const struct resource_type *type, int64_t written);
/* The reverse. */
int64_t resource_count_written(const struct resource_type *type, int64_t count);
/* `2 of gpu:a100`, `40G of tmp`, `3 of licence matlab`. Free with g_free. */
char *resource_describe(const struct resource_type *type, double count);
