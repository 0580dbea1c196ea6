#include "cli/slurm_compat/jobs.h"

#include "base/text.h"
#include "cli/job_client.h"
#include "model/error_code.h"
#include "os/users.h"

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
        if (path &&
            (strchr(path, '.') ||
             text_list_has("input,output,error,script,directory,dependency,comment,submit_line",
                           path)))
            row_put(query, "details", json_true());
    }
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
