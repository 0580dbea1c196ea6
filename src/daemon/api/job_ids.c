#include "daemon/api/job_ids.h"

#include "base/text.h"
#include "formats/array_spec.h"
#include "store/slurm.h"

#include <string.h>

static int64_t no_such_job(const char *text, GError **error)
{
    (void)failure_as(error, CODE_NO_SUCH_JOB, text, "there is no job %.100s", text);
    return 0;
}

int64_t job_id_find(struct store *store, const char *text, bool *is_array, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text ? text : "", "_", 2);
    int64_t id = 0;
    int64_t index = 0;
    *is_array = false;
    if (!parts[0] || !text_to_integer(parts[0], 0, INT64_MAX, &id, NULL) ||
        (parts[1] && !text_to_integer(parts[1], 0, INT64_MAX, &index, NULL))) {
        (void)usage_failure(error, "`%.100s` is not a job id; ids look like 15, or 15_3 for a task",
                            text ? text : "");
        return 0;
    }
    if (parts[1]) {
        id = job_store_find_task(store, id, index);
        return id ? id : no_such_job(text, error);
    }
    g_autoptr(StoredJob) job = job_store_get(store, id);
    *is_array = !job && job_store_is_array(store, id);
    if (!job && !*is_array)
        id = slurm_store_find_number(store, id);
    return id ? id : no_such_job(text, error);
}

/* `tasks` is what stands between the brackets. */
static bool select_tasks(struct store *store, struct job_selection *selection, const char *tasks,
                         GError **error)
{
    struct array_spec spec;
    if (!array_spec_parse(tasks, &spec, error))
        return false;
    for (int32_t i = 0; i < spec.count; i++) {
        int64_t id = job_store_find_task(store, selection->array_id, spec.indices[i]);
        if (id)
            g_array_append_val(selection->ids, id);
    }
    selection->lookups = spec.count;
    g_free(spec.indices);
    return true;
}

struct job_selection *job_selection_new(struct store *store, const char *text, GError **error)
{
    const char *bracket = text && g_str_has_suffix(text, "]") ? strstr(text, "_[") : NULL;
    g_autofree char *head = bracket ? g_strndup(text, (size_t)(bracket - text)) : g_strdup(text);
    g_autofree char *tasks = bracket ? g_strndup(bracket + 2, strlen(bracket + 2) - 1) : NULL;
    bool is_array = false;
    int64_t id = job_id_find(store, head, &is_array, error);
    if (!id)
        return NULL;

    g_autoptr(JobSelection) selection = g_new0(struct job_selection, 1);
    selection->array_id = is_array ? id : 0;
    selection->ids =
        is_array && !tasks ? job_store_of_array(store, id) : g_array_new(false, false, sizeof id);
    if (tasks && !select_tasks(store, selection, tasks, error))
        return NULL;
    if (!tasks && !is_array)
        g_array_append_val(selection->ids, id);
    selection->lookups = MAX(selection->lookups, selection->ids->len);
    if (selection->ids->len)
        return g_steal_pointer(&selection);
    no_such_job(text, error);
    return NULL;
}

void job_selection_free(struct job_selection *selection)
{
    if (selection)
        g_array_unref(selection->ids);
    g_free(selection);
}

enum authority job_authority(const struct request *request, const struct stored_job *job)
{
    if (request->caller->is_operator)
        return AUTHORITY_OPERATOR;
    if (request_manages_account(request, job->account))
        return AUTHORITY_COORDINATOR;
    return request->caller->uid == job->uid ? AUTHORITY_OWNER : AUTHORITY_NONE;
}

bool job_is_open_to(const struct request *request, const struct stored_job *job)
{
    return request->caller->is_operator || request->caller->uid == job->uid;
}
