/* One row of a table, cut into cells. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define DELIMITER_MAX 8

struct span {
    uint32_t start;
    uint32_t end;
};

struct cells {
    char delimiter[DELIMITER_MAX];
    bool quoting;  /* as in CSV; sacct quotes nothing */
    GString *text; /* without quotes; the cells, with something between each two */
    struct span *spans;
    guint count;
    guint capacity;
    bool open_quote; /* the last cell goes on in the next line */
    bool stray_text; /* something followed a closing quote */
    bool had_quotes;
};

struct cells cells_new(const char *delimiter, bool quoting);
void cells_release(struct cells *cells);

void cells_clear(struct cells *cells);
/* If the row has begun, its last cell goes on after a line break. */
void cells_add_line(struct cells *cells, const char *line, size_t length);

/* The rare parts of the two below. */
void cells_make_room(struct cells *cells);
void cells_trim(struct cells *cells, guint index);

/* For rows that are cut by other means. */
static inline void cells_add_span(struct cells *cells, size_t start, size_t end)
{
    if (cells->count == cells->capacity)
        cells_make_room(cells);
    cells->spans[cells->count++] = (struct span){(uint32_t)start, (uint32_t)end};
}

/* A cell without the blanks around it. This ends it in place, so spans cannot be joined after. */
static inline char *cells_take(struct cells *cells, guint index)
{
    char *text = cells->text->str;
    const struct span *span = &cells->spans[index];
    if (span->end > span->start &&
        ((signed char)text[span->start] <= ' ' || (signed char)text[span->end - 1] <= ' '))
        cells_trim(cells, index);
    text[span->end] = '\0';
    return text + span->start;
}

bool cells_are_blank(const struct cells *cells);
