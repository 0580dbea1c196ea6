#include "daemon/api/changes/job_update.h"

#include "daemon/api/funds.h"
#include "daemon/api/job_rules.h"
#include "daemon/core/dependencies.h"
#include "daemon/core/purge.h"
#include "daemon/core/scheduler.h"
#include "formats/submission_json.h"
#include "formats/submit_options.h"
#include "formats/submit_values.h"
#include "model/aliases.h"
#include "store/scripts.h"

#define OPTION_WORDS_MAX 200

/* All that the engine looks at may change; how the process is set up may not. */
static bool may_change(enum submit_option option)
{
    if (option == OPTION_ARRAY || option == OPTION_HOLD)
        return false;
    return option < OPTION_DIRECTORY || option == OPTION_STATE;
}

static bool read_options(const json_t *arguments, struct submit_options *options, GError **error)
{
    const json_t *list = json_object_get(arguments, "options");
    char *words[OPTION_WORDS_MAX + 1] = {NULL};
    if (json_array_size(list) > OPTION_WORDS_MAX)
        return usage_failure(error, "there are too many options");
    for (size_t i = 0; i < json_array_size(list); i++)
        words[i] = (char *)json_string_value(json_array_get(list, i));
    int used = 0;
    if (!(json_flag_at(arguments, "from_qalter")
              ? submit_options_read_qsub_words
              : submit_options_read_words)(options, words, &used, error))
        return false;
    bool changes_anything = false;
    for (enum submit_option option = 0; option < OPTION_COUNT; option++) {
        if (!submit_option(options, option))
            continue;
        if (!may_change(option))
            return usage_failure(error,
                                 "an update cannot change a job's user, array, hold, command, "
                                 "files, mail or environment; see `mete update --help`");
        changes_anything |= option != OPTION_STATE;
    }
    return changes_anything || usage_failure(error, "say what to change, as in `--time 2h`");
}

/* What a submission may not hold, an update may not either. This also makes its text UTF-8. */
static bool check_fields(struct submission *submission, GError **error)
{
    g_autoptr(Json) json = submission_to_json(submission);
    return submission_read_fields(submission, json, error);
}

static bool check_account(const struct request *request, const struct stored_job *job,
                          const struct job_request *old, const struct job_request *asked,
                          GError **error)
{
    if (job->uid == request->caller->uid || g_strcmp0(old->account, asked->account) == 0 ||
        request_manages_account(request, asked->account))
        return true;
    return failure_as(error, CODE_DENIED, asked->account,
                      "permission denied: you do not coordinate that account");
}

static void store_update(struct store *store, const struct stored_job *job,
                         const struct submission *updated)
{
    int64_t bytes = script_store_job_bytes(store, job->id);
    job_store_update(store, job->id, updated);
    script_store_add_bytes(store, job->submission_id, job->uid,
                           script_store_job_bytes(store, job->id) - bytes);
}

static bool set_limit_of_run(struct request *request, const struct stored_job *job,
                             const struct submit_options *options, GError **error)
{
    struct job_view view;
    if (!request->scheduler->driver->ops->set_limit)
        return failure(error, "it runs under another scheduler; change it there");
    for (enum submit_option option = 0; option < OPTION_STATE; option++)
        if (option != OPTION_TIME && submit_option(options, option))
            return failure(error, "it runs, so only its --time can be changed; only a job that "
                                  "waits can be updated otherwise");
    if (!engine_view_terms(request->engine, job->id, &view) || !view.run)
        return failure(error, "it no longer runs");
    struct run run = *view.run;
    if (!time_limit_parse(submit_option(options, OPTION_TIME), &run.time_limit_s, error))
        return false;
    if (run.time_limit_s > view.run->time_limit_s && !request->by_operator)
        return failure_as(error, CODE_DENIED, stored_job_label(job).text,
                          "permission denied: only an operator may give a running job more time");
    return request_apply(request, (struct event){EVENT_NEW_LIMIT, .job_id = job->id, .run = &run},
                         error);
}

bool job_update(struct request *request, const struct stored_job *job, GError **error)
{
    g_autoptr(SubmitOptions) options = submit_options_new();
    if (!read_options(request->arguments, options, error))
        return false;
    if (job->state == JOB_RUNNING)
        return set_limit_of_run(request, job, options, error);
    struct past_cache *pasts = request->scheduler->pasts;
    struct array_task task;
    g_autofree struct job_request *old = past_cache_load_request(pasts, job->id, error);
    g_autoptr(Submission) submission =
        old ? job_store_outline(request->store, job, &task, error) : NULL;
    if (!submission)
        return false;

    struct job_request *asked = &submission->request;
    *asked = *old;
    if (!submit_options_apply(options, submission, request->now_s, request->policy->zone, error))
        return false;
    if (submit_option(options, OPTION_BEGIN))
        asked->begin_s = json_integer_at(request->arguments, "begin");
    aliases_apply(request->policy, submission);
    if (!check_fields(submission, error) || !job_rules_admit(request, old, asked, error) ||
        !check_account(request, job, old, asked, error) ||
        !job_rules_check_bulk(submission, task.count, error) ||
        !purge_check_room(request->scheduler, job->uid, 1, error))
        return false;

    g_autoptr(DependencyPlan) plan = NULL;
    if (submit_option(options, OPTION_DEPENDENCY)) {
        plan = dependency_plan_new(pasts, submission->dependency, error);
        if (!plan || !dependency_plan_apply(plan, job->task, asked, error))
            return false;
    }
    if (!request_apply(request, (struct event){EVENT_UPDATE, .job_id = job->id, .request = asked},
                       error)) {
        funds_add_to_refusal(request, asked, error);
        return false;
    }
    store_update(request->store, job, submission);
    return true;
}
