/* Rows of JSON objects, shown as a table or as CSV. */
#pragma once

#include "formats/json.h"

enum column_type {
    COLUMN_TEXT,
    COLUMN_INTEGER,
    COLUMN_TIME,
    COLUMN_UNITS, /* millionths */
    COLUMN_MONEY,
};

/* A list of columns ends with a zeroed one. */
struct column {
    const char *key;
    enum column_type type;
    bool not_in_table;
};

/* Leaves out columns that are empty in every row. */
void columns_print_table(const struct column *columns, const json_t *rows, GTimeZone *zone);
void columns_print_csv(const struct column *columns, const json_t *rows, GTimeZone *zone);
/* A new array, fit for --json. */
json_t *columns_json(const struct column *columns, const json_t *rows);
