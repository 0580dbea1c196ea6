#include "daemon/core/scheduler.h"

#include "bank/state.h"
#include "daemon/core/decisions.h"
#include "daemon/core/dependencies.h"
#include "daemon/core/notifier.h"
#include "daemon/core/restore.h"
#include "daemon/core/site_policy.h"
#include "daemon/journal/journal.h"
#include "os/log.h"
#include "protocol/state_dir.h"
#include "store/cluster.h"
#include "store/jobs.h"

#include <string.h>

#define STORE_ERROR_RETRY_S 1
/* Timers do not follow the wall clock, so look up now and then in case it has jumped ahead. */
#define LONGEST_SLEEP_S 10

static void advance_clock(struct scheduler *scheduler)
{
    bool may_wait =
        clock_lead_s(&scheduler->clock) > 0 && !job_store_any_unfinished(scheduler->store);
    scheduler->now_s = clock_advance(&scheduler->clock, clock_read(), may_wait);
}

/* Ids and runs of one driver would mean something else to another. */
static const struct driver_ops *choose_driver(struct store *store,
                                              const struct driver_ops *const *drivers,
                                              const struct scheduler_options *options,
                                              GError **error)
{
    g_autofree char *stored = settings_get(store, "backend");
    const char *last = stored ? stored : drivers[0]->name;
    const char *name = options->backend ? options->backend : last;
    if (strcmp(name, last) != 0 && (job_store_last_id(store) || job_store_any_unfinished(store))) {
        (void)failure(error,
                      "%s has the jobs of --backend %s; give --backend %s a --state of its own",
                      options->state_dir, last, name);
        return NULL;
    }
    settings_set(store, "backend", name);
    while (*drivers && strcmp((*drivers)->name, name) != 0)
        drivers++;
    if (!*drivers)
        (void)failure(error, "this version of mete has no --backend %s", name);
    return *drivers;
}

/* The driver comes before the policy, which may leave its nodes to an external one. */
static bool remember_options(struct scheduler *scheduler, struct event_base *loop,
                             const struct driver_ops *const *drivers,
                             const struct scheduler_options *options, GError **error)
{
    store_begin(scheduler->store);
    const struct driver_ops *ops = choose_driver(scheduler->store, drivers, options, error);
    if (!ops)
        return false;
    if (!ops->is_external)
        site_policy_remember_cluster(scheduler->store, NULL);
    scheduler->driver = ops->open(
        scheduler,
        &(struct driver_options){loop, options->state_dir, options->mode, options->lease_s}, error);
    if (!scheduler->driver ||
        !site_policy_choose(scheduler->store, options->policy, scheduler->notices, error))
        return false;
    if (options->notify)
        settings_set(scheduler->store, "notify", options->notify);
    return store_commit(scheduler->store, error);
}

static bool open_parts(struct scheduler *scheduler, struct event_base *loop,
                       const struct driver_ops *const *drivers,
                       const struct scheduler_options *options, GError **error)
{
    g_autofree char *database = g_build_filename(options->state_dir, STATE_DATABASE, NULL);
    if (options->record && !(scheduler->journal = journal_open(options->record, error)))
        return false;
    scheduler->store = store_open(database, error);
    if (!scheduler->store || !remember_options(scheduler, loop, drivers, options, error))
        return false;
    scheduler->pasts = past_cache_new(scheduler->store);
    g_autofree char *notify = settings_get(scheduler->store, "notify");
    scheduler->notifier = notifier_new(loop, notify, options->state_dir);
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
    if (!restore_engine(scheduler, error))
        return false;
    driver_reset(scheduler->driver);
    driver_poll(scheduler->driver);
    bank_end_restore(scheduler->bank);
    journal_end_restore(scheduler->journal);
    return true;
}

/* A scheduler that died within a commit leaves it readable, but perhaps not yet on disk. So the
 * first round always writes, and nothing is acknowledged or cleared away until that is synced. */
static bool take_over(struct scheduler *scheduler, GError **error)
{
    clock_resume(&scheduler->clock, settings_clock_s(scheduler->store));
    advance_clock(scheduler);
    if (!driver_recover(scheduler->driver, error) || !begin_afresh(scheduler, error))
        return false;
    settings_set_clock(scheduler->store, scheduler->now_s);
    return scheduler_commit(scheduler, error);
}

struct scheduler *scheduler_open(struct event_base *loop, const struct driver_ops *const *drivers,
                                 const struct scheduler_options *options, GError **error)
{
    struct scheduler *scheduler = g_new(struct scheduler, 1);
    *scheduler = (struct scheduler){
        .notices = g_ptr_array_new_with_free_func(g_free),
        .effects = g_array_new(false, false, sizeof(struct effect)),
        .changed_jobs = g_hash_table_new(NULL, NULL),
    };
    if (!open_parts(scheduler, loop, drivers, options, error) || !take_over(scheduler, error)) {
        scheduler_close(scheduler);
        return NULL;
    }
    return scheduler;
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
    g_ptr_array_unref(scheduler->notices);
    g_array_unref(scheduler->effects);
    g_hash_table_unref(scheduler->changed_jobs);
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
    settings_set_clock(scheduler->store, scheduler->now_s);
    return store_commit(scheduler->store, NULL);
}

bool scheduler_begin(struct scheduler *scheduler, GError **error)
{
    advance_clock(scheduler);
    if (scheduler->store_error) {
        scheduler->store_error_s = scheduler->now_s;
        return !can_write_again(scheduler) || begin_afresh(scheduler, error);
    }
    store_begin(scheduler->store);
    driver_poll(scheduler->driver);
    return true;
}

static bool fall_back_to_store(struct scheduler *scheduler, GError **error)
{
    if (!scheduler->store_error_is_logged)
        log_line("%s; running jobs go on, but nothing changes until it can be written again",
                 scheduler->store_error->message);
    scheduler->store_error_is_logged = true;
    scheduler->store_error_s = scheduler->now_s;
    g_array_set_size(scheduler->effects, 0);
    notifier_discard(scheduler->notifier);
    return restore_engine(scheduler, error);
}

bool scheduler_commit(struct scheduler *scheduler, GError **error)
{
    if (scheduler->store_error)
        return true;
    bool may_start = driver_may_start(scheduler->driver);
    if (scheduler->needs_tick || engine_now_s(scheduler->engine) < scheduler->now_s)
        decide(scheduler, (struct event){may_start ? EVENT_TICK : EVENT_WATCH}, NULL);
    driver_prepare(scheduler->driver);
    decisions_flush(scheduler);
    journal_flush(scheduler->journal);
    bool has_written = store_has_uncommitted_writes(scheduler->store);
    if (!store_commit(scheduler->store, &scheduler->store_error))
        return fall_back_to_store(scheduler, error);

    driver_committed(scheduler->driver);
    if (has_written && scheduler->store_error_is_logged) {
        log_line("the database can be written again");
        scheduler->store_error_is_logged = false;
    }
    return true;
}

void scheduler_act(struct scheduler *scheduler, void (*on_job_end)(void *context, int64_t job_id),
                   void *context)
{
    for (unsigned i = 0; i < scheduler->effects->len; i++) {
        const struct effect *effect = &g_array_index(scheduler->effects, struct effect, i);
        if (effect->kind == EFFECT_LAUNCH) {
            if (driver_start(scheduler->driver, effect->run))
                notifier_job(scheduler->notifier, scheduler, "start", effect->run.job_id);
        } else if (effect->kind == EFFECT_SEEN_RUNNING) {
            notifier_job(scheduler->notifier, scheduler, "start", effect->run.job_id);
        } else if (effect->kind == EFFECT_STOP) {
            driver_stop(scheduler->driver, effect->run, effect->grace_s);
        } else {
            notifier_job(scheduler->notifier, scheduler, "end", effect->run.job_id);
            on_job_end(context, effect->run.job_id);
        }
    }
    g_array_set_size(scheduler->effects, 0);
    if (!scheduler->store_error)
        driver_flush(scheduler->driver);
    notifier_flush(scheduler->notifier);
    g_autoptr(GError) error = NULL;
    if (!store_check(scheduler->store, &error))
        log_line("%s", error->message);
}

int64_t scheduler_idle_us(struct scheduler *scheduler)
{
    advance_clock(scheduler);
    int64_t due_s = scheduler->store_error_s + STORE_ERROR_RETRY_S;
    if (!scheduler->store_error) {
        due_s = MIN(engine_wake_s(scheduler->engine), engine_next_chore_s(scheduler->engine));
        due_s = MAX(due_s, engine_now_s(scheduler->engine) + 1);
        due_s = MIN(due_s, driver_next_due_s(scheduler->driver));
    }
    if (due_s <= scheduler->now_s)
        return 0;
    return MIN(due_s, scheduler->now_s + LONGEST_SLEEP_S) * G_USEC_PER_SEC -
           scheduler->clock.now_us;
}
