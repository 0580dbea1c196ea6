#include "formats/dependency.h"

#include "base/text.h"

#include <string.h>

#define TEXT_MAX_MIB 1
#define FORMS                                                                                      \
    "after:ID[+MINUTES], afterany:ID, afterok:ID, afternotok:ID, aftercorr:ID or singleton"

static bool read_kind(const char *word, struct dependency_term *term)
{
    static const struct {
        const char *word;
        struct dependency_term term;
    } kinds[] = {
        {"after", {.kind = AFTER_START}},
        {"afterany", {.kind = AFTER_ANY}},
        {"afterok", {.kind = AFTER_OK}},
        {"afternotok", {.kind = AFTER_NOT_OK}},
        {"aftercorr", {.kind = AFTER_OK, .corresponding = true}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_ascii_strcasecmp(word, kinds[i].word) == 0) {
            *term = kinds[i].term;
            return true;
        }
    }
    return false;
}

static bool add_target(GArray *terms, struct dependency_term term, char *target, GError **error)
{
    char *delay = strchr(target, '+');
    if (delay) {
        *delay++ = '\0';
        int64_t minutes = 0;
        if (term.kind != AFTER_START)
            return failure(error, "only `after` takes a delay, as in after:%s+10", target);
        if (!text_to_integer(delay, 0, DURATION_MAX_S / MINUTE_S, &minutes, NULL))
            return failure(error, "the delay `%s` is not a whole number of minutes", delay);
        term.delay_s = minutes * MINUTE_S;
    }
    if (!*g_strstrip(target))
        return failure(error, "a job id is missing; write " FORMS);
    /* Slurm prints a whole array as `12_*`. */
    if (g_str_has_suffix(target, "_*"))
        target[strlen(target) - 2] = '\0';
    term.target = g_strdup(target);
    g_array_append_val(terms, term);
    return true;
}

static bool add_clause(GArray *terms, const char *clause, GError **error)
{
    struct dependency_term term = {.kind = AFTER_ANY};
    if (g_ascii_strcasecmp(clause, "singleton") == 0) {
        term.kind = AFTER_NAMESAKES;
        g_array_append_val(terms, term);
        return true;
    }
    g_auto(GStrv) words = g_strsplit(clause, ":", -1);
    bool bare_id = g_ascii_isdigit(*clause);
    if (!bare_id && (!*clause || !read_kind(words[0], &term) || !words[1]))
        return failure(error, "`%s` is not a dependency; write " FORMS, clause);
    for (char **target = words + !bare_id; *target; target++)
        if (!add_target(terms, term, *target, error))
            return false;
    return true;
}

struct dependency_list *dependency_parse(const char *text, GError **error)
{
    if (strlen(text) > (size_t)TEXT_MAX_MIB << 20) {
        (void)failure(error, "a dependency can be at most %d MiB long", TEXT_MAX_MIB);
        return NULL;
    }
    g_auto(GStrv) clauses = g_strsplit_set(text, ",?", -1);
    GArray *terms = g_array_new(false, false, sizeof(struct dependency_term));
    bool ok = true;
    for (char **clause = clauses; ok && *clause; clause++)
        ok = add_clause(terms, g_strstrip(*clause), error);

    g_autoptr(DependencyList) list = g_new0(struct dependency_list, 1);
    /* As in Slurm, a single `?` makes every term an alternative. */
    list->any_suffices = strchr(text, '?') != NULL;
    list->count = (int32_t)terms->len;
    list->terms = (struct dependency_term *)g_array_free(terms, false);
    return ok ? g_steal_pointer(&list) : NULL;
}

void dependency_list_free(struct dependency_list *list)
{
    if (!list)
        return;
    for (int32_t i = 0; i < list->count; i++)
        g_free(list->terms[i].target);
    g_free(list->terms);
    g_free(list);
}
