/* The part of a row that falls in the query's period, or in one slice of it. A run's hours and
 * charge are split by time, and the job itself is counted in the piece that has its end. */
#pragma once

#include "analysis/job_frame.h"

struct piece {
    const struct row *row;
    struct span span; /* in which it ran; empty if it did not, or has no date */
    int64_t run_s;
    micro_units charge; /* those of all a row's pieces add up to its own */
    bool has_end;
    uint32_t slice; /* counted from 1; NO_NAME without slices, and for a row without a date */
};

struct piece_cursor {
    const struct row *row;
    const struct slices *slices;
    struct span period;
    uint32_t next;
    uint32_t end;
};

/* `slices` may be NULL. A row that the filters leave out has no pieces. */
struct piece_cursor pieces_of(const struct job_frame *job_frame, const struct row *row,
                              const struct slices *slices);
bool pieces_next(struct piece_cursor *cursor, struct piece *piece);
