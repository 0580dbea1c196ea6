/* Text tables with aligned columns. Cells are made printable, so users' text stays text. */
#pragma once

#include <glib.h>

typedef struct table Table;

/* `headings` is `ID>|NAME|CPUS>`: a heading that ends in `>` aligns its column to the right. */
struct table *table_new(const char *headings);
void table_free(struct table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Fills the next cell; a full row starts the next one. */
void table_cell(struct table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same, and faster, for text that is ready. */
void table_text(struct table *table, const char *text);

/* The headings count as a row. */
size_t table_row_count(const struct table *table);
/* Drops the rows and the headings, and keeps the columns' widths. */
void table_clear(struct table *table);

/* Free with g_free. */
char *table_render(const struct table *table);
