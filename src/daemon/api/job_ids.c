#include "daemon/api/job_ids.h"

#include "formats/array_spec.h"

#include <stdlib.h>
#include <string.h>

#define NEAR_TASKS 8

static void select_all(struct store *store, struct job_selection *selection, struct task_part part)
{
    g_autoptr(Rows) rows = job_store_tasks_between(store, selection->array_id, part.first,
                                                   part.goes_down ? 0 : INT32_MAX);
    while (selection->ids->len < part.most && rows_next(rows))
        g_array_append_vals(selection->ids, &(int64_t){rows_integer(rows, 1)}, 1);
}

static int32_t index_in_turn(const struct array_spec *spec, struct task_part part, int32_t turn)
{
    return spec->indices[part.goes_down ? spec->count - 1 - turn : turn];
}

static bool comes_before(struct task_part part, int64_t index, int64_t other)
{
    return part.goes_down ? index > other : index < other;
}

/* Tasks that lie close together are read in one go. Returns the turn after them. */
static int32_t select_near_tasks(struct store *store, struct job_selection *selection,
                                 const struct array_spec *spec, struct task_part part, int32_t turn)
{
    int32_t end = turn + 1;
    while (end < spec->count &&
           abs(index_in_turn(spec, part, end) - index_in_turn(spec, part, end - 1)) <= NEAR_TASKS)
        end++;
    g_autoptr(Rows) rows =
        job_store_tasks_between(store, selection->array_id, index_in_turn(spec, part, turn),
                                index_in_turn(spec, part, end - 1));
    while (selection->ids->len < part.most && rows_next(rows)) {
        while (comes_before(part, index_in_turn(spec, part, turn), rows_integer(rows, 0)))
            turn++;
        if (index_in_turn(spec, part, turn) == rows_integer(rows, 0))
            g_array_append_vals(selection->ids, &(int64_t){rows_integer(rows, 1)}, 1);
    }
    return end;
}

/* `tasks` is what stands between the brackets. */
static bool select_tasks(struct store *store, struct job_selection *selection, const char *tasks,
                         struct task_part part, GError **error)
{
    struct array_spec spec;
    if (!array_spec_parse(tasks, &spec, error))
        return false;
    int32_t turn = 0;
    while (turn < spec.count && comes_before(part, index_in_turn(&spec, part, turn), part.first))
        turn++;
    while (turn < spec.count && selection->ids->len < part.most)
        turn = select_near_tasks(store, selection, &spec, part, turn);
    selection->lookups = spec.count;
    g_free(spec.indices);
    return true;
}

struct job_selection *job_selection_new_part(struct store *store, const char *text,
                                             struct task_part part, GError **error)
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
    selection->ids = g_array_new(false, false, sizeof id);
    if (tasks && !select_tasks(store, selection, tasks, part, error))
        return NULL;
    if (!tasks && is_array)
        select_all(store, selection, part);
    if (!tasks && !is_array)
        g_array_append_val(selection->ids, id);
    selection->lookups = MAX(selection->lookups, selection->ids->len);
    if (selection->ids->len)
        return g_steal_pointer(&selection);
    job_id_unknown(text, error);
    return NULL;
}

struct job_selection *job_selection_new(struct store *store, const char *text, GError **error)
{
    return job_selection_new_part(store, text, (struct task_part){.most = UINT32_MAX}, error);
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
