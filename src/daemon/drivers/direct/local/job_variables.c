#include "daemon/drivers/direct/local/job_variables.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define USUAL_BYTES 4096

/* Every launch sets over a hundred, so none has a block of its own. */
struct job_variables {
    GHashTable *entries; /* `NAME=value`, or the name alone of one that is removed */
    GStringChunk *texts;
    GString *scratch;
};

/* Entries are told apart by their names, so the submitter's are looked up as they are. */
static size_t name_length(const char *name)
{
    return (size_t)(strchrnul(name, '=') - name);
}

static guint name_hash(const void *name)
{
    guint hash = 0;
    for (const char *letter = name; *letter && *letter != '='; letter++)
        hash = 33 * hash + (guchar)*letter;
    return hash;
}

static gboolean names_equal(const void *left, const void *right)
{
    size_t length = name_length(left);
    return length == name_length(right) && memcmp(left, right, length) == 0;
}

struct job_variables *job_variables_new(void)
{
    struct job_variables variables = {g_hash_table_new(name_hash, names_equal),
                                      g_string_chunk_new(USUAL_BYTES), g_string_new(NULL)};
    return g_memdup2(&variables, sizeof variables);
}

void job_variables_free(struct job_variables *variables)
{
    g_hash_table_unref(variables->entries);
    g_string_chunk_free(variables->texts);
    g_string_free(variables->scratch, true);
    g_free(variables);
}

void set_text(struct job_variables *variables, const char *names, const char *value)
{
    for (size_t length = 0; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        GString *entry = g_string_truncate(variables->scratch, 0);
        g_string_append_len(entry, names, (gssize)length);
        if (value)
            g_string_append(g_string_append_c(entry, '='), value);
        g_hash_table_add(variables->entries, g_string_chunk_insert_len(variables->texts, entry->str,
                                                                       (gssize)entry->len));
    }
}

void set_number_if(struct job_variables *variables, const char *names, int64_t value, bool wanted)
{
    char text[sizeof "-9223372036854775808"];
    if (wanted)
        (void)snprintf(text, sizeof text, "%" PRId64, value);
    set_text(variables, names, wanted ? text : NULL);
}

void set_number(struct job_variables *variables, const char *names, int64_t value)
{
    set_number_if(variables, names, value, true);
}

void set_positive(struct job_variables *variables, const char *names, int64_t value)
{
    set_number_if(variables, names, value, value > 0);
}

char **job_variables_over(const struct job_variables *variables, const char *const *submitted)
{
    char **all = g_new(char *, g_strv_length((char **)submitted) +
                                   g_hash_table_size(variables->entries) + 1);
    char **end = all;
    for (const char *const *entry = submitted; *entry; entry++)
        if (!g_hash_table_contains(variables->entries, *entry))
            *end++ = (char *)*entry;
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, variables->entries);
    for (void *entry = NULL; g_hash_table_iter_next(&entries, &entry, NULL);)
        if (strchr(entry, '='))
            *end++ = entry;
    *end = NULL;
    return all;
}
