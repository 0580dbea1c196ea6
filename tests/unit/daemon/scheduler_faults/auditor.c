#include "auditor.h"

#include "bank/state.h"
#include "clients.h"
#include "daemon/core/site_policy.h"
#include "listener.h"
#include "machine.h"
#include "store/jobs.h"
#include "store/ledger_audit.h"
#include "store/runs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void add_resources(struct resources *sum, const struct resources *more)
{
    sum->cores += more->cores;
    sum->memory_mib += more->memory_mib;
    for (int type = 0; type < RESOURCE_SLOTS; type++)
        sum->counts[type] += more->counts[type];
}

static bool fits(const struct resources *used, const struct hardware *hardware)
{
    bool has_gpus = true;
    for (int type = 0; type < RESOURCE_SLOTS; type++)
        has_gpus &= used->counts[type] <= hardware->slots[type].count;
    return has_gpus && used->cores <= hardware->cores &&
           (!hardware->memory_mib || used->memory_mib <= hardware->memory_mib);
}

static void audit_room(struct world *world, const struct policy *policy, const struct process *new)
{
    for (int32_t node = 0; node < policy->node_count; node++) {
        struct resources used = new->on[node];
        foreach_process (process, world)
            if (!process->is_gone)
                add_resources(&used, &process->on[node]);
        expect(world, fits(&used, policy->nodes[node].hardware), "node %d is overfull", node + 1);
        expect(world, !new->on[node].cores || !world->is_drained[node], "node %d is drained",
               node + 1);
    }
    int32_t licenses = new->licenses;
    foreach_process (process, world)
        licenses += process->is_gone ? 0 : process->licenses;
    expect(world, !new->licenses || licenses <= policy->licenses[0].count, "too many licences");
}

static void audit_dependencies(struct world *world, const struct job_request *request)
{
    for (int32_t i = 0; i < request->dependency_count && !request->any_dependency_suffices; i++) {
        const struct dependency *term = &request->dependencies[i];
        const struct process *last = machine_last_of(world, term->target_id);
        if (term->whole_array || term->kind == AFTER_START || term->kind == AFTER_NAMESAKES)
            continue;
        const struct job_facts *target = &world->jobs[term->target_id];
        expect(world, !last || last->is_gone || target->repeats, "job %" PRId64 " still runs",
               term->target_id);
        expect(world,
               term->kind != AFTER_OK || target->has_completed ||
                   (last && last->is_gone && last->end.outcome == JOB_COMPLETED),
               "job %" PRId64 " did not complete", term->target_id);
    }
}

void audit_launch(struct world *world, const struct launch *launch, const struct process *process)
{
    const struct job_facts *job = &world->jobs[launch->job_id];
    const struct process *last = machine_last_of(world, launch->job_id);
    expect(world, !store_has_uncommitted_writes(world->scheduler->store), "it is not on disk");
    expect(world, !job->is_cancelled && !job->is_held, "the job is cancelled or held");
    audit_room(world, launch->policy, process);
    audit_dependencies(world, launch->request);
    if (!last)
        return;
    world->sights[SIGHT_SECOND_RUN]++;
    world->sights[SIGHT_RUN_AFTER_THE_END] += last->is_to_be_repeated;
    expect(world, last->is_gone, "the job runs twice at once");
    expect(world, last->id.number < process->id.number, "the run's number is not new");
    expect(world, !launch->request->no_requeue, "the job forbids a second run");
    expect(world,
           last->stop_was_decided || last->is_to_be_repeated ||
               last->end.outcome == JOB_NODE_FAIL || world->sync_has_failed,
           "the job ran to its end, and runs again");
}

static bool engine_has_run(const struct world *world, struct run_id id)
{
    struct job_view view;
    return engine_view_job(world->scheduler->engine, id.job_id, &view) && view.run &&
           view.run->number == id.number;
}

/* What a restart would find is what the scheduler has in memory. */
static void audit_store(struct world *world)
{
    struct scheduler *scheduler = world->scheduler;
    g_autoptr(GArray) ids = job_store_unfinished(scheduler->store);
    g_autoptr(GArray) known = engine_job_ids(scheduler->engine);
    expect(world, ids->len == known->len, "the store has %u jobs, and the engine %u", ids->len,
           known->len);
    for (guint i = 0; i < ids->len; i++) {
        g_autoptr(StoredJob) job = job_store_get(scheduler->store, g_array_index(ids, int64_t, i));
        struct job_view view;
        expect(world,
               engine_view_job(scheduler->engine, job->id, &view) && view.state == job->state &&
                   view.progress.held == job->progress.held &&
                   view.progress.stop_as == job->progress.stop_as &&
                   view.progress.run_count == job->progress.run_count &&
                   view.progress.eligible_s == job->progress.eligible_s,
               "the store and the engine differ on job %" PRId64, job->id);
    }
    g_autoptr(Json) report = json_object();
    ledger_audit_scheduler(scheduler->store, scheduler->bank, report);
    g_autofree char *text = json_to_text(report);
    expect(world, json_flag_at(report, "ok"), "the store and the bank differ: %s", text);
}

void audit_round(struct world *world)
{
    expect(world, !follows_blunder(world) || world->began_in_blunder,
           "the scheduler has followed a blunder of the clock");
    if (world->disk.statements_left < 0 && strikes(world, 10))
        audit_store(world);
    foreach_process (process, world) {
        int64_t id = process->id.job_id;
        if (process->is_gone && !process->was_reported)
            continue;
        expect(world, engine_has_run(world, process->id) == !process->is_gone,
               "the engine is wrong about run %" PRId64 ".%d", id, process->id.number);
        expect(world, process->is_gone || process->stop_has_come || !world->jobs[id].is_cancelled,
               "job %" PRId64 " was cancelled, but not stopped", id);
    }
}

static void audit_job(struct world *world, int64_t id)
{
    const struct job_facts *facts = &world->jobs[id];
    const struct process *last = machine_last_of(world, id);
    g_autoptr(StoredJob) job = job_store_get(world->scheduler->store, id);
    if (!job) {
        expect(world, false, "job %" PRId64 " is lost", id);
        return;
    }
    expect(world, strcmp(job->user, facts->script->request.user) == 0,
           "job %" PRId64 " is another's", id);
    expect(world, job->state != JOB_COMPLETED || (last && last->end.outcome == JOB_COMPLETED),
           "job %" PRId64 " is stored as completed, but did not", id);
    bool ended_by_itself = last && !last->stop_was_decided && !last->is_to_be_repeated &&
                           last->end.outcome != JOB_NODE_FAIL;
    expect(world, !ended_by_itself || job->state == last->end.outcome || world->sync_has_failed,
           "job %" PRId64 " is stored as %s", id, job_state_name(job->state));
    expect(world,
           last || facts->is_cancelled || facts->was_cancelled ||
               facts->script->request.dependency_count > 0,
           "job %" PRId64 " ended with no run and for no reason", id);
}

static micro_units price_of(const struct process *process, int64_t elapsed_s, int64_t limit_s)
{
    const struct run *terms = &process->terms;
    if (terms->payment == PAYMENT_PREPAID)
        elapsed_s = MIN(elapsed_s, limit_s);
    double units = terms->amounts.billing * terms->charge_factor * (double)elapsed_s / HOUR_S;
    return process->end.outcome == JOB_NODE_FAIL ? 0 : llround(units * MICRO_PER_UNIT);
}

static void audit_run(struct world *world, const struct process *process)
{
    struct store *store = world->scheduler->store;
    struct run_id id = process->id;
    g_autoptr(StoredRun) run = run_store_get(store, id);
    if (!run || run->end_s == TIME_NONE) {
        expect(world, false, "the end of run %" PRId64 ".%d is not stored", id.job_id, id.number);
        return;
    }
    expect(world, process->is_forgotten, "the launcher still keeps job %" PRId64, id.job_id);
    int64_t stored_s = run->end_s - run->run.start_s;
    int64_t true_s = process->end_s - process->began_s;
    expect(world, process->end_is_lost || (stored_s >= true_s && stored_s <= true_s + 2),
           "run %" PRId64 ".%d took %" PRId64 " s, not %" PRId64, id.job_id, id.number, true_s,
           stored_s);
    expect(world, run->end_s == process->end_s || world->clock_has_jumped || process->end_is_lost,
           "run %" PRId64 ".%d did not end when the store says", id.job_id, id.number);
    /* A new limit counts once it is stored, though the run may end before it hears of it. */
    int64_t limit_s = run->run.time_limit_s;
    expect(world,
           limit_s == process->terms.time_limit_s ||
               (limit_s == MEDDLED_LIMIT_S && world->jobs[id.job_id].limit_was_meddled_with),
           "run %" PRId64 ".%d is stored with another limit", id.job_id, id.number);
    g_autoptr(Rows) charges =
        store_query(store,
                    "SELECT count(*), sum(amount) FROM ledger_entries"
                    " WHERE kind = 'charge' AND job_id = ? AND run_number = ?",
                    SQL_INTEGER(id.job_id), SQL_INTEGER(id.number));
    rows_next(charges);
    micro_units due =
        process->terms.payment == PAYMENT_NONE ? 0 : price_of(process, stored_s, limit_s);
    world->sights[SIGHT_CHARGE] += due > 0;
    expect(world, rows_integer(charges, 0) <= 1 && llabs(rows_integer(charges, 1) - due) <= 1,
           "run %" PRId64 ".%d is not charged %" PRId64 " once", id.job_id, id.number, due);
}

static void audit_deposit(struct world *world, const struct step *step)
{
    struct store *store = world->scheduler->store;
    g_autofree char *key = deposit_key(world, step);
    g_autoptr(LedgerEntry) entry = ledger_read(store, ledger_id_of_key(store, key));
    expect(world, entry && entry->amount == step->subject * MICRO_PER_UNIT, "deposit %s is lost",
           key);
}

static void audit_bank(struct world *world)
{
    for (guint i = 0; i < world->deposits->len; i++)
        audit_deposit(world, world->deposits->pdata[i]);
    g_autoptr(GPtrArray) accounts = bank_accounts(world->scheduler->bank);
    for (guint i = 0; i < accounts->len; i++)
        expect(world, bank_funds(world->scheduler->bank, accounts->pdata[i]).held == 0,
               "units of %s are still held", (const char *)accounts->pdata[i]);
    g_autoptr(Json) report = client_ask(world, "bank-audit", json_object());
    g_autofree char *text = json_to_text(report);
    expect(world, json_flag_at(report, "ok"), "the bank's audit fails: %s", text);
}

static void audit_dates(struct world *world)
{
    struct store *store = world->scheduler->store;
    expect(world, !follows_blunder(world), "the scheduler keeps the time of a blunder");
    expect(world,
           !rows_take_integer(store_query(
               store,
               "SELECT EXISTS (SELECT 1 FROM jobs WHERE end_s > ?1 OR submit_s > end_s)"
               " OR EXISTS (SELECT 1 FROM runs JOIN jobs ON id = job_id"
               "  WHERE runs.end_s > ?1 OR start_s < submit_s)"
               " OR EXISTS (SELECT 1 FROM ledger_entries a JOIN ledger_entries b ON b.id = a.id + 1"
               "  WHERE b.time_s > ?1 OR b.time_s < a.time_s)",
               SQL_INTEGER(world->scheduler->now_s))),
           "a date lies ahead, or out of order");
    expect(world,
           !rows_take_integer(store_query(
               store,
               "SELECT 1 FROM ledger_entries e JOIN ledger_postings p ON entry_id = id"
               " WHERE kind = 'lapse' AND p.amount < 0 AND until_s > ?"
               " AND NOT EXISTS (SELECT 1 FROM ledger_entries WHERE key = 'lapse ' || e.id)",
               SQL_INTEGER(world->scheduler->now_s))),
           "credit has lapsed before its time");
}

void audit_end(struct world *world)
{
    struct store *store = world->scheduler->store;
    struct engine *engine = world->scheduler->engine;
    expect(world, !job_store_any_unfinished(store), "a job has not ended");
    for (int64_t id = 1; id < MOST_JOB_IDS; id++)
        if (world->jobs[id].script)
            audit_job(world, id);
    foreach_process (process, world)
        audit_run(world, process);
    expect(world,
           rows_take_integer(store_query(store, "SELECT count(*) FROM runs")) ==
               world->processes->len,
           "a run is stored that never took place");
    for (int32_t node = 0; node < engine_policy(engine)->node_count; node++) {
        struct node_view view = engine_view_node(engine, node);
        expect(world, !view.used.cores && !view.used.memory_mib && !resources_count(&view.used),
               "node %d is not idle", node + 1);
        expect(world, view.drained == world->is_drained[node], "a drain of node %d is lost",
               node + 1);
    }
    g_autofree char *text = site_policy_text(store);
    expect(world, g_strcmp0(text, world->policy_text) == 0, "a reload is lost");
    audit_bank(world);
    audit_dates(world);
    listener_audit(world);
    expect(world,
           !rows_take_integer(
               store_query(store, "SELECT (SELECT total(bytes) FROM user_bytes) + count(*) FROM "
                                  "submissions WHERE contents LIKE '%#!%'")),
           "a script has outlasted its job");
    expect(world, store_check(store, NULL), "the store cannot be read");
}
