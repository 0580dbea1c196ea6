/* sbatch's --dependency syntax. Targets stay text, as only the caller knows what ids mean. */
#pragma once

#include "model/job.h"

struct dependency_term {
    enum dependency_kind kind;
    char *target;       /* `12`, `12_3`; NULL for `singleton` */
    bool corresponding; /* `aftercorr`: AFTER_OK on the task that has this job's own index */
    int64_t delay_s;    /* `after:12+5` waits five minutes */
};

typedef struct dependency_list {
    struct dependency_term *terms; /* one for each target */
    int32_t count;
    bool any_suffices; /* joined by `?` rather than `,` */
} DependencyList;

/* NULL on error. Empty text gives an empty list. */
struct dependency_list *dependency_parse(const char *text, GError **error);
void dependency_list_free(struct dependency_list *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DependencyList, dependency_list_free)
