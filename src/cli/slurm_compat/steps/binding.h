/* --cpu-bind and --gpu-bind: which of a step's CPUs and GPUs each of its tasks gets. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum gpu_binding {
    GPUS_OF_NODE,
    GPUS_PER_TASK, /* so many in turn */
    TASKS_PER_GPU,
    GPUS_BY_MASK, /* a mask for each task of a node, repeated as need be */
};

typedef struct binding {
    bool binds_cpus; /* each task to its own */
    enum gpu_binding gpus;
    int64_t count;
    GArray *masks; /* uint64_t, or NULL */
} Binding;

/* Both leave the binding as it is for NULL. */
bool binding_read_cpus(struct binding *binding, const char *text, GError **error);
bool binding_read_gpus(struct binding *binding, const char *text, GError **error);
void binding_release(struct binding *binding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Binding, binding_release)

struct task_place {
    int32_t rank;
    int32_t node_rank;
    int32_t local_rank;
};

/* Fails where it names GPUs that a step of so many does not have. */
bool binding_check(const struct binding *binding, guint gpus, int32_t node_count, GError **error);
/* Some of the step's `gpus` (int32_t). Unref it. */
GArray *binding_gpus_of(const struct binding *binding, const GArray *gpus, int32_t node_count,
                        struct task_place task);
