#include "formats/jobs/cells.h"

#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

struct cells cells_new(char delimiter)
{
    return (struct cells){.delimiter = delimiter,
                          .text = g_string_new(NULL),
                          .starts = g_array_new(false, false, sizeof(size_t))};
}

void cells_release(struct cells *cells)
{
    g_string_free(cells->text, true);
    g_array_unref(cells->starts);
}

static size_t blank_length(const char *text, char delimiter)
{
    if (*text == ' ' || *text == '\r' || (*text == '\t' && delimiter != '\t'))
        return 1;
    return text[0] == NO_BREAK_SPACE[0] && text[1] == NO_BREAK_SPACE[1] ? 2 : 0;
}

static const char *skip_blanks(const char *text, char delimiter)
{
    for (size_t length; (length = blank_length(text, delimiter));)
        text += length;
    return text;
}

/* These return where the cell ends: at a delimiter, or at the end of the line. */
static const char *take_plain(struct cells *cells, const char *start)
{
    const char *end = strchrnul(start, cells->delimiter);
    const char *kept = start;
    for (const char *c = start; c < end; c = skip_blanks(c, cells->delimiter))
        kept = ++c;
    g_string_append_len(cells->text, start, kept - start);
    return end;
}

static const char *take_quoted(struct cells *cells, const char *text)
{
    for (; *text && (*text != '"' || text[1] == '"'); text += 1 + (*text == '"'))
        g_string_append_c(cells->text, *text);
    cells->open_quote = !*text;
    if (cells->open_quote)
        return text;
    text = skip_blanks(text + 1, cells->delimiter);
    cells->stray_text |= *text && *text != cells->delimiter;
    return strchrnul(text, cells->delimiter);
}

static const char *take_cell(struct cells *cells, const char *text)
{
    size_t start = cells->text->len;
    g_array_append_val(cells->starts, start);
    text = skip_blanks(text, cells->delimiter);
    return *text == '"' ? take_quoted(cells, text + 1) : take_plain(cells, text);
}

void cells_add_line(struct cells *cells, const char *line)
{
    if (cells->open_quote) {
        g_string_append_c(cells->text, '\n');
        line = take_quoted(cells, line);
    } else {
        g_string_truncate(cells->text, 0);
        g_array_set_size(cells->starts, 0);
        cells->stray_text = false;
        line = take_cell(cells, line);
    }
    while (*line) {
        g_string_append_c(cells->text, '\0');
        line = take_cell(cells, line + 1);
    }
}
