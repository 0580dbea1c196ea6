/* The native CSV: a header, then a job or a run in each row. */
#include "base/text.h"
#include "formats/jobs/cells.h"
#include "formats/jobs/columns.h"
#include "formats/jobs/format.h"

#include <inttypes.h>
#include <string.h>

#define DELIMITERS ",;\t|"
#define TITLE_LINES_MAX 20

struct csv {
    struct cells cells;
    int64_t header_line; /* 0: the columns are given as an option */
    GPtrArray *columns;  /* NULL until the header is read; a NULL entry is passed over */
};

/* `Time limit` is `time_limit`. Free with g_free. */
static char *plain_heading(const char *cell)
{
    return g_strdelimit(g_strstrip(g_ascii_strdown(cell + (*cell == '#'), -1)), " -", '_');
}

static const struct column *column_headed(const char *cell)
{
    g_autofree char *name = plain_heading(cell);
    return column_named(name);
}

/* Counts the line's cells, or only those that name a column. */
static guint count_cells(const char *line, char delimiter, bool headings_only)
{
    struct cells cells = cells_new(delimiter);
    cells_add_line(&cells, line);
    guint count = 0;
    for (guint i = 0; i < cells_count(&cells); i++)
        count += !headings_only || column_headed(cells_at(&cells, i));
    cells_release(&cells);
    return count;
}

/* The early line, and the delimiter, that give the most cells or headings; -1 if none has two. */
static int fullest_line(char **head, bool headings_only, char *delimiter)
{
    guint most = 1;
    int fullest = -1;
    for (int i = 0; head[i] && i < TITLE_LINES_MAX; i++) {
        for (const char *candidate = DELIMITERS; *candidate; candidate++) {
            guint count = count_cells(head[i], *candidate, headings_only);
            if (count > most) {
                most = count;
                fullest = i;
                *delimiter = *candidate;
            }
        }
    }
    return fullest;
}

/* Columns that are given as an option yield only to a header whose every name is known. */
static void *recognise(const struct job_file_options *options, char **head)
{
    char delimiter = ',';
    int header = fullest_line(head, true, &delimiter);
    if (header < 0 && !options->columns)
        return NULL;
    if (header < 0 || (options->columns && count_cells(head[header], delimiter, true) <
                                               count_cells(head[header], delimiter, false))) {
        header = -1;
        fullest_line(head, false, &delimiter);
    }
    struct csv *csv = g_new0(struct csv, 1);
    csv->cells = cells_new(delimiter);
    csv->header_line = header + 1;
    return csv;
}

static void free_state(void *state)
{
    struct csv *csv = state;
    cells_release(&csv->cells);
    g_clear_pointer(&csv->columns, g_ptr_array_unref);
    g_free(csv);
}

static bool has_columns(const struct csv *csv, const char *names)
{
    g_auto(GStrv) all = g_strsplit(names, "+", -1);
    for (char **name = all; *name; name++)
        if (!g_ptr_array_find(csv->columns, column_named(*name), NULL))
            return false;
    return true;
}

static bool check_needed(const struct csv *csv, const char *needed, GError **error)
{
    g_auto(GStrv) needs = g_strsplit(needed ? needed : "", ",", -1);
    for (char **need = needs; *need; need++) {
        g_auto(GStrv) choices = g_strsplit(*need, "|", -1);
        bool met = false;
        for (char **choice = choices; *choice; choice++)
            met = met || has_columns(csv, *choice);
        if (met)
            continue;
        g_autoptr(GString) words = g_string_new(*need);
        g_string_replace(words, "|", "`, or `", 0);
        g_string_replace(words, "+", "` and `", 0);
        return failure(error, "a column is missing: `%s`", words->str);
    }
    return true;
}

static bool add_column(struct csv *csv, const struct job_file *file, const char *heading,
                       GError **error)
{
    const struct column *column = column_headed(heading);
    if (column && g_ptr_array_find(csv->columns, column, NULL))
        return failure(error, "the column `%s` is there twice", column_name(column));
    g_ptr_array_add(csv->columns, (void *)column);
    if (column || !*heading)
        return true;
    const char *nearest = column_nearest(heading);
    g_autofree char *advice = nearest ? g_strdup_printf("; did you mean `%s`?", nearest) : NULL;
    file->options->warn("%s: ignoring the unknown column `%s`%s", file->name, heading,
                        advice ? advice : "");
    return true;
}

static bool read_header(struct csv *csv, struct job_file *file, GError **error)
{
    struct cells headings = csv->header_line ? cells_new(csv->cells.delimiter) : cells_new(',');
    struct line line = {.text = (char *)file->options->columns};
    bool ok = true;
    while (ok && line.number < csv->header_line)
        ok = lines_next(file->lines, &line, error);
    if (ok)
        cells_add_line(&headings, line.text);
    file->row_line = csv->header_line;
    file->origin_s = 0;
    csv->columns = g_ptr_array_new();
    for (guint i = 0; ok && i < cells_count(&headings); i++)
        ok = add_column(csv, file, cells_at(&headings, i), error);
    cells_release(&headings);
    return ok && check_needed(csv, file->options->needed_columns, error);
}

static enum row read_cells(struct csv *csv, struct job_file *file, GError **error)
{
    struct line line;
    bool has_zero_byte = false;
    int64_t first_line = 0;
    do {
        enum row row = job_file_next_line(file, &line, error);
        if (row == ROW_END && csv->cells.open_quote) {
            file->row_line = first_line;
            (void)failure(error, "a quote opens here and is never closed");
            return ROW_FAILED;
        }
        if (row != ROW_RECORD)
            return row;
        first_line = first_line ? first_line : line.number;
        has_zero_byte |= strlen(line.text) < line.length;
        cells_add_line(&csv->cells, line.text);
    } while (csv->cells.open_quote);

    file->row_line = first_line;
    /* The rows that such a quote swallowed cannot be counted. */
    if (csv->cells.stray_text && line.number > first_line) {
        (void)failure(error, "a quote opens here and runs on into line %" PRId64, line.number);
        return ROW_FAILED;
    }
    if (!has_zero_byte && !csv->cells.stray_text)
        return ROW_RECORD;
    (void)failure(error, has_zero_byte ? "it has a zero byte"
                                       : "text follows a closing quote; double the quotes inside");
    return ROW_MALFORMED;
}

/* A blank row, a comment, or the header again, as where files were joined. */
static bool holds_no_job(const struct csv *csv)
{
    const struct cells *cells = &csv->cells;
    if (cells->text->len == cells_count(cells) - 1)
        return true;
    if (cells_count(cells) != csv->columns->len)
        return *cells_at(cells, 0) == '#';
    for (guint i = 0; i < csv->columns->len; i++) {
        const char *cell = cells_at(cells, i);
        if (csv->columns->pdata[i] &&
            (g_ascii_isdigit(*cell) || column_headed(cell) != csv->columns->pdata[i]))
            return false;
    }
    return true;
}

/* Where the semicolon parts cells, the point may part thousands. */
static bool is_ambiguous_number(const struct csv *csv, const struct column *column,
                                const char *cell)
{
    return csv->cells.delimiter == ';' && strchr(cell, '.') &&
           text_list_has("submit,begin,eligible,start,end,runtime,time_limit,memory",
                         column_name(column)) &&
           g_regex_match_simple("^[1-9]\\d{0,2}\\.\\d{3}$", cell, G_REGEX_RAW, 0);
}

/* A spreadsheet may save a date as days since 1900, which would pass for seconds. */
static void warn_of_day_numbers(const struct csv *csv, const struct job_file *file)
{
    guint index = 0;
    if (g_ptr_array_find(csv->columns, column_named("submit"), &index) &&
        index < cells_count(&csv->cells) &&
        g_regex_match_simple("^[345]\\d{4}\\.\\d{3,}$", cells_at(&csv->cells, index), G_REGEX_RAW,
                             0))
        file->options->warn("%s:%" PRId64 ": submit: `%s` is read as seconds; if it is a "
                            "spreadsheet's day number, save dates as 2026-03-02 22:30:00",
                            file->name, file->row_line, cells_at(&csv->cells, index));
}

static bool fill_record(const struct csv *csv, GTimeZone *zone, struct job_record *record,
                        GError **error)
{
    guint count = cells_count(&csv->cells);
    if (count != csv->columns->len)
        return failure(error, "it has %u field%s, and there are %u columns", count,
                       count == 1 ? "" : "s", csv->columns->len);
    for (guint i = 0; i < count; i++) {
        const struct column *column = csv->columns->pdata[i];
        const char *cell = cells_at(&csv->cells, i);
        if (!column || !*cell)
            continue;
        if (is_ambiguous_number(csv, column, cell))
            return failure(error, "%s: `%s` is ambiguous; write it without the point",
                           column_name(column), cell);
        if (!column_read(column, cell, zone, record, error))
            return false;
    }
    if (record->runtime_s != TIME_NONE || record->start_s == TIME_NONE ||
        record->end_s == TIME_NONE)
        return true;
    record->runtime_s = record->end_s - record->start_s;
    return record->runtime_s >= 0 || failure(error, "`end` is before `start`");
}

static enum row read_row(void *state, struct job_file *file, struct job_record *record,
                         GError **error)
{
    struct csv *csv = state;
    bool first = !csv->columns;
    if (first && !read_header(csv, file, error))
        return ROW_FAILED;
    enum row row = ROW_END;
    do
        row = read_cells(csv, file, error);
    while (row == ROW_RECORD && holds_no_job(csv));
    if (row == ROW_RECORD && first)
        warn_of_day_numbers(csv, file);
    if (row == ROW_RECORD && !fill_record(csv, job_file_zone(file), record, error))
        return ROW_MALFORMED;
    return row;
}

const struct job_format csv_format = {recognise, read_row, free_state};
