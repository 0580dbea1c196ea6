/* Reading runs that have ended with sacct. */
#include "daemon/drivers/slurm/client/job.h"
#include "daemon/drivers/slurm/client/tool.h"
#include "model/run.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

// clang-format off
enum {
    LABEL, NUMBER, USER, UID, GID, NAME, ACCOUNT, PARTITION, QOS, STATE, STATUS, SUBMIT, START, END,
    ELAPSED, LIMIT, TOTALS, NODE_LIST, CPU_TIME, USAGE, COLUMN_COUNT,
};
// clang-format on

static const char format[] = "--format=JobID,JobIDRaw,User,UID,GID,JobName,Account,Partition,QOS,"
                             "State,ExitCode,Submit,Start,End,ElapsedRaw,Timelimit,AllocTRES,"
                             "NodeList,TotalCPU,TRESUsageInTot";

static struct external_job job_in(const char *const *row)
{
    const char *task = row[LABEL] ? strchr(row[LABEL], '_') : NULL;
    struct external_job job = {
        .uid = (uid_t)slurm_number(row[UID]),
        .gid = (gid_t)slurm_number(row[GID]),
        .user = row[USER] ? row[USER] : row[UID],
        .name = row[NAME],
        .restarts = -1,
        .cpu_s = NOT_MEASURED,
        .peak_memory_kib = NOT_MEASURED,
        .submit_s = slurm_instant(row[SUBMIT]),
        .eligible_s = TIME_NONE,
        .start_s = slurm_instant(row[START]),
        .end_s = slurm_instant(row[END]),
        .elapsed_s = slurm_number(row[ELAPSED]),
        .account = row[ACCOUNT],
        .partition = row[PARTITION],
        .qos = row[QOS],
        .time_limit_s = slurm_duration(row[LIMIT]),
        .may_requeue = true,
        .totals = row[TOTALS],
        .node_list = row[TOTALS] ? row[NODE_LIST] : NULL,
    };
    /* Tasks that never started share one row, as `7_[1-9]`. */
    slurm_job_set_ids(&job, slurm_number(row[NUMBER]), slurm_number(row[LABEL]),
                      task && g_ascii_isdigit(task[1]) ? task + 1 : NULL);
    slurm_job_set_state(&job, row[STATE]);
    /* After a change of size, 22.05 may give the first start. The change counts as a submission. */
    if (job.start_s != TIME_NONE && job.start_s < job.submit_s && job.submit_s < job.end_s)
        job.start_s = job.submit_s;
    job.was_resized = g_strcmp0(row[STATE], "RESIZING") == 0;
    /* One of no length has the start of the next, and would be taken for it. */
    if (job.was_resized && job.end_s > job.start_s)
        job.phase = PHASE_HAS_ENDED;
    slurm_job_set_exit(&job, row[STATUS]);
    slurm_job_set_held(&job);
    job.cpus = (int32_t)slurm_job_total(&job, "cpu");
    job.nodes = job.most_nodes = (int32_t)slurm_job_total(&job, "node");
    return job;
}

/* From `[D-][HH:]MM:SS[.mmm]`. */
static double cpu_time_in(const char *cell)
{
    const char *fraction = cell ? strchr(cell, '.') : NULL;
    g_autofree char *whole = cell ? g_strndup(cell, strcspn(cell, ".")) : NULL;
    int64_t whole_s = slurm_duration(whole);
    return whole_s == TIME_NEVER
               ? 0
               : (double)whole_s + (fraction ? g_ascii_strtod(fraction, NULL) : 0);
}

/* Of all the step's tasks together. A bare number is bytes. */
static int64_t memory_kib_in(const char *usage)
{
    static const char units[] = "KMGTP";
    g_autofree char *text = slurm_item(usage, ',', "mem");
    if (!text)
        return NOT_MEASURED;
    char *unit = NULL;
    double kib = g_ascii_strtod(text, &unit) / 1024;
    for (const char *at = *unit ? strchr(units, *unit) : NULL; at && at >= units; at--)
        kib *= 1024;
    return kib > 0 && kib < (double)INT64_MAX / 2 ? (int64_t)kib : NOT_MEASURED;
}

/* Slurm measures steps alone, and does not know which of their peaks fell together. */
static void add_step(struct external_job *job, const char *const *row)
{
    job->cpu_s = MAX(job->cpu_s, 0) + cpu_time_in(row[CPU_TIME]);
    int64_t memory_kib = memory_kib_in(row[USAGE]);
    job->peak_memory_kib = MAX(job->peak_memory_kib, memory_kib);
}

/* A run's steps follow its own row. */
static void add_runs(struct external_jobs *jobs, const struct slurm_table *table)
{
    struct external_job *last = NULL;
    for (unsigned i = 0; i < slurm_table_rows(table); i++) {
        const char *const *row = slurm_table_row(table, i);
        if (row[NUMBER] && strchr(row[NUMBER], '.')) {
            if (last && last->number == slurm_number(row[NUMBER]))
                add_step(last, row);
            continue;
        }
        struct external_job job = job_in(row);
        last = NULL;
        if (job.phase != PHASE_HAS_ENDED || job.end_s == TIME_NONE || job.number <= 0 || !job.user)
            continue;
        g_array_append_val(jobs->all, job);
        last = external_job_at(jobs, jobs->all->len - 1);
    }
}

struct external_jobs *slurm_accounts_read(int64_t from_s, int timeout_ms, GError **error)
{
    /* The token is in plain view here, but every job asked about had its last name before it was
     * made. Times are relative, as a local date is ambiguous when clocks go back. */
    struct slurm_token token = slurm_token_new();
    g_autofree char *delimiter = g_strconcat("--delimiter=", token.text, NULL);
    g_autofree char *from =
        g_strdup_printf("--starttime=now-%" PRId64, MAX(time(NULL) - from_s, 2));
    const char *const arguments[] = {"sacct",
                                     "-aDnp",
                                     "--local",
                                     "--noconvert",
                                     delimiter,
                                     from,
                                     "--endtime=now-1",
                                     format,
                                     "--state=CA,CD,F,TO,NF,PR,OOM,DL,BF,RQ,RS",
                                     NULL};
    g_auto(ToolAnswer) answer = {0};
    if (!slurm_tool_run(arguments, NULL, timeout_ms, &answer, error))
        return NULL;
    struct slurm_table *table =
        slurm_table_cut(g_steal_pointer(&answer.output), token.text, COLUMN_COUNT, error);
    if (!table)
        return NULL;
    struct external_jobs *jobs = external_jobs_new();
    external_jobs_keep(jobs, table, (GDestroyNotify)slurm_table_free);
    add_runs(jobs, table);
    external_jobs_sort_by_end(jobs);
    return jobs;
}
