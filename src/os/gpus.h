/* Finds GPUs through the files of NVIDIA's and AMD's drivers, with no vendor's library. */
#pragma once

#include "model/policy.h"

#include <sys/types.h>

enum gpu_vendor {
    GPU_VENDOR_UNKNOWN, /* the policy declares GPUs that no driver tells of */
    GPU_VENDOR_NVIDIA,
    GPU_VENDOR_AMD,
};

#define GPU_FILES_MAX 3

/* A card, or a part of one under MIG. Its strings are interned, and any may be NULL. */
struct gpu {
    enum gpu_vendor vendor;
    const char *type;
    const char *uuid; /* of its card */
    const char *name; /* for CUDA_VISIBLE_DEVICES, where a number will not do */
    /* The character devices that a program must open to use it, up to the first 0. */
    dev_t files[GPU_FILES_MAX];
};

/* Every struct gpu, in bus order. `root` holds proc/, sys/ and dev/. Unref it. */
GArray *gpus_list(const char *root);
/* By its number or the beginning of its UUID; NULL if there is none. */
const struct gpu *gpu_named(const GArray *gpus, const char *name);
/* Whether a name in the list, which may be NULL, means this one. A UUID means all of a card. */
bool gpu_is_among(const GArray *gpus, const struct gpu *gpu, name_list names);

/* Fills the hardware's slots in the devices' order. `visible`, unless it is NULL, lists the only
 * devices to count. */
void gpus_count(const GArray *gpus, char *const *visible, name_list excluded,
                struct hardware *hardware);

/* Calls `set` for each variable by which programs find their GPUs, with NULL for one that must not
 * be set. `names` is a list such as `2,3`; an empty one hides them all. */
void gpus_set_variables(enum gpu_vendor vendor, const char *names,
                        void (*set)(void *context, const char *variable, const char *value),
                        void *context);
