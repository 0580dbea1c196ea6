/* The tables and sentences of src/report on standard output, each after an empty line. */
#pragma once

#include "base/table.h"
#include "report/figures.h"

/* NULL if fewer than two columns have values. */
struct table *rows_table(const struct column *columns, const json_t *rows, size_t most,
                         GTimeZone *zone);
/* The same in steps, for rows that come a few at a time. The columns are those that have values in
 * `rows`, or with NULL all that have a heading. */
GPtrArray *columns_shown(const struct column *columns, const json_t *rows);
struct table *columns_table(const GPtrArray *shown);
void table_add_rows(struct table *table, const GPtrArray *shown, const json_t *rows, size_t most,
                    GTimeZone *zone);
/* Prints nothing, and is false, for a table with no more than a column of names. `title` may be
 * NULL, and so may `zone` if no column holds dates. */
bool print_rows(const char *title, const struct column *columns, const json_t *rows, size_t most,
                GTimeZone *zone);
/* Takes over the sentences. */
void print_sentences(GPtrArray *sentences);
