/* Preloaded into a scheduler, it sets the wall clock and the uptime ahead by the two counts of
 * seconds in the file that SHIFT_FILE names. No time server has a say. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

int shifted_clock(clockid_t clock, struct timespec *now) __asm__("clock_gettime");
int shifted_time_of_day(struct timeval *now, void *zone) __asm__("gettimeofday");
time_t shifted_time(time_t *now_s) __asm__("time");
int unsynchronized(struct timex *state) __asm__("adjtimex");

static long shift_s(clockid_t clock)
{
    char text[64] = {0};
    long file = syscall(SYS_openat, AT_FDCWD, getenv("SHIFT_FILE"), O_RDONLY | O_CLOEXEC);
    syscall(SYS_read, file, text, sizeof text - 1);
    syscall(SYS_close, file);
    char *rest = NULL;
    long wall_s = strtol(text, &rest, 10);
    return clock == CLOCK_REALTIME ? wall_s : strtol(rest, NULL, 10);
}

int shifted_clock(clockid_t clock, struct timespec *now)
{
    int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (result == 0 && (clock == CLOCK_REALTIME || clock == CLOCK_BOOTTIME))
        now->tv_sec += shift_s(clock);
    return result;
}

int shifted_time_of_day(struct timeval *now, void *zone)
{
    (void)zone;
    struct timespec exact = {0};
    int result = shifted_clock(CLOCK_REALTIME, &exact);
    *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    return result;
}

time_t shifted_time(time_t *now_s)
{
    struct timespec exact = {0};
    shifted_clock(CLOCK_REALTIME, &exact);
    if (now_s)
        *now_s = exact.tv_sec;
    return exact.tv_sec;
}

int unsynchronized(struct timex *state)
{
    (void)state;
    return TIME_ERROR;
}
