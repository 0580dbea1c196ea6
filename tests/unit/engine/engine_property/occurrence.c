#include "occurrence.h"

#define THURSDAY 3 /* 1970-01-01 */

struct span span_after(const struct reservation *reservation, int64_t time_s)
{
    if (!reservation->weekdays) {
        bool is_over = reservation->end_s <= time_s;
        return is_over ? (struct span){TIME_NEVER, TIME_NEVER}
                       : (struct span){reservation->start_s, reservation->end_s};
    }
    bool crosses_midnight = reservation->until_clock_s <= reservation->from_clock_s;
    for (int64_t day = time_s / DAY_S - 1;; day++) {
        struct span span = {day * DAY_S + reservation->from_clock_s,
                            (day + crosses_midnight) * DAY_S + reservation->until_clock_s};
        if (reservation->weekdays & (1U << (day + THURSDAY) % 7) && span.end_s > time_s)
            return span;
    }
}

int64_t next_reservation_edge_s(const struct policy *policy, int64_t time_s)
{
    int64_t edge_s = TIME_NEVER;
    for (int32_t i = 0; i < policy->reservation_count; i++) {
        struct span span = span_after(&policy->reservations[i], time_s);
        edge_s = MIN(edge_s, span.start_s > time_s ? span.start_s : span.end_s);
    }
    return edge_s;
}
