/* `crontab` gives the {text} of a user's table and the state of its {lines}. `set-crontab` takes
 * {text} and {lines}, each {number, times, submission}; with no text it removes the table. Either
 * is for the caller, or for operators the user {uid}. */
#include "daemon/api/crontab_requests.h"

#include "daemon/api/handlers.h"
#include "formats/cron_times.h"
#include "formats/crontab.h"
#include "formats/json_wire.h"
#include "formats/submission_json.h"
#include "os/log.h"
#include "store/crontabs.h"

#include <inttypes.h>
#include <string.h>

#define RETRY_S MINUTE_S
#define LINES_A_ROUND 20
#define STORED_MAX_BYTES (2 << 20)

/* The arguments of `submit` or `quote` for the line's next job. */
static json_t *next_job(struct scheduler *scheduler, const struct cron_line *line, GError **error)
{
    struct cron_times times;
    g_autoptr(Json) json = json_parse(line->submission, strlen(line->submission));
    g_autoptr(Submission) submission =
        cron_times_parse(line->times, &times, error) ? submission_from_json(json, error) : NULL;
    if (!submission)
        return NULL;
    if (submission->array || submission->terminal.client_pid || submission->request.begin_s ||
        submission->request.deadline_s) {
        (void)failure(error, "a recurring job cannot have --array, --begin, --deadline or --pty");
        return NULL;
    }
    submission->request.begin_s =
        cron_times_next_s(&times, scheduler->now_s - clock_lead_s(&scheduler->clock),
                          engine_policy(scheduler->engine)->zone);
    return json_pack("{so}", "submission", submission_to_json(submission));
}

static json_t *call_for_line(struct scheduler *scheduler, const struct caller *caller,
                             const char *name, const struct cron_line *line, GError **error)
{
    g_autoptr(Json) arguments = next_job(scheduler, line, error);
    if (!arguments)
        return NULL;
    struct reply reply = api_call(scheduler, caller, name, arguments);
    json_t *result = g_steal_pointer(&reply.result);
    if (!result)
        (void)failure(error, "%s", reply.error->message);
    reply_release(&reply);
    return result;
}

static void submit_line(struct scheduler *scheduler, struct cron_line *line)
{
    g_autoptr(GError) error = NULL;
    struct caller caller = api_caller(scheduler, line->uid, line->gid);
    g_autoptr(Json) reply = call_for_line(scheduler, &caller, "submit", line, &error);
    if (error && !line->problem)
        log_line("line %" PRId64 " of the scrontab of %s is tried again each minute: %s",
                 line->number, caller.user, error->message);
    g_free(line->problem);
    line->problem = error ? g_strdup(error->message) : NULL;
    line->job_id = json_integer_at(reply, "id");
    line->due_s = scheduler->now_s + RETRY_S;
    crontab_store_update_line(scheduler->store, line);
}

void crontabs_submit_due(struct scheduler *scheduler)
{
    /* A new engine follows a start, or a commit that has failed and undone what was done here. */
    bool is_due = scheduler->crontabs_due_s <= scheduler->now_s ||
                  scheduler->crontabs_restore_count != scheduler->restore_count;
    if (!is_due || scheduler->store_error)
        return;
    g_autoptr(GPtrArray) lines =
        crontab_store_due_lines(scheduler->store, scheduler->now_s, LINES_A_ROUND);
    for (guint i = 0; i < lines->len; i++)
        submit_line(scheduler, lines->pdata[i]);
    scheduler->crontabs_due_s = crontab_store_next_due_s(scheduler->store);
    scheduler->crontabs_restore_count = scheduler->restore_count;
}

static bool find_owner(const struct request *request, uid_t *uid, GError **error)
{
    const json_t *named = json_object_get(request->arguments, "uid");
    *uid = named ? (uid_t)json_integer_value(named) : request->caller->uid;
    if (request->scheduler->driver->ops->is_external)
        return failure(error, "the jobs are another scheduler's; use its own commands");
    return *uid == request->caller->uid || request->by_operator ||
           failure_as(error, CODE_DENIED, NULL,
                      "permission denied: only an operator may reach another user's table");
}

static json_t *show_crontab(struct request *request, GError **error)
{
    uid_t uid = 0;
    if (!find_owner(request, &uid, error))
        return NULL;
    g_autofree char *text = crontab_store_text(request->store, uid);
    g_autoptr(GPtrArray) lines = crontab_store_lines(request->store, uid);
    json_t *list = json_array();
    for (guint i = 0; i < lines->len; i++) {
        const struct cron_line *line = lines->pdata[i];
        json_array_append_new(list, json_pack("{sI sb so}", "number", (json_int_t)line->number,
                                              "disabled", line->is_disabled, "problem",
                                              json_text(line->problem)));
    }
    return json_pack("{ss* so}", "text", text, "lines", list);
}

/* Its `submission` is the caller's to free. */
static struct cron_line line_from(const struct request *request, const json_t *json)
{
    const char *times = json_text_at(json, "times");
    const json_t *submission = json_object_get(json, "submission");
    return (struct cron_line){request->caller->uid, request->caller->gid,
                              json_integer_at(json, "number"), (char *)(times ? times : ""),
                              json_is_object(submission) ? json_to_text(submission)
                                                         : g_strdup("{}")};
}

static bool check_lines(struct request *request, const json_t *lines, GError **error)
{
    if (json_array_size(lines) > CRONTAB_MAX_ENTRIES ||
        json_dumpb(request->arguments, NULL, 0, JSON_COMPACT) > STORED_MAX_BYTES)
        return failure_as(error, CODE_TOO_LARGE, NULL,
                          "a table can have %d commands, which with their variables come to %d MiB",
                          CRONTAB_MAX_ENTRIES, STORED_MAX_BYTES >> 20);
    for (size_t i = 0; i < json_array_size(lines); i++) {
        struct cron_line line = line_from(request, json_array_get(lines, i));
        g_autoptr(Json) quote =
            call_for_line(request->scheduler, request->caller, "quote", &line, error);
        g_free(line.submission);
        if (!quote) {
            g_prefix_error(error, "line %" PRId64 ": ", line.number);
            return false;
        }
    }
    return true;
}

/* Returns its id if it runs, and so is left to end. */
static int64_t withdraw_job(struct request *request, const struct cron_line *line)
{
    struct job_view view;
    if (!engine_view_terms(request->engine, line->job_id, &view))
        return 0;
    if (view.run)
        return line->job_id;
    request_apply(request, (struct event){EVENT_CANCEL, .job_id = line->job_id}, NULL);
    return 0;
}

/* The last line of its script. Free with g_free. */
static char *command_of(const struct cron_line *line)
{
    g_autoptr(Json) json = json_parse(line->submission, strlen(line->submission));
    g_autofree char *script = g_strdup(json_text_at(json, "script"));
    return script ? g_strdup(strrchr(g_strchomp(script), '\n')) : NULL;
}

/* A line that has kept its command waits for its running job, so that two never run at once. */
static int64_t job_carried_over(const GPtrArray *old_lines, const struct cron_line *line)
{
    g_autofree char *command = command_of(line);
    for (guint i = 0; i < old_lines->len; i++) {
        struct cron_line *old = old_lines->pdata[i];
        g_autofree char *old_command = old->job_id ? command_of(old) : NULL;
        if (!old_command || g_strcmp0(command, old_command) != 0)
            continue;
        int64_t job_id = old->job_id;
        old->job_id = 0;
        return job_id;
    }
    return 0;
}

static json_t *set_crontab(struct request *request, GError **error)
{
    uid_t uid = 0;
    const char *text = json_text_at(request->arguments, "text");
    const json_t *lines = text ? json_object_get(request->arguments, "lines") : NULL;
    if (!find_owner(request, &uid, error))
        return NULL;
    if (text && uid != request->caller->uid) {
        (void)failure_as(
            error, CODE_DENIED, NULL,
            "permission denied: only its own user may write a table, as its jobs run as them");
        return NULL;
    }
    if (!check_lines(request, lines, error))
        return NULL;
    g_autoptr(GPtrArray) old_lines = crontab_store_lines(request->store, uid);
    crontab_store_replace(request->store, uid, text);
    for (guint i = 0; i < old_lines->len; i++) {
        struct cron_line *old = old_lines->pdata[i];
        old->job_id = withdraw_job(request, old);
    }
    for (size_t i = 0; i < json_array_size(lines); i++) {
        struct cron_line line = line_from(request, json_array_get(lines, i));
        line.job_id = job_carried_over(old_lines, &line);
        crontab_store_add_line(request->store, &line);
        g_free(line.submission);
    }
    request->scheduler->crontabs_due_s = 0;
    return json_object();
}

const struct request_type crontab_requests[] = {
    {"crontab", show_crontab},
    {"set-crontab", set_crontab, REQUEST_WRITES},
    {0},
};
