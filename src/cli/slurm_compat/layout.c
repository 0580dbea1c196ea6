#include "cli/slurm_compat/layout.h"

#include "base/text.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define WIDTH_MAX 10000
#define WIDTH_TO_FIT (-1)
#define LONG_FORMAT_WIDTH 20

struct column {
    const struct field *field;
    int width; /* 0: as wide as each value */
    bool aligns_right;
    char *suffix;
    int widest; /* of its cells so far */
};

static void column_clear(void *column)
{
    g_free(((struct column *)column)->suffix);
}

static struct column *column_at(const struct layout *layout, unsigned index)
{
    return &g_array_index(layout->columns, struct column, index);
}

struct layout layout_new(const struct field *fields, const struct slurm_line *line)
{
    struct layout layout = {fields, g_array_new(FALSE, FALSE, sizeof(struct column)),
                            g_string_new("")};
    g_array_set_clear_func(layout.columns, column_clear);
    layout.hides_headings = line_value(line, "noheader") != NULL;
    layout.memory_unit = line_value(line, "noconvert") ? 'M' : '\0';
    layout.ends_in_delimiter = line_value(line, "parsable") && !line_value(line, "parsable2");
    if (line_value(line, "parsable") || line_value(line, "parsable2"))
        layout.delimiter = line_value(line, "delimiter") ? line_value(line, "delimiter") : "|";
    return layout;
}

void layout_clear(struct layout *layout)
{
    g_array_unref(layout->columns);
    g_string_free(layout->prefix, TRUE);
}

unsigned layout_column_count(const struct layout *layout)
{
    return layout->columns->len;
}

const struct field *layout_field(const struct layout *layout, unsigned column)
{
    return column_at(layout, column)->field;
}

static const struct field *field_by_letter(const struct field *field, char letter, GError **error)
{
    for (; field->names; field++)
        if (letter && field->letter == letter)
            return field;
    (void)failure(error, "Invalid or unsupported format specification: %%%.1s", &letter);
    return NULL;
}

/* A whole name, else the first that begins so. */
static const struct field *field_by_name(const struct field *field, const char *name,
                                         GError **error)
{
    const struct field *begun = NULL;
    for (; field->names && *name; field++) {
        g_auto(GStrv) names = g_strsplit(field->names, ",", -1);
        for (char **own = names; *own; own++) {
            if (g_ascii_strcasecmp(*own, name) == 0)
                return field;
            if (!begun && g_ascii_strncasecmp(*own, name, strlen(name)) == 0)
                begun = field;
        }
    }
    if (!begun)
        (void)failure(error, "Invalid field requested: \"%s\"", name);
    return begun;
}

/* Reads `[.][WIDTH]`, and returns what follows. */
static const char *read_width(const char *text, struct column *column)
{
    column->aligns_right = *text == '.';
    text += column->aligns_right;
    size_t digits = strspn(text, "0123456789");
    guint64 width = digits ? g_ascii_strtoull(text, NULL, 10) : 0;
    column->width = (int)MIN(width, WIDTH_MAX);
    return text + digits;
}

/* Takes text up to the next field, in which `%%` is a percent sign. Free with g_free. */
static char *take_literal(const char **format)
{
    GString *text = g_string_new("");
    for (; **format && (**format != '%' || (*format)[1] == '%'); *format += **format == '%' ? 2 : 1)
        g_string_append_c(text, **format);
    return g_string_free(text, FALSE);
}

bool layout_read_letters(struct layout *layout, const char *format, GError **error)
{
    if (g_ascii_strcasecmp(format, "%all") == 0)
        return failure(error, "the format %%all is not supported; name the fields");
    g_autofree char *prefix = take_literal(&format);
    g_string_assign(layout->prefix, prefix);
    while (*format) {
        struct column column = {0};
        format = read_width(format + 1, &column);
        if (*format == '#') {
            column.width = WIDTH_TO_FIT;
            format++;
        }
        column.field = field_by_letter(layout->fields, *format++, error);
        if (!column.field)
            return false;
        column.suffix = take_literal(&format);
        g_array_append_val(layout->columns, column);
    }
    return true;
}

bool layout_read_long(struct layout *layout, const char *format, GError **error)
{
    g_auto(GStrv) items = g_strsplit(format, ",", -1);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) parts = g_strsplit(*item, ":", 2);
        if (!parts[0])
            continue;
        struct column column = {field_by_name(layout->fields, parts[0], error), LONG_FORMAT_WIDTH};
        if (!column.field)
            return false;
        column.suffix = g_strdup(parts[1] ? read_width(parts[1], &column) : "");
        g_array_append_val(layout->columns, column);
    }
    return layout->columns->len || failure(error, "the format names no field");
}

static void add_ruled(struct layout *layout, const struct field *field, int64_t width)
{
    struct column column = {field, (int)ABS(width), width > 0, g_strdup(" ")};
    g_array_append_val(layout->columns, column);
}

bool layout_read_ruled(struct layout *layout, const char *format, GError **error)
{
    layout->is_ruled = true;
    g_auto(GStrv) items = g_strsplit_set(format, ", ", -1);
    for (char **item = items; *item; item++) {
        g_auto(GStrv) parts = g_strsplit(*item, "%", 2);
        int64_t width = 0;
        if (!parts[0])
            continue;
        if (parts[1] && !text_to_integer(parts[1], -WIDTH_MAX, WIDTH_MAX, &width, NULL))
            return failure(error, "Invalid field width: \"%s\"", *item);
        bool all = g_ascii_strcasecmp(parts[0], "ALL") == 0;
        const struct field *field =
            all ? layout->fields : field_by_name(layout->fields, parts[0], error);
        if (!field)
            return false;
        do
            add_ruled(layout, field, parts[1] ? width : field->width);
        while (all && (++field)->names);
    }
    return layout->columns->len || failure(error, "the format names no field");
}

struct sort_value sort_value_at(const json_t *row, const char *path)
{
    const json_t *value = path ? value_at(row, path) : NULL;
    return (struct sort_value){json_string_value(value), value ? json_number_value(value) : NAN};
}

int sort_values_compare(struct sort_value a, struct sort_value b)
{
    if (isnan(a.number) || isnan(b.number))
        return !!isnan(a.number) - !!isnan(b.number);
    if (a.text && b.text)
        return strverscmp(a.text, b.text);
    return (a.number > b.number) - (a.number < b.number);
}

static int compare_rows(const void *a, const void *b, void *keys)
{
    int order = 0;
    for (const struct sort_key *key = keys; key->sign && order == 0; key++)
        order = key->sign * sort_values_compare(sort_value_at(*(json_t *const *)a, key->path),
                                                sort_value_at(*(json_t *const *)b, key->path));
    return order;
}

void rows_sort_by(json_t *rows, const char *path)
{
    json_sort_with_data(rows, compare_rows, (struct sort_key[]){{path, 1}, {0}});
}

struct sort_key *layout_read_order(const struct layout *layout, const char *order, GError **error)
{
    g_autofree struct sort_key *keys = g_new0(struct sort_key, strlen(order) + 1);
    struct sort_key *key = keys;
    for (const char *at = order; *at; at++) {
        if (strchr(",+-", *at))
            continue;
        const struct field *field = field_by_letter(layout->fields, *at, NULL);
        if (!field) {
            (void)failure(error, "Invalid sort specification: %c", *at);
            return NULL;
        }
        *key++ = (struct sort_key){field->path, at > order && at[-1] == '-' ? -1 : 1};
    }
    return g_steal_pointer(&keys);
}

bool layout_sort(const struct layout *layout, json_t *rows, const char *order, GError **error)
{
    g_autofree struct sort_key *keys = layout_read_order(layout, order, error);
    if (keys)
        json_sort_with_data(rows, compare_rows, keys);
    return keys != NULL;
}

char *field_text(const struct field *field, const json_t *row, char memory_unit)
{
    const json_t *value = field->path ? value_at(row, field->path) : NULL;
    if (!value)
        return g_strdup(field->absent ? field->absent : "");
    g_autoptr(GString) text = g_string_new("");
    append_value(text, field->kind, value, memory_unit);
    return text_printable(text->str);
}

/* With no row, the heading. A delimiter in users' text is escaped, so that it forges no field. */
static char *cell_text(const struct layout *layout, const struct column *column, const json_t *row)
{
    const struct field *field = column->field;
    if (!row)
        return field->heading ? g_strdup(field->heading)
                              : g_strndup(field->names, strcspn(field->names, ","));
    g_autofree char *text = field_text(field, row, layout->memory_unit);
    const char *delimiter = layout->delimiter;
    if (!delimiter && strchr(column->suffix, '|'))
        delimiter = "|";
    if (field->kind != AS_USERS_TEXT || !delimiter || !*delimiter)
        return g_steal_pointer(&text);
    g_autofree char *escape =
        g_strdup_printf("\\x%02x%s", (unsigned char)*delimiter, delimiter + 1);
    g_auto(GStrv) pieces = g_strsplit(text, delimiter, -1);
    return g_strjoinv(escape, pieces);
}

static void print_padded(const char *text, const struct column *column, bool marks_cut)
{
    int spare = column->width ? column->width - (int)g_utf8_strlen(text, -1) : 0;
    /* A time that is cut would read as another. */
    if (column->field->kind == AS_SHORT_CLOCK && g_ascii_isdigit(*text))
        spare = MAX(spare, 0);
    if (spare < 0)
        printf("%.*s%s", (int)(g_utf8_offset_to_pointer(text, column->width - marks_cut) - text),
               text, marks_cut ? "+" : "");
    else if (column->aligns_right)
        printf("%*s%s", spare, "", text);
    else
        printf("%s%*s", text, spare, "");
    fputs(column->suffix, stdout);
}

GString *layout_cells(const struct layout *layout, const json_t *row)
{
    GString *cells = g_string_new(NULL);
    for (unsigned i = 0; i < layout->columns->len; i++) {
        struct column *column = column_at(layout, i);
        g_autofree char *text = cell_text(layout, column, row);
        g_string_append_len(cells, text, (gssize)strlen(text) + 1);
        if (column->width == WIDTH_TO_FIT)
            column->widest = MAX(column->widest, (int)g_utf8_strlen(text, -1));
    }
    return cells;
}

static void print_cells(const struct layout *layout, const char *text, bool marks_cut)
{
    fputs(layout->prefix->str, stdout);
    for (unsigned i = 0; i < layout->columns->len; i++, text += strlen(text) + 1) {
        bool is_last = i + 1 == layout->columns->len;
        if (layout->delimiter)
            printf("%s%s", text, !is_last || layout->ends_in_delimiter ? layout->delimiter : "");
        else
            print_padded(text, column_at(layout, i), marks_cut);
    }
    putchar('\n');
}

void layout_print_cells(const struct layout *layout, const char *cells)
{
    print_cells(layout, cells, layout->is_ruled);
}

static void print_rule(const struct layout *layout)
{
    for (unsigned i = 0; i < layout->columns->len; i++) {
        g_autofree char *dashes = g_strnfill(column_at(layout, i)->width, '-');
        printf("%s ", dashes);
    }
    putchar('\n');
}

void layout_print_headings(const struct layout *layout)
{
    g_autoptr(GString) headings = layout_cells(layout, NULL);
    for (unsigned i = 0; i < layout->columns->len; i++)
        if (column_at(layout, i)->width == WIDTH_TO_FIT)
            column_at(layout, i)->width = column_at(layout, i)->widest;
    if (!layout->hides_headings)
        print_cells(layout, headings->str, false);
    if (!layout->hides_headings && layout->is_ruled && !layout->delimiter)
        print_rule(layout);
}

void layout_print(const struct layout *layout, const json_t *rows)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < json_array_size(rows); i++)
        g_ptr_array_add(lines, g_string_free(layout_cells(layout, json_array_get(rows, i)), false));
    layout_print_headings(layout);
    for (unsigned i = 0; i < lines->len; i++)
        layout_print_cells(layout, lines->pdata[i]);
}

void layout_print_date(const struct layout *layout)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%a %b %d %H:%M:%S %Y");
    if (!layout->hides_headings)
        puts(date);
}

GString *record_text(const struct field *fields, const json_t *row, bool on_one_line)
{
    GString *out = g_string_new(NULL);
    for (const struct field *field = fields; field->names; field++) {
        if (!field->absent && !value_at(row, field->path))
            continue;
        g_autofree char *text = field_text(field, row, 0);
        const char *gap = field->width && !on_one_line ? "\n   " : " ";
        g_string_append_printf(out, "%s%s=%s", field == fields ? "" : gap, field->names, text);
    }
    return g_string_append(out, on_one_line ? "\n" : "\n\n");
}

void record_print(const struct field *fields, const json_t *row, bool on_one_line)
{
    g_autoptr(GString) text = record_text(fields, row, on_one_line);
    fputs(text->str, stdout);
}
