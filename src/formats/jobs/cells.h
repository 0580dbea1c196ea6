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
/* For rows that are cut by other means. */
void cells_add_span(struct cells *cells, size_t start, size_t end);

/* A cell without the blanks around it. This ends it in place, so spans cannot be joined after. */
char *cells_take(struct cells *cells, guint index);
bool cells_are_blank(const struct cells *cells);
