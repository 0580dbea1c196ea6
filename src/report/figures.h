/* Figures as people read them, and tables of JSON rows that show them. */
#pragma once

#include "base/text.h"
#include "formats/json.h"

enum figure_kind {
    FIGURE_NUMBER,
    FIGURE_DURATION,    /* seconds */
    FIGURE_FRACTION,    /* shown as a percentage */
    FIGURE_CHANGE,      /* the same, with its sign */
    FIGURE_WHOLE_MONEY, /* see money_kind */
    FIGURE_MONEY,
    FIGURE_FINE_MONEY,
    FIGURE_CHARGE, /* service units on a bill */
    FIGURE_SIZE,   /* MiB */
    FIGURE_DATE,   /* the kinds from here on are for tables only */
    FIGURE_TIME,
    FIGURE_ID,
    FIGURE_UNITS,   /* millionths, shown exactly */
    FIGURE_INSTANT, /* to the second */
    FIGURE_TEXT,
};

/* The one with as many decimals as the currency has. */
enum figure_kind money_kind(const char *currency);

/* `1,204`, `0.25`, `3h12m`, `12.5%`; `-` for NaN. */
struct number_text figure_format(double value, enum figure_kind kind);
/* For an axis: `1.2k`, `3M`. */
struct number_text figure_format_short(double value, enum figure_kind kind);
/* A field of an object. Here and in columns, `efficiency.cpu` is a field within a field. */
struct number_text figure_at(const json_t *object, const char *key, enum figure_kind kind);
/* The same as a number; NaN if it is none. */
double figure_value(const json_t *object, const char *key);

/* A list of columns ends in a zeroed one. */
struct column {
    const char *key;
    const char *heading; /* NULL: it is left out of tables */
    enum figure_kind kind;
    bool is_optional; /* left out if it holds only zeros or empty text; any is if it holds only
                         nulls */
};

bool column_has_values(const struct column *column, const json_t *rows);
/* Free with g_free. */
char *column_cell(const struct column *column, const json_t *row, GTimeZone *zone);

/* The row's `name`, or `(none)`. */
const char *row_name(const json_t *row);
