#include "daemon/core/timekeeper.h"

#include "daemon/core/notifier.h"
#include "os/log.h"
#include "store/cluster.h"
#include "store/jobs.h"
#include "store/redating.h"
#include "store/runs.h"

#define LEAPT_FROM "clock_leapt_from_s"
#define LEAPT_TO "clock_leapt_to_s"
/* The length of an outage that is not yet believed. */
#define DOUBTED_OUTAGE "clock_doubted_outage_s"

char *timekeeper_describe(const struct scheduler *scheduler)
{
    const struct clock *clock = &scheduler->clock;
    if (clock_lag_s(clock))
        return g_strdup_printf(
            "the clock has jumped %s ahead, and the scheduler keeps its own time for now; put the "
            "clock right or, if it is right, restart the scheduler with --trust-clock",
            duration_format(clock_lag_s(clock)).text);
    if (clock_lead_s(clock))
        return g_strdup_printf(
            "the clock has jumped back, and is %s behind the scheduler's time; %s",
            duration_format(clock_lead_s(clock)).text,
            scheduler->driver->ops->is_external
                ? "it catches up while the queue is empty"
                : "put the clock right or, if it is right, restart the "
                  "scheduler with --trust-clock");
    return NULL;
}

static int difference_sign(const struct clock *clock)
{
    return (clock_lead_s(clock) > 0) - (clock_lag_s(clock) > 0);
}

static bool may_believe(const struct scheduler *scheduler, bool is_news)
{
    const struct clock *clock = &scheduler->clock;
    if (clock_may_believe(clock, clock_is_synchronized()))
        return true;
    if (!is_news || !clock_lag_is_expected(clock))
        return false;
    int64_t now_s = clock_now_s(clock);
    bool is_at_stake = redating_finds_due(scheduler->store, now_s, now_s + clock_lag_s(clock));
    return store_check(scheduler->store, NULL) && !is_at_stake;
}

static void read_clock(struct scheduler *scheduler, bool has_chores, bool is_starting)
{
    struct clock *clock = &scheduler->clock;
    struct clock_reading reading = clock_read();
    bool is_behind = reading.wall_us < clock->now_us || clock_lead_s(clock) > 0;
    bool may_wait = is_behind && !has_chores && !job_store_any_unfinished(scheduler->store);
    clock_advance(clock, reading, may_wait && store_check(scheduler->store, NULL));
    if (clock_lag_s(clock) && may_believe(scheduler, is_starting || clock->doubted_us == 0))
        clock_believe(clock);
    scheduler->now_s = clock_now_s(clock);
}

static void store_clock(struct scheduler *scheduler, const struct clock *clock)
{
    settings_set_clock(scheduler->store, clock_now_s(clock), scheduler->boot_id,
                       clock_uptime_us(clock));
}

static void store_leap(struct store *store, const struct clock *clock)
{
    settings_set_number(store, LEAPT_FROM, clock->leapt_from_us / G_USEC_PER_SEC);
    settings_set_number(store, LEAPT_TO, clock->leapt_to_us / G_USEC_PER_SEC);
    settings_set_number(store, DOUBTED_OUTAGE, 0);
}

/* Another scheduler's jobs are dated by its own clock, and known by those dates. */
static bool can_go_back(const struct scheduler *scheduler)
{
    return clock_lead_s(&scheduler->clock) > 0 && !scheduler->driver->ops->is_external &&
           !timekeeper_has_leapt(scheduler);
}

bool timekeeper_should_go_back(const struct scheduler *scheduler)
{
    return can_go_back(scheduler) &&
           clock_may_go_back(&scheduler->clock, clock_is_synchronized(), false);
}

bool timekeeper_go_back(struct scheduler *scheduler, GError **error)
{
    struct clock clock = scheduler->clock;
    int64_t by_s = clock_go_back(&clock);
    /* If it fails, the next try is after another wait. */
    scheduler->clock.behind_us = 0;
    store_begin(scheduler->store);
    redating_move_back(scheduler->store, clock_now_s(&clock), by_s);
    store_clock(scheduler, &clock);
    store_leap(scheduler->store, &clock);
    if (!store_commit(scheduler->store, error))
        return false;
    scheduler->clock = clock;
    scheduler->now_s = clock_now_s(&clock);
    scheduler->purge_s = 0;
    notifier_move_back(scheduler->notifier, by_s);
    log_line("the scheduler's time goes %s back, to follow the clock, and so do the dates that lay "
             "ahead of that",
             duration_format(by_s).text);
    return true;
}

static void resume_clock(struct scheduler *scheduler, bool trusts_wall_clock)
{
    struct store *store = scheduler->store;
    struct clock *clock = &scheduler->clock;
    int64_t uptime_us = settings_clock_uptime_us(store, scheduler->boot_id);
    clock_resume(clock, settings_clock_s(store), uptime_us, clock_read());
    clock->leapt_from_us = settings_number(store, LEAPT_FROM, 0) * G_USEC_PER_SEC;
    clock->leapt_to_us = settings_number(store, LEAPT_TO, 0) * G_USEC_PER_SEC;
    read_clock(scheduler, false, true);
    int64_t outage_s = settings_number(store, DOUBTED_OUTAGE, 0);
    clock->follows_reboot |= outage_s && ABS(clock_lag_s(clock) - outage_s) < MINUTE_S;
    settings_set_number(store, DOUBTED_OUTAGE, clock->follows_reboot ? clock_lag_s(clock) : 0);
    if (trusts_wall_clock || !settings_clock_has_boot(store))
        clock_believe(clock);
    if (timekeeper_has_leapt(scheduler))
        store_leap(store, clock);
    /* That was no leap, but the time for which the machine was down. */
    if (!uptime_us)
        clock->skipped_us = 0;
    scheduler->now_s = clock_now_s(clock);
}

bool timekeeper_resume(struct scheduler *scheduler, bool trusts_wall_clock, GError **error)
{
    store_begin(scheduler->store);
    resume_clock(scheduler, trusts_wall_clock);
    if (!store_commit(scheduler->store, error))
        return false;
    if (can_go_back(scheduler) &&
        (trusts_wall_clock ||
         clock_may_go_back(&scheduler->clock, clock_is_synchronized(), true)) &&
        !timekeeper_go_back(scheduler, error))
        return false;
    char *difference = timekeeper_describe(scheduler);
    if (difference)
        g_ptr_array_add(scheduler->notices, difference);
    return true;
}

void timekeeper_advance(struct scheduler *scheduler, bool has_chores)
{
    int sign = difference_sign(&scheduler->clock);
    int64_t skipped_us = scheduler->clock.skipped_us;
    read_clock(scheduler, has_chores, false);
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
    store_clock(scheduler, &scheduler->clock);
    if (timekeeper_has_leapt(scheduler))
        store_leap(scheduler->store, &scheduler->clock);
}

bool timekeeper_has_leapt(const struct scheduler *scheduler)
{
    return scheduler->clock.skipped_us > 0;
}

void timekeeper_move_runs(struct scheduler *scheduler)
{
    if (timekeeper_has_leapt(scheduler))
        timekeeper_store(scheduler);
    /* Another scheduler's runs are dated by its own clock. */
    if (timekeeper_has_leapt(scheduler) && !scheduler->driver->ops->is_external)
        run_store_move_starts(scheduler->store, scheduler->clock.skipped_us / G_USEC_PER_SEC);
}

void timekeeper_committed(struct scheduler *scheduler)
{
    scheduler->clock.skipped_us = 0;
}
