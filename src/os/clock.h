/* The scheduler's time. It runs at the speed of the machine's uptime, which nobody can set, and
 * agrees with the wall clock unless that has jumped.
 *
 * After a jump back it runs on, and waits for the wall clock only while no job would notice. After
 * a jump ahead it runs on too, until the jump is undone or believed: credit that has lapsed does
 * not come back, and the ledger's dates never go down. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct clock_reading {
    int64_t wall_us;
    int64_t uptime_us; /* sleep included */
};

/* Starts with clock_resume. */
struct clock {
    int64_t now_us;
    int64_t steady_us; /* what the wall clock would say had it not jumped since they last agreed */
    struct clock_reading last;
    int64_t doubted_us;  /* for how long the wall clock has been ahead */
    bool follows_reboot; /* so there was no uptime to check its lead against */
    int64_t skipped_us;  /* by which `now_us` has leapt; the caller clears it */
};

struct clock_reading clock_read(void);
/* Whether the kernel says that a time server has set the wall clock. */
bool clock_is_synchronized(void);

/* Goes on from a time that was stored with the uptime at that moment, or 0 for another boot's. */
void clock_resume(struct clock *clock, int64_t time_s, int64_t uptime_us,
                  struct clock_reading reading);
void clock_advance(struct clock *clock, struct clock_reading reading, bool may_wait);
/* For a time that is known to have passed. */
void clock_reach(struct clock *clock, int64_t time_s);
/* For a clock that lags: whether the wall clock has been ahead for long enough. */
bool clock_may_believe(const struct clock *clock, bool is_synchronized);
void clock_believe(struct clock *clock);

int64_t clock_now_s(const struct clock *clock);
/* The uptime at which clock_now_s began. */
int64_t clock_uptime_us(const struct clock *clock);
/* How far it is ahead of the wall clock, and behind it. Normally both are 0. */
int64_t clock_lead_s(const struct clock *clock);
int64_t clock_lag_s(const struct clock *clock);
