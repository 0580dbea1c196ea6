/* Values as Slurm writes them. */
#pragma once

#include "formats/json.h"

enum value_kind {
    AS_TEXT,        /* text, a whole number, or a list joined by commas */
    AS_USERS_TEXT,  /* may hold anything, the delimiter included */
    AS_YES_NO,      /* of a flag */
    AS_ROUNDED,     /* to a whole number */
    AS_FRACTION,    /* 0.333333 */
    AS_INSTANT,     /* 2026-03-02T22:30:00, or by SLURM_TIME_FORMAT */
    AS_CLOCK,       /* 1-02:03:04, 00:03:04 */
    AS_SHORT_CLOCK, /* 1-02:03:04, 3:04 */
    AS_CPU_TIME,    /* 03:04.250 */
    AS_MINUTES,     /* rounded up */
    AS_MEMORY,      /* 6G, 3000M */
};

/* `unit` is K, M, G, T or P; 0 takes the largest that loses little. */
void append_memory(GString *out, double size_mib, char unit);
void append_value(GString *out, enum value_kind kind, const json_t *value, char memory_unit);

/* The value at a path such as `asked.nice`; NULL if it is absent, null or an empty list. */
const json_t *value_at(const json_t *row, const char *path);
/* Sets a key, and takes over the value. */
void row_put(json_t *row, const char *key, json_t *value);
