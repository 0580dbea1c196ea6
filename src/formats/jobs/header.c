#include "formats/jobs/header.h"

#include <string.h>

#define TITLE_LINES_MAX 20

guint header_count_known(const struct job_file_options *options, struct cells *cells)
{
    guint count = 0;
    for (guint i = 0; i < cells->count; i++) {
        const char *text = cells_take(cells, i);
        if (*text && !text[strspn(text, "0123456789.:-T")])
            return 0;
        count += layout_find_heading(options, text).column != NULL;
    }
    return count;
}

static struct cells cut(const char *line, const char *delimiter)
{
    struct cells cells = cells_new(delimiter, true);
    cells_add_line(&cells, line, strlen(line));
    return cells;
}

/* The usual delimiters, and whatever follows the line's first word, as sacct takes any. */
static GStrv delimiters_for(const char *line)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^[\\w.+]+(?:[:-][\\d:T-]+)?([^\\w\"\r]{1,7})", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *own =
        g_regex_match(pattern, line, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    if (own && own[strspn(own, " \t")])
        g_strstrip(own);
    /* Last wins a tie, as `;|;` must over `|`. A repeated character is an empty cell. */
    bool repeats =
        own && own[1] && strchr(",;\t|", *own) && !own[strspn(own, (char[]){*own, ' ', 0})];
    return g_strdupv((char *[]){"|", "\t", ";", ",", repeats ? NULL : own, NULL});
}

static bool find_delimited(struct header *header, const struct job_file_options *options,
                           char **head, guint *known)
{
    for (int i = 0; head[i] && i < TITLE_LINES_MAX; i++) {
        g_auto(GStrv) delimiters = delimiters_for(head[i]);
        for (char **delimiter = delimiters; *delimiter; delimiter++) {
            struct cells cells = cut(head[i], *delimiter);
            guint count = header_count_known(options, &cells);
            if (count < 2 || count < *known || (count == *known && header->line <= i)) {
                cells_release(&cells);
                continue;
            }
            if (header->line)
                cells_release(&header->headings);
            *known = count;
            header->line = i + 1;
            header->headings = cells;
        }
    }
    return header->line != 0;
}

bool cut_at_widths(struct cells *cells, const GArray *widths)
{
    const GString *text = cells->text;
    bool parted = true;
    size_t end = 0;
    for (guint i = 0; i < widths->len; i++) {
        struct span span = g_array_index(widths, struct span, i);
        end = MIN(span.end, text->len);
        cells_add_span(cells, MIN(span.start, text->len), end);
        parted = parted && (end == text->len || text->str[end] == ' ');
    }
    return parted && !text->str[end + strspn(text->str + end, " \r")];
}

/* sacct underlines each heading to its column's width. */
static bool find_fixed(struct header *header, const struct job_file_options *options, char **head)
{
    int rule = 1;
    while (head[rule] && rule < TITLE_LINES_MAX &&
           !g_regex_match_simple("^ *-+( +-+)+\\s*$", head[rule], G_REGEX_RAW, 0))
        rule++;
    if (!head[rule] || rule == TITLE_LINES_MAX)
        return false;
    *header = (struct header){rule + 1, cells_new(" ", false),
                              g_array_new(false, false, sizeof(struct span)), true};
    for (const char *dashes = head[rule]; (dashes = strchr(dashes, '-'));) {
        struct span span = {.start = (uint32_t)(dashes - head[rule])};
        dashes += strspn(dashes, "-");
        span.end = (uint32_t)(dashes - head[rule]);
        g_array_append_val(header->widths, span);
    }
    g_string_assign(header->headings.text, head[rule - 1]);
    if (cut_at_widths(&header->headings, header->widths) &&
        header_count_known(options, &header->headings) >= 2)
        return true;
    header_release(header);
    return false;
}

/* Chooses the delimiter that gives most lines the right count of cells, or failing that more. */
static void use_given_columns(struct header *header, const char *columns, char **head)
{
    *header = (struct header){.headings = cut(columns, ",")};
    guint wanted = header->headings.count;
    g_auto(GStrv) delimiters = delimiters_for(head[0]);
    int best = 0;
    bool trailing = false;
    for (char **delimiter = delimiters; *delimiter; delimiter++) {
        int score = 0;
        bool all_trail = true;
        for (int i = 0; head[i] && i < TITLE_LINES_MAX; i++) {
            struct cells cells = cut(head[i], *delimiter);
            score += (cells.count > 1) + 2 * (cells.count >= wanted) + (cells.count == wanted);
            if (cells.count >= wanted)
                all_trail &= cells.count > wanted && !*cells_take(&cells, cells.count - 1);
            cells_release(&cells);
        }
        if (score && score >= best) {
            best = score;
            trailing = all_trail;
            g_strlcpy(header->headings.delimiter, *delimiter, DELIMITER_MAX);
        }
    }
    if (trailing)
        cells_add_span(&header->headings, header->headings.text->len, header->headings.text->len);
}

static bool has_sacct_heading(struct cells *headings)
{
    for (guint i = 0; i < headings->count; i++)
        if (heading_find(cells_take(headings, i)).is_sacct)
            return true;
    return false;
}

/* Columns that are given as an option yield to sacct's header, or one whose every name is known. */
bool header_find(struct header *header, const struct job_file_options *options, char **head)
{
    guint known = 0;
    *header = (struct header){0};
    if (find_fixed(header, options, head))
        return true;
    bool found = find_delimited(header, options, head, &known);
    if (found && options->columns && known < header->headings.count &&
        !has_sacct_heading(&header->headings)) {
        header_release(header);
        found = false;
    }
    if (!found && !options->columns)
        return false;
    if (!found)
        use_given_columns(header, options->columns, head);
    struct cells *headings = &header->headings;
    header->is_sacct = has_sacct_heading(headings);
    /* With these delimiters, sacct's table may have passed through a spreadsheet. */
    headings->quoting = !header->is_sacct || headings->had_quotes ||
                        (!headings->delimiter[1] && strchr(",;\t", *headings->delimiter));
    return true;
}

void header_release(struct header *header)
{
    cells_release(&header->headings);
    g_clear_pointer(&header->widths, g_array_unref);
    *header = (struct header){0};
}
