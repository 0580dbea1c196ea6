/* Checks a table's columns against each other, as a familiar heading may have another unit or
 * sense. A column that --column chose is believed. */
#pragma once

#include "formats/jobs/layout.h"

struct doubt {
    int64_t rows; /* in which it could be checked */
    int64_t against;
};

/* It starts zeroed. */
struct doubts {
    struct doubt limit;
    struct doubt runtime;
    struct doubt queue;
    bool knows_states;
};

void doubts_note(struct doubts *doubts, const struct draft *draft);
/* Fails if the rows so far contradict the reading. */
bool doubts_check(const struct doubts *doubts, const struct layout *layout, GError **error);
