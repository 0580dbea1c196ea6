/* Changes to jobs: `cancel`, `signal`, `hold`, `release`, `requeue`, `suspend`, `resume` and
 * `update`. Each takes {jobs}, a list of ids, and goes on past those that it cannot change. The
 * reply is {problems, notes, status, done, resume}: `done` ids are finished with, and the rest are
 * for another request, with `resume` as {resume} if the next is an array that has been changed in
 * part. A problem or a note is {job, cause, message}. */
#include "daemon/api/changes/job_requeue.h"
#include "daemon/api/changes/job_update.h"
#include "daemon/api/handlers.h"
#include "daemon/api/job_ids.h"
#include "daemon/api/pages.h"
#include "daemon/core/scheduler.h"
#include "store/intakes.h"

#include <signal.h>
#include <string.h>

/* Much of a change's cost comes after it, when the round writes the tasks' rows. */
#define MOST_IN_A_PIECE 400

struct change {
    bool (*apply)(struct request *request, const struct stored_job *job, GError **error);
    unsigned states;      /* a bit for each that it applies to; ENDED for all final ones */
    bool is_moot_at_end;  /* a job that has ended is then no problem */
    const char *only_for; /* completes "only a job that ..." */
    bool keeps_from_starting;
    bool spares_running_tasks; /* unless one is named by itself */
    bool spares_ended_tasks;   /* of a whole array in which some have yet to end */
};

enum {
    WAITS = 1 << 0,
    RUNS = 1 << 1,
    ENDED = 1 << 2,
};

static unsigned state_bit(const struct stored_job *job)
{
    if (job->end_s != TIME_NONE)
        return ENDED;
    return job->state == JOB_RUNNING ? RUNS : WAITS;
}

static void add_line(json_t *reply, const char *list, const char *job, const char *cause,
                     const char *message)
{
    json_array_append_new(json_object_get(reply, list),
                          json_pack("{so ss so}", "job", json_text(job), "cause", cause, "message",
                                    json_text(message)));
}

/* How far the change of a long array has got. */
struct place {
    bool has_begun;
    bool has_applied;
    bool spares_ended;
    int32_t next_index;
};

/* The client gives it back as it is. 0 stands for the beginning. */
static json_int_t place_to_number(struct place place)
{
    return place.has_begun + 2 * place.has_applied + 4 * place.spares_ended +
           8 * (json_int_t)place.next_index;
}

static struct place place_of_number(json_int_t number)
{
    return (struct place){number & 1, number & 2, number & 4,
                          (int32_t)CLAMP(number / 8, 0, INT32_MAX)};
}

/* A change that keeps tasks from starting goes from the last to the first, so that between its
 * pieces the runs that it has stopped do not make room for tasks that it has yet to reach. The
 * part has one task more than a piece, to tell where the next begins. */
static struct task_part part_at(const struct change *change, struct place place)
{
    int32_t beginning = change->keeps_from_starting ? INT32_MAX : 0;
    return (struct task_part){place.has_begun ? place.next_index : beginning,
                              change->keeps_from_starting, MOST_IN_A_PIECE + 1};
}

static const char *cause_of_failure(struct request *request, const struct stored_job *job,
                                    const GError *error)
{
    bool is_denied = job_authority(request, job) < job->hold ||
                     (job->state == JOB_RUNNING && error_is(error, CODE_DENIED));
    return is_denied ? "denied" : "refused";
}

static bool spares_ended_tasks(const struct request *request, const struct change *change,
                               const struct job_selection *selection, const char *text)
{
    return change->spares_ended_tasks && selection->array_id && !strchr(text, '[') &&
           job_store_array_is_unfinished(request->store, selection->array_id);
}

static unsigned states_to_change(const struct change *change, const struct job_selection *selection,
                                 bool spares_ended)
{
    bool spares_running = change->spares_running_tasks && selection->array_id;
    return change->states & ~(spares_ended ? ENDED : 0U) & ~(spares_running ? RUNS : 0U);
}

/* In an array it passes over the tasks that the change is not for, and stops at a failure.
 * A long one is changed a piece a request, and *place then says where to go on from. */
static bool change_selection(struct request *request, const struct change *change, const char *text,
                             struct place *place, json_t *reply, const char **cause, GError **error)
{
    struct place from = *place;
    *place = (struct place){0};
    *cause = "unknown";
    int64_t began_us = g_get_monotonic_time();
    g_autoptr(JobSelection) selection =
        job_selection_new_part(request->store, text, part_at(change, from), error);
    if (!selection)
        return false;
    bool spares_ended =
        from.has_begun ? from.spares_ended : spares_ended_tasks(request, change, selection, text);
    unsigned states = states_to_change(change, selection, spares_ended);
    bool applied = from.has_applied;
    enum job_state other_state = JOB_PENDING;
    for (size_t i = 0; i < selection->ids->len; i++) {
        g_autoptr(StoredJob) job = job_store_get(request->store, job_selection_id(selection, i));
        if (!job)
            continue;
        if (i == MOST_IN_A_PIECE || page_is_full(began_us, i)) {
            *place = (struct place){true, applied, spares_ended, job->task};
            return true;
        }
        *cause = "denied";
        if (job_authority(request, job) == AUTHORITY_NONE)
            return failure_as(error, CODE_DENIED, text, "permission denied: job %s belongs to %s",
                              text, job->user);
        *cause = "refused";
        if (i == 0 && intake_store_has(request->store, job->submission_id))
            return failure(error, "job %s is still being submitted; try again in a moment", text);
        other_state = job->state;
        if (!(states & state_bit(job)))
            continue;
        if (!change->apply(request, job, error)) {
            *cause = cause_of_failure(request, job, *error);
            g_prefix_error(error, "job %s: ", stored_job_label(job).text);
            return false;
        }
        applied = true;
    }
    if (applied)
        return true;
    *cause = other_state == JOB_PENDING || other_state == JOB_RUNNING ? "state" : "ended";
    if (!change->is_moot_at_end)
        return failure(error, "job %s is %s; only a job that %s", text, job_state_name(other_state),
                       change->only_for);
    g_autofree char *note = g_strdup_printf("job %s has already ended", text);
    add_line(reply, "notes", text, *cause, note);
    return true;
}

/* It leaves the rest of a long list to another request, so as not to hold others up. */
static json_t *change_jobs(struct request *request, const struct change *change)
{
    const json_t *texts = json_object_get(request->arguments, "jobs");
    json_t *reply = json_pack("{s[] s[] si}", "problems", "notes", "status", 0);
    int64_t deadline_us = g_get_monotonic_time() + USER_ALLOWANCE_US;
    size_t done = 0;
    struct place place = place_of_number(json_integer_at(request->arguments, "resume"));
    while (done < json_array_size(texts) && (done == 0 || g_get_monotonic_time() < deadline_us)) {
        g_autoptr(GError) problem = NULL;
        const char *text = json_string_value(json_array_get(texts, done));
        const char *cause = NULL;
        if (!change_selection(request, change, text, &place, reply, &cause, &problem)) {
            add_line(reply, "problems", text, cause, problem->message);
            json_object_set_new(reply, "status", json_integer(error_exit_status(problem)));
        }
        if (place.has_begun)
            break;
        done++;
    }
    json_object_set_new(reply, "resume", json_integer(place_to_number(place)));
    json_object_set_new(reply, "done", json_integer((json_int_t)done));
    return reply;
}

static bool cancel_job(struct request *request, const struct stored_job *job, GError **error)
{
    return request_apply(request, (struct event){EVENT_CANCEL, .job_id = job->id}, error);
}

static bool signal_job(struct request *request, const struct stored_job *job, GError **error)
{
    int64_t number = json_integer_at(request->arguments, "signal");
    if (number < 1 || number >= NSIG)
        return usage_failure(error, "there is no such signal");
    driver_signal(request->scheduler->driver, (struct run_id){job->id, job->progress.run_count},
                  (int32_t)number, json_flag_at(request->arguments, "shell_only"));
    return true;
}

static bool hold_job(struct request *request, const struct stored_job *job, GError **error)
{
    if (!request_apply(request, (struct event){EVENT_HOLD, .job_id = job->id, .held = true}, error))
        return false;
    bool is_own = job->uid == request->caller->uid;
    enum authority authority = is_own ? AUTHORITY_OWNER : job_authority(request, job);
    job_store_set_hold(request->store, job->id, MAX(job->hold, authority));
    return true;
}

static bool release_job(struct request *request, const struct stored_job *job, GError **error)
{
    if (job_authority(request, job) < job->hold)
        return failure_as(error, CODE_DENIED, stored_job_label(job).text,
                          "permission denied: it was held by %s, who must release it",
                          job->hold == AUTHORITY_OPERATOR ? "an operator" : "a coordinator");
    if (!request_apply(request, (struct event){EVENT_HOLD, .job_id = job->id}, error))
        return false;
    job_store_set_hold(request->store, job->id, AUTHORITY_NONE);
    return true;
}

static bool requeue_job(struct request *request, const struct stored_job *job, GError **error)
{
    return job_requeue(request, job, error) &&
           (!json_flag_at(request->arguments, "hold") || hold_job(request, job, error));
}

static bool suspend_run(struct request *request, const struct stored_job *job, bool suspends,
                        GError **error)
{
    if (!request->scheduler->driver->ops->suspend)
        return failure(error, "it runs under another scheduler; change it there");
    if (!request->by_operator)
        return failure_as(error, CODE_DENIED, stored_job_label(job).text,
                          "permission denied: only an operator may suspend or resume a job");
    struct job_view view;
    /* So that an array is changed whole, whatever was done to single tasks. */
    if (job->task != NOT_A_TASK && engine_view_terms(request->engine, job->id, &view) && view.run &&
        suspends == (view.run->suspended_at_s != 0))
        return true;
    return request_apply(request,
                         (struct event){EVENT_SUSPEND, .job_id = job->id, .held = suspends}, error);
}

static bool suspend_job(struct request *request, const struct stored_job *job, GError **error)
{
    return suspend_run(request, job, true, error);
}

static bool resume_job(struct request *request, const struct stored_job *job, GError **error)
{
    return suspend_run(request, job, false, error);
}

static json_t *cancel(struct request *request, GError **error G_GNUC_UNUSED)
{
    return change_jobs(
        request, &(struct change){cancel_job, WAITS | RUNS, true, .keeps_from_starting = true});
}

static json_t *send_signal(struct request *request, GError **error G_GNUC_UNUSED)
{
    return change_jobs(request, &(struct change){signal_job, RUNS, false, "runs takes a signal"});
}

static json_t *hold(struct request *request, GError **error G_GNUC_UNUSED)
{
    return change_jobs(request,
                       &(struct change){hold_job, WAITS, false, "waits can be held", true});
}

static json_t *release(struct request *request, GError **error G_GNUC_UNUSED)
{
    return change_jobs(request,
                       &(struct change){release_job, WAITS, false, "waits can be released"});
}

static json_t *requeue(struct request *request, GError **error G_GNUC_UNUSED)
{
    return change_jobs(request, &(struct change){requeue_job, RUNS | ENDED, false,
                                                 "runs or has ended can be requeued",
                                                 .spares_ended_tasks = true});
}

static json_t *suspend(struct request *request, GError **error G_GNUC_UNUSED)
{
    return change_jobs(request,
                       &(struct change){suspend_job, RUNS, false, "runs can be suspended"});
}

static json_t *resume_jobs(struct request *request, GError **error G_GNUC_UNUSED)
{
    return change_jobs(request,
                       &(struct change){resume_job, RUNS, false, "is suspended can be resumed"});
}

static json_t *update(struct request *request, GError **error G_GNUC_UNUSED)
{
    return change_jobs(request,
                       &(struct change){job_update, WAITS | RUNS, false, "waits can be updated",
                                        .spares_running_tasks = true});
}

/* A signal changes nothing that is stored, so it still reaches a job that is filling the disk. */
const struct request_type job_change_requests[] = {
    {"cancel", cancel, REQUEST_WRITES},
    {"signal", send_signal},
    {"hold", hold, REQUEST_WRITES},
    {"release", release, REQUEST_WRITES},
    {"requeue", requeue, REQUEST_WRITES},
    {"suspend", suspend, REQUEST_WRITES},
    {"resume", resume_jobs, REQUEST_WRITES},
    {"update", update, REQUEST_WRITES},
    {0},
};
