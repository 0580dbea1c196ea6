#include "replay/schedule.h"

#include "formats/job_csv.h"

#define HEADER JOB_CSV_HEADER JOB_CSV_RUN_HEADER "charge,money,"

struct schedule {
    const struct policy *policy;
    const struct workload *workload;
    GString *text; /* the rows, in the order in which they came */
    GArray *rows;
};

struct row {
    int64_t job_id;
    size_t offset;
    size_t length;
};

struct schedule *schedule_new(const struct policy *policy, const struct workload *workload)
{
    struct schedule *schedule = g_new(struct schedule, 1);
    *schedule = (struct schedule){policy, workload, g_string_new(NULL),
                                  g_array_new(false, false, sizeof(struct row))};
    return schedule;
}

void schedule_free(struct schedule *schedule)
{
    if (!schedule)
        return;
    g_string_free(schedule->text, true);
    g_array_unref(schedule->rows);
    g_free(schedule);
}

/* `run_end` is NULL for a job that did not run. */
static void add_row(struct schedule *schedule, int64_t job_id, struct job_record *record,
                    enum reason reason, const struct action *run_end)
{
    GString *out = schedule->text;
    struct row row = {.job_id = job_id, .offset = out->len};
    job_csv_put_record(out, record, schedule->workload->origin_s);
    g_autofree char *nodes =
        run_end ? placement_node_list(schedule->policy, run_end->placement) : NULL;
    record->node_list = nodes;
    record->reason = reason_name(reason);
    record->billing = run_end ? run_end->run->amounts.billing : NOT_MEASURED;
    job_csv_put_run(out, record);
    job_csv_put_number(out, run_end ? units_to_number(run_end->ending.charge) : 0, run_end);
    job_csv_put_number(out, run_end ? run_end->ending.money : 0, run_end);
    job_csv_end_row(out, record);
    row.length = out->len - row.offset;
    g_array_append_val(schedule->rows, row);
}

/* The job as it was asked for, with no trace of how it ran in the history. */
static struct job_record unstarted(const struct schedule *schedule, int64_t job_id,
                                   enum job_state state, int64_t eligible_s)
{
    struct job_record record = workload_record(schedule->workload, (size_t)job_id - 1);
    job_record_forget_run(&record);
    record.eligible_s = eligible_s;
    record.state = state;
    return record;
}

void schedule_add(struct schedule *schedule, const struct action *action, int64_t eligible_s)
{
    enum job_state state = action->kind == ACTION_REFUSE ? JOB_REFUSED : action->state;
    const struct workload_job *job = workload_at(schedule->workload, (size_t)action->job_id - 1);
    if (job->ran_again && state == JOB_CANCELLED && action->run)
        state = job->state;
    struct job_record record = unstarted(schedule, action->job_id, state, eligible_s);
    const struct run *run = action->kind == ACTION_END ? action->run : NULL;
    if (action->kind == ACTION_END)
        record.end_s = action->ending.end_s;
    if (run) {
        record.request.account = run->account;
        record.request.partition = run->partition;
        record.request.qos = run->shown_qos;
        record.start_s = run->start_s;
        record.is_near_miss = run->is_near_miss;
        record.runtime_s = record.end_s - run->start_s;
        record.request.time_limit_s = run->time_limit_s;
        record.request.cpus = (int32_t)run->amounts.cpus;
        record.request.gpus = (int32_t)run->amounts.gpus;
        record.request.memory_mib = run->amounts.memory_mib;
        record.request.memory_basis = MEMORY_DEFAULT;
        record.request.cpu_per_core = false; /* `cpus` now counts every thread */
    }
    add_row(schedule, action->job_id, &record, action->reason, run ? action : NULL);
}

void schedule_add_pending(struct schedule *schedule, const struct job_view *job)
{
    struct job_record record = unstarted(schedule, job->id, JOB_PENDING, job->progress.eligible_s);
    record.request.account = job->account;
    record.request.partition = job->partition;
    record.request.qos = job->qos;
    record.request.time_limit_s = job->time_limit_s;
    add_row(schedule, job->id, &record, job->reason, NULL);
}

static int by_job(const void *a, const void *b)
{
    int64_t a_id = ((const struct row *)a)->job_id;
    int64_t b_id = ((const struct row *)b)->job_id;
    return (a_id > b_id) - (a_id < b_id);
}

void schedule_write(struct schedule *schedule, FILE *out)
{
    g_array_sort(schedule->rows, by_job); /* stable, so a job's runs stay in order */
    g_autoptr(GString) header = g_string_new(HEADER);
    job_csv_end_header(header);
    fputs(header->str, out);
    for (guint i = 0; i < schedule->rows->len; i++) {
        const struct row *row = &g_array_index(schedule->rows, struct row, i);
        fwrite(schedule->text->str + row->offset, 1, row->length, out);
    }
}
