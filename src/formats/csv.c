#include "formats/csv.h"

#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

/* Text that only looks guarded needs a guard too, or reading would strip it. */
static bool needs_guard(const char *text)
{
    text += strspn(text, "' ");
    return *text && strchr("=+-@\t\r\n", *text);
}

void csv_append_text(GString *out, const char *text)
{
    if (!text || !*text)
        return;
    bool quoted = strpbrk(text, ",;\"\t\r\n") || *text == ' ' || g_str_has_suffix(text, " ");
    if (quoted)
        g_string_append_c(out, '"');
    if (needs_guard(text))
        g_string_append_c(out, '\'');
    while (*text) {
        size_t length = strcspn(text, "\"");
        text_append_harmless(out, text, length);
        text += length;
        for (; *text == '"'; text++)
            g_string_append(out, "\"\"");
    }
    if (quoted)
        g_string_append_c(out, '"');
}

const char *csv_unguarded(const char *cell)
{
    return cell + (*cell == '\'' && needs_guard(cell));
}

void csv_append_number(GString *out, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (number == floor(number) && fabs(number) < 1e15) {
        g_snprintf(text, sizeof text, "%" PRId64, (int64_t)number);
    } else {
        g_ascii_formatd(text, sizeof text, "%.15g", number);
        if (g_ascii_strtod(text, NULL) != number)
            g_ascii_dtostr(text, sizeof text, number);
    }
    g_string_append(out, text);
}
