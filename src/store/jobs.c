#include "store/jobs.h"

#include "formats/json_wire.h"
#include "formats/submission_json.h"
#include "model/gres.h"
#include "store/codec.h"

#include <inttypes.h>
#include <string.h>

void stored_job_free(struct stored_job *job)
{
    if (!job)
        return;
    char *texts[] = {job->user, job->name,   job->tag,    job->account, job->partition,
                     job->qos,  job->reason, job->detail, job->gres};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(job);
}

struct job_id_text stored_job_label(const struct stored_job *job)
{
    return job_id_format(job->id, job->task == NOT_A_TASK ? 0 : job->submission_id, job->task);
}

struct job_id_text job_store_label(struct store *store, int64_t id)
{
    g_autoptr(StoredJob) job = job_store_get(store, id);
    return job ? stored_job_label(job) : job_id_format(id, 0, 0);
}

void job_store_add_submission(struct store *store, int64_t id, const struct submission *submission,
                              struct array_task tasks)
{
    static const char *const large_fields[] = {"script", "arguments", "environment", "ulimits",
                                               "array"};
    g_autoptr(Json) outline = submission_to_json(submission);
    g_autoptr(Json) contents = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(large_fields); i++) {
        json_object_set(contents, large_fields[i], json_object_get(outline, large_fields[i]));
        json_object_del(outline, large_fields[i]);
    }
    g_autofree char *outline_text = json_to_text(outline);
    g_autofree char *contents_text = json_to_text(contents);
    store_remember_json(store, contents_text, contents);
    store_run(store, "INSERT INTO submissions VALUES (?, ?, ?, ?, ?, ?, ?)", SQL_INTEGER(id),
              SQL_INTEGER(tasks.count), SQL_INTEGER(tasks.min), SQL_INTEGER(tasks.max),
              SQL_INTEGER(tasks.step), SQL_TEXT(outline_text), SQL_TEXT(contents_text));
}

void job_store_remove_submission(struct store *store, int64_t id, int64_t last_job_id)
{
    store_run(store, "DELETE FROM submissions WHERE id = ?", SQL_INTEGER(id));
    store_run(store, "DELETE FROM jobs WHERE id BETWEEN ? AND ?", SQL_INTEGER(id),
              SQL_INTEGER(last_job_id));
}

static bool is_read(const json_t *json, int64_t job_id, GError **error)
{
    return json || failure(error, "job %" PRId64 " cannot be read from the database", job_id);
}

/* The JSON in the first column of the next row. */
static json_t *next_json(struct rows *rows, int64_t job_id, GError **error)
{
    const char *text = rows_next(rows) ? rows_text(rows, 0) : NULL;
    json_t *json = text ? json_parse(text, strlen(text)) : NULL;
    return is_read(json, job_id, error) ? json : NULL;
}

struct submission *job_store_outline(struct store *store, const struct stored_job *job,
                                     struct array_task *task, GError **error)
{
    g_autoptr(Rows) rows = store_query(
        store,
        "SELECT outline, task_count, task_min, task_max, task_step, updates"
        " FROM jobs JOIN submissions ON submissions.id = submission_id WHERE jobs.id = ?",
        SQL_INTEGER(job->id));
    g_autoptr(Json) json = next_json(rows, job->id, error);
    if (!json)
        return NULL;
    *task = (struct array_task){
        .array_id = job->task == NOT_A_TASK ? 0 : job->submission_id,
        .index = MAX(job->task, 0),
        .count = (int32_t)rows_integer(rows, 1),
        .min = (int32_t)rows_integer(rows, 2),
        .max = (int32_t)rows_integer(rows, 3),
        .step = (int32_t)rows_integer(rows, 4),
    };
    if (!rows_is_null(rows, 5))
        json_object_update_new(json, json_loads(rows_text(rows, 5), 0, NULL));
    g_autoptr(Submission) submission = submission_new();
    return submission_read_fields(submission, json, error) ? g_steal_pointer(&submission) : NULL;
}

struct submission *job_store_submission(struct store *store, const struct stored_job *job,
                                        struct array_task *task, GError **error)
{
    g_autoptr(Submission) submission = job_store_outline(store, job, task, error);
    g_autoptr(Rows) rows = store_query(store, "SELECT contents FROM submissions WHERE id = ?",
                                       SQL_INTEGER(job->submission_id));
    const json_t *json = rows_next(rows) ? store_parse_json(store, rows_text(rows, 0)) : NULL;
    if (!submission || !is_read(json, job->id, error) ||
        !submission_read_fields(submission, json, error))
        return NULL;
    return g_steal_pointer(&submission);
}

static char *request_text(const struct job_request *request)
{
    g_autoptr(Json) json = request_to_json(request);
    return json_to_text(json);
}

void job_store_add(struct store *store, const struct stored_job *job,
                   const struct job_request *request)
{
    g_autofree char *text = request_text(request);
    store_run(store,
              "INSERT INTO jobs (id, submission_id, task, uid, gid, user, name, tag, request,"
              "  account, cpus, state, submit_s, hold)"
              " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'PENDING', ?, ?)",
              SQL_INTEGER(job->id), SQL_INTEGER(job->submission_id), SQL_INTEGER(job->task),
              SQL_INTEGER(job->uid), SQL_INTEGER(job->gid), SQL_TEXT(request->user),
              SQL_TEXT(request->name), SQL_TEXT(job->tag), SQL_TEXT(text),
              SQL_TEXT(request->account), SQL_INTEGER(request->cpus),
              SQL_TIME(job->progress.submit_s), SQL_INTEGER(job->hold));
}

void job_store_update(struct store *store, int64_t id, const struct submission *updated)
{
    g_autoptr(Json) json = json_pack("{ss ss ss si sI sb}", "tag", updated->tag ? updated->tag : "",
                                     "comment", updated->comment ? updated->comment : "",
                                     "dependency", updated->dependency ? updated->dependency : "",
                                     "warning_signal", updated->warning.signal, "warning_before_s",
                                     (json_int_t)updated->warning.before_s, "warning_shell_only",
                                     updated->warning.shell_only);
    json_object_update_new(json, submission_size_to_json(updated));
    g_autofree char *updates = json_to_text(json);
    g_autofree char *request = request_text(&updated->request);
    store_run(store, "UPDATE jobs SET name = ?, tag = ?, request = ?, updates = ? WHERE id = ?",
              SQL_TEXT(updated->request.name), SQL_TEXT(updated->tag), SQL_TEXT(request),
              SQL_TEXT(updates), SQL_INTEGER(id));
}

void job_store_set_view(struct store *store, const struct job_view *view)
{
    const struct job_progress *progress = &view->progress;
    g_autofree char *gres =
        view->request.user ? gres_of_request(&view->request, view->amounts.nodes) : NULL;
    store_run(
        store,
        "UPDATE jobs SET account = ?, partition = ?, qos = ?, time_limit_s = ?, cpus = ?,"
        "  memory_mib = ?, gpus = ?, nodes = ?, billing = ?, state = ?, submit_s = ?,"
        "  eligible_s = ?, run_count = ?, stop_as = ?, end_s = NULL, reason = NULL,"
        "  detail = NULL, gres = ?, hold = CASE WHEN ? THEN max(hold, 1) ELSE 0 END WHERE id = ?",
        SQL_TEXT(view->account), SQL_TEXT(view->partition), SQL_TEXT(view->qos),
        SQL_INTEGER(view->time_limit_s), SQL_INTEGER(view->amounts.cpus),
        SQL_INTEGER(view->amounts.memory_mib), SQL_INTEGER(view->amounts.gpus),
        SQL_INTEGER(view->amounts.nodes), SQL_REAL(view->amounts.billing),
        SQL_TEXT(job_state_name(view->state)), SQL_TIME(progress->submit_s),
        SQL_TIME(progress->eligible_s), SQL_INTEGER(progress->run_count),
        SQL_TEXT(job_state_name(progress->stop_as)), SQL_TEXT(gres), SQL_INTEGER(progress->held),
        SQL_INTEGER(view->id));
}

void job_store_set_hold(struct store *store, int64_t id, enum authority hold)
{
    store_run(store, "UPDATE jobs SET hold = ? WHERE id = ?", SQL_INTEGER(hold), SQL_INTEGER(id));
}

void job_store_end(struct store *store, const struct action *end)
{
    store_run(store,
              "UPDATE jobs SET state = ?, reason = ?, detail = ?, end_s = ?, hold = 0,"
              "  stop_as = NULL, "
              "  run_count = (SELECT coalesce(max(number), 0) FROM runs WHERE job_id = jobs.id)"
              " WHERE id = ?",
              SQL_TEXT(job_state_name(end->state)), SQL_TEXT(reason_name(end->reason)),
              SQL_TEXT(end->detail), SQL_INTEGER(end->ending.end_s), SQL_INTEGER(end->job_id));
}

enum job_state job_state_in(const struct rows *rows, int column, enum job_state if_absent)
{
    const char *name = rows_text(rows, column);
    enum job_state state = if_absent;
    return name && job_state_parse(name, &state) ? state : if_absent;
}

struct amounts amounts_in(const struct rows *rows, int first)
{
    return (struct amounts){rows_integer(rows, first), rows_integer(rows, first + 1),
                            rows_integer(rows, first + 2), rows_integer(rows, first + 3),
                            rows_real(rows, first + 4)};
}

struct stored_job *job_store_get(struct store *store, int64_t id)
{
    g_autoptr(Rows) rows = store_query(
        store,
        "SELECT submission_id, task, uid, gid, user, name, tag, account, partition, qos,"
        "  time_limit_s, cpus, memory_mib, gpus, nodes, billing, state, reason, detail, submit_s,"
        "  eligible_s, hold, run_count, stop_as, end_s, gres FROM jobs WHERE id = ?",
        SQL_INTEGER(id));
    if (!rows_next(rows))
        return NULL;
    struct stored_job job = {
        .id = id,
        .submission_id = rows_integer(rows, 0),
        .task = (int32_t)rows_integer(rows, 1),
        .uid = (uid_t)rows_integer(rows, 2),
        .gid = (gid_t)rows_integer(rows, 3),
        .user = g_strdup(rows_text(rows, 4)),
        .name = g_strdup(rows_text(rows, 5)),
        .tag = g_strdup(rows_text(rows, 6)),
        .account = g_strdup(rows_text(rows, 7)),
        .partition = g_strdup(rows_text(rows, 8)),
        .qos = g_strdup(rows_text(rows, 9)),
        .time_limit_s = rows_time(rows, 10),
        .amounts = amounts_in(rows, 11),
        .state = job_state_in(rows, 16, JOB_PENDING),
        .reason = g_strdup(rows_text(rows, 17)),
        .detail = g_strdup(rows_text(rows, 18)),
        .progress.submit_s = rows_time(rows, 19),
        .progress.eligible_s = rows_time(rows, 20),
        .progress.held = rows_integer(rows, 21) != AUTHORITY_NONE,
        .hold = (enum authority)rows_integer(rows, 21),
        .progress.run_count = (int32_t)rows_integer(rows, 22),
        .progress.stop_as = job_state_in(rows, 23, JOB_PENDING),
        .end_s = rows_time(rows, 24),
        .gres = g_strdup(rows_text(rows, 25)),
    };
    return g_memdup2(&job, sizeof job);
}

struct job_request *job_store_request(struct store *store, int64_t id, GError **error)
{
    g_autoptr(Rows) rows =
        store_query(store, "SELECT request FROM jobs WHERE id = ?", SQL_INTEGER(id));
    g_autoptr(Json) json = next_json(rows, id, error);
    return json ? request_from_json(json, error) : NULL;
}

int64_t job_store_last_id(struct store *store)
{
    /* An array of Slurm's has a number that none of its tasks has. */
    return rows_take_integer(
        store_query(store,
                    "SELECT max(coalesce((SELECT max(id) FROM jobs WHERE id < ?), 0),"
                    " coalesce((SELECT max(id) FROM submissions WHERE id < ?), 0))",
                    SQL_INTEGER(FIRST_IMPORTED_ID), SQL_INTEGER(FIRST_IMPORTED_ID)));
}

/* The partial index needs the last term, and without `likely` SQLite seeks by that alone. */
int64_t job_store_find_task(struct store *store, int64_t array_id, int64_t index)
{
    return rows_take_integer(store_query(
        store, "SELECT id FROM jobs WHERE submission_id = ? AND task = ? AND likely(task >= 0)",
        SQL_INTEGER(array_id), SQL_INTEGER(index)));
}

struct rows *job_store_tasks_between(struct store *store, int64_t array_id, int32_t first,
                                     int32_t last)
{
    if (first > last)
        return store_query(store,
                           "SELECT task, id FROM jobs WHERE submission_id = ? AND task BETWEEN ?"
                           " AND ? AND likely(task >= 0) ORDER BY task DESC",
                           SQL_INTEGER(array_id), SQL_INTEGER(last), SQL_INTEGER(first));
    return store_query(store,
                       "SELECT task, id FROM jobs WHERE submission_id = ? AND task BETWEEN ? AND ?"
                       " AND likely(task >= 0) ORDER BY task",
                       SQL_INTEGER(array_id), SQL_INTEGER(first), SQL_INTEGER(last));
}

bool job_store_is_array(struct store *store, int64_t id)
{
    return rows_take_integer(
        store_query(store, "SELECT task_count FROM submissions WHERE id = ?", SQL_INTEGER(id)));
}

bool job_store_any_unfinished(struct store *store)
{
    return rows_take_integer(store_query(store, "SELECT id FROM jobs WHERE end_s IS NULL LIMIT 1"));
}

bool job_store_any_running(struct store *store)
{
    return rows_take_integer(store_query(
        store, "SELECT id FROM jobs WHERE end_s IS NULL AND state = 'RUNNING' LIMIT 1"));
}

GArray *job_store_unfinished(struct store *store)
{
    return rows_take_integers(store_query(
        store, "SELECT id FROM jobs INDEXED BY unfinished_jobs WHERE end_s IS NULL ORDER BY id"));
}

void job_store_index_ended_tasks(struct store *store)
{
    store_script(store, "CREATE INDEX ended_tasks ON jobs (submission_id, end_s)"
                        "  WHERE task >= 0 AND end_s IS NOT NULL;"
                        "CREATE INDEX failed_tasks ON jobs (submission_id)"
                        "  WHERE task >= 0 AND end_s IS NOT NULL AND state != 'COMPLETED'");
}

/* One that never ran counts as started at its end. */
#define ENDED_JOBS                                                                                 \
    "SELECT end_s, coalesce((SELECT max(start_s) FROM runs WHERE job_id = jobs.id), end_s),"       \
    "  state != 'COMPLETED' FROM jobs "

struct dependency_past job_store_past(struct store *store, int64_t target_id, bool whole_array)
{
    g_autoptr(Rows) rows =
        whole_array ? store_query(store,
                                  ENDED_JOBS "INDEXED BY ended_tasks WHERE submission_id = ?"
                                             " AND task >= 0 AND end_s IS NOT NULL"
                                             " ORDER BY end_s DESC",
                                  SQL_INTEGER(target_id))
                    : store_query(store, ENDED_JOBS "WHERE id = ? AND end_s IS NOT NULL",
                                  SQL_INTEGER(target_id));
    struct dependency_past past = {0};
    /* A task that had ended by the latest start so far did not start later. */
    while (rows_next(rows) && (!past.ended || rows_integer(rows, 0) > past.start_s))
        past = (struct dependency_past){true, rows_integer(rows, 2),
                                        MAX(past.start_s, rows_integer(rows, 1))};
    if (whole_array)
        past.failed = rows_take_integer(
            store_query(store,
                        "SELECT 1 FROM jobs INDEXED BY failed_tasks WHERE submission_id = ?"
                        " AND task >= 0 AND end_s IS NOT NULL AND state != 'COMPLETED'",
                        SQL_INTEGER(target_id)));
    return past;
}

/* Its tasks have the ids that follow its own, so neither of these two looks at them all. */
bool job_store_array_has_one_run(struct store *store, int64_t array_id)
{
    return rows_take_integer(store_query(
               store,
               "SELECT count(*) FROM (SELECT 1 FROM runs WHERE job_id > ?1 AND job_id <= ?1 +"
               " (SELECT task_count FROM submissions WHERE id = ?1) LIMIT 2)",
               SQL_INTEGER(array_id))) == 1;
}

bool job_store_array_is_unfinished(struct store *store, int64_t array_id)
{
    return rows_take_integer(store_query(store,
                                         "SELECT submission_id FROM jobs INDEXED BY unfinished_jobs"
                                         " WHERE id > ? AND end_s IS NULL ORDER BY id LIMIT 1",
                                         SQL_INTEGER(array_id))) == array_id;
}

bool job_store_array_has(struct store *store, int64_t array_id, const char *states)
{
    return rows_take_integer(store_query(store,
                                         "SELECT 1 FROM jobs WHERE submission_id = ? AND task >= 0"
                                         " AND instr(?, state) LIMIT 1",
                                         SQL_INTEGER(array_id), SQL_TEXT(states)));
}
