#include "os/clock.h"

#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <sys/timex.h>
#include <time.h>

/* The two clocks are not read at one instant. */
#define NOISE_US (G_TIME_SPAN_SECOND / 2)
/* Long enough for a time server to put a wrong clock right. */
#define PATIENCE_US (10 * G_TIME_SPAN_MINUTE)
/* As by a virtual machine that was paused for the night. */
#define USUAL_STEP_US G_TIME_SPAN_DAY
#define USUAL_OUTAGE_US (30 * G_TIME_SPAN_DAY)

/* Less is not worth moving dates for. */
#define LEAST_RETREAT_US G_TIME_SPAN_MINUTE

/* The day before the program's file was written, which allows for a clock in the wrong zone. */
static int64_t earliest_us(void)
{
    static int64_t known_us = -1;
    struct statx file;
    if (known_us < 0)
        known_us = statx(AT_FDCWD, "/proc/self/exe", 0, STATX_MTIME, &file) == 0
                       ? MAX(0, file.stx_mtime.tv_sec * G_USEC_PER_SEC - G_TIME_SPAN_DAY)
                       : 0;
    return known_us;
}

struct clock_reading clock_read(void)
{
    struct timespec uptime = {0};
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return (struct clock_reading){
        g_get_real_time(), uptime.tv_sec * G_USEC_PER_SEC + uptime.tv_nsec / 1000, earliest_us()};
}

int64_t clock_cpu_us(void)
{
    struct timespec used = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return used.tv_sec * G_USEC_PER_SEC + used.tv_nsec / 1000;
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
    *clock = (struct clock){time_us, time_us, reading, .follows_reboot = !uptime_us,
                            .parted_us = time_us};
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
    int64_t jump_us = reading.wall_us - clock->last.wall_us - passed_us;
    bool jumped_far = jump_us > G_TIME_SPAN_MINUTE;
    bool was_in_doubt = clock_lag_s(clock) > 0;
    bool stays_behind = clock_lead_s(clock) > 0 && ABS(jump_us) <= G_TIME_SPAN_MINUTE;
    clock->behind_us = stays_behind ? clock->behind_us + passed_us : 0;
    if (clock->behind_us == 0)
        clock->parted_us = clock->now_us;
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

static bool was_too_early(const struct clock *clock)
{
    return clock->now_us < clock->last.earliest_us &&
           clock->last.earliest_us <= clock->last.wall_us;
}

bool clock_may_believe(const struct clock *clock, bool is_synchronized)
{
    int64_t lag_us = clock->last.wall_us - clock->now_us;
    if (clock->follows_reboot)
        return is_synchronized || lag_us <= PATIENCE_US || clock->doubted_us >= PATIENCE_US;
    bool is_likely = is_synchronized || lag_us <= USUAL_STEP_US || was_too_early(clock);
    return clock->doubted_us >= (is_likely ? PATIENCE_US : lag_us);
}

bool clock_lag_is_expected(const struct clock *clock)
{
    return was_too_early(clock) ||
           (clock->follows_reboot && clock->last.wall_us - clock->now_us <= USUAL_OUTAGE_US);
}

void clock_believe(struct clock *clock)
{
    if (clock->last.wall_us - clock->now_us > LEAST_RETREAT_US) {
        /* A leap that follows on another's heels confirms nothing. */
        if (clock->now_us - clock->leapt_to_us >= PATIENCE_US)
            clock->leapt_from_us = clock->now_us;
        clock->leapt_to_us = clock->last.wall_us;
    }
    move_to(clock, MAX(clock->now_us, clock->last.wall_us), clock->now_us);
}

/* Where the wall clock only takes back a leap, the time that has held for longer wins. */
bool clock_may_go_back(const struct clock *clock, bool is_synchronized, bool is_starting)
{
    int64_t wall_us = clock->last.wall_us;
    int64_t needed_us = clock->now_us - wall_us;
    if (needed_us <= LEAST_RETREAT_US || (wall_us < clock->last.earliest_us && !is_synchronized))
        return false;
    if (wall_us >= clock->leapt_from_us) {
        int64_t held_us = clock->parted_us - clock->leapt_to_us;
        if (is_starting && held_us < PATIENCE_US)
            return true;
        needed_us = MIN(needed_us, held_us);
    }
    return clock->behind_us >= (is_synchronized ? PATIENCE_US : MAX(needed_us, PATIENCE_US));
}

int64_t clock_go_back(struct clock *clock)
{
    int64_t by_s = clock_now_s(clock) - clock->last.wall_us / G_USEC_PER_SEC;
    clock->now_us = clock->steady_us = clock->last.wall_us;
    clock->leapt_from_us = MIN(clock->leapt_from_us, clock->now_us);
    clock->leapt_to_us = MIN(clock->leapt_to_us, clock->now_us);
    return by_s;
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
