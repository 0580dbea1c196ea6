#include "store/imports.h"

#include "base/size.h"
#include "base/text.h"
#include "formats/record_json.h"
#include "model/run_sample.h"
#include "store/cluster.h"
#include "store/run_samples.h"
#include "store/runs.h"

#include <inttypes.h>

/* What Slurm's `15` or `15_3` is here; an id of 0 for any other text. */
static struct stored_job job_named(const char *label)
{
    g_auto(GStrv) parts = g_strsplit(label ? label : "", "_", 2);
    int64_t number = 0;
    int64_t index = NOT_A_TASK;
    if (!parts[0] || !text_to_integer(parts[0], 1, UINT32_MAX >> 2, &number, NULL) ||
        (parts[1] && !text_to_integer(parts[1], 0, (1 << TASK_INDEX_BITS) - 1, &index, NULL)))
        return (struct stored_job){0};
    return (struct stored_job){parts[1] ? job_id_of_task(number, (int32_t)index) : number, number,
                               (int32_t)index};
}

static bool is_new(struct store *store, const struct job_record *record, int64_t own_id)
{
    g_autofree char *key =
        g_strdup_printf("%" PRId64 " %s %s", record->start_s, record->request.user, record->id);
    if (rows_take_integer(
            store_query(store,
                        "SELECT EXISTS (SELECT 1 FROM imported_runs WHERE run = ?) OR EXISTS"
                        " (SELECT 1 FROM runs WHERE job_id = ? AND (start_s = ? OR end_s = ?))",
                        SQL_TEXT(key), SQL_INTEGER(own_id), SQL_INTEGER(record->start_s),
                        SQL_INTEGER(record->end_s))))
        return false;
    store_run(store, "INSERT INTO imported_runs VALUES (?)", SQL_TEXT(key));
    return true;
}

bool job_was_imported(const struct stored_job *job)
{
    return reason_named(job->reason) == REASON_IMPORTED;
}

/* A further run of an imported job joins it; *earlier_runs then says how many it has. */
static bool may_keep_id(struct store *store, const struct stored_job *job, const char *user,
                        int32_t *earlier_runs)
{
    g_autoptr(StoredJob) holder = job_store_get(store, job->id);
    if (!holder)
        return true;
    if (!job_was_imported(holder) || g_strcmp0(holder->user, user) != 0)
        return false;
    *earlier_runs = holder->progress.run_count;
    return true;
}

static struct stored_job spare_job(struct store *store)
{
    int64_t last_id = rows_take_integer(
        store_query(store, "SELECT max(id) FROM jobs WHERE id < ?", SQL_INTEGER(TASK_ID_BASE)));
    int64_t id = MAX(last_id + 1, FIRST_IMPORTED_ID);
    return (struct stored_job){id, id, NOT_A_TASK};
}

static void add_job(struct store *store, struct stored_job *job, const struct job_record *record)
{
    g_autoptr(Submission) submission = submission_new();
    submission->directory = submission->submit_directory = "/";
    submission->request = record->request;
    /* The ids that a dependency names may be others here, so only its effect is kept. */
    if (record->dependency)
        submission->request.begin_s =
            record->eligible_s != TIME_NONE ? record->eligible_s : record->start_s;
    job->tag = (char *)record->tag;
    job_store_add(store, job, &submission->request);
    if (job->task != NOT_A_TASK && !job_store_is_array(store, job->submission_id))
        job_store_add_submission(store, job->submission_id, submission,
                                 (struct array_task){.count = 1});
}

static struct run run_in(const struct job_record *record, const json_t *price, int32_t number)
{
    const struct job_request *request = &record->request;
    return (struct run){
        .number = number,
        .start_s = record->start_s,
        .time_limit_s = request->time_limit_s ? request->time_limit_s : TIME_NEVER,
        .account = request->account,
        .partition = request->partition,
        .qos = request->qos,
        .shown_qos = request->qos,
        .amounts = {.cpus = record->allocated_cpus,
                    .memory_mib = record->allocated_memory_mib,
                    .gpus = record->allocated_gpus,
                    .nodes = record->allocated_nodes,
                    .billing = json_number_at(price, "policy_billing")},
        .usage_factor = json_number_at(price, "usage_factor"),
    };
}

/* The members of a record that a run of mete's own has no column for, or always knows. */
static const char *const rest_keys[] = {"allocated_gpu_type", "reason",   "billing",
                                        "energy_j",           "gpu_util", "exit_code",
                                        "nodes_are_least"};

static void keep_the_rest(struct store *store, struct run_id id, const struct job_record *record)
{
    g_autoptr(Json) whole = record_to_json(record);
    g_autoptr(Json) rest = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(rest_keys); i++)
        if (json_object_get(whole, rest_keys[i]))
            json_object_set(rest, rest_keys[i], json_object_get(whole, rest_keys[i]));
    g_autofree char *text = json_to_text(rest);
    store_run(
        store,
        "UPDATE runs SET node_list = coalesce(?, ''), imported = ? WHERE job_id = ? AND number = ?",
        SQL_TEXT(record->node_list), SQL_TEXT(text), SQL_INTEGER(id.job_id),
        SQL_INTEGER(id.number));
}

json_t *import_store_recall(struct store *store, int64_t job_id, const struct run *run,
                            struct job_record *record)
{
    g_autoptr(Rows) rows = store_query(
        store, "SELECT coalesce(imported, '{}') FROM runs WHERE job_id = ? AND number = ?",
        SQL_INTEGER(job_id), SQL_INTEGER(run->number));
    json_t *json = rows_next(rows) ? json_loads(rows_text(rows, 0), 0, NULL) : NULL;
    struct job_record rest = record_from_json(json);
    record->allocated_gpu_type = rest.allocated_gpu_type;
    record->reason = rest.reason;
    record->billing = rest.billing;
    record->energy_j = rest.energy_j;
    record->gpu_util = rest.gpu_util;
    record->exit_code = rest.exit_code;
    record->nodes_are_least = rest.nodes_are_least;
    record->imported_usage_rate = run->amounts.billing * run->usage_factor;
    return json;
}

static struct run_sample run_sample_of(const struct job_record *record)
{
    int64_t limit_s = record->request.time_limit_s;
    return (struct run_sample){
        .user = record->request.user,
        .name_family = name_family_of(record->request.name),
        .cpus = record->request.cpus,
        .gpus = record->request.gpus,
        .state = record->state,
        .limit_s = limit_s ? limit_s : TIME_NEVER,
        .wait_s = MAX(record->start_s - MAX(record->eligible_s, record->submit_s), 0),
        .run_s = record->end_s - record->start_s,
        .end_s = record->end_s};
}

static void add_ended_run(struct store *store, const struct stored_job *job, const struct run *run,
                          const struct job_record *record)
{
    g_autofree char *detail = g_strdup_printf("it was job %s of an imported history", record->id);
    struct action action = {.job_id = job->id,
                            .run = run,
                            .placement = &(struct placement){0},
                            .state = record->state,
                            .reason = REASON_IMPORTED,
                            .detail = detail,
                            .ending.end_s = record->end_s};
    job_store_set_view(store, &(struct job_view){.id = job->id,
                                                 .progress = job->progress,
                                                 .account = run->account,
                                                 .partition = run->partition,
                                                 .qos = run->qos,
                                                 .time_limit_s = run->time_limit_s,
                                                 .amounts = run->amounts});
    run_store_add(store, NULL, &action);
    struct run_end end = {.exit_code = MAX(record->exit_code, 0),
                          .peak_memory_kib = NOT_MEASURED,
                          .cpu_s = record->cpu_time_s};
    if (record->peak_memory_mib >= 0)
        end.peak_memory_kib = (int64_t)(record->peak_memory_mib * KIB_PER_MIB);
    run_store_set_exit(store, (struct run_id){job->id, run->number}, &end);
    keep_the_rest(store, (struct run_id){job->id, run->number}, record);
    run_store_end(store, &action);
    job_store_end(store, &action);
}

bool import_store_run(struct store *store, const json_t *run, int64_t next_slurm_id,
                      struct usage_record *usage)
{
    struct job_record record = record_from_json(run);
    job_record_complete(&record);
    const char *user = record.request.user;
    struct stored_job job = job_named(record.id);
    if (!is_new(store, &record, job.id))
        return false;
    int32_t earlier_runs = 0;
    if (!job.id || job.submission_id >= next_slurm_id ||
        !may_keep_id(store, &job, user, &earlier_runs))
        job = spare_job(store);
    job.uid = (uid_t)json_integer_at(run, "uid");
    job.progress.submit_s = record.submit_s;
    job.progress.eligible_s = record.eligible_s != TIME_NONE ? record.eligible_s : record.submit_s;
    if (earlier_runs == 0)
        add_job(store, &job, &record);
    struct run terms = run_in(&record, run, earlier_runs + 1);
    add_ended_run(store, &job, &terms, &record);
    *usage = (struct usage_record){terms.account, user, record.start_s, record.end_s,
                                   terms.amounts.billing * terms.usage_factor};
    cluster_store_add_usage(store, usage);
    return true;
}

bool import_store_run_sample(struct store *store, const json_t *run, struct run_sample *run_sample)
{
    struct job_record record = record_from_json(run);
    *run_sample = run_sample_of(&record);
    g_autofree char *key =
        g_strdup_printf("sample %" PRId64 " %s %s", record.start_s, record.request.user, record.id);
    if (rows_take_integer(store_query(
            store, "SELECT EXISTS (SELECT 1 FROM imported_runs WHERE run = ?)", SQL_TEXT(key))) ||
        run_sample_store_has_later(store, run_sample))
        return false;
    store_run(store, "INSERT INTO imported_runs VALUES (?)", SQL_TEXT(key));
    run_sample_store_add(store, run_sample);
    return true;
}
