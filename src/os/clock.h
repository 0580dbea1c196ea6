/* The scheduler's time. It follows the wall clock, but never goes back: after the wall clock jumps
 * back it runs on at its true speed, and waits for the wall clock only while no job would notice.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct clock_reading {
    int64_t wall_us;
    int64_t monotonic_us;
};

/* Starts zeroed. */
struct clock {
    int64_t now_us;
    struct clock_reading last;
};

struct clock_reading clock_read(void);
/* Keeps the time at or after one that was used before a restart. */
void clock_resume(struct clock *clock, int64_t time_s);
/* Returns the time in seconds. */
int64_t clock_advance(struct clock *clock, struct clock_reading reading, bool may_wait);
/* How far it is ahead of the wall clock; normally 0. */
int64_t clock_lead_s(const struct clock *clock);
