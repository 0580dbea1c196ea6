#include "daemon/drivers/direct/processes.h"

#include "daemon/core/decisions.h"
#include "os/log.h"
#include "store/jobs.h"
#include "store/runs.h"

#include <inttypes.h>

/* The engine would start the job again at once, and the machine's store error will not be over yet.
 */
#define LAUNCH_RETRY_S 2

static void report_never_began(struct scheduler *scheduler, struct run_id id, int64_t due_s)
{
    struct run_report report = {id, due_s, .never_began = true};
    g_array_append_val(scheduler->reports, report);
}

void processes_ended(void *context, struct run_id id, const struct run_end *end)
{
    struct scheduler *scheduler = context;
    struct run_report report = {id, .end = *end};
    g_array_append_val(scheduler->reports, report);
}

static void adopt(struct scheduler *scheduler, const struct stored_job *job)
{
    struct run_id id = {job->id, job->progress.run_count};
    struct run_end end = {0};
    enum adoption found = launcher_adopt(scheduler->launcher, id, &end);
    if (found == ADOPTED_ENDED)
        processes_ended(scheduler, id, &end);
    else if (found == ADOPTED_NEVER_LAUNCHED)
        report_never_began(scheduler, id, 0);
}

bool processes_adopt(struct scheduler *scheduler, GError **error)
{
    g_autoptr(GArray) ids = job_store_unfinished(scheduler->store);
    for (unsigned i = 0; i < ids->len; i++) {
        g_autoptr(StoredJob) job = job_store_get(scheduler->store, g_array_index(ids, int64_t, i));
        if (job && job->state == JOB_RUNNING)
            adopt(scheduler, job);
    }
    /* The launcher clears away what was not adopted, so nothing may have gone unread. */
    if (!store_check(scheduler->store, error))
        return false;
    scheduler->is_adopting = true;
    return true;
}

static bool launch(struct scheduler *scheduler, int64_t job_id, GError **error)
{
    struct job_view view;
    g_autoptr(StoredJob) job = job_store_get(scheduler->store, job_id);
    if (!job || !engine_view_job(scheduler->engine, job_id, &view) || !view.run)
        return failure(error, "it is not stored as running");
    struct launch launch = {
        .job_id = job_id,
        .request = view.request,
        .uid = job->uid,
        .gid = job->gid,
        .policy = engine_policy(scheduler->engine),
        .run = view.run,
        .placement = view.placement,
    };
    g_autoptr(Submission) submission =
        job_store_submission(scheduler->store, job, &launch.task, error);
    launch.submission = submission;
    return submission && launcher_launch(scheduler->launcher, &launch, error);
}

bool processes_launch(struct scheduler *scheduler, struct run_id id)
{
    g_autoptr(GError) error = NULL;
    if (launch(scheduler, id.job_id, &error))
        return true;
    log_line("job %" PRId64 " could not be launched, and will be tried again: %s", id.job_id,
             error->message);
    report_never_began(scheduler, id, scheduler->now_s + LAUNCH_RETRY_S);
    return false;
}

static bool is_under_way(const struct scheduler *scheduler, struct run_id id)
{
    struct job_view view;
    return engine_view_job(scheduler->engine, id.job_id, &view) && view.run &&
           view.run->number == id.number;
}

static void apply_report(struct scheduler *scheduler, const struct run_report *report)
{
    /* The engine knows only the job, so old news would end a later run of it. */
    if (!is_under_way(scheduler, report->run))
        return;
    struct event event = {EVENT_START_FAILED, .job_id = report->run.job_id};
    if (report->never_began) {
        run_store_remove(scheduler->store, report->run);
    } else {
        run_store_set_exit(scheduler->store, report->run, &report->end);
        event.kind = EVENT_FINISH;
        event.outcome = report->end.outcome;
        /* The launcher read the wall clock, which the scheduler's may be ahead of. */
        event.end_s = MIN(report->end.end_s + clock_lead_s(&scheduler->clock), scheduler->now_s);
    }
    g_autoptr(GError) error = NULL;
    if (!decide(scheduler, event, &error))
        log_line("the end of job %" PRId64 " was not taken: %s", event.job_id, error->message);
}

static struct run_report *report_at(const struct scheduler *scheduler, unsigned index)
{
    return &g_array_index(scheduler->reports, struct run_report, index);
}

void processes_apply_reports(struct scheduler *scheduler)
{
    for (unsigned i = 0; i < scheduler->reports->len; i++)
        if (report_at(scheduler, i)->due_s <= scheduler->now_s)
            apply_report(scheduler, report_at(scheduler, i));
}

void processes_forget_reports(struct scheduler *scheduler)
{
    if (scheduler->is_adopting)
        launcher_ready(scheduler->launcher);
    scheduler->is_adopting = false;
    unsigned kept = 0;
    for (unsigned i = 0; i < scheduler->reports->len; i++) {
        const struct run_report *report = report_at(scheduler, i);
        if (report->due_s > scheduler->now_s)
            *report_at(scheduler, kept++) = *report;
        else if (!report->never_began)
            launcher_forget(scheduler->launcher, report->run);
    }
    g_array_set_size(scheduler->reports, kept);
}

int64_t processes_next_report_s(const struct scheduler *scheduler)
{
    int64_t next_s = TIME_NEVER;
    for (unsigned i = 0; i < scheduler->reports->len; i++)
        next_s = MIN(next_s, report_at(scheduler, i)->due_s);
    return next_s;
}
