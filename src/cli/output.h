/* What commands print to standard output. */
#pragma once

#include "base/table.h"
#include "formats/json.h"

#define JSON_OPTION(variable)                                                                      \
    {                                                                                              \
        "json", 0, 0, G_OPTION_ARG_NONE, variable, "Print JSON", NULL                              \
    }

/* Indented, unrounded and in ASCII, so that no name can put a control code on a terminal. */
void print_json(const json_t *value);
void print_table(const struct table *table);
/* For a table that may be of any length: call it now and then while rows are added, and print_table
 * at the end. */
void print_table_so_far(struct table *table);

/* A JSON list or object that is printed as its parts come, just as print_json would print it. */
struct json_stream {
    bool is_object;
    int depth;
    size_t count;
};

/* `key` is NULL in a list, and otherwise needs no escapes. */
void json_stream_add(struct json_stream *stream, const char *key, const json_t *value);
/* The next part is itself a stream, which must be closed before any other is added. */
struct json_stream json_stream_open(struct json_stream *stream, const char *key, bool is_object);
void json_stream_close(const struct json_stream *stream);

/* One line, with users' text made printable. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);
