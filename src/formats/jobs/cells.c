#include "formats/jobs/cells.h"

#include <string.h>

#define NO_BREAK_SPACE "\xc2\xa0"

struct cells cells_new(const char *delimiter, bool quoting)
{
    struct cells cells = {.quoting = quoting, .text = g_string_new(NULL)};
    g_strlcpy(cells.delimiter, delimiter, sizeof cells.delimiter);
    return cells;
}

void cells_release(struct cells *cells)
{
    g_string_free(cells->text, true);
    g_free(cells->spans);
}

void cells_clear(struct cells *cells)
{
    g_string_truncate(cells->text, 0);
    cells->count = 0;
    cells->open_quote = cells->stray_text = cells->had_quotes = false;
}

void cells_make_room(struct cells *cells)
{
    cells->capacity = MAX(64, 2 * cells->capacity);
    cells->spans = g_renew(struct span, cells->spans, cells->capacity);
}

/* The length of a blank that begins here; or, with `step` -1, that ends here. */
static size_t blank_length(const char *text, size_t room, int step)
{
    if (room == 0)
        return 0;
    if (*text == ' ' || *text == '\r' || *text == '\t')
        return 1;
    const char *first = step < 0 ? text - 1 : text;
    return room > 1 && first[0] == NO_BREAK_SPACE[0] && first[1] == NO_BREAK_SPACE[1] ? 2 : 0;
}

static struct span trimmed(const struct cells *cells, guint index)
{
    const char *text = cells->text->str;
    struct span span = cells->spans[index];
    for (size_t length; (length = blank_length(text + span.start, span.end - span.start, 1));)
        span.start += length;
    for (size_t length; span.end > span.start &&
                        (length = blank_length(text + span.end - 1, span.end - span.start, -1));)
        span.end -= length;
    return span;
}

void cells_trim(struct cells *cells, guint index)
{
    cells->spans[index] = trimmed(cells, index);
}

bool cells_are_blank(const struct cells *cells)
{
    for (guint i = 0; i < cells->count; i++) {
        struct span span = trimmed(cells, i);
        if (span.end > span.start)
            return false;
    }
    return true;
}

/* Cells are short, so a search for each would spend its time on setting out. This finds all the
 * marks in eight bytes at once. Returns where the last cell starts. */
static size_t cut_at_byte(struct cells *cells, size_t start, size_t at, char delimiter)
{
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    const uint64_t low_bits = ones * INT8_MAX;
    const char *text = cells->text->str;
    const size_t end = cells->text->len;
    for (uint64_t word; at + sizeof word <= end; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        word = GUINT64_FROM_LE(word) ^ (ones * (uint8_t)delimiter);
        /* The top bit of each byte that is now zero. */
        uint64_t marks = ~(((word & low_bits) + low_bits) | word | low_bits);
        for (; marks; marks &= marks - 1) {
            size_t mark = at + (size_t)__builtin_ctzll(marks) / CHAR_BIT;
            cells_add_span(cells, start, mark);
            start = mark + 1;
        }
    }
    for (; at < end; at++) {
        if (text[at] == delimiter) {
            cells_add_span(cells, start, at);
            start = at + 1;
        }
    }
    return start;
}

/* The same for a delimiter of several bytes. */
static size_t cut_at_text(struct cells *cells, size_t start, size_t at)
{
    const char *text = cells->text->str;
    const size_t width = strlen(cells->delimiter);
    for (const char *mark;
         (mark = memmem(text + at, cells->text->len - at, cells->delimiter, width));) {
        cells_add_span(cells, start, (size_t)(mark - text));
        at = start = (size_t)(mark - text) + width;
    }
    return start;
}

static void add_unquoted(struct cells *cells, size_t start, const char *line, size_t length)
{
    size_t at = cells->text->len;
    g_string_append_len(cells->text, line, (gssize)length);
    start = *cells->delimiter && cells->delimiter[1]
                ? cut_at_text(cells, start, at)
                : cut_at_byte(cells, start, at, *cells->delimiter);
    cells_add_span(cells, start, cells->text->len);
}

static const char *skip_spaces(const struct cells *cells, const char *text)
{
    while (*text == ' ' && *cells->delimiter != ' ')
        text++;
    return text;
}

static const char *end_of_cell(const struct cells *cells, const char *text)
{
    const char *end = strstr(text, cells->delimiter);
    return end ? end : text + strlen(text);
}

/* These return where the cell ends: at a delimiter, or at the end of the line. */
static const char *take_quoted(struct cells *cells, const char *text)
{
    for (; *text && (*text != '"' || text[1] == '"'); text += 1 + (*text == '"'))
        g_string_append_c(cells->text, *text);
    cells->had_quotes = true;
    cells->open_quote = !*text;
    if (cells->open_quote)
        return text;
    text = skip_spaces(cells, text + 1);
    const char *end = end_of_cell(cells, text);
    cells->stray_text |= end != text;
    return end;
}

static const char *take_cell(struct cells *cells, const char *text)
{
    if (*skip_spaces(cells, text) == '"')
        return take_quoted(cells, skip_spaces(cells, text) + 1);
    const char *end = end_of_cell(cells, text);
    g_string_append_len(cells->text, text, end - text);
    return end;
}

void cells_add_line(struct cells *cells, const char *line, size_t length)
{
    size_t start = 0;
    if (cells->count) {
        start = cells->spans[--cells->count].start;
        g_string_append_c(cells->text, '\n');
    }
    if (!cells->open_quote && !(cells->quoting && memchr(line, '"', length))) {
        add_unquoted(cells, start, line, length);
        return;
    }
    line = cells->open_quote ? take_quoted(cells, line) : take_cell(cells, line);
    cells_add_span(cells, start, cells->text->len);
    while (*line) {
        start = g_string_append(cells->text, cells->delimiter)->len;
        line = take_cell(cells, line + strlen(cells->delimiter));
        cells_add_span(cells, start, cells->text->len);
    }
}
