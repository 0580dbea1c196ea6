/* `submit` and `quote`: {submission}. A quote `with_start` also says when the job would start,
 * or why it would be refused now. One `as_test` fails where `submit` would. */
#include "daemon/api/funds.h"
#include "daemon/api/handlers.h"
#include "daemon/api/job_rules.h"
#include "daemon/api/start_requests.h"
#include "daemon/api/submit/intake.h"
#include "daemon/api/turns.h"
#include "daemon/core/mail/mail.h"
#include "daemon/core/notifier.h"
#include "formats/array_spec.h"
#include "formats/quote_json.h"
#include "formats/submission_json.h"
#include "model/aliases.h"

static struct submission *read_submission(const struct request *request, GError **error)
{
    g_autoptr(Submission) submission = submission_from_arguments(request->arguments, error);
    if (!submission)
        return NULL;
    submission->request.user = request->caller->user;
    submission->request.groups = request->caller->groups;
    aliases_apply(request->policy, submission);
    if (!job_rules_admit(request, NULL, &submission->request, error))
        return NULL;
    return g_steal_pointer(&submission);
}

static json_t *quote_of(const struct request *request, const struct submission *submission,
                        GError **error)
{
    struct quote quote;
    if (!engine_quote(request->engine, &submission->request, &quote, error)) {
        aliases_add_to_refusal(request->policy, &submission->request, error);
        return NULL;
    }
    return quote_to_json(request->engine, &submission->request, &quote,
                         array_spec_count(submission->array));
}

static void explain_refusal(const struct request *request, const struct submission *submission,
                            GError **error)
{
    funds_add_to_refusal(request, &submission->request, error);
    aliases_add_to_refusal(request->policy, &submission->request, error);
}

/* NULL if the job would be taken. Later turns only work on the start of one that would. */
static GError *refusal_of(struct request *request, const struct submission *submission)
{
    GError *refusal = NULL;
    if (!turn_state(request) && !intake_rehearse(request, submission, &refusal))
        explain_refusal(request, submission, &refusal);
    return refusal;
}

static json_t *refusal_to_json(const GError *refusal)
{
    if (!refusal)
        return json_null();
    return json_pack("{so so}", "reason", json_text(reason_name(error_facts(refusal).reason)),
                     "message", json_text(refusal->message));
}

static json_t *quote(struct request *request, GError **error)
{
    bool is_test = json_flag_at(request->arguments, "as_test");
    bool with_start = json_flag_at(request->arguments, "with_start");
    g_autoptr(Submission) submission = read_submission(request, error);
    if (!submission)
        return NULL;
    g_autoptr(GError) refusal = is_test || with_start ? refusal_of(request, submission) : NULL;
    if (refusal && is_test) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return NULL;
    }
    g_autoptr(Json) json = quote_of(request, submission, error);
    if (!json || !with_start)
        return g_steal_pointer(&json);
    json_object_set_new(json, "refusal", refusal_to_json(refusal));
    return start_prospect_add(request, submission, refusal != NULL, json) ? g_steal_pointer(&json)
                                                                          : NULL;
}

/* NULL unless the job's limit is far above what such jobs take, or below it. */
static json_t *hint_for(const struct request *request, int64_t job_id)
{
    struct precedent past = engine_precedent(request->engine, job_id);
    bool limit_is_apt =
        past.longest_s <= past.limit_s && past.limit_s < 2 * MAX(past.longest_s, MINUTE_S);
    if (past.jobs < FEWEST_PRECEDENTS || limit_is_apt)
        return NULL;
    return json_pack("{si sI sb}", "jobs", past.jobs, "longest_s", (json_int_t)past.longest_s,
                     "limit_too_short", past.longest_s > past.limit_s);
}

static struct intake *begin_intake(struct request *request, GError **error)
{
    struct submission *submission = read_submission(request, error);
    return submission ? intake_new(request, submission, error) : NULL;
}

static json_t *submit(struct request *request, GError **error)
{
    g_autoptr(Intake) fresh = turn_state(request) ? NULL : begin_intake(request, error);
    struct intake *intake = fresh ? fresh : turn_state(request);
    if (!intake)
        return NULL;
    const struct submission *submission = intake_submission(intake);
    enum intake_outcome outcome = intake_advance(request, intake, error);
    if (outcome == INTAKE_GOES_ON)
        return turn_go_on(request, fresh ? g_steal_pointer(&fresh) : intake,
                          (GDestroyNotify)intake_free);
    if (outcome == INTAKE_FAILED) {
        explain_refusal(request, submission, error);
        return NULL;
    }
    int64_t id = intake_id(intake);
    int32_t tasks = intake_task_count(intake);
    json_t *price =
        json_flag_at(request->arguments, "quote") ? quote_of(request, submission, NULL) : NULL;
    /* A quote is asked for on a terminal, where no program takes this for part of the id. */
    g_autofree char *waste =
        price ? driver_waste(request->scheduler->driver, request->caller->user) : NULL;
    return json_pack("{sI si so* so* ss* ss*}", "id", (json_int_t)id, "tasks", tasks, "quote",
                     price, "hint", hint_for(request, tasks ? id + 1 : id), "warning",
                     mail_warning(submission, notifier_can_mail(request->scheduler->notifier)),
                     "waste", waste);
}

const struct request_type submit_requests[] = {
    {"submit", submit, REQUEST_WRITES},
    {"quote", quote},
    {0},
};
