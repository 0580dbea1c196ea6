#include "daemon/core/scheduler.h"

#include "bank/state.h"
#include "daemon/core/custody.h"
#include "daemon/core/decisions.h"
#include "daemon/core/dependencies.h"
#include "daemon/core/notifier.h"
#include "daemon/core/purge.h"
#include "daemon/core/restore.h"
#include "daemon/core/settings.h"
#include "daemon/core/site_policy.h"
#include "daemon/core/timekeeper.h"
#include "daemon/journal/journal.h"
#include "os/log.h"
#include "os/process.h"
#include "os/thread_task.h"
#include "protocol/state_dir.h"
#include "store/cluster.h"
#include "store/intakes.h"

#define STORE_ERROR_RETRY_S 1
/* Timers do not follow the wall clock, so look up now and then in case it has jumped ahead. */
#define LONGEST_SLEEP_S 10

static int64_t next_chore_s(const struct scheduler *scheduler)
{
    int64_t due_s = MIN(scheduler->purge_s, scheduler->crontabs_due_s);
    return MIN(due_s, notifier_next_due_s(scheduler->notifier));
}

static void advance_clock(struct scheduler *scheduler)
{
    timekeeper_advance(scheduler, scheduler->store_error || next_chore_s(scheduler) != TIME_NEVER);
}

static bool open_parts(struct scheduler *scheduler, struct event_base *loop,
                       const struct driver_ops *const *drivers,
                       const struct scheduler_options *options, GError **error)
{
    g_autofree char *database = g_build_filename(options->state_dir, STATE_DATABASE, NULL);
    scheduler->custody = custody_new(scheduler, options, error);
    scheduler->store = scheduler->custody ? store_open(database, error) : NULL;
    if (!scheduler->store)
        return false;
    store_begin(scheduler->store);
    if (!settings_apply(scheduler, loop, drivers, options, error) ||
        !store_commit(scheduler->store, error) || !custody_take(scheduler, error))
        return false;
    scheduler->pasts = past_cache_new(scheduler->store);
    char *access_notice = state_dir_access_notice(options->state_dir);
    if (access_notice)
        g_ptr_array_add(scheduler->notices, access_notice);
    if (!scheduler->driver->ops->is_external)
        state_dir_unmark(options->state_dir);
    return true;
}

/* Starts a round on a new engine. Runs that ended meanwhile are charged before credit may lapse. */
static bool begin_afresh(struct scheduler *scheduler, GError **error)
{
    g_clear_error(&scheduler->store_error);
    store_begin(scheduler->store);
    timekeeper_move_runs(scheduler);
    intake_store_settle(scheduler->store);
    if (!restore_engine(scheduler, error))
        return false;
    driver_reset(scheduler->driver);
    driver_poll(scheduler->driver);
    bank_end_restore(scheduler->bank);
    journal_end_restore(scheduler->journal);
    custody_hold_doubtful_jobs(scheduler);
    settings_set_is_backup(scheduler->store, false);
    return true;
}

/* A scheduler that died within a commit leaves it readable, but perhaps not yet on disk. So the
 * first round always writes, and nothing is acknowledged or cleared away until that is synced. */
static bool take_over(struct scheduler *scheduler, bool trusts_clock, GError **error)
{
    if (!timekeeper_resume(scheduler, trusts_clock, error) ||
        !driver_recover(scheduler->driver, error) || !begin_afresh(scheduler, error))
        return false;
    /* Or the first client would wait for it. */
    decisions_compact(scheduler);
    timekeeper_store(scheduler);
    return scheduler_commit(scheduler, error);
}

struct scheduler *scheduler_open(struct event_base *loop, const struct driver_ops *const *drivers,
                                 const struct scheduler_options *options, GError **error)
{
    struct scheduler *scheduler = g_new(struct scheduler, 1);
    *scheduler = (struct scheduler){
        .state_dir = g_strdup(options->state_dir),
        .crontabs_due_s = TIME_NEVER,
        .boot_id = boot_id_read(),
        .lost_settings = g_ptr_array_new_with_free_func(g_free),
        .notices = g_ptr_array_new_with_free_func(g_free),
        .effects = g_array_new(false, false, sizeof(struct effect)),
        .untrimmed_users = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .logins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .incoming_bytes = g_hash_table_new(NULL, NULL),
        .changed_jobs = g_hash_table_new(NULL, NULL),
    };
    if (!open_parts(scheduler, loop, drivers, options, error) ||
        !take_over(scheduler, options->trusts_clock, error)) {
        scheduler_close(scheduler);
        return NULL;
    }
    char *notice = scheduler->driver->ops->is_external
                       ? NULL
                       : site_policy_local_notice(engine_policy(scheduler->engine));
    if (notice)
        g_ptr_array_add(scheduler->notices, notice);
    return scheduler;
}

bool scheduler_finish(struct scheduler *scheduler,
                      void (*on_job_end)(void *context, int64_t job_id), void *context,
                      GError **error)
{
    if (!scheduler_begin(scheduler, error))
        return false;
    if (!scheduler->store_error)
        purge_hurry(scheduler);
    if (!scheduler_commit(scheduler, error))
        return false;
    scheduler_act(scheduler, on_job_end, context);
    custody_leave(scheduler);
    return true;
}

void scheduler_close(struct scheduler *scheduler)
{
    if (!scheduler)
        return;
    restore_drop_engine(scheduler);
    driver_free(scheduler->driver);
    notifier_free(scheduler->notifier);
    journal_close(scheduler->journal);
    past_cache_free(scheduler->pasts);
    store_close(scheduler->store);
    thread_task_finish(scheduler->freeing);
    custody_free(scheduler->custody);
    g_free(scheduler->state_dir);
    g_free(scheduler->boot_id);
    g_free(scheduler->write_failure);
    g_ptr_array_unref(scheduler->lost_settings);
    g_ptr_array_unref(scheduler->notices);
    g_array_unref(scheduler->effects);
    g_hash_table_unref(scheduler->changed_jobs);
    g_hash_table_unref(scheduler->incoming_bytes);
    g_hash_table_unref(scheduler->logins);
    g_hash_table_unref(scheduler->untrimmed_users);
    g_clear_error(&scheduler->store_error);
    last_caller_release(&scheduler->last_caller);
    g_free(scheduler);
}

/* A small write first, as rebuilding the engine is dear. A checkpoint frees the journal's room. */
static bool can_write_again(struct scheduler *scheduler)
{
    store_script(scheduler->store, "PRAGMA wal_checkpoint(PASSIVE)");
    store_check(scheduler->store, NULL);
    store_begin(scheduler->store);
    timekeeper_store(scheduler);
    return store_commit(scheduler->store, NULL);
}

bool scheduler_begin(struct scheduler *scheduler, GError **error)
{
    advance_clock(scheduler);
    if (scheduler->store_error) {
        scheduler->store_error_s = scheduler->now_s;
        return !can_write_again(scheduler) || begin_afresh(scheduler, error);
    }
    if (timekeeper_has_leapt(scheduler) ||
        (timekeeper_should_go_back(scheduler) && timekeeper_go_back(scheduler, NULL)))
        return begin_afresh(scheduler, error);
    store_begin(scheduler->store);
    decisions_compact(scheduler);
    driver_poll(scheduler->driver);
    return true;
}

static bool fall_back_to_store(struct scheduler *scheduler, GError **error)
{
    if (!scheduler->write_failure)
        log_line("%s; running jobs go on, but nothing changes until it can be written again",
                 scheduler->store_error->message);
    g_free(scheduler->write_failure);
    scheduler->write_failure = g_strdup(scheduler->store_error->message);
    scheduler->store_error_s = scheduler->now_s;
    g_array_set_size(scheduler->effects, 0);
    return restore_engine(scheduler, error);
}

bool scheduler_commit(struct scheduler *scheduler, GError **error)
{
    /* A manager's orders are worked out from the last pass. A new engine may have let credit lapse,
     * which only a step tells. */
    bool puts_off_pass = scheduler->puts_off_pass && !scheduler->driver->ops->is_external &&
                         !scheduler->is_newly_restored;
    scheduler->is_newly_restored = false;
    scheduler->puts_off_pass = false;
    if (scheduler->store_error)
        return true;
    /* At a shutdown, a job that started now would miss the signal that the others have had. */
    bool may_start = driver_may_start(scheduler->driver) && !scheduler->is_stopping;
    scheduler->needs_tick |= engine_now_s(scheduler->engine) < scheduler->now_s;
    if (scheduler->needs_tick && !puts_off_pass)
        decide(scheduler, (struct event){may_start ? EVENT_TICK : EVENT_WATCH}, NULL);
    driver_prepare(scheduler->driver);
    scheduler->owes_pass = puts_off_pass && scheduler->needs_tick;
    decisions_flush(scheduler);
    notifier_flush(scheduler->notifier);
    custody_flush(scheduler);
    journal_flush(scheduler->journal);
    bool has_purged = purge_step(scheduler);
    bool has_written = store_has_uncommitted_writes(scheduler->store);
    if (!store_commit(scheduler->store, &scheduler->store_error))
        return fall_back_to_store(scheduler, error);

    custody_committed(scheduler);
    timekeeper_committed(scheduler);
    notifier_committed(scheduler->notifier);
    driver_committed(scheduler->driver);
    scheduler->has_purged = has_purged;
    if (has_written && scheduler->write_failure) {
        log_line("the database can be written again");
        g_clear_pointer(&scheduler->write_failure, g_free);
    }
    return true;
}

void scheduler_act(struct scheduler *scheduler, void (*on_job_end)(void *context, int64_t job_id),
                   void *context)
{
    for (unsigned i = 0; i < scheduler->effects->len; i++) {
        const struct effect *effect = &g_array_index(scheduler->effects, struct effect, i);
        if (effect->kind == EFFECT_LAUNCH)
            driver_start(scheduler->driver, effect->run);
        else if (effect->kind == EFFECT_STOP)
            driver_stop(scheduler->driver, effect->run, effect->grace_s);
        else if (effect->kind == EFFECT_NEW_LIMIT)
            driver_set_limit(scheduler->driver, effect->run, effect->limit_s);
        else if (effect->kind == EFFECT_SUSPEND || effect->kind == EFFECT_RESUME)
            driver_suspend(scheduler->driver, effect->run, effect->kind == EFFECT_SUSPEND);
        else if (effect->kind == EFFECT_JOB_END)
            on_job_end(context, effect->run.job_id);
    }
    g_array_set_size(scheduler->effects, 0);
    if (!scheduler->store_error) {
        driver_flush(scheduler->driver);
        custody_acted(scheduler);
    }
    g_autoptr(GError) error = NULL;
    if (!store_check(scheduler->store, &error))
        log_line("%s", error->message);
    if (scheduler->has_purged)
        purge_finish(scheduler);
    scheduler->has_purged = false;
    notifier_deliver(scheduler->notifier);
}

int64_t scheduler_idle_us(struct scheduler *scheduler)
{
    advance_clock(scheduler);
    int64_t due_s = scheduler->store_error_s + STORE_ERROR_RETRY_S;
    if (!scheduler->store_error) {
        due_s = MIN(engine_wake_s(scheduler->engine), engine_next_chore_s(scheduler->engine));
        due_s = MAX(due_s, engine_now_s(scheduler->engine) + 1);
        due_s = MIN(due_s, driver_next_due_s(scheduler->driver));
        due_s = MIN(due_s, next_chore_s(scheduler));
        if (scheduler->owes_pass || timekeeper_has_leapt(scheduler) ||
            timekeeper_should_go_back(scheduler))
            return 0;
    }
    if (due_s <= scheduler->now_s)
        return 0;
    return MIN(due_s, scheduler->now_s + LONGEST_SLEEP_S) * G_USEC_PER_SEC -
           scheduler->clock.now_us;
}
