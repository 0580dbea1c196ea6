/* The frame and furniture of a page: one file that fetches nothing, and reads without scripts. */
#pragma once

#include "report/figures.h"

typedef struct page {
    GString *conclusion;
    GString *body;
    GString *contents; /* links to the sections */
    GTimeZone *zone;
    bool in_section;
    unsigned long_tables;
} Page;

struct page page_begin(const char *zone_name);
/* Returns the document (free it with g_free) and releases the page. With `refresh_s` above 0 it is
 * the scheduler's, and its script keeps it up to date; a browser without scripts loads it again
 * that often. Any other gets the scripts that sort, search and explore. */
char *page_finish(struct page *page, const char *title, const char *subtitle, int refresh_s);

/* The format is markup. Every argument is escaped, with control characters made visible. */
void html(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* What the page comes to, which stands before all else. Takes over the sentences. */
void page_conclusion(struct page *page, GPtrArray *sentences);
/* Ends the section before it. */
void page_section(struct page *page, const char *id, const char *heading);
/* A paragraph in small print. All of it is text. */
void page_note(struct page *page, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Takes over the sentences. */
void page_list(struct page *page, GPtrArray *sentences);
/* A headline figure, inside `<div class="tiles">`. Left out if it is NaN. */
void page_tile(struct page *page, const char *label, double value, enum figure_kind kind);
/* At most so many rows, and a note if there are more. A long table shows its first rows until the
 * reader asks for all. Nothing if there are none. */
void page_table(struct page *page, const char *caption, const struct column *columns,
                const json_t *rows, size_t most);
/* The same with every row in sight. */
void page_whole_table(struct page *page, const char *caption, const struct column *columns,
                      const json_t *rows);
/* For the page's script, in an element with this id. Its texts must be printable. */
void page_data(struct page *page, const char *id, const json_t *data);
