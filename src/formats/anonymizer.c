#include "formats/anonymizer.h"

#include "base/names.h"
#include "base/text.h"

#include <stddef.h>
#include <string.h>

struct anonymizer {
    struct names numberings['z' - 'a' + 1];
    GPtrArray *texts; /* a GString for each field */
};

static void free_text(void *text)
{
    g_string_free(text, true);
}

struct anonymizer *anonymizer_new(void)
{
    struct anonymizer *anonymizer = g_new(struct anonymizer, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(anonymizer->numberings); i++)
        names_init(&anonymizer->numberings[i]);
    anonymizer->texts = g_ptr_array_new_with_free_func(free_text);
    for (const struct job_field *field = record_fields; field->name; field++)
        g_ptr_array_add(anonymizer->texts, g_string_new(NULL));
    return anonymizer;
}

void anonymizer_free(struct anonymizer *anonymizer)
{
    if (!anonymizer)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(anonymizer->numberings); i++)
        names_release(&anonymizer->numberings[i]);
    g_ptr_array_unref(anonymizer->texts);
    g_free(anonymizer);
}

static bool names_nobody(const struct job_field *field, const char *word)
{
    if (field->offset == offsetof(struct job_record, dependency) &&
        text_list_has("after,afterany,afterok,afternotok,aftercorr,singleton", word))
        return true;
    if (field->offset == offsetof(struct job_record, request.user))
        return strcmp(word, UNKNOWN_USER) == 0;
    return !*word || (field->keeps_numbers && !word[strspn(word, "0123456789_+[],-%")]);
}

static void disguise(GString *out, const char *text, const struct job_field *field,
                     struct names *numbering)
{
    while (*text) {
        size_t start = out->len;
        size_t length = strcspn(text, field->separators ? field->separators : "");
        const char *word = g_string_append_len(out, text, (gssize)length)->str + start;
        if (!names_nobody(field, word)) {
            guint number = names_number(numbering, word);
            g_string_append_printf(g_string_truncate(out, start), "%c%04u", field->letter, number);
        }
        text += length;
        if (*text)
            g_string_append_c(out, *text++);
    }
}

void anonymizer_apply(struct anonymizer *anonymizer, struct job_record *record)
{
    for (const struct job_field *field = record_fields; field->name; field++) {
        const char **text = job_field_text(field, record);
        if (!(field->flags & ANONYMIZE) || !*text)
            continue;
        GString *out = g_string_truncate(anonymizer->texts->pdata[field - record_fields], 0);
        if (field->letter)
            disguise(out, *text, field, &anonymizer->numberings[field->letter - 'a']);
        *text = field->letter ? out->str : NULL;
    }
}
