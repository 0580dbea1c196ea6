/* Tables with a job or a run in each row: CSV, and what sacct prints. */
#include "formats/jobs/doubts.h"
#include "formats/jobs/header.h"
#include "formats/jobs/realign.h"
#include "formats/jobs/spreadsheet.h"

#include <inttypes.h>
#include <string.h>

#define BROKEN_LINES_MAX 200
/* Columns are checked against each other after so many rows, and at the end. */
#define ROWS_BEFORE_CHECK 5000

/* A job whose steps are being read. */
struct open_job {
    struct job_record record;
    struct cells cells; /* with its text */
    int64_t line;       /* 0 if there is none */
    struct step_use use;
    bool takes_steps; /* not after a malformed row, whose steps they may be */
};

struct job_table {
    struct header header;
    struct layout layout;
    struct cells cells;
    struct cells next; /* a line that may or may not continue the row */
    GStrv first_rows;
    struct draft draft;
    struct doubts doubts;
    struct open_job open;
    guint first_free_text;
    bool ends_in_free_text;
    bool warned_of_cut;
    bool warned_of_short;
    int64_t records;
    int64_t steps;
};

static enum decimal_mark decimal_mark_of(const struct job_file_options *options,
                                         const char *delimiter)
{
    if (options->decimal_mark)
        return strcmp(options->decimal_mark, "comma") == 0 ? MARK_COMMA : MARK_POINT;
    if (strcmp(delimiter, ",") == 0)
        return MARK_POINT;
    return strcmp(delimiter, ";") == 0 ? MARK_LIKELY_COMMA : MARK_LIKELY_POINT;
}

static void *recognise(const struct job_file_options *options, char **head)
{
    struct header header;
    if (!header_find(&header, options, head))
        return NULL;
    struct job_table *table = g_new0(struct job_table, 1);
    table->header = header;
    table->cells = cells_new(header.headings.delimiter, header.headings.quoting);
    table->next = cells_new(header.headings.delimiter, false);
    table->open.cells = cells_new(header.headings.delimiter, header.headings.quoting);
    table->first_rows = g_strdupv(head + header.line);
    struct spelling *spelling = &table->layout.spelling;
    spelling->is_sacct = header.is_sacct;
    spelling->decimal_mark = decimal_mark_of(options, header.headings.delimiter);
    if (options->date_order)
        spelling->dates.order = strcmp(options->date_order, "dmy") == 0 ? DAY_FIRST : MONTH_FIRST;
    dates_learn_order(&spelling->dates, head + header.line);
    return table;
}

static void free_state(void *state)
{
    struct job_table *table = state;
    header_release(&table->header);
    layout_release(&table->layout);
    cells_release(&table->cells);
    cells_release(&table->next);
    cells_release(&table->open.cells);
    g_strfreev(table->first_rows);
    g_free(table);
}

static bool is_free_text(const struct place *place)
{
    return place->column && place->column->shape == SHAPE_FREE_TEXT;
}

static bool use_headings(struct job_table *table, struct cells *headings, struct job_file *file,
                         GError **error)
{
    struct layout *layout = &table->layout;
    if (!layout_set(layout, headings, file, error))
        return false;
    table->first_free_text = 0;
    while (table->first_free_text < layout->count &&
           !is_free_text(&layout->places[table->first_free_text]))
        table->first_free_text++;
    table->ends_in_free_text =
        value_is_one_of("jobname,comment,submitline", layout->places[layout->count - 1].heading);
    return true;
}

static bool read_header(struct job_table *table, struct job_file *file, GError **error)
{
    struct line line = {0};
    while (line.number < table->header.line)
        if (!lines_next(file->lines, &line, error))
            return false;
    file->row_line = table->header.line;
    file->origin_s = 0;
    table->layout.spelling.dates.zone = job_file_zone(file);
    file->may_have_pieces = table->header.is_sacct;
    if (!use_headings(table, &table->header.headings, file, error))
        return false;
    file->ids_are_unique = table->header.is_sacct ||
                           (table->layout.raw_id && table->layout.raw_id->rank == MAPPED_RANK);
    if (!table->header.widths)
        spreadsheet_study(&table->layout, &table->cells, table->first_rows, file);
    return true;
}

static enum row malformed(GError **error, const char *cause)
{
    (void)failure(error, "%s", cause);
    return ROW_MALFORMED;
}

static enum row read_quoted_lines(struct cells *cells, struct job_file *file, GError **error)
{
    int64_t first_line = file->row_line;
    struct line line = {.number = first_line};
    while (cells->open_quote) {
        enum row row = job_file_next_line(file, &line, error);
        if (row == ROW_END) {
            file->row_line = first_line;
            (void)failure(error, "a quote opens here and is never closed");
        }
        if (row != ROW_RECORD)
            return ROW_FAILED;
        cells_add_line(cells, line.text, line.length);
    }
    if (!cells->stray_text)
        return ROW_RECORD;
    if (line.number == first_line)
        return malformed(error, "text follows a closing quote; double the quotes inside");
    /* The rows that such a quote swallowed cannot be counted. */
    (void)failure(error, "a quote opens here and runs on into line %" PRId64, line.number);
    return ROW_FAILED;
}

/* Takes the next line into the row if `continues` says so. An error will come again. */
static bool join_next_line(struct job_table *table, struct job_file *file,
                           bool (*continues)(struct job_table *table, const struct line *line))
{
    struct line line;
    if (!lines_next(file->lines, &line, NULL))
        return false;
    if (!continues(table, &line)) {
        lines_put_back(file->lines, &line);
        return false;
    }
    if (table->header.widths)
        g_string_append_printf(table->cells.text, "\n%s", line.text);
    else
        cells_add_line(&table->cells, line.text, line.length);
    return true;
}

static bool is_no_whole_row(struct job_table *table, const struct line *line)
{
    cells_clear(&table->next);
    cells_add_line(&table->next, line->text, line->length);
    return realign(&table->layout, &table->next) == ALIGNMENT_NONE;
}

/* Text with hardly a delimiter, that does not begin as a row cut short would. */
static bool is_loose_text(struct job_table *table, const struct line *line)
{
    const char *delimiter = table->cells.delimiter;
    guint count = 0;
    for (const char *at = line->text;
         count <= table->layout.count / 4 && (at = strstr(at, delimiter)); at++)
        count++;
    return line->length && count <= table->layout.count / 4 && count + 1 < table->layout.count &&
           !(count && g_ascii_isdigit(*line->text));
}

static bool fits_the_width(struct job_table *table, const struct line *line)
{
    const GArray *widths = table->header.widths;
    size_t length = table->cells.text->len;
    size_t whole = g_array_index(widths, struct span, widths->len - 1).end;
    for (guint i = 0; i + 1 < widths->len; i++) {
        struct span span = g_array_index(widths, struct span, i);
        if (is_free_text(&table->layout.places[i]) && length >= span.start && length < span.end)
            return length + line->length <= whole;
    }
    return false;
}

static void warn_of_cut_cells(struct job_table *table, const struct job_file *file)
{
    for (guint i = 0; i < table->layout.count && !table->warned_of_cut; i++) {
        const struct place *place = &table->layout.places[i];
        uint32_t end = table->cells.spans[i].end;
        table->warned_of_cut = place->is_read && end && table->cells.text->str[end - 1] == '+' &&
                               place->column->gives & (FIELD_USER | FIELD_ACCOUNT |
                                                       FIELD_PARTITION | FIELD_QOS | FIELD_GPUS);
        if (table->warned_of_cut)
            file->options->warn("%s:%" PRId64 ": sacct cut `%s` short, so names may merge and GPUs "
                                "go uncounted; run it with -P",
                                file->name, file->row_line, place->heading);
    }
}

static enum row cut_fixed(struct job_table *table, struct job_file *file, const struct line *line,
                          GError **error)
{
    struct cells *cells = &table->cells;
    if (!line->text[strspn(line->text, "- ")])
        return ROW_NOTHING;
    g_string_append_len(cells->text, line->text, (gssize)line->length);
    while (join_next_line(table, file, fits_the_width))
        continue;
    if (!cut_at_widths(cells, table->header.widths))
        return malformed(error, "it does not line up with the header; run sacct with -P");
    warn_of_cut_cells(table, file);
    return ROW_RECORD;
}

/* A dump without a header may have been added to after a column was put at its end. */
static bool supply_last_cell(struct job_table *table, const struct job_file *file)
{
    struct cells *cells = &table->cells;
    const struct place *last = &table->layout.places[table->layout.count - 1];
    if (table->header.line || cells->count + 1 != table->layout.count || is_free_text(last - 1) ||
        (last->is_read && last->column->gives & ~(FIELD_PARTITION | FIELD_QOS | FIELD_TAG)))
        return false;
    cells_add_span(cells, cells->text->len, cells->text->len);
    if (realign(&table->layout, cells) != ALIGNED) {
        cells->count--;
        return false;
    }
    if (!table->warned_of_short)
        file->options->warn("%s:%" PRId64
                            ": this row lacks its last column, `%s`; it and any like it "
                            "are read without",
                            file->name, file->row_line, last->heading);
    table->warned_of_short = true;
    return true;
}

static enum alignment mend_sacct_row(struct job_table *table, struct job_file *file)
{
    struct cells *cells = &table->cells;
    if (cells->count == table->layout.count) {
        const struct span *last = &cells->spans[cells->count - 1];
        bool may_go_on = table->ends_in_free_text && last->end > last->start;
        if (!may_go_on || !join_next_line(table, file, is_loose_text))
            return ALIGNED;
        while (join_next_line(table, file, is_loose_text))
            continue;
        file->options->warn(
            "%s:%" PRId64 ": reading what follows this line as the rest of its `%s`", file->name,
            file->row_line, table->layout.places[table->layout.count - 1].heading);
    }
    if (supply_last_cell(table, file))
        return ALIGNED;
    bool broken = cells->count < table->layout.count && cells->count > table->first_free_text;
    enum alignment alignment = realign(&table->layout, cells);
    for (int i = 0; broken && alignment == ALIGNMENT_NONE && i < BROKEN_LINES_MAX &&
                    join_next_line(table, file, is_no_whole_row);
         i++)
        alignment = realign(&table->layout, cells);
    return alignment;
}

static enum row cut_delimited(struct job_table *table, struct job_file *file,
                              const struct line *line, GError **error)
{
    struct cells *cells = &table->cells;
    guint wanted = table->layout.count;
    cells_add_line(cells, line->text, line->length);
    enum row row = read_quoted_lines(cells, file, error);
    if (row != ROW_RECORD)
        return row;
    if (cells_are_blank(cells) || (cells->count != wanted && *cells->text->str == '#'))
        return ROW_NOTHING;
    guint count = cells->count;
    enum alignment alignment = count == wanted ? ALIGNED : ALIGNMENT_NONE;
    if (table->header.is_sacct && !cells->had_quotes)
        alignment = mend_sacct_row(table, file);
    if (alignment == ALIGNED)
        return ROW_RECORD;
    (void)failure(error, "it has %u field%s, and there are %u columns%s", count,
                  count == 1 ? "" : "s", wanted,
                  alignment == ALIGNMENT_AMBIGUOUS
                      ? "; more than one may hold the delimiter, so give sacct another --delimiter"
                      : "");
    return ROW_MALFORMED;
}

/* Where files were joined a header comes again, perhaps with other columns. */
static enum row reconsider_as_header(struct job_table *table, struct job_file *file, GError **error)
{
    struct cells *cells = &table->cells;
    guint known = header_count_known(file->options, cells);
    if (known < 2 || 4 * known < cells->count)
        return ROW_MALFORMED;
    bool same = cells->count == table->layout.count;
    for (guint i = 0; same && i < cells->count; i++)
        same = g_ascii_strcasecmp(cells_take(cells, i), table->layout.places[i].heading) == 0;
    if (!same && (table->header.widths || (!table->header.is_sacct && known < cells->count)))
        return ROW_MALFORMED;
    g_clear_error(error);
    file->dump++;
    return same || use_headings(table, cells, file, error) ? ROW_NOTHING : ROW_FAILED;
}

static enum row read_line(struct job_table *table, struct job_file *file, GError **error)
{
    struct line line;
    enum row row = job_file_next_line(file, &line, error);
    if (row != ROW_RECORD)
        return row;
    file->row_line = line.number;
    if (strlen(line.text) < line.length)
        return malformed(error, "it has a zero byte");
    cells_clear(&table->cells);
    row = (table->header.widths ? cut_fixed : cut_delimited)(table, file, &line, error);
    if (row == ROW_RECORD)
        row = layout_read(&table->layout, &table->cells, file, &table->draft, error);
    return row == ROW_MALFORMED ? reconsider_as_header(table, file, error) : row;
}

/* Gives the job whose steps were being read, if there is one. */
static enum row close_job(struct open_job *open, struct job_file *file, struct job_record *record)
{
    if (!open->line)
        return ROW_NOTHING;
    *record = open->record;
    step_use_apply(&open->use, record);
    file->row_line = open->line;
    open->line = 0;
    return ROW_RECORD;
}

/* The row just read waits for its steps, and the one before it is done. */
static enum row open_job(struct job_table *table, struct job_file *file, struct job_record *record)
{
    int64_t line = file->row_line;
    enum row row = close_job(&table->open, file, record);
    struct cells spare = table->open.cells;
    table->open = (struct open_job){table->draft.record, table->cells, line, NO_STEP_USE, true};
    table->cells = spare;
    return row;
}

static enum row finish_table(struct job_table *table, struct job_file *file, GError **error)
{
    if (table->steps && !table->records)
        file->options->warn(
            "%s: every row is a step, such as 12.0 or 12.batch, and steps are not jobs",
            file->name);
    if (table->layout.guessed_at_steps)
        file->options->warn("%s: sacct cut `JobID` short, so steps are told from jobs only by "
                            "their names; run it with -P",
                            file->name);
    return doubts_check(&table->doubts, &table->layout, error) ? ROW_END : ROW_FAILED;
}

static enum row take_job(struct job_table *table, struct job_file *file, struct job_record *record,
                         GError **error)
{
    doubts_note(&table->doubts, &table->draft);
    if (++table->records == ROWS_BEFORE_CHECK &&
        !doubts_check(&table->doubts, &table->layout, error)) {
        file->row_line = 0;
        return ROW_FAILED;
    }
    if (table->layout.tells_of_steps || table->open.line)
        return open_job(table, file, record);
    *record = table->draft.record;
    return ROW_RECORD;
}

static enum row read_row(void *state, struct job_file *file, struct job_record *record,
                         GError **error)
{
    struct job_table *table = state;
    if (!table->layout.places && !read_header(table, file, error))
        return ROW_FAILED;
    enum row row = read_line(table, file, error);
    if (row == ROW_RECORD)
        return take_job(table, file, record, error);
    if (row == ROW_END)
        return table->open.line ? close_job(&table->open, file, record)
                                : finish_table(table, file, error);
    table->steps += row == ROW_STEP;
    table->open.takes_steps &= row != ROW_MALFORMED;
    if (row == ROW_STEP && table->layout.tells_of_steps && table->open.takes_steps) {
        struct step_use use = draft_use(&table->draft);
        step_use_add(&table->open.use, &use);
    }
    return row;
}

const struct job_format table_format = {recognise, read_row, free_state};
