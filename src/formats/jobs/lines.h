/* The lines of a file, in UTF-8 or UTF-16, with any ending and no byte-order mark. Errors do not
 * name the file. */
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
/* The line just taken, unchanged, will be the next one again. */
void lines_put_back(struct lines *lines, const struct line *line);
/* Some more of the text, for formats in which lines mean nothing. Use this or lines_next. */
bool lines_next_block(struct lines *lines, struct line *block, GError **error);
