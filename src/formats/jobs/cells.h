/* One row of delimited text, cut into cells. */
#pragma once

#include "base/error.h"

struct cells {
    char delimiter;
    GString *text;   /* the cells, each ended by a zero byte */
    GArray *starts;  /* size_t, into `text` */
    bool open_quote; /* the last cell goes on in the next line */
    bool stray_text; /* something followed a closing quote */
};

struct cells cells_new(char delimiter);
void cells_release(struct cells *cells);

/* Begins a new row, or with `open_quote` continues this one. Blanks around a cell are dropped. */
void cells_add_line(struct cells *cells, const char *line);

static inline guint cells_count(const struct cells *cells)
{
    return cells->starts->len;
}

static inline char *cells_at(const struct cells *cells, guint index)
{
    return cells->text->str + g_array_index(cells->starts, size_t, index);
}
