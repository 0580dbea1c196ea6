#include "formats/anonymizer.h"

#include "base/text.h"
#include "formats/numbering.h"

#include <stddef.h>
#include <string.h>

#define AT(member) offsetof(struct job_record, member)

/* Sites name partitions, reservations and the rest after people and groups too. */
static const struct kind {
    size_t offset;
    const char *separators; /* between the names of a list */
    char letter;
    bool keeps_numbers;
} kinds[] = {
    {AT(id), "", 'i', true},
    {AT(raw_id), "", 'i', true},
    {AT(dependency), ",?:+", 'i', true},
    {AT(name), "", 'j'},
    {AT(user), "", 'u'},
    {AT(groups), ",", 'g'},
    {AT(account), "", 'a'},
    {AT(partition), ",", 'p'},
    {AT(qos), "", 'q'},
    {AT(tag), "", 't'},
    {AT(reservation), "", 'r'},
    {AT(gpu_type), "", 'm'},
    {AT(features), ",&|", 'f'},
    {AT(licenses), ",:", 'l', true},
};

struct anonymizer {
    GHashTable *numberings['z' - 'a' + 1];
    GString *texts[G_N_ELEMENTS(kinds)];
};

struct anonymizer *anonymizer_new(void)
{
    struct anonymizer *anonymizer = g_new(struct anonymizer, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(anonymizer->numberings); i++)
        anonymizer->numberings[i] = numbering_new();
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        anonymizer->texts[i] = g_string_new(NULL);
    return anonymizer;
}

void anonymizer_free(struct anonymizer *anonymizer)
{
    if (!anonymizer)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(anonymizer->numberings); i++)
        g_hash_table_unref(anonymizer->numberings[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        g_string_free(anonymizer->texts[i], true);
    g_free(anonymizer);
}

static bool names_nobody(const struct kind *kind, const char *word)
{
    if (kind->offset == AT(dependency) &&
        text_list_has("after,afterany,afterok,afternotok,aftercorr,singleton", word))
        return true;
    if (kind->offset == AT(user))
        return strcmp(word, UNKNOWN_USER) == 0;
    return !*word || (kind->keeps_numbers && !word[strspn(word, "0123456789_+[],-%")]);
}

static void disguise(GString *out, const char *text, const struct kind *kind, GHashTable *numbering)
{
    while (*text) {
        size_t start = out->len;
        size_t length = strcspn(text, kind->separators);
        const char *word = g_string_append_len(out, text, (gssize)length)->str + start;
        if (!names_nobody(kind, word)) {
            guint number = numbering_get(numbering, word);
            g_string_append_printf(g_string_truncate(out, start), "%c%04u", kind->letter, number);
        }
        text += length;
        if (*text)
            g_string_append_c(out, *text++);
    }
}

void anonymizer_apply(struct anonymizer *anonymizer, struct job_record *record)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char **text = (const char **)((char *)record + kinds[i].offset);
        if (!*text)
            continue;
        GString *out = g_string_truncate(anonymizer->texts[i], 0);
        disguise(out, *text, &kinds[i], anonymizer->numberings[kinds[i].letter - 'a']);
        *text = out->str;
    }
}
