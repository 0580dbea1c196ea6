/* The lines of a file, with any ending and no byte-order mark. Errors do not name the file. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct line {
    char *text; /* may be changed in place; borrowed until the next line */
    size_t length;
    int64_t number;
};

struct lines;

struct lines *lines_open(const char *path, GError **error);
void lines_close(struct lines *lines);

/* The first lines, for telling formats apart, before any is taken. Free with g_strfreev. */
GStrv lines_peek(const struct lines *lines);
/* False at the end, and on an error. */
bool lines_next(struct lines *lines, struct line *line, GError **error);
