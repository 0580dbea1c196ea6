#include "daemon/core/timekeeper.h"

#include "os/log.h"
#include "store/cluster.h"
#include "store/jobs.h"
#include "store/runs.h"

char *timekeeper_describe(const struct scheduler *scheduler)
{
    const struct clock *clock = &scheduler->clock;
    if (clock_lag_s(clock))
        return g_strdup_printf(
            "the clock has jumped %s ahead, and the scheduler keeps its own time for now; put the "
            "clock right or, if it is right, restart the scheduler with --trust-clock",
            duration_format(clock_lag_s(clock)).text);
    if (clock_lead_s(clock))
        return g_strdup_printf("the clock has jumped back, and is %s behind the scheduler's time, "
                               "which never goes back; it catches up while the queue is empty",
                               duration_format(clock_lead_s(clock)).text);
    return NULL;
}

static int difference_sign(const struct clock *clock)
{
    return (clock_lead_s(clock) > 0) - (clock_lag_s(clock) > 0);
}

static void read_clock(struct scheduler *scheduler, bool has_chores)
{
    struct clock *clock = &scheduler->clock;
    struct clock_reading reading = clock_read();
    bool is_behind = reading.wall_us < clock->now_us || clock_lead_s(clock) > 0;
    bool may_wait = is_behind && !has_chores && !job_store_any_unfinished(scheduler->store);
    clock_advance(clock, reading, may_wait && store_check(scheduler->store, NULL));
    if (clock_lag_s(clock) && clock_may_believe(clock, clock_is_synchronized()))
        clock_believe(clock);
    scheduler->now_s = clock_now_s(clock);
}

void timekeeper_resume(struct scheduler *scheduler, bool trusts_wall_clock)
{
    struct clock *clock = &scheduler->clock;
    int64_t uptime_us = settings_clock_uptime_us(scheduler->store, scheduler->boot_id);
    clock_resume(clock, settings_clock_s(scheduler->store), uptime_us, clock_read());
    read_clock(scheduler, false);
    if (trusts_wall_clock || !settings_clock_has_boot(scheduler->store))
        clock_believe(clock);
    /* That was no leap, but the time for which the machine was down. */
    if (!uptime_us)
        clock->skipped_us = 0;
    scheduler->now_s = clock_now_s(clock);
    char *difference = timekeeper_describe(scheduler);
    if (difference)
        g_ptr_array_add(scheduler->notices, difference);
}

void timekeeper_advance(struct scheduler *scheduler, bool has_chores)
{
    int sign = difference_sign(&scheduler->clock);
    int64_t skipped_us = scheduler->clock.skipped_us;
    read_clock(scheduler, has_chores);
    skipped_us = scheduler->clock.skipped_us - skipped_us;
    if (skipped_us) {
        log_line("the scheduler's time leaps %s ahead, to follow the clock",
                 duration_format(skipped_us / G_USEC_PER_SEC).text);
    } else if (sign != difference_sign(&scheduler->clock)) {
        g_autofree char *difference = timekeeper_describe(scheduler);
        log_line("%s", difference ? difference : "the clock agrees with the scheduler again");
    }
}

void timekeeper_store(struct scheduler *scheduler)
{
    settings_set_clock(scheduler->store, scheduler->now_s, scheduler->boot_id,
                       clock_uptime_us(&scheduler->clock));
}

bool timekeeper_has_leapt(const struct scheduler *scheduler)
{
    return scheduler->clock.skipped_us > 0;
}

void timekeeper_move_runs(struct scheduler *scheduler)
{
    /* Another scheduler's runs are dated by its own clock. */
    if (timekeeper_has_leapt(scheduler) && !scheduler->driver->ops->is_external)
        run_store_move_starts(scheduler->store, scheduler->clock.skipped_us / G_USEC_PER_SEC);
}

void timekeeper_committed(struct scheduler *scheduler)
{
    scheduler->clock.skipped_us = 0;
}
