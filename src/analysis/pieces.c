#include "analysis/pieces.h"

/* Each edge is rounded by itself, so the pieces on its two sides agree on it. */
static micro_units charge_until(const struct row *row, int64_t time_s)
{
    if (time_s >= row_last_s(row))
        return row->charge;
    return (micro_units)((__int128)row->charge * (time_s - row->start_s) / row->runtime_s);
}

static struct piece piece_within(const struct row *row, struct span within)
{
    int64_t last_s = row_last_s(row);
    struct piece piece = {row, .has_end = last_s >= within.from_s && last_s < within.until_s};
    if (row_start_s(row) == TIME_NONE || row->runtime_s == 0) {
        piece.run_s = piece.has_end && row->ran ? row->runtime_s : 0;
        piece.charge = piece.has_end ? row->charge : 0;
        return piece;
    }
    piece.span = span_overlap((struct span){row->start_s, last_s}, within);
    piece.run_s = span_length_s(piece.span);
    if (piece.run_s == row->runtime_s)
        piece.charge = row->charge;
    else if (piece.run_s > 0)
        piece.charge = charge_until(row, piece.span.until_s) - charge_until(row, piece.span.from_s);
    return piece;
}

struct piece_cursor pieces_of(const struct job_frame *job_frame, const struct row *row,
                              const struct slices *slices)
{
    struct piece_cursor cursor = {row, NULL, job_frame_period(job_frame)};
    int64_t last_s = row_last_s(row);
    if (last_s == TIME_NONE) {
        cursor.end = row->selected;
    } else if (!slices || slices_count(slices) == 0) {
        cursor.end = row->matches;
    } else if (row->matches) {
        cursor.slices = slices;
        cursor.next = slices_index(slices, row_start_s(row) == TIME_NONE ? last_s : row->start_s);
        bool ends_there = last_s < slices_span(slices, cursor.next).until_s;
        cursor.end = (ends_there ? cursor.next : slices_index(slices, last_s)) + 1;
    }
    return cursor;
}

/* The calendar ends at the year 9999, and its last slice takes whatever lies beyond. */
static struct span open_span(const struct slices *slices, uint32_t index)
{
    struct span span = slices_span(slices, index);
    return (struct span){index == 0 ? TIME_NONE : span.from_s,
                         index + 1 == slices_count(slices) ? TIME_NEVER : span.until_s};
}

bool pieces_next(struct piece_cursor *cursor, struct piece *piece)
{
    while (cursor->next < cursor->end) {
        uint32_t index = cursor->next++;
        struct span within = cursor->period;
        if (cursor->slices)
            within = span_overlap(within, open_span(cursor->slices, index));
        *piece = piece_within(cursor->row, within);
        piece->slice = cursor->slices ? index + 1 : NO_NAME;
        if (piece->has_end || piece->run_s > 0)
            return true;
    }
    return false;
}
