#include "os/clock.h"

#include <glib.h>
#include <sys/timex.h>
#include <time.h>

/* The two clocks are not read at one instant. */
#define NOISE_US (G_TIME_SPAN_SECOND / 2)
/* Long enough for a time server to put a wrong clock right. */
#define PATIENCE_US (10 * G_TIME_SPAN_MINUTE)
/* As by a virtual machine that was paused for the night. */
#define USUAL_STEP_US G_TIME_SPAN_DAY
#define USUAL_OUTAGE_US (30 * G_TIME_SPAN_DAY)

struct clock_reading clock_read(void)
{
    struct timespec uptime = {0};
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return (struct clock_reading){g_get_real_time(),
                                  uptime.tv_sec * G_USEC_PER_SEC + uptime.tv_nsec / 1000};
}

bool clock_is_synchronized(void)
{
    int state = adjtimex(&(struct timex){0});
    return state >= 0 && state != TIME_ERROR;
}

void clock_resume(struct clock *clock, int64_t time_s, int64_t uptime_us,
                  struct clock_reading reading)
{
    int64_t time_us = time_s * G_USEC_PER_SEC;
    *clock = (struct clock){time_us, time_us, reading, .follows_reboot = !uptime_us};
    if (uptime_us)
        clock->last = (struct clock_reading){time_us, uptime_us};
}

/* `expected_us` is where the passing of time alone has brought it. */
static void move_to(struct clock *clock, int64_t time_us, int64_t expected_us)
{
    if (time_us > expected_us + NOISE_US)
        clock->skipped_us += time_us - expected_us;
    clock->now_us = time_us;
    if (time_us == clock->last.wall_us)
        clock->steady_us = time_us;
}

void clock_advance(struct clock *clock, struct clock_reading reading, bool may_wait)
{
    int64_t passed_us = MAX(0, reading.uptime_us - clock->last.uptime_us);
    bool jumped_far = reading.wall_us - clock->last.wall_us > passed_us + G_TIME_SPAN_MINUTE;
    bool was_in_doubt = clock_lag_s(clock) > 0;
    int64_t expected_us = clock->now_us + passed_us;
    clock->steady_us += passed_us;
    clock->last = reading;

    bool is_in_doubt = reading.wall_us > clock->steady_us + NOISE_US;
    bool goes_on = is_in_doubt && was_in_doubt && !jumped_far;
    clock->doubted_us = goes_on ? clock->doubted_us + passed_us : 0;
    clock->follows_reboot &= goes_on;
    if (is_in_doubt || (reading.wall_us < expected_us - NOISE_US && !may_wait))
        clock->now_us = expected_us;
    else
        move_to(clock, MAX(clock->now_us, reading.wall_us), expected_us);
}

void clock_reach(struct clock *clock, int64_t time_s)
{
    clock->now_us = MAX(clock->now_us, time_s * G_USEC_PER_SEC);
    clock->steady_us = MAX(clock->steady_us, clock->now_us);
}

bool clock_may_believe(const struct clock *clock, bool is_synchronized)
{
    int64_t lag_us = clock->last.wall_us - clock->now_us;
    if (clock->follows_reboot)
        return is_synchronized || lag_us <= USUAL_OUTAGE_US || clock->doubted_us >= PATIENCE_US;
    bool is_likely = is_synchronized || lag_us <= USUAL_STEP_US;
    return clock->doubted_us >= (is_likely ? PATIENCE_US : lag_us);
}

void clock_believe(struct clock *clock)
{
    move_to(clock, MAX(clock->now_us, clock->last.wall_us), clock->now_us);
}

int64_t clock_now_s(const struct clock *clock)
{
    return clock->now_us / G_USEC_PER_SEC;
}

int64_t clock_uptime_us(const struct clock *clock)
{
    return clock->last.uptime_us - clock->now_us % G_USEC_PER_SEC;
}

int64_t clock_lead_s(const struct clock *clock)
{
    return MAX(0, clock->now_us - clock->last.wall_us + NOISE_US) / G_USEC_PER_SEC;
}

int64_t clock_lag_s(const struct clock *clock)
{
    return MAX(0, clock->last.wall_us - clock->now_us + NOISE_US) / G_USEC_PER_SEC;
}
