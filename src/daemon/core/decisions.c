#include "daemon/core/decisions.h"

#include "daemon/core/dependencies.h"
#include "daemon/core/mail/mail.h"
#include "daemon/core/notifier.h"
#include "daemon/core/purge.h"
#include "daemon/core/start_watch.h"
#include "daemon/core/timekeeper.h"
#include "daemon/journal/journal.h"
#include "model/error_code.h"
#include "os/thread_task.h"
#include "store/cluster.h"
#include "store/crontabs.h"
#include "store/job_memories.h"
#include "store/jobs.h"
#include "store/ledger.h"
#include "store/run_samples.h"
#include "store/runs.h"

#define COMPACTION_SLACK 1000

static void note_change(struct scheduler *scheduler, int64_t job_id)
{
    g_hash_table_add(scheduler->changed_jobs, GSIZE_TO_POINTER(job_id));
}

static void add_effect(struct scheduler *scheduler, struct effect effect)
{
    g_array_append_val(scheduler->effects, effect);
}

static void store_start(struct scheduler *scheduler, const struct action *action)
{
    run_store_add(scheduler->store, engine_policy(scheduler->engine), action);
    note_change(scheduler, action->job_id);
    add_effect(scheduler, (struct effect){EFFECT_LAUNCH, {action->job_id, action->run->number}});
}

static void store_stop(struct scheduler *scheduler, const struct action *action)
{
    int64_t grace_s = action->state == JOB_PREEMPTED
                          ? action->grace_s
                          : engine_policy(scheduler->engine)->local.grace_s;
    note_change(scheduler, action->job_id);
    add_effect(scheduler,
               (struct effect){EFFECT_STOP, {action->job_id, action->run->number}, grace_s});
}

void decisions_note_run_sample(struct scheduler *scheduler, const struct run_sample *run_sample)
{
    scheduler->untrimmed_run_samples++;
    if (run_sample->user)
        g_hash_table_add(scheduler->untrimmed_users, g_strdup(run_sample->user));
}

static void store_limit(struct scheduler *scheduler, int64_t job_id, const struct run *run)
{
    struct run_id id = {job_id, run->number};
    run_store_set_limit(scheduler->store, id, run->time_limit_s);
    add_effect(scheduler, (struct effect){EFFECT_NEW_LIMIT, id, .limit_s = run->time_limit_s});
}

static void store_suspension(struct scheduler *scheduler, int64_t job_id)
{
    struct job_view view;
    if (!engine_view_terms(scheduler->engine, job_id, &view) || !view.run)
        return;
    run_store_set_suspension(scheduler->store, job_id, view.run);
    add_effect(scheduler, (struct effect){view.run->suspended_at_s ? EFFECT_SUSPEND : EFFECT_RESUME,
                                          {job_id, view.run->number}});
}

static void store_end(struct scheduler *scheduler, const struct action *action)
{
    if (action->run) {
        run_store_end(scheduler->store, action);
        cluster_store_add_usage(scheduler->store, &action->ending.usage);
        scheduler->usage_records++;
    }
    if (action->ending.run_sample.user) {
        run_sample_store_add(scheduler->store, &action->ending.run_sample);
        decisions_note_run_sample(scheduler, &action->ending.run_sample);
    }
    note_change(scheduler, action->job_id);
    if (action->ending.requeued)
        return;
    job_store_end(scheduler->store, action);
    past_cache_forget(scheduler->pasts, action->request->array_id);
    add_effect(scheduler, (struct effect){EFFECT_JOB_END, {action->job_id}});
    purge_note_end(scheduler, action->job_id);
    if (crontab_store_note_end(scheduler->store, action->job_id, action->state == JOB_CANCELLED))
        scheduler->crontabs_due_s = 0;
}

static void store_entry(struct scheduler *scheduler, const struct ledger_entry *entry)
{
    ledger_append(scheduler->store, entry);
    const char *account = ledger_low_account(scheduler->store, entry);
    if (account)
        notifier_low_balance(scheduler->notifier, account, bank_funds(scheduler->bank, account));
}

/* A job that has ended has none, and so loses its row. */
static void store_memory(struct scheduler *scheduler, int64_t job_id)
{
    struct job_memory memory;
    const struct placement *nodes = engine_job_memory(scheduler->engine, job_id, &memory);
    g_autofree char *booking =
        nodes ? placement_to_text(engine_policy(scheduler->engine), nodes) : NULL;
    job_memory_store_set(scheduler->store, job_id, &memory, booking);
}

static void store_action(struct scheduler *scheduler, const struct action *action)
{
    switch (action->kind) {
    case ACTION_START:
        store_start(scheduler, action);
        break;
    case ACTION_STOP:
        store_stop(scheduler, action);
        break;
    case ACTION_END:
        store_end(scheduler, action);
        break;
    case ACTION_PROGRESS:
        note_change(scheduler, action->job_id);
        break;
    case ACTION_REMEMBER:
        store_memory(scheduler, action->job_id);
        break;
    case ACTION_LEDGER:
        store_entry(scheduler, action->entry);
        break;
    case ACTION_CAP:
        cluster_store_add_cap(scheduler->store, action->time_s, &action->cap);
        break;
    case ACTION_REFUSE:
    case ACTION_INADMISSIBLE:
        break;
    }
}

bool decisions_report_refusal(struct error_facts facts, const char *detail, GError **error)
{
    (void)failure(error, "the job is refused (%s): %s", reason_name(facts.reason), detail);
    error_add_facts(error, facts);
    return false;
}

static void free_engine(void *engine)
{
    engine_free(engine);
}

static void free_aside(struct scheduler *scheduler, struct engine *engine)
{
    thread_task_finish(scheduler->freeing);
    scheduler->freeing = thread_task_start(free_engine, engine);
}

bool decide_noting_inadmissible(struct scheduler *scheduler, struct event event,
                                json_t *inadmissible, GError **error)
{
    struct action_list actions = {0};
    event.time_s = scheduler->now_s;
    bool applied = engine_step(scheduler->engine, &event, &actions, error);
    /* An engine that only shows the store decides nothing that counts. */
    if (scheduler->store_error)
        return applied;

    journal_step(scheduler->journal, &event, applied, actions);
    scheduler->needs_tick = event.kind != EVENT_TICK && event.kind != EVENT_WATCH;
    for (const struct action *action = actions.items; action != actions.items + actions.count;
         action++) {
        store_action(scheduler, action);
        g_autofree char *mail =
            notifier_can_mail(scheduler->notifier) ? mail_about(scheduler->store, action) : NULL;
        if (mail)
            notifier_mail(scheduler->notifier, action->request->user, mail);
        if (action->kind == ACTION_REFUSE)
            applied = decisions_report_refusal(
                (struct error_facts){CODE_REFUSED, action->subject, action->reason}, action->detail,
                error);
        if ((action->kind == ACTION_INADMISSIBLE || action->kind == ACTION_REFUSE) && inadmissible)
            json_array_append_new(inadmissible,
                                  json_pack("{sI so so}", "id", (json_int_t)action->job_id,
                                            "reason", json_text(reason_name(action->reason)),
                                            "detail", json_text(action->detail)));
    }
    if (event.handover)
        free_aside(scheduler, engine_take_predecessor(scheduler->engine));
    if (applied && event.job_id && event.kind != EVENT_RESTORE)
        note_change(scheduler, event.job_id);
    if (applied && event.kind == EVENT_NEW_LIMIT)
        store_limit(scheduler, event.job_id, event.run);
    if (applied && event.kind == EVENT_SUSPEND)
        store_suspension(scheduler, event.job_id);
    if (applied && event.kind == EVENT_UPDATE)
        start_watch_excuse(scheduler->start_watch, event.job_id);
    return applied;
}

bool decide(struct scheduler *scheduler, struct event event, GError **error)
{
    return decide_noting_inadmissible(scheduler, event, NULL, error);
}

static void store_progress(struct scheduler *scheduler)
{
    GHashTableIter jobs;
    void *id = NULL;
    g_hash_table_iter_init(&jobs, scheduler->changed_jobs);
    while (g_hash_table_iter_next(&jobs, &id, NULL)) {
        struct job_view view;
        int64_t job_id = (int64_t)GPOINTER_TO_SIZE(id);
        bool is_unfinished = engine_view_terms(scheduler->engine, job_id, &view);
        if (is_unfinished)
            job_store_set_view(scheduler->store, &view);
        store_memory(scheduler, job_id);
        start_watch_note(scheduler->start_watch, job_id, is_unfinished ? &view : NULL);
    }
    g_hash_table_remove_all(scheduler->changed_jobs);
}

/* So that start-up reads about one record for each user, rather than one for each run. */
static void compact_usage(struct scheduler *scheduler)
{
    if (scheduler->usage_records <= scheduler->usage_records_limit + COMPACTION_SLACK)
        return;
    g_autoptr(GArray) records = engine_past_usage(scheduler->engine);
    cluster_store_replace_usage(scheduler->store, records);
    scheduler->usage_records = records->len;
    scheduler->usage_records_limit = 2 * (int64_t)records->len;
}

/* Only of the users who have new ones, so that it costs the same at any site. */
static void compact_run_samples(struct scheduler *scheduler)
{
    if (scheduler->untrimmed_run_samples < COMPACTION_SLACK)
        return;
    g_autoptr(GArray) waits = engine_longest_waits(scheduler->engine);
    run_sample_store_set_waits(scheduler->store, waits);
    GHashTableIter users;
    g_hash_table_iter_init(&users, scheduler->untrimmed_users);
    for (void *user = NULL; g_hash_table_iter_next(&users, &user, NULL);)
        run_sample_store_trim(scheduler->store, user);
    g_hash_table_remove_all(scheduler->untrimmed_users);
    scheduler->untrimmed_run_samples = 0;
}

void decisions_compact(struct scheduler *scheduler)
{
    compact_usage(scheduler);
    compact_run_samples(scheduler);
}

void decisions_flush(struct scheduler *scheduler)
{
    store_progress(scheduler);
    if (!store_has_uncommitted_writes(scheduler->store))
        return;
    start_watch_store(scheduler->start_watch, scheduler->store);
    g_autoptr(GArray) reservations = engine_reservations(scheduler->engine);
    cluster_store_set_meters(scheduler->store, reservations);
    timekeeper_store(scheduler);
}
