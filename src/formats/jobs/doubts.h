/* Checks a table's columns against each other, as a familiar heading may have another unit or
 * sense. A column that --column chose is believed. */
#pragma once

#include "formats/jobs/layout.h"

enum doubt {
    DOUBT_LIMIT,
    DOUBT_WAIT,
    DOUBT_RUNTIME_BY_SPAN,
    DOUBT_RUNTIME_BY_LIMIT,
    DOUBT_QUEUE,
    DOUBT_SUBMIT,
    DOUBT_CPUS,
    DOUBT_CPU_HOURS,
    DOUBT_MEMORY,
    DOUBT_COUNT,
};

/* It starts zeroed. */
struct doubts {
    int64_t rows[DOUBT_COUNT]; /* in which it could be checked */
    int64_t against[DOUBT_COUNT];
    bool knows_states;
};

void doubts_note(struct doubts *doubts, const struct draft *draft);
/* Fails if the rows so far contradict the reading. */
bool doubts_check(const struct doubts *doubts, const struct layout *layout, GError **error);
