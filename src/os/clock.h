/* The scheduler's time. It runs at the speed of the machine's uptime, which nobody can set, and
 * agrees with the wall clock unless that has jumped.
 *
 * After a jump it runs on, until the jump is undone or believed: a job that has begun early, or was
 * cancelled at its deadline, cannot be called back. After a jump back it also waits for the wall
 * clock while no job would notice. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct clock_reading {
    int64_t wall_us;
    int64_t uptime_us;   /* sleep included */
    int64_t earliest_us; /* before which any clock is wrong, as this program did not exist */
};

/* Starts with clock_resume. */
struct clock {
    int64_t now_us;
    int64_t steady_us; /* what the wall clock would say had it not jumped since they last agreed */
    struct clock_reading last;
    int64_t doubted_us;  /* for how long the wall clock has been ahead */
    bool follows_reboot; /* so there was no uptime to check its lead against */
    int64_t skipped_us;  /* by which `now_us` has leapt; the caller clears it */
    int64_t behind_us;   /* for how long the wall clock has been behind */
    int64_t parted_us;   /* `now_us` when that began */
    /* The last jump that was believed; the first start is one from 0. The caller keeps them. */
    int64_t leapt_from_us;
    int64_t leapt_to_us;
};

struct clock_reading clock_read(void);
/* The CPU time that this thread has used. */
int64_t clock_cpu_us(void);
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
/* Whether it is so likely to be right that it need not be waited for, if nothing is at stake. */
bool clock_lag_is_expected(const struct clock *clock);
void clock_believe(struct clock *clock);
/* For a clock that leads: whether the wall clock has been behind for long enough. At a start it
 * need not have been, if the scheduler's own time is a guess of the last minutes. */
bool clock_may_go_back(const struct clock *clock, bool is_synchronized, bool is_starting);
/* By whole seconds, which it returns. */
int64_t clock_go_back(struct clock *clock);

int64_t clock_now_s(const struct clock *clock);
/* The uptime at which clock_now_s began. */
int64_t clock_uptime_us(const struct clock *clock);
/* How far it is ahead of the wall clock, and behind it. Normally both are 0. */
int64_t clock_lead_s(const struct clock *clock);
int64_t clock_lag_s(const struct clock *clock);
