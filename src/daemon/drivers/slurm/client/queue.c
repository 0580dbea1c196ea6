/* Reading the controller's jobs with squeue. */
#include "daemon/drivers/slurm/client/job.h"

#include "base/text.h"
#include "daemon/drivers/slurm/client/gate.h"
#include "formats/slurm/licenses.h"
#include "model/error_code.h"

#include <string.h>
#include <time.h>

/* Those from NAME on make up a job's request. */
// clang-format off
enum {
    NUMBER, ARRAY, TASK, HET_LEADER, USER, UID, GID, STATE, REASON, PRIORITY, RESTARTS, STATUS,
    SUBMIT, START, END, ELAPSED, RESIZED, NODE_LIST, ANNOTATION, DIRECTORY, OUTPUT, ERRORS,
    NAME, WCKEY, COMMENT, ELIGIBLE, ACCOUNT, PARTITION, QOS, RESERVATION, FEATURES, LICENSES,
    REQUIRED, DEPENDENCY, LIMIT, NICE, REQUEUE, BATCH, SHARING, THREADS, CPUS, NODES,
    MOST_NODES, TASKS, LEAST_CPUS, MEMORY, TOTALS, NODE_GRES, JOB_GRES, TASK_GRES, MEMORY_PER_GPU,
    CPUS_PER_GPU, SOCKET_GRES, SOCKETS, PREFERRED, TMP, TASK_CPUS, NODE_TASKS, LEAST_TIME,
    COLUMN_COUNT,
};

static const char *const fields[COLUMN_COUNT] = {
    [NUMBER] = "JobID", [ARRAY] = "ArrayJobID", [TASK] = "ArrayTaskID", [HET_LEADER] = "HetJobID",
    [USER] = "UserName", [UID] = "UserID", [GID] = "GroupID", [STATE] = "State",
    [REASON] = "Reason", [PRIORITY] = "PriorityLong", [RESTARTS] = "RestartCnt",
    [STATUS] = "exit_code", [SUBMIT] = "SubmitTime", [START] = "StartTime", [END] = "EndTime",
    [ELAPSED] = "TimeUsed", [NODE_LIST] = "NodeList", [ANNOTATION] = "admin_comment",
    [DIRECTORY] = "WorkDir", [OUTPUT] = "STDOUT", [ERRORS] = "STDERR", [NAME] = "Name",
    [WCKEY] = "WCKey", [COMMENT] = "Comment", [ELIGIBLE] = "EligibleTime", [ACCOUNT] = "Account",
    [PARTITION] = "Partition", [QOS] = "QOS", [RESERVATION] = "Reservation",
    [FEATURES] = "Feature", [LICENSES] = "Licenses", [REQUIRED] = "ReqNodes",
    [DEPENDENCY] = "Dependency", [LIMIT] = "TimeLimit", [NICE] = "Nice", [REQUEUE] = "Requeue",
    [BATCH] = "BatchFlag",
    [SHARING] = "OverSubscribe", [THREADS] = "Threads", [CPUS] = "NumCPUs", [NODES] = "NumNodes",
    [MOST_NODES] = "MaxNodes", [TASKS] = "NumTasks", [LEAST_CPUS] = "MinCpus",
    [MEMORY] = "MinMemory", [TOTALS] = "tres-alloc", [NODE_GRES] = "tres-per-node",
    [JOB_GRES] = "tres-per-job", [TASK_GRES] = "tres-per-task", [MEMORY_PER_GPU] = "mem-per-tres",
    [CPUS_PER_GPU] = "cpus-per-tres", [SOCKET_GRES] = "tres-per-socket", [SOCKETS] = "Sockets",
    [PREFERRED] = "Prefer", [TMP] = "MinTmpDisk", [TASK_CPUS] = "cpus-per-task",
    [NODE_TASKS] = "NTPerNode", [RESIZED] = "ResizeTime", [LEAST_TIME] = "MinTime",
};
// clang-format on

/* What only the `%` codes give, and for an array only as a whole. */
enum {
    EXTRA_ARRAY,
    EXTRA_TASKS,
    EXTRA_EXCLUDED,
    EXTRA_COUNT
};
static const char *const extra_codes[] = {"%F", "%K", "%x"};

static int32_t count_in(const char *cell)
{
    int64_t count = slurm_number(cell);
    return (int32_t)CLAMP(count, -INT32_MAX, INT32_MAX);
}

/* It holds until the job is given other licences. */
static const char *choice_in(const char *comment, const char *licenses)
{
    const char *mark = comment && licenses ? strstr(comment, GATE_CHOICE_MARK) : NULL;
    if (!mark || slurm_gate_count_in(licenses) == GATE_COUNT_AFTER_NEW_LICENSES)
        return NULL;
    const char *choice = mark + strlen(GATE_CHOICE_MARK);
    g_autofree char *item = slurm_licenses_read(licenses, NULL, LICENSES_GATE);
    g_autofree char *list = g_strdelimit(g_strdelimit(g_strdup(choice), "|", ','), "*=", ':');
    return text_list_has(list, item) ? choice : NULL;
}

static void read_request(struct external_job *job, const char *const *row)
{
    job->name = row[NAME];
    /* A wckey that Slurm gave by default begins with a star. */
    job->tag = row[WCKEY] && row[WCKEY][0] != '*' ? row[WCKEY] : row[COMMENT];
    job->eligible_s = slurm_instant(row[ELIGIBLE]);
    job->account = row[ACCOUNT];
    job->partition = row[PARTITION];
    job->qos = row[QOS];
    job->reservation = row[RESERVATION];
    job->features = row[FEATURES];
    job->licenses = row[LICENSES];
    job->license_choice = choice_in(row[ANNOTATION], row[LICENSES]);
    job->required_nodes = row[REQUIRED];
    job->dependency = row[DEPENDENCY];
    job->time_limit_s = slurm_duration(row[LIMIT]);
    job->least_time_s = slurm_duration(row[LEAST_TIME]);
    job->named_no_time = row[ANNOTATION] && strstr(row[ANNOTATION], GATE_NO_TIME_MARK);
    job->nice = count_in(row[NICE]);
    job->preferred_features = row[PREFERRED];
    job->gate_count = slurm_gate_count_in(row[LICENSES]);
    job->is_batch = slurm_number(row[BATCH]) != 0;
    job->may_requeue = slurm_number(row[REQUEUE]) != 0 && job->is_batch;
    job->sockets_per_node = count_in(row[SOCKETS]);
    job->tmp_mib = slurm_size_mib(row[TMP]);
    job->gres_per_socket = row[SOCKET_GRES];
    job->one_thread_per_core = slurm_number(row[THREADS]) == 1;
    job->cpus = count_in(row[CPUS]);
    job->nodes = count_in(row[NODES]);
    job->most_nodes = count_in(row[MOST_NODES]);
    job->tasks = count_in(row[TASKS]);
    job->tasks_per_node = count_in(row[NODE_TASKS]);
    job->cpus_per_task = count_in(row[TASK_CPUS]);
    job->least_cpus_per_node = count_in(row[LEAST_CPUS]);
    job->least_memory_mib = slurm_size_mib(row[MEMORY]);
    job->totals = row[TOTALS];
    job->gres_per_node = row[NODE_GRES];
    job->gres_per_job = row[JOB_GRES];
    job->gres_per_task = row[TASK_GRES];
    job->memory_per_gpu = row[MEMORY_PER_GPU];
    job->cpus_per_gpu = row[CPUS_PER_GPU];
    for (int column = NAME; column < COLUMN_COUNT; column++)
        job->fingerprint = fingerprint_add(job->fingerprint, row[column]);
    job->fingerprint = fingerprint_add(job->fingerprint, job->license_choice);
}

static const char *sharing_field(int release)
{
    return release >= SLURM_EXCLUSIVE_RELEASE ? "Exclusive" : fields[SHARING];
}

static bool read_sharing(struct external_job *job, const char *word, int release)
{
    bool is_new = release >= SLURM_EXCLUSIVE_RELEASE;
    if (!word)
        return false;
    job->exclusive = text_list_has(is_new ? "NODE,TOPO" : "NO,TOPO", word);
    job->shuns_others = text_list_has("USER,MCS,TOPO", word);
    return job->exclusive || job->shuns_others || text_list_has(is_new ? "NO" : "OK,YES", word);
}

static struct external_job job_in(struct external_jobs *jobs, const char *const *row, int release)
{
    struct external_job job = {
        .throttle = -1,
        .het_leader = slurm_number(row[HET_LEADER]),
        .uid = (uid_t)slurm_number(row[UID]),
        .gid = (gid_t)slurm_number(row[GID]),
        .user = row[USER] ? row[USER] : row[UID],
        .directory = row[DIRECTORY],
        .output = row[OUTPUT],
        .error = row[ERRORS],
        .admin_comment = row[ANNOTATION],
        .reason = row[REASON],
        .priority = slurm_number(row[PRIORITY]),
        .restarts = count_in(row[RESTARTS]),
        .submit_s = slurm_instant(row[SUBMIT]),
        .start_s = slurm_instant(row[START]),
        .end_s = slurm_instant(row[END]),
        .elapsed_s = slurm_duration(row[ELAPSED]),
        .was_resized = row[RESIZED] != NULL,
        .node_list = row[NODE_LIST],
    };
    slurm_job_set_ids(&job, slurm_number(row[NUMBER]), slurm_number(row[ARRAY]), row[TASK]);
    slurm_job_set_state(&job, row[STATE]);
    /* In the queue, this word means that it is on its way back to waiting. */
    if (job.outcome == JOB_REQUEUED)
        job.phase = PHASE_LEAVES;
    read_request(&job, row);
    slurm_job_set_held(&job);
    if (job.priority == 0)
        job.hold = reason_named(job.reason) == REASON_HELD_BY_USER ? REASON_HELD_BY_USER
                                                                   : REASON_HELD_BY_ADMIN;
    /* A requeue counts as a new submission. */
    job.last_outcome = JOB_REQUEUED;
    job.last_end_s = job.submit_s;
    if (!read_sharing(&job, row[SHARING], release))
        external_jobs_note_unknown(jobs, &job, sharing_field(release), row[SHARING]);
    if (!slurm_job_set_exit(&job, row[STATUS]))
        external_jobs_note_unknown(jobs, &job, fields[STATUS], row[STATUS]);
    if (job.phase == PHASE_UNKNOWN)
        external_jobs_note_unknown(jobs, &job, fields[STATE], row[STATE]);
    return job;
}

/* From `1-9%3`. A single task shows none, whether or not its array has one. */
static int32_t throttle_in(const char *tasks)
{
    if (!tasks || !strpbrk(tasks, "%,-"))
        return -1;
    return strchr(tasks, '%') ? count_in(strchr(tasks, '%') + 1) : 0;
}

/* squeue merges such tasks into their array's line, and then leaves out the throttle. */
static GHashTable *arrays_with_split_waiting_tasks(const struct external_jobs *jobs, unsigned first)
{
    GHashTable *arrays = g_hash_table_new(NULL, NULL);
    for (unsigned i = first; i < jobs->all->len; i++) {
        const struct external_job *job = external_job_at(jobs, i);
        if (job->phase == PHASE_WAITS && job->array_id && job->number != job->array_id)
            g_hash_table_add(arrays, GSIZE_TO_POINTER(job->array_id));
    }
    return arrays;
}

static void add_extras(struct external_jobs *jobs, unsigned first, const struct slurm_table *extras)
{
    g_autoptr(GHashTable) merged = arrays_with_split_waiting_tasks(jobs, first);
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < slurm_table_rows(extras); i++) {
        const char *const *row = slurm_table_row(extras, i);
        void *key = GSIZE_TO_POINTER(slurm_number(row[EXTRA_ARRAY]));
        if (throttle_in(row[EXTRA_TASKS]) > 0 || !g_hash_table_contains(rows, key))
            g_hash_table_insert(rows, key, (void *)row);
    }
    for (unsigned i = first; i < jobs->all->len; i++) {
        struct external_job *job = external_job_at(jobs, i);
        const char *const *row =
            g_hash_table_lookup(rows, GSIZE_TO_POINTER(job->array_id ? job->array_id : job->id));
        if (!row)
            continue;
        job->excluded_nodes = row[EXTRA_EXCLUDED];
        job->throttle = throttle_in(row[EXTRA_TASKS]);
        if (job->throttle == 0 && g_hash_table_contains(merged, GSIZE_TO_POINTER(job->array_id)))
            job->throttle = -1;
        job->fingerprint =
            fingerprint_add(job->fingerprint + (guint64)job->throttle, job->excluded_nodes);
    }
}

/* `filter` is one more argument, or NULL. */
static bool add_listed(struct external_jobs *jobs, const char *filter, int release, GError **error)
{
    const char *const every_task[] = {"squeue", "-ahr", "--local", "--states=all", filter, NULL};
    const char *const waiting[] = {"squeue", "-ah", "--local", "--states=PD", filter, NULL};
    const char *asked[COLUMN_COUNT];
    memcpy((void *)asked, (const void *)fields, sizeof asked);
    asked[SHARING] = sharing_field(release);
    int64_t read_s = time(NULL);
    int64_t read_us = g_get_monotonic_time();
    struct slurm_table *table = slurm_table_ask(every_task, asked, COLUMN_COUNT, error);
    if (!table)
        return false;
    external_jobs_keep(jobs, table, (GDestroyNotify)slurm_table_free);
    unsigned first = jobs->all->len;
    bool any_waits = false;
    for (unsigned i = 0; i < slurm_table_rows(table); i++) {
        struct external_job job = job_in(jobs, slurm_table_row(table, i), release);
        job.read_s = read_s;
        job.read_us = read_us;
        any_waits |= job.phase == PHASE_WAITS;
        if (job.number > 0 && job.user)
            g_array_append_val(jobs->all, job);
    }
    if (!any_waits)
        return true;
    struct slurm_table *extras = slurm_table_ask(waiting, extra_codes, EXTRA_COUNT, error);
    if (!extras)
        return false;
    external_jobs_keep(jobs, extras, (GDestroyNotify)slurm_table_free);
    add_extras(jobs, first, extras);
    return true;
}

struct external_jobs *slurm_queue_read(int release, GError **error)
{
    g_autoptr(ExternalJobs) jobs = external_jobs_new();
    if (!add_listed(jobs, NULL, release, error))
        return NULL;
    external_jobs_sort_by_arrival(jobs);
    return g_steal_pointer(&jobs);
}

bool slurm_queue_read_one(struct external_jobs *jobs, const char *label, int release,
                          GError **error)
{
    g_autofree char *filter = g_strconcat("--jobs=", label, NULL);
    g_autoptr(GError) cause = NULL;
    if (add_listed(jobs, filter, release, &cause) || error_is(cause, CODE_NO_SUCH_JOB))
        return true;
    g_propagate_error(error, g_steal_pointer(&cause));
    return false;
}
