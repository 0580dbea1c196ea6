#include "daemon/core/mail/mail.h"

#include "base/text.h"
#include "store/jobs.h"

#include <string.h>

/* To sendmail, an address with `|` is a command and one with `/` a file. */
static bool is_plain_address(const char *list)
{
    return !list[strspn(list, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.@+,")];
}

/* A placeholder such as <your email> costs the mail, and not the job. */
const char *mail_warning(const struct submission *submission, bool has_sendmail)
{
    if (!submission->mail_events)
        return NULL;
    if (!has_sendmail)
        return "--mail-type: no mail can be sent, as the scheduler found no sendmail at its start";
    if (submission->mail_user && !is_plain_address(submission->mail_user))
        return "--mail-user: no mail will be sent, as that is not a plain address";
    return submission->mail_events & MAIL_UNSUPPORTED
               ? "--mail-type: mail is sent only for BEGIN, END, FAIL, REQUEUE, TIME_LIMIT and "
                 "INVALID_DEPEND"
               : NULL;
}

static int32_t events_of(const struct action *action)
{
    if (action->kind == ACTION_START)
        return MAIL_BEGIN;
    if (action->ending.requeued)
        return MAIL_REQUEUE;
    bool is_lost = action->reason == REASON_DEPENDENCY_NEVER_SATISFIED;
    bool has_failed = action->state != JOB_COMPLETED && action->state != JOB_CANCELLED;
    return MAIL_END | (has_failed ? MAIL_FAIL : 0) | (is_lost ? MAIL_INVALID_DEPEND : 0) |
           (action->state == JOB_TIMEOUT ? MAIL_TIME_LIMIT : 0);
}

/* An array begins with its first run, and ends with its last task. */
static int32_t events_of_array(struct store *store, const struct action *action)
{
    int64_t array_id = action->request->array_id;
    if (action->kind == ACTION_START)
        return job_store_array_has_one_run(store, array_id) ? MAIL_BEGIN : 0;
    if (action->ending.requeued || job_store_array_is_unfinished(store, array_id))
        return 0;
    return MAIL_END |
           (job_store_array_has(store, array_id, "FAILED,OUT_OF_MEMORY,NODE_FAIL") ? MAIL_FAIL
                                                                                   : 0) |
           (job_store_array_has(store, array_id, "TIMEOUT") ? MAIL_FAIL | MAIL_TIME_LIMIT : 0);
}

static char *describe(const struct action *action, int32_t events, bool of_array)
{
    if (events & (MAIL_BEGIN | MAIL_REQUEUE))
        return g_strdup(events & MAIL_BEGIN ? "Began" : "Requeued");
    const char *verb = events & MAIL_FAIL ? "Failed" : "Ended";
    if (of_array || !action->run)
        return g_strconcat(verb, of_array ? NULL : ", ", job_state_name(action->state), NULL);
    return g_strdup_printf("%s, Run time %s, %s", verb,
                           duration_format(run_elapsed_s(action->run, action->ending.end_s)).text,
                           job_state_name(action->state));
}

/* NULL for a job that has ended before its submission was stored. */
static struct submission *outline_of(struct store *store, int64_t job_id)
{
    struct array_task task;
    g_autoptr(StoredJob) job = job_store_get(store, job_id);
    return job ? job_store_outline(store, job, &task, NULL) : NULL;
}

struct letter {
    const char *address;
    const char *user;
    const char *job;
    const char *job_name; /* may be NULL */
    const char *what;
    const char *first_lines;
};

static char *message_of(const struct letter *letter)
{
    g_autofree char *name = text_printable(letter->job_name ? letter->job_name : "");
    return g_strdup_printf(
        "To: %s\nSubject: mete Job_id=%s Name=%s %s\nAuto-Submitted: auto-generated\n"
        "MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\n\n"
        "%sOn %s, `mete show %s` says more of this job of %s.\n",
        letter->address, letter->job, name, letter->what, letter->first_lines, g_get_host_name(),
        letter->job, letter->user);
}

char *mail_about(struct store *store, const struct action *action)
{
    const struct job_request *request = action->request;
    if ((action->kind != ACTION_START && action->kind != ACTION_END) || !request)
        return NULL;
    g_autoptr(Submission) submission = outline_of(store, action->job_id);
    if (!submission || !submission->mail_events)
        return NULL;
    bool of_array = request->array_id && !(submission->mail_events & MAIL_ARRAY_TASKS);
    int32_t events = of_array ? events_of_array(store, action) : events_of(action);
    const char *address = submission->mail_user ? submission->mail_user : request->user;
    if (!(events & submission->mail_events) || !is_plain_address(address))
        return NULL;
    struct job_id_text label =
        of_array ? job_id_format(request->array_id, 0, 0)
                 : job_id_format(action->job_id, request->array_id, request->array_index);
    g_autofree char *what = describe(action, events, of_array);
    return message_of(
        &(struct letter){address, request->user, label.text, request->name, what, ""});
}

char *mail_to_owner(struct store *store, const struct stored_job *job, const char *what,
                    const char *sentence)
{
    g_autoptr(Submission) submission = outline_of(store, job->id);
    bool names_address =
        submission && submission->mail_user && is_plain_address(submission->mail_user);
    const char *address = names_address ? submission->mail_user : job->user;
    g_autofree char *lines = g_strconcat("Your ", sentence, ".\n", NULL);
    struct job_id_text label = stored_job_label(job);
    struct letter letter = {address, job->user, label.text, job->name, what, lines};
    return is_plain_address(address) ? message_of(&letter) : NULL;
}
