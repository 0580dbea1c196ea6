#include "os/clock.h"

#include <glib.h>

struct clock_reading clock_read(void)
{
    return (struct clock_reading){g_get_real_time(), g_get_monotonic_time()};
}

void clock_resume(struct clock *clock, int64_t time_s)
{
    clock->now_us = MAX(clock->now_us, time_s * G_USEC_PER_SEC);
}

int64_t clock_advance(struct clock *clock, struct clock_reading reading, bool may_wait)
{
    bool is_behind = reading.wall_us < clock->last.wall_us || clock_lead_s(clock) > 0;
    if (is_behind && !may_wait && clock->last.monotonic_us)
        clock->now_us += MAX(0, reading.monotonic_us - clock->last.monotonic_us);
    clock->now_us = MAX(clock->now_us, reading.wall_us);
    clock->last = reading;
    return clock->now_us / G_USEC_PER_SEC;
}

int64_t clock_lead_s(const struct clock *clock)
{
    return (clock->now_us - clock->last.wall_us + G_USEC_PER_SEC / 2) / G_USEC_PER_SEC;
}
