#include "daemon/drivers/direct/driver.h"

#include "base/size.h"
#include "daemon/core/custody.h"
#include "daemon/core/decisions.h"
#include "daemon/drivers/direct/idle_gpus.h"
#include "daemon/drivers/direct/local/local.h"
#include "os/log.h"
#include "store/jobs.h"
#include "store/notices.h"
#include "store/runs.h"

#include <inttypes.h>

/* The engine would start the job again at once, and what ails the machine will not be over yet. */
#define LAUNCH_RETRY_S 2
/* A start is dated by its round, in whole seconds, and so a little before the launch. */
#define END_SLACK_S 2

/* News of a run. It is applied in every round until one of them commits. */
struct run_report {
    struct run_id run;
    int64_t due_s;
    bool never_began;
    struct run_end end;
};

struct direct {
    struct driver driver;
    struct scheduler *scheduler;
    struct launcher *launcher;
    struct idle_gpus *idle_gpus;
    GArray *reports;  /* struct run_report */
    bool is_adopting; /* the launcher is yet to clear away what was not adopted */
    char *problem;    /* with the last launch */
};

static void report_never_began(struct direct *direct, struct run_id id, int64_t due_s)
{
    struct run_report report = {id, due_s, .never_began = true};
    g_array_append_val(direct->reports, report);
}

static void note_end(void *context, struct run_id id, const struct run_end *end)
{
    struct direct *direct = context;
    struct run_report report = {id, .end = *end};
    g_array_append_val(direct->reports, report);
}

/* TIME_NONE if its length is not known. */
static int64_t measured_end_s(int64_t start_s, const struct run_end *end)
{
    return end->run_ms ? start_s + end->run_ms / 1000 : TIME_NONE;
}

/* After a reboot, a run's own length may be all that shows how much time has passed. */
static void reach_end(struct scheduler *scheduler, struct run_id id, const struct run_end *end)
{
    g_autoptr(StoredRun) run = run_store_get(scheduler->store, id);
    if (run && end->run_ms)
        clock_reach(&scheduler->clock, measured_end_s(run->run.start_s, end));
    scheduler->now_s = clock_now_s(&scheduler->clock);
}

static void adopt(struct direct *direct, const struct stored_job *job)
{
    struct run_id id = {job->id, job->progress.run_count};
    struct run_end end = {0};
    enum adoption found = launcher_adopt(direct->launcher, id, &end);
    if (found == ADOPTED_UNRECORDED &&
        custody_suspects_launch(direct->scheduler, id, direct->launcher->has_lost_records)) {
        log_line("the record of job %" PRId64 " is missing from the spool", id.job_id);
        found = ADOPTED_ENDED;
        end = (struct run_end){JOB_FAILED, 1, .run_ms = 1,
                               .detail = "The job ran, but its record was deleted from the "
                                         "spool, so nobody knows how it ended."};
    }
    if (found == ADOPTED_ENDED) {
        reach_end(direct->scheduler, id, &end);
        note_end(direct, id, &end);
    } else if (found != ADOPTED_RUNNING) {
        report_never_began(direct, id, 0);
    } else {
        /* The last scheduler may have stored a change and not passed it on. */
        launcher_set_limit(direct->launcher, id, job->time_limit_s);
        g_autoptr(StoredRun) run = run_store_get(direct->scheduler->store, id);
        launcher_suspend(direct->launcher, id, run && run->run.suspended_at_s);
        idle_gpus_watch(direct->idle_gpus, id);
    }
}

static bool recover(struct driver *driver, GError **error)
{
    struct direct *direct = (struct direct *)driver;
    g_autoptr(GArray) ids = job_store_unfinished(direct->scheduler->store);
    for (unsigned i = 0; i < ids->len; i++) {
        g_autoptr(StoredJob) job =
            job_store_get(direct->scheduler->store, g_array_index(ids, int64_t, i));
        if (job && job->state == JOB_RUNNING)
            adopt(direct, job);
    }
    /* The launcher clears away what was not adopted, so nothing may have gone unread. */
    if (!store_check(direct->scheduler->store, error))
        return false;
    direct->is_adopting = true;
    return true;
}

static bool launch(struct direct *direct, int64_t job_id, GError **error)
{
    struct scheduler *scheduler = direct->scheduler;
    struct job_view view;
    g_autoptr(StoredJob) job = job_store_get(scheduler->store, job_id);
    if (!job || !engine_view_job(scheduler->engine, job_id, &view) || !view.run)
        return failure(error, "it is not stored as running");
    struct launch launch = {
        .job_id = job_id,
        .request = &view.request,
        .uid = job->uid,
        .gid = job->gid,
        .policy = engine_policy(scheduler->engine),
        .run = view.run,
        .placement = view.placement,
    };
    g_autoptr(Submission) submission =
        job_store_submission(scheduler->store, job, &launch.task, error);
    launch.submission = submission;
    if (view.run->amounts.gpus > 0 || view.run->amounts.shards > 0)
        idle_gpus_watch(direct->idle_gpus, (struct run_id){job_id, view.run->number});
    return submission && launcher_launch(direct->launcher, &launch, error);
}

/* If the run did not begin, the engine is told so in a later round. */
static void start(struct driver *driver, struct run_id id)
{
    struct direct *direct = (struct direct *)driver;
    g_autoptr(GError) error = NULL;
    g_autofree char *last_problem = g_steal_pointer(&direct->problem);
    /* Outside a transaction, each query would take and drop the locks of the file. */
    store_begin(direct->scheduler->store);
    bool is_launched = launch(direct, id.job_id, &error);
    g_autoptr(GError) unread = NULL;
    if (!store_commit(direct->scheduler->store, &unread))
        log_line("%s", unread->message);
    if (is_launched)
        return;
    direct->problem =
        g_strdup_printf("job %" PRId64 " could not be launched, and will be tried again: %s",
                        id.job_id, error->message);
    if (g_strcmp0(last_problem, direct->problem) != 0)
        log_line("%s", direct->problem);
    report_never_began(direct, id, direct->scheduler->now_s + LAUNCH_RETRY_S);
}

/* NULL unless it is under way. */
static const struct run *run_of(const struct scheduler *scheduler, struct run_id id)
{
    struct job_view view;
    bool runs = engine_view_job(scheduler->engine, id.job_id, &view) && view.run;
    return runs && view.run->number == id.number ? view.run : NULL;
}

/* The wall clock tells the second in which a run ended, as long as the run's length bears it out.
 */
static int64_t end_of(const struct scheduler *scheduler, const struct run *run,
                      const struct run_report *report)
{
    int64_t end_s =
        report->end.end_s + clock_lead_s(&scheduler->clock) - clock_lag_s(&scheduler->clock);
    int64_t measured_s = measured_end_s(run->start_s, &report->end);
    if (measured_s != TIME_NONE && (end_s < measured_s || end_s > measured_s + END_SLACK_S))
        end_s = measured_s;
    /* The engine would take an earlier end for the job's own, and not requeue it. */
    struct job_memory memory;
    engine_job_memory(scheduler->engine, report->run.job_id, &memory);
    if (report->end.outcome == JOB_CANCELLED)
        end_s = MAX(end_s, memory.stopped_s);
    return MIN(end_s, scheduler->now_s);
}

static void apply_report(struct scheduler *scheduler, const struct run_report *report)
{
    /* The engine knows only the job, so old news would end a later run of it. */
    const struct run *run = run_of(scheduler, report->run);
    if (!run)
        return;
    struct event event = {EVENT_START_FAILED, .job_id = report->run.job_id};
    if (report->never_began) {
        run_store_remove(scheduler->store, report->run);
        notice_store_remove_start(scheduler->store, report->run);
    } else {
        run_store_set_exit(scheduler->store, report->run, &report->end);
        event.kind = EVENT_FINISH;
        event.outcome = report->end.outcome;
        event.end_s = end_of(scheduler, run, report);
    }
    g_autoptr(GError) error = NULL;
    if (!decide(scheduler, event, &error))
        log_line("the end of job %" PRId64 " was not taken: %s", event.job_id, error->message);
}

static struct run_report *report_at(const struct direct *direct, unsigned index)
{
    return &g_array_index(direct->reports, struct run_report, index);
}

static int by_end(const void *first, const void *second)
{
    int64_t a = ((const struct run_report *)first)->end.end_s;
    int64_t b = ((const struct run_report *)second)->end.end_s;
    return (a > b) - (a < b);
}

static void apply_reports(struct driver *driver)
{
    struct direct *direct = (struct direct *)driver;
    /* After an absence there may be many, and the ledger's dates cannot go back. */
    g_array_sort(direct->reports, by_end);
    for (unsigned i = 0; i < direct->reports->len; i++) {
        struct run_report *report = report_at(direct, i);
        /* The scheduler's time may have gone back. */
        report->due_s = MIN(report->due_s, direct->scheduler->now_s + LAUNCH_RETRY_S);
        if (report->due_s <= direct->scheduler->now_s)
            apply_report(direct->scheduler, report);
    }
    idle_gpus_poll(direct->idle_gpus);
}

/* The first commit also ends the adoption. */
static void forget_reports(struct driver *driver)
{
    struct direct *direct = (struct direct *)driver;
    if (direct->is_adopting)
        launcher_ready(direct->launcher);
    direct->is_adopting = false;
    unsigned kept = 0;
    for (unsigned i = 0; i < direct->reports->len; i++) {
        const struct run_report *report = report_at(direct, i);
        if (report->due_s > direct->scheduler->now_s)
            *report_at(direct, kept++) = *report;
        else if (!report->never_began)
            launcher_forget(direct->launcher, report->run);
    }
    g_array_set_size(direct->reports, kept);
}

static int64_t next_report_s(struct driver *driver)
{
    struct direct *direct = (struct direct *)driver;
    int64_t next_s = idle_gpus_due_s(direct->idle_gpus);
    for (unsigned i = 0; i < direct->reports->len; i++)
        next_s = MIN(next_s, report_at(direct, i)->due_s);
    return next_s;
}

static bool has_launched(const struct driver *driver, struct run_id id)
{
    const struct direct *direct = (const struct direct *)driver;
    for (unsigned i = 0; i < direct->reports->len; i++) {
        const struct run_report *report = report_at(direct, i);
        if (report->never_began && report->run.job_id == id.job_id &&
            report->run.number == id.number)
            return false;
    }
    return true;
}

static const char *problem(const struct driver *driver)
{
    const struct direct *direct = (const struct direct *)driver;
    return direct->reports->len > 0 ? direct->problem : NULL;
}

static void flush(struct driver *driver)
{
    launcher_flush(((struct direct *)driver)->launcher);
}

static void stop(struct driver *driver, struct run_id id, int64_t grace_s)
{
    launcher_stop(((struct direct *)driver)->launcher, id, grace_s);
}

static void send_signal(struct driver *driver, struct run_id id, int32_t signal, bool shell_only)
{
    launcher_signal(((struct direct *)driver)->launcher, id, signal, shell_only);
}

static void set_limit(struct driver *driver, struct run_id id, int64_t limit_s)
{
    launcher_set_limit(((struct direct *)driver)->launcher, id, limit_s);
}

static void suspend(struct driver *driver, struct run_id id, bool suspends)
{
    launcher_suspend(((struct direct *)driver)->launcher, id, suspends);
}

static char *waste(const struct driver *driver, const char *user)
{
    return idle_gpus_of_user(((const struct direct *)driver)->idle_gpus, user);
}

static void describe_run(const struct driver *driver, struct run_id id, json_t *job)
{
    struct run_sight sight;
    if (!launcher_look(((const struct direct *)driver)->launcher, id, &sight))
        return;
    json_put_text(job, "gpu_ids", *sight.gpus ? sight.gpus : NULL);
    idle_gpus_describe(((const struct direct *)driver)->idle_gpus, id, job);
    json_put_count(job, "shepherd_pid", sight.shepherd);
    if (sight.peak_memory_kib > 0)
        json_put_figure(job, "peak_memory_mib", (double)sight.peak_memory_kib / KIB_PER_MIB);
    g_free(sight.gpus);
}

static void visit(struct driver *driver, struct run_id id, int64_t token)
{
    launcher_visit(((struct direct *)driver)->launcher, id, token);
}

static void free_direct(struct driver *driver)
{
    struct direct *direct = (struct direct *)driver;
    idle_gpus_free(direct->idle_gpus);
    launcher_free(direct->launcher);
    g_array_unref(direct->reports);
    g_free(direct->problem);
    g_free(direct);
}

static struct driver *open_direct(struct scheduler *scheduler, const struct driver_options *options,
                                  GError **error)
{
    struct direct *direct = g_new(struct direct, 1);
    *direct = (struct direct){{&direct_driver_ops},
                              scheduler,
                              .reports = g_array_new(false, false, sizeof(struct run_report))};
    direct->launcher =
        local_launcher_new(options->loop, options->state_dir, note_end, direct, error);
    if (!direct->launcher) {
        free_direct(&direct->driver);
        return NULL;
    }
    direct->idle_gpus = idle_gpus_new(scheduler, direct->launcher, options->loop);
    if (direct->launcher->notice)
        g_ptr_array_add(scheduler->notices, g_strdup(direct->launcher->notice));
    return &direct->driver;
}

const struct driver_ops direct_driver_ops = {
    .name = "local",
    .open = open_direct,
    .free = free_direct,
    .recover = recover,
    .poll = apply_reports,
    .committed = forget_reports,
    .start = start,
    .flush = flush,
    .has_launched = has_launched,
    .problem = problem,
    .stop = stop,
    .signal = send_signal,
    .set_limit = set_limit,
    .suspend = suspend,
    .waste = waste,
    .describe_run = describe_run,
    .visit = visit,
    .next_due_s = next_report_s,
};
