/* The one formatter of Slurm's commands. A row is a JSON object, a command lists its fields in a
 * table, and the user's format picks columns from that table. */
#pragma once

#include "cli/slurm_compat/command.h"
#include "cli/slurm_compat/values.h"

/* A table of these ends with a zeroed entry. */
struct field {
    const char *names; /* `JobID,Job`, in any case; the first is the heading if none is given */
    const char *path;  /* for value_at; NULL: the field is always `absent` */
    enum value_kind kind;
    const char *absent; /* stands for no value; NULL: nothing does */
    int width;          /* in a named format; negative to align left */
    char letter;        /* in a % format */
    const char *heading;
};

typedef struct layout {
    const struct field *fields;
    GArray *columns;
    GString *prefix;
    bool is_ruled;         /* as sacct: a line under the headings, and `+` on what is cut */
    const char *delimiter; /* set: no padding */
    bool ends_in_delimiter;
    bool hides_headings;
    char memory_unit; /* for append_memory */
} Layout;

/* Obeys --noheader, --parsable, --parsable2, --delimiter and --noconvert. */
struct layout layout_new(const struct field *fields, const struct slurm_line *line);
void layout_clear(struct layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Layout, layout_clear)

// clang-format off
#define RULED_LAYOUT_OPTIONS                                                                       \
    {"noheader", 'n', NULL, "No headings"},                                                        \
    {"parsable", 'p', NULL, "End each field with |"},                                              \
    {"parsable2", 'P', NULL, "Put | between fields"}
// clang-format on

/* The three kinds of format. A field that the table lacks is an error that names it. */
/* `%.18i %9P`; a width of `#` fits the contents. */
bool layout_read_letters(struct layout *layout, const char *format, GError **error);
/* `JobID:.12,State:|`. */
bool layout_read_long(struct layout *layout, const char *format, GError **error);
/* `JobID,State%-20` or `ALL`. */
bool layout_read_ruled(struct layout *layout, const char *format, GError **error);

unsigned layout_column_count(const struct layout *layout);
const struct field *layout_field(const struct layout *layout, unsigned column);

/* A list of these ends with a zeroed one. */
struct sort_key {
    const char *path;
    int sign;
};

/* The text is borrowed. `number` is NaN where there is no value, which sorts last. */
struct sort_value {
    const char *text;
    double number;
};

struct sort_value sort_value_at(const json_t *row, const char *path);
int sort_values_compare(struct sort_value a, struct sort_value b);
/* From letters such as `P,t,-p`. Free with g_free; NULL on error. */
struct sort_key *layout_read_order(const struct layout *layout, const char *order, GError **error);
/* Sorts by those, and keeps the order of rows that tie. */
bool layout_sort(const struct layout *layout, json_t *rows, const char *order, GError **error);
void rows_sort_by(json_t *rows, const char *path);
void layout_print(const struct layout *layout, const json_t *rows);
/* The same in steps. A row's cells each end in a zero byte, and a column that fits its contents
 * fits those made before the headings are printed. */
GString *layout_cells(const struct layout *layout, const json_t *row);
void layout_print_headings(const struct layout *layout);
void layout_print_cells(const struct layout *layout, const char *cells);
/* The line with which --long output opens. */
void layout_print_date(const struct layout *layout);

/* A value, made printable. Free with g_free. */
char *field_text(const struct field *field, const json_t *row, char memory_unit);
/* As scontrol: `Name=value` for every field. One with a width begins a line. */
GString *record_text(const struct field *fields, const json_t *row, bool on_one_line);
void record_print(const struct field *fields, const json_t *row, bool on_one_line);
