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
/* One line, with users' text made printable. */
void print_line(const char *format, ...) G_GNUC_PRINTF(1, 2);
