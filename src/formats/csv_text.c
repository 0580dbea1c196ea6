#include "formats/csv_text.h"

#include <stdbool.h>
#include <string.h>

void csv_append_text(GString *line, const char *text)
{
    if (!text || !*text)
        return;
    char first = text[strspn(text, " ")];
    bool quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
    if (quoted)
        g_string_append_c(line, '"');
    if (first && strchr("=+-@\t\r\n", first))
        g_string_append_c(line, '\'');
    for (; *text; text++) {
        if (*text == '"')
            g_string_append_c(line, '"');
        g_string_append_c(line, *text);
    }
    if (quoted)
        g_string_append_c(line, '"');
}
