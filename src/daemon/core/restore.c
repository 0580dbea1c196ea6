#include "daemon/core/restore.h"

#include "daemon/core/custody.h"
#include "daemon/core/decisions.h"
#include "daemon/core/dependencies.h"
#include "daemon/core/site_policy.h"
#include "daemon/core/start_watch.h"
#include "daemon/journal/journal.h"
#include "os/log.h"
#include "store/cluster.h"
#include "store/job_memories.h"
#include "store/ledger.h"
#include "store/run_samples.h"
#include "store/runs.h"

#include <inttypes.h>

void restore_drop_engine(struct scheduler *scheduler)
{
    estimate_runner_discard(&scheduler->estimate_runner);
    g_clear_pointer(&scheduler->engine, engine_free);
    g_clear_pointer(&scheduler->bank, bank_free);
    g_clear_pointer(&scheduler->start_watch, start_watch_free);
    g_hash_table_remove_all(scheduler->changed_jobs);
}

/* The policy may have lost a node that was drained or reserved; that must not stop a start. */
static void restore_part(void *context, struct event event)
{
    struct scheduler *scheduler = context;
    g_autoptr(GError) error = NULL;
    scheduler->usage_records += event.kind == EVENT_PAST_USAGE;
    if (event.kind == EVENT_RUN_SAMPLE)
        decisions_note_run_sample(scheduler, event.run_sample);
    if (!decide(scheduler, event, &error) && !scheduler->write_failure)
        log_line("not restored: %s", error->message);
}

static bool restore_job(struct scheduler *scheduler, int64_t id, GError **error)
{
    g_autoptr(StoredJob) job = job_store_get(scheduler->store, id);
    g_autofree struct job_request *request = past_cache_load_request(scheduler->pasts, id, error);
    if (!request || !job)
        return request && store_check(scheduler->store, error);
    g_autoptr(StoredRun) run =
        job->state == JOB_RUNNING
            ? run_store_get(scheduler->store, (struct run_id){id, job->progress.run_count})
            : NULL;
    struct job_memory memory;
    g_autofree char *booking = job_memory_store_get(scheduler->store, id, &memory);
    struct event event = {
        EVENT_RESTORE,
        .job_id = id,
        .request = request,
        .progress = &job->progress,
        .memory = &memory,
        .run = run ? &run->run : NULL,
        .placement = run ? run->placement : booking,
    };
    return decide(scheduler, event, error);
}

static bool restore_jobs(struct scheduler *scheduler, GError **error)
{
    g_autoptr(GArray) ids = job_store_unfinished(scheduler->store);
    for (unsigned i = 0; i < ids->len; i++) {
        int64_t id = g_array_index(ids, int64_t, i);
        if (!restore_job(scheduler, id, error)) {
            g_prefix_error(error, "cannot restore job %" PRId64 ": ", id);
            return false;
        }
    }
    return true;
}

bool restore_engine(struct scheduler *scheduler, GError **error)
{
    restore_drop_engine(scheduler);
    past_cache_clear(scheduler->pasts);
    g_autofree char *text = site_policy_in_force(scheduler->store, error);
    g_autoptr(Policy) policy = text ? site_policy_from_text(text, error) : NULL;
    scheduler->bank = bank_new();
    if (!policy || !ledger_restore(scheduler->store, scheduler->bank, error))
        return false;
    if (!scheduler->store_error) {
        journal_set_policy_text(scheduler->journal, text);
        journal_begin(scheduler->journal, scheduler->store, policy, scheduler->now_s);
    }
    scheduler->engine = engine_new(policy, scheduler->bank, scheduler->now_s);
    scheduler->start_watch = start_watch_new(scheduler->store);
    scheduler->next_job_id =
        MAX(job_store_last_id(scheduler->store), custody_last_job_id(scheduler->custody)) + 1;
    scheduler->usage_records = scheduler->untrimmed_run_samples = 0;
    scheduler->needs_tick = scheduler->is_newly_restored = true;
    scheduler->restore_count++;
    cluster_store_restore(scheduler->store, restore_part, scheduler);
    run_sample_store_restore(scheduler->store, restore_part, scheduler);
    return restore_jobs(scheduler, error) && store_check(scheduler->store, error);
}
