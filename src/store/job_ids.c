#include "store/job_ids.h"

#include "base/text.h"
#include "model/error_code.h"
#include "store/cluster.h"
#include "store/external.h"
#include "store/jobs.h"

#include <string.h>

int64_t job_id_unknown(const char *text, GError **error)
{
    (void)failure_as(error, CODE_NO_SUCH_JOB, text, "there is no job %.100s", text);
    return 0;
}

/* `index` is NOT_A_TASK for a job or a whole array. 0 if there is none. */
static int64_t find(struct store *store, int64_t id, int64_t index, bool *is_array)
{
    if (index != NOT_A_TASK)
        return job_store_find_task(store, id, index);
    g_autoptr(StoredJob) job = job_store_get(store, id);
    *is_array = !job && job_store_is_array(store, id);
    return job || *is_array ? id : external_store_find_number(store, id);
}

static int64_t find_named(struct store *store, const char *text, bool *is_array, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text ? text : "", "_", 2);
    int64_t id = 0;
    int64_t index = NOT_A_TASK;
    *is_array = false;
    if (!parts[0] || !text_to_integer(parts[0], 0, INT64_MAX, &id, NULL) ||
        (parts[1] && !text_to_integer(parts[1], 0, INT64_MAX, &index, NULL))) {
        (void)usage_failure(error, "`%.100s` is not a job id; ids look like 15, or 15_3 for a task",
                            text ? text : "");
        return 0;
    }
    /* Slurm's number means the latest job that had it; an id with leading zeros means itself. */
    bool is_number = id < LAP_IDS && (*parts[0] != '0' || id == 0);
    id = id ? id : LAP_IDS; /* PBS has a job 0 */
    for (int64_t lap = is_number ? external_store_lap(store) : 0; lap >= 0; lap--) {
        int64_t found = find(store, id + lap * LAP_IDS, index, is_array);
        if (found)
            return found;
    }
    return job_id_unknown(text, error);
}

/* The store does not know of heterogeneous jobs, but their parts come from a cluster, and together.
 */
static bool may_be_parts(struct store *store, int64_t leader_id, int64_t part_id)
{
    g_autofree char *cluster = settings_get(store, "slurm_cluster");
    g_autoptr(StoredJob) leader = job_store_get(store, leader_id);
    g_autoptr(StoredJob) part = job_store_get(store, part_id);
    return cluster && leader && part && leader->uid == part->uid &&
           ABS(part->progress.submit_s - leader->progress.submit_s) <= 1;
}

/* Slurm's `15+1` is job 16, the second part of a heterogeneous job. */
int64_t job_id_find(struct store *store, const char *text, bool *is_array, GError **error)
{
    const char *plus = text ? strchr(text, '+') : NULL;
    int64_t offset = 0;
    if (!plus || plus == text || !text_to_integer(plus + 1, 0, INT16_MAX, &offset, NULL))
        return find_named(store, text, is_array, error);
    g_autofree char *head = g_strndup(text, (size_t)(plus - text));
    int64_t leader = find_named(store, head, is_array, error);
    if (!leader)
        return 0;
    return may_be_parts(store, leader, leader + offset) ? leader + offset
                                                        : job_id_unknown(text, error);
}
