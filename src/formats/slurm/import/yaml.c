/* Writing a policy for people to read. libyaml's emitter has no comments. */
#include "base/size.h"
#include "base/text.h"
#include "formats/policy_file.h"
#include "formats/slurm/import/importer.h"

#include <inttypes.h>
#include <string.h>

#define LINE_WIDTH 100

/* Breaks a long line after a `gap`, whose last character is a space. */
static void put_wrapped(struct importer *importer, const char *text, const char *gap,
                        const char *continuation)
{
    GString *out = importer->out;
    if (out->len > (size_t)POLICY_TEXT_MAX_MIB << 20)
        import_fail(importer, importer->cluster, "the policy would be over %d MiB",
                    POLICY_TEXT_MAX_MIB);
    if (importer->error)
        return;
    size_t line_start = out->len;
    for (const char *piece = text, *end = text; *end; piece = end) {
        for (end = piece + 1; *end && strncmp(end, gap, strlen(gap)) != 0;)
            end++;
        end += *end ? strlen(gap) - 1 : 0;
        bool has_words = piece > text + strspn(text, " #");
        if (has_words && out->len - line_start + (end - piece) > LINE_WIDTH) {
            line_start = g_string_append_c(out, '\n')->len;
            g_string_append(out, continuation);
        }
        g_string_append_len(out, piece, end - piece);
    }
    g_string_append_c(out, '\n');
}

void put_line(struct importer *importer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *indent = g_strnfill(strspn(line, " ") + 3, ' ');
    put_wrapped(importer, line, ", ", indent);
}

void put_comment(struct importer *importer, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = text_printable(text);
    g_autofree char *line = g_strdup_printf("%*s# %s", indent, "", printable);
    g_autofree char *mark = g_strdup_printf("%*s#%s", indent, "", *text == '-' ? "  " : "");
    put_wrapped(importer, line, " ", mark);
}

void put_section(struct importer *importer, const char *key, const char *comment)
{
    g_string_append_c(importer->out, '\n');
    put_comment(importer, 0, "%s", comment);
    put_line(importer, "%s:", key);
}

const char *yaml_name(struct importer *importer, const char *name)
{
    const char *plain = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-";
    if (g_ascii_isalpha(*name) && !name[strspn(name, plain)] &&
        !slurm_list_has("null,true,false,yes,no,on,off", name))
        return name;
    g_autofree char *printable = text_printable(name);
    g_autoptr(GString) escaped = g_string_new(NULL);
    for (const char *c = printable; *c; c++)
        g_string_append_c(strchr("\\\"", *c) ? g_string_append_c(escaped, '\\') : escaped, *c);
    return import_text(importer, "\"%s\"", escaped->str);
}

const char *yaml_names(struct importer *importer, const GPtrArray *names)
{
    g_autoptr(GString) list = g_string_new(NULL);
    entries_foreach (const char, name, names)
        g_string_append_printf(list, "%s%s", list->len ? ", " : "", yaml_name(importer, name));
    return import_text(importer, "[%s]", list->str);
}

const char *yaml_number(struct importer *importer, double number)
{
    return import_text(importer, "%.15g", number);
}

const char *yaml_size(struct importer *importer, int64_t size_mib)
{
    bool is_round = size_mib > 0 && size_mib % MIB_PER_GIB == 0;
    return import_text(importer, "%" PRId64 "%c", is_round ? size_mib / MIB_PER_GIB : size_mib,
                       is_round ? 'G' : 'M');
}

void yaml_add(GString *map, const char *key, const char *value)
{
    g_string_append_printf(map, "%s%s: %s", map->len ? ", " : "", key, value);
}

void yaml_add_names(struct importer *importer, GString *map, const char *key,
                    const GPtrArray *names)
{
    if (names->len > 0)
        yaml_add(map, key, yaml_names(importer, names));
}
