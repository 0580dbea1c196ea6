#include "store/records.h"

#include "base/size.h"
#include "store/codec.h"
#include "store/imports.h"
#include "store/ledger.h"
#include "store/runs.h"

#include <inttypes.h>
#include <math.h>

/* Plain ids and those of Slurm's tasks each rise with job_arrival, so this merges two ranges. */
GArray *record_store_arrivals(struct store *store, int64_t id, int64_t count)
{
    int64_t first_plain_id = id >= TASK_ID_BASE ? job_id_number(id) + 1 : id;
    return rows_take_integers(store_query(
        store,
        "SELECT id FROM"
        " (SELECT * FROM (SELECT id, id << ?1 AS arrival FROM jobs WHERE id >= ?3 AND id < ?2"
        "   ORDER BY id LIMIT ?5)"
        "  UNION ALL"
        "  SELECT * FROM (SELECT id, id - ?2 FROM jobs WHERE id >= ?2 + ?4 ORDER BY id LIMIT ?5))"
        " ORDER BY arrival, id LIMIT ?5",
        SQL_INTEGER(TASK_INDEX_BITS), SQL_INTEGER(TASK_ID_BASE), SQL_INTEGER(first_plain_id),
        SQL_INTEGER(job_arrival(id)), SQL_INTEGER(count)));
}

static void append_dependency(GString *out, struct store *store,
                              const struct dependency *dependency)
{
    g_string_append(out, dependency_kind_name(dependency->kind));
    if (dependency->kind == AFTER_NAMESAKES)
        return;
    g_autoptr(StoredJob) target =
        dependency->whole_array ? NULL : job_store_get(store, dependency->target_id);
    g_string_append_printf(out, ":%s",
                           target ? stored_job_label(target).text
                                  : job_id_format(dependency->target_id, 0, 0).text);
    if (dependency->delay_s)
        g_string_append_printf(out, "+%" PRId64, dependency->delay_s / MINUTE_S);
}

/* NULL if it has none. Free with g_free. */
static char *dependency_text(struct store *store, const struct job_request *request)
{
    GString *out = g_string_new(NULL);
    for (int32_t i = 0; i < request->dependency_count; i++) {
        if (i > 0)
            g_string_append_c(out, request->any_dependency_suffices ? '?' : ',');
        append_dependency(out, store, &request->dependencies[i]);
    }
    return g_string_free(out, out->len == 0);
}

static bool is_interactive(struct store *store, const struct stored_job *job)
{
    struct array_task task;
    g_autoptr(Submission) outline = job_store_outline(store, job, &task, NULL);
    return outline && outline->terminal.client_pid != 0;
}

/* A job that asked for no limit and got none goes on asking for none: another policy may differ. */
static void set_terms(struct job_request *request, const char *account, const char *partition,
                      const char *qos, int64_t time_limit_s)
{
    request->account = account ? account : request->account;
    request->partition = partition ? partition : request->partition;
    request->qos = qos ? qos : request->qos;
    if (time_limit_s > 0 && time_limit_s < TIME_NEVER)
        request->time_limit_s = time_limit_s;
}

static void add_run(struct job_record *record, const struct stored_run *stored, int64_t now_s)
{
    const struct run *run = &stored->run;
    set_terms(&record->request, run->account, run->partition, run->shown_qos, run->time_limit_s);
    record->start_s = run->start_s;
    record->end_s = stored->end_s;
    record->runtime_s = run_elapsed_s(run, stored->end_s == TIME_NONE ? now_s : stored->end_s);
    record->state = stored->state;
    record->allocated_cpus = (int32_t)run->amounts.cpus;
    record->allocated_gpus = (int32_t)run->amounts.gpus;
    record->allocated_nodes = (int32_t)run->amounts.nodes;
    record->allocated_memory_mib = run->amounts.memory_mib;
    record->node_list = stored->node_list && *stored->node_list ? stored->node_list : NULL;
    record->billing = run->amounts.billing;
    record->is_near_miss = run->is_near_miss;
    if (stored->end_s == TIME_NONE)
        return;
    record->exit_code = stored->exit_code;
    record->cpu_time_s = stored->cpu_s;
    if (stored->peak_memory_kib != NOT_MEASURED)
        record->peak_memory_mib = (double)stored->peak_memory_kib / KIB_PER_MIB;
}

/* Only the ledger names a currency. The run itself has its money, whether or not anybody paid. */
static struct run_cost cost_of_run(struct store *store, int64_t job_id,
                                   const struct stored_run *stored, int64_t runtime_s)
{
    const struct run *run = &stored->run;
    if (stored->end_s == TIME_NONE)
        return (struct run_cost){
            units_to_number(cost_of_time(run->amounts.billing, run->charge_factor, runtime_s)),
            NAN};
    struct run_cost cost = {units_to_number(stored->charge)};
    cost.money_per_unit = cost.units > 0 ? stored->money / cost.units : 0;
    if (run->payment != PAYMENT_NONE)
        ledger_price_run(store, job_id, run->number, &cost);
    return cost;
}

/* Returns whether there was any. */
static bool pass_on_runs(struct store *store, const struct stored_job *job,
                         const struct job_record *unstarted, int64_t now_s, record_sink *sink,
                         void *context)
{
    bool ran = false;
    for (int32_t number = 1; number <= job->progress.run_count; number++) {
        g_autoptr(StoredRun) run = run_store_get(store, (struct run_id){job->id, number});
        if (!run)
            continue;
        struct job_record record = *unstarted;
        add_run(&record, run, now_s);
        g_autoptr(Json) imported =
            job_was_imported(job) ? import_store_recall(store, job->id, &run->run, &record) : NULL;
        (void)imported; /* it holds the record's text */
        /* Only the last time that a job became eligible is stored. */
        if (number < job->progress.run_count || job_record_interrupted(&record))
            record.eligible_s = record.eligible_s <= record.start_s ? record.eligible_s : TIME_NONE;
        job_record_complete(&record);
        struct run_cost cost = cost_of_run(store, job->id, run, MAX(0, record.runtime_s));
        sink(context, &record, &cost);
        ran = true;
    }
    return ran;
}

void record_store_each_run(struct store *store, const struct stored_job *job, int64_t now_s,
                           record_sink *sink, void *context)
{
    g_autofree struct job_request *request = job_store_request(store, job->id, NULL);
    g_autofree char *dependency = request ? dependency_text(store, request) : NULL;
    struct job_id_text label = stored_job_label(job);
    struct job_record record = job_record_blank();
    record.request = request ? *request
                             : (struct job_request){.name = job->name,
                                                    .user = job->user,
                                                    .cpus = (int32_t)job->amounts.cpus};
    record.request.dependencies = NULL;
    record.request.dependency_count = 0;
    record.id = label.text;
    record.dependency = dependency;
    record.tag = job->tag;
    if (reason_named(job->reason) != REASON_NONE && !job_was_imported(job))
        record.reason = job->reason;
    record.submit_s = job->progress.submit_s;
    record.eligible_s = job->progress.eligible_s;
    record.from_mete = request && !job_was_imported(job);
    record.interactive = record.from_mete && is_interactive(store, job);
    if (pass_on_runs(store, job, &record, now_s, sink, context))
        return;
    set_terms(&record.request, job->account, job->partition, job->qos, job->time_limit_s);
    record.state = job->state;
    record.end_s = job->end_s;
    sink(context, &record, &(struct run_cost){0});
}
