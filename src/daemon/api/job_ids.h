/* What ids mean, and what a caller is to the jobs that they name. */
#pragma once

#include "daemon/api/request.h"
#include "store/job_ids.h"
#include "store/jobs.h"

typedef struct job_selection {
    GArray *ids;      /* int64_t, by index; never empty */
    int64_t array_id; /* where the text named several tasks; else 0 */
    int64_t lookups;  /* what it took to find them */
} JobSelection;

/* Some of the tasks that a text names. */
struct task_part {
    int32_t first; /* an index */
    bool goes_down;
    uint32_t most;
};

/* Of what job_id_find takes, and `15_[1-3,7]`. NULL on error. */
struct job_selection *job_selection_new(struct store *store, const char *text, GError **error);
struct job_selection *job_selection_new_part(struct store *store, const char *text,
                                             struct task_part part, GError **error);
void job_selection_free(struct job_selection *selection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobSelection, job_selection_free)

static inline int64_t job_selection_id(const struct job_selection *selection, size_t index)
{
    return g_array_index(selection->ids, int64_t, index);
}

/* The highest that applies. */
enum authority job_authority(const struct request *request, const struct stored_job *job);
/* Whether the caller may learn its command and its files: its owner and operators. */
bool job_is_open_to(const struct request *request, const struct stored_job *job);
