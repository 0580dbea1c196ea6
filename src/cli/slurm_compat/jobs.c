#include "cli/slurm_compat/jobs.h"

#include "base/text.h"
#include "cli/job_client.h"
#include "model/error_code.h"
#include "os/users.h"

#include <inttypes.h>
#include <string.h>

#define ID_PATTERN "^[0-9]+(_([0-9]+|\\[[-0-9,:%]+\\]))?(?=(\\.\\w+)?(,|$))"

/* Users may be given by number. Free with g_free. */
static char *user_names(const char *list)
{
    g_auto(GStrv) users = g_strsplit(list, ",", -1);
    for (char **user = users; *user; user++) {
        int64_t uid = 0;
        if (text_to_integer(*user, 0, UINT32_MAX, &uid, NULL)) {
            g_free(*user);
            *user = user_name((uid_t)uid);
        }
    }
    return g_strjoinv(",", users);
}

json_t *job_query_new(const struct slurm_line *line)
{
    static const char *const filters[] = {"user", "account", "partition", "name"};
    json_t *query =
        json_pack("{sb sb s[]}", "mine", line_value(line, "me") != NULL, "skip_unknown", 1, "jobs");
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        g_autofree char *list = line_list(line, filters[i]);
        g_autofree char *users = list && i == 0 ? user_names(list) : NULL;
        row_put(query, filters[i], json_text(users ? users : list));
    }
    return query;
}

bool job_query_add_ids(json_t *query, const char *list, GError **error)
{
    g_autoptr(GRegex) pattern = list ? g_regex_new(ID_PATTERN, G_REGEX_RAW, 0, NULL) : NULL;
    while (list && *(list += strspn(list, ", "))) {
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(pattern, list, 0, &match))
            return failure(error, "%.*s", (int)strcspn(list, ","), list);
        g_autofree char *id = g_match_info_fetch(match, 0);
        json_array_append_new(json_object_get(query, "jobs"), json_text(id));
        list += strlen(id);
        list += strcspn(list, ",");
    }
    return true;
}

void job_query_fit(json_t *query, const struct layout *layout)
{
    for (unsigned i = 0; i < layout_column_count(layout); i++) {
        const char *path = layout_field(layout, i)->path;
        if (path && (strchr(path, '.') ||
                     text_list_has("input,output,error,script,directory,dependency,comment", path)))
            row_put(query, "details", json_true());
    }
}

static bool add_ended(json_t *query, int64_t since_s, json_t *jobs, GError **error)
{
    row_put(query, "from", json_seconds(since_s));
    for (int64_t page = 0;;) {
        row_put(query, "page", json_integer(page));
        g_autoptr(Json) reply = client_call(NULL, "history", json_incref(query), error);
        if (!reply)
            return false;
        json_array_extend(jobs, json_object_get(reply, "jobs"));
        page = json_integer_at(reply, "next");
        if (page <= 0)
            return true;
    }
}

/* The queue is read first, so that a job which ends meanwhile is seen twice rather than never. */
json_t *jobs_fetch(json_t *query, int64_t ended_since_s, GError **error)
{
    g_autoptr(Json) queue = queue_fetch(NULL, query, error);
    g_autoptr(Json) jobs = json_array();
    if (!queue || (ended_since_s != TIME_NEVER && !add_ended(query, ended_since_s, jobs, error)))
        return NULL;
    g_autoptr(GHashTable) ended = g_hash_table_new(NULL, NULL);
    size_t i = 0;
    json_t *job = NULL;
    json_array_foreach (jobs, i, job)
        g_hash_table_add(ended, GSIZE_TO_POINTER(json_integer_at(job, "id")));
    const json_t *unfinished = json_object_get(queue, "jobs");
    json_array_foreach (unfinished, i, job)
        if (!g_hash_table_contains(ended, GSIZE_TO_POINTER(json_integer_at(job, "id"))))
            json_array_append(jobs, job);
    return g_steal_pointer(&jobs);
}

bool is_unknown_job(const GError *error)
{
    return error_is(error, CODE_NO_SUCH_JOB);
}

void rows_keep(json_t *rows, const char *key, const char *list)
{
    if (!list)
        return;
    g_autoptr(Json) all = json_copy(rows);
    json_array_clear(rows);
    size_t i = 0;
    json_t *row = NULL;
    json_array_foreach (all, i, row)
        if (json_text_at(row, key) && text_list_has(list, json_text_at(row, key)))
            json_array_append(rows, row);
}

static int compare_indices(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

static void label_tasks(json_t *row, GArray *indices)
{
    g_array_sort(indices, compare_indices);
    const int32_t *index = &g_array_index(indices, int32_t, 0);
    g_autoptr(GString) text = g_string_new("");
    for (unsigned first = 0, last = 0; first < indices->len; first = ++last) {
        while (last + 1 < indices->len && index[last + 1] == index[last] + 1)
            last++;
        g_string_append_printf(text, "%s%d", first ? "," : "", index[first]);
        if (last > first)
            g_string_append_printf(text, "-%d", index[last]);
    }
    if (json_integer_at(row, "array_throttle"))
        g_string_append_printf(text, "%%%" PRId64, json_integer_at(row, "array_throttle"));
    int64_t array_id = json_integer_at(row, "array_id");
    row_put(row, "id", json_integer(array_id));
    row_put(row, "array_task", json_string(text->str));
    row_put(row, "label", json_sprintf("%" PRId64 "_[%s]", array_id, text->str));
}

/* What tasks must have in common to share a row; NULL for a job that keeps its own. */
static char *fold_key(const json_t *job)
{
    if (!json_integer_at(job, "array_id") || json_integer_at(job, "run_count") ||
        g_strcmp0(json_text_at(job, "state"), "PENDING") != 0)
        return NULL;
    return g_strdup_printf("%" PRId64 " %d", json_integer_at(job, "array_id"),
                           json_flag_at(job, "held"));
}

void jobs_fold_arrays(json_t *jobs)
{
    g_autoptr(Json) all = json_copy(jobs);
    g_autoptr(GHashTable) folds =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    json_array_clear(jobs);
    size_t i = 0;
    json_t *job = NULL;
    json_array_foreach (all, i, job) {
        g_autofree char *key = fold_key(job);
        GArray *indices = key ? g_hash_table_lookup(folds, key) : NULL;
        int32_t index = (int32_t)json_integer_at(job, "array_task");
        if (!indices)
            json_array_append(jobs, job);
        if (key && !indices) {
            indices = g_array_new(FALSE, FALSE, sizeof index);
            g_hash_table_insert(folds, g_strdup(key), indices);
        }
        if (key)
            g_array_append_val(indices, index);
    }
    json_array_foreach (jobs, i, job) {
        g_autofree char *key = fold_key(job);
        GArray *indices = key ? g_hash_table_lookup(folds, key) : NULL;
        if (indices && indices->len > 1)
            label_tasks(job, indices);
    }
}

json_t *jobs_request_change(const char *request, const json_t *ids, json_t *arguments,
                            GError **error)
{
    g_autofree const char **texts = g_new0(const char *, json_array_size(ids) + 1);
    for (size_t i = 0; i < json_array_size(ids); i++)
        texts[i] = json_string_value(json_array_get(ids, i));
    g_autoptr(Json) outcome = jobs_change_quietly(NULL, request, texts, arguments, error);
    json_t *problems = json_object_get(outcome, "problems");
    json_array_extend(problems, json_object_get(outcome, "notes"));
    return *error ? NULL : json_incref(problems);
}

const char *problem_text(const json_t *problem)
{
    static const char *const texts[][2] = {
        {"unknown", "Invalid job id specified"},
        {"denied", "Access/permission denied"},
        {"ended", "Job/step already completing or completed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        if (g_strcmp0(json_text_at(problem, "cause"), texts[i][0]) == 0)
            return texts[i][1];
    return json_text_at(problem, "message");
}
