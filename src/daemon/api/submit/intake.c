#include "daemon/api/submit/intake.h"

#include "daemon/api/job_rules.h"
#include "daemon/api/pages.h"
#include "daemon/core/decisions.h"
#include "daemon/core/dependencies.h"
#include "daemon/core/purge.h"
#include "daemon/core/scheduler.h"
#include "formats/array_spec.h"
#include "store/intakes.h"
#include "store/scripts.h"

#include <string.h>
#include <unistd.h>

/* About a turn's worth, of jobs with no dependency. */
#define JOBS_IN_ONE_GO 1000
#define DEPENDENCY_BYTES_PER_JOB 16

enum stage {
    STAGE_ADDING,
    STAGE_RELEASING,
    STAGE_WITHDRAWING,
    STAGE_OVER,
};

struct intake {
    struct submission *submission;
    struct array_spec array; /* with no tasks for a lone job */
    int64_t id;
    bool is_in_turns;
    enum stage stage;
    int32_t added;
    int32_t settled; /* of those, released or withdrawn */
    GError *refusal;
    int64_t restore_count; /* the scheduler's, at its beginning */
    struct scheduler *scheduler;
    uid_t uid;
    int64_t incoming_bytes; /* until the store counts them */
};

static void uncount_incoming(struct intake *intake)
{
    if (intake->incoming_bytes)
        purge_count_incoming(intake->scheduler, intake->uid, -intake->incoming_bytes);
    intake->incoming_bytes = 0;
}

void intake_free(struct intake *intake)
{
    if (!intake)
        return;
    uncount_incoming(intake);
    submission_free(intake->submission);
    g_free(intake->array.indices);
    g_clear_error(&intake->refusal);
    g_free(intake);
}

static int32_t job_count(const struct intake *intake)
{
    return MAX(intake->array.count, 1);
}

static int64_t id_at(const struct intake *intake, int32_t position)
{
    return intake->array.count ? intake->id + 1 + position : intake->id;
}

static bool is_large(const struct intake *intake)
{
    const char *dependency = intake->submission->dependency;
    size_t weight = 1 + (dependency ? strlen(dependency) / DEPENDENCY_BYTES_PER_JOB : 0);
    return intake->array.count > 1 && intake->array.count * weight > JOBS_IN_ONE_GO;
}

/* What is tested before room is made. It reads `array`, whose indices the caller frees. */
static bool check_submission(const struct request *request, const struct submission *submission,
                             struct array_spec *array, GError **error)
{
    if (geteuid() != 0 && request->caller->uid != geteuid())
        return failure_as(error, CODE_DENIED, "submit",
                          "this scheduler runs its owner's jobs alone");
    return (!submission->array || array_spec_parse(submission->array, array, error)) &&
           job_rules_check_bulk(submission, array->count, error);
}

static bool rehearse_jobs(const struct request *request, const struct submission *submission,
                          const struct array_spec *array, GError **error)
{
    struct job_request asked = submission->request;
    g_autoptr(DependencyPlan) plan =
        dependency_plan_new(request->scheduler->pasts, submission->dependency, error);
    int32_t count = MAX(array->count, 1);
    for (int32_t i = 0; plan && i < count; i++)
        if (!dependency_plan_apply(plan, array->count ? array->indices[i] : NOT_A_TASK, &asked,
                                   error))
            return false;
    g_autoptr(GError) refusal = NULL;
    return plan && (engine_would_accept(request->engine, &asked, count, &refusal) ||
                    decisions_report_refusal(error_facts(refusal), refusal->message, error));
}

bool intake_rehearse(const struct request *request, const struct submission *submission,
                     GError **error)
{
    struct array_spec array = {0};
    bool would_be_taken =
        check_submission(request, submission, &array, error) &&
        purge_could_make_room(request->scheduler, request->caller->uid,
                              job_rules_stored_bytes(submission, array.count), error) &&
        rehearse_jobs(request, submission, &array, error);
    g_free(array.indices);
    return would_be_taken;
}

struct intake *intake_new(struct request *request, struct submission *submission, GError **error)
{
    struct scheduler *scheduler = request->scheduler;
    g_autoptr(Intake) intake = g_new(struct intake, 1);
    *intake = (struct intake){submission, .id = scheduler->next_job_id,
                              .restore_count = scheduler->restore_count, .scheduler = scheduler,
                              .uid = request->caller->uid};
    if (!check_submission(request, submission, &intake->array, error))
        return NULL;
    int64_t bytes = job_rules_stored_bytes(submission, intake->array.count);
    if (!purge_check_room(scheduler, intake->uid, bytes, error))
        return NULL;
    intake->incoming_bytes = bytes;
    purge_count_incoming(scheduler, intake->uid, bytes);
    submission->request.array_id = intake->array.count ? intake->id : 0;
    submission->request.array_throttle = intake->array.throttle;
    intake->is_in_turns = is_large(intake);
    if (intake->is_in_turns)
        intake_store_begin(request->store, intake->id, submission->held);
    return g_steal_pointer(&intake);
}

static bool add_next_job(struct request *request, struct intake *intake,
                         struct dependency_plan *plan, GError **error)
{
    const struct submission *submission = intake->submission;
    bool held = submission->held || intake->is_in_turns;
    struct stored_job job = {
        .id = id_at(intake, intake->added),
        .submission_id = intake->id,
        .task = intake->array.count ? intake->array.indices[intake->added] : NOT_A_TASK,
        .uid = request->caller->uid,
        .gid = request->caller->gid,
        .tag = (char *)submission->tag,
        .hold = held ? AUTHORITY_OWNER : AUTHORITY_NONE,
        .progress.submit_s = request->now_s,
    };
    struct job_request asked = submission->request;
    asked.array_index = MAX(job.task, 0);
    if (!dependency_plan_apply(plan, job.task, &asked, error))
        return false;
    /* First, as the engine may end the job at once. */
    job_store_add(request->store, &job, &asked);
    if (!request_apply(request, (struct event){EVENT_SUBMIT, 0, job.id, &asked, held}, error)) {
        job_store_remove_submission(request->store, job.id, job.id);
        return false;
    }
    intake->added++;
    int64_t *next_id = &request->scheduler->next_job_id;
    *next_id = MAX(*next_id, id_at(intake, job_count(intake) - 1) + 1);
    return true;
}

static bool has_time(const struct intake *intake, int64_t began_us, int32_t done)
{
    return !intake->is_in_turns || done == 0 ||
           g_get_monotonic_time() - began_us < USER_ALLOWANCE_US;
}

/* The plan is made anew in each turn, as its targets may have ended meanwhile. */
static void add_jobs(struct request *request, struct intake *intake)
{
    int64_t began_us = g_get_monotonic_time();
    g_autoptr(DependencyPlan) plan = dependency_plan_new(
        request->scheduler->pasts, intake->submission->dependency, &intake->refusal);
    for (int32_t done = 0;
         !intake->refusal && intake->added < job_count(intake) && has_time(intake, began_us, done);
         done++)
        add_next_job(request, intake, plan, &intake->refusal);
    if (intake->refusal) {
        intake->stage = STAGE_WITHDRAWING;
    } else if (intake->added == job_count(intake)) {
        job_store_add_submission(request->store, intake->id, intake->submission,
                                 intake->array.count
                                     ? array_spec_task(&intake->array, intake->id, 0)
                                     : (struct array_task){0});
        script_store_count(request->store, intake->id, intake->uid);
        uncount_incoming(intake);
        bool must_release = intake->is_in_turns && !intake->submission->held;
        intake->stage = must_release ? STAGE_RELEASING : STAGE_OVER;
    }
}

/* The engine does not know a task whose dependency has failed meanwhile, which is no matter. */
static void settle_jobs(struct request *request, struct intake *intake)
{
    int64_t began_us = g_get_monotonic_time();
    /* A release costs most when the round ends, as the task's row is then written. */
    for (int32_t done = 0; intake->settled < intake->added && has_time(intake, began_us, done) &&
                           done < JOBS_IN_ONE_GO;
         done++) {
        int64_t id = id_at(intake, intake->settled++);
        request_apply(request,
                      (struct event){intake->refusal ? EVENT_CANCEL : EVENT_HOLD, .job_id = id},
                      NULL);
        if (intake->refusal)
            job_store_remove_submission(request->store, id, id);
    }
    if (intake->settled == intake->added)
        intake->stage = STAGE_OVER;
}

static enum intake_outcome outcome_of(const struct intake *intake, GError **error)
{
    if (!intake->refusal)
        return INTAKE_TAKEN;
    g_propagate_error(error, g_error_copy(intake->refusal));
    return INTAKE_FAILED;
}

/* Its engine has gone, and the next one settles the array by what was stored. */
static enum intake_outcome outcome_in_store(const struct request *request,
                                            const struct intake *intake, GError **error)
{
    if (intake->refusal ||
        (intake->stage != STAGE_ADDING && job_store_is_array(request->store, intake->id)))
        return outcome_of(intake, error);
    const GError *cause = request->scheduler->store_error;
    (void)failure_as(error, CODE_NOT_STORED, NULL, "nothing was changed, as the scheduler %s%s",
                     cause ? "cannot write " : "had to start over from its database",
                     cause ? cause->message : "");
    return INTAKE_FAILED;
}

enum intake_outcome intake_advance(struct request *request, struct intake *intake, GError **error)
{
    if (intake->restore_count != request->scheduler->restore_count)
        return outcome_in_store(request, intake, error);
    if (intake->stage == STAGE_OVER)
        return outcome_of(intake, error);
    if (intake->stage == STAGE_ADDING)
        add_jobs(request, intake);
    if (intake->stage == STAGE_RELEASING || intake->stage == STAGE_WITHDRAWING)
        settle_jobs(request, intake);
    if (!intake->is_in_turns)
        return outcome_of(intake, error);
    if (intake->stage == STAGE_OVER)
        intake_store_end(request->store, intake->id);
    /* The outcome waits for a turn of its own, in which it is known what this round has stored. */
    request->progress->sees_to_failure = true;
    return INTAKE_GOES_ON;
}

int64_t intake_id(const struct intake *intake)
{
    return intake->id;
}

int32_t intake_task_count(const struct intake *intake)
{
    return intake->array.count;
}

const struct submission *intake_submission(const struct intake *intake)
{
    return intake->submission;
}
