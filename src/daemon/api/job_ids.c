#include "daemon/api/job_ids.h"

#include "formats/array_spec.h"

#include <string.h>

#define NEAR_TASKS 8

/* `tasks` is what stands between the brackets. */
static bool select_tasks(struct store *store, struct job_selection *selection, const char *tasks,
                         GError **error)
{
    struct array_spec spec;
    if (!array_spec_parse(tasks, &spec, error))
        return false;
    /* Tasks that lie close together are read in one go. */
    for (int32_t i = 0, last = 0; i < spec.count; i = ++last) {
        while (last + 1 < spec.count && spec.indices[last + 1] - spec.indices[last] <= NEAR_TASKS)
            last++;
        g_autoptr(Rows) rows = job_store_tasks_between(store, selection->array_id, spec.indices[i],
                                                       spec.indices[last]);
        while (rows_next(rows)) {
            int64_t id = rows_integer(rows, 1);
            while (spec.indices[i] < rows_integer(rows, 0))
                i++;
            if (spec.indices[i] == rows_integer(rows, 0))
                g_array_append_val(selection->ids, id);
        }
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
    job_id_unknown(text, error);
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
    if (request->by_operator)
        return AUTHORITY_OPERATOR;
    if (request_manages_account(request, job->account))
        return AUTHORITY_COORDINATOR;
    return request->caller->uid == job->uid ? AUTHORITY_OWNER : AUTHORITY_NONE;
}

bool job_is_open_to(const struct request *request, const struct stored_job *job)
{
    return request->by_operator || request->caller->uid == job->uid;
}
