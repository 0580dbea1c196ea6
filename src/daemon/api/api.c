#include "daemon/api/api.h"

#include "daemon/api/handlers.h"
#include "daemon/core/scheduler.h"
#include "model/access.h"
#include "os/thread_task.h"

#include <string.h>
#include <unistd.h>

static const struct request_type *const tables[] = {
    submit_requests, job_change_requests, job_view_requests, job_list_requests, cluster_requests,
    site_requests,   operator_requests,   reserve_requests,  bank_requests,     import_requests,
    status_requests, history_requests,    start_requests,    ended_requests,    share_requests,
    login_requests,  search_requests,     job_use_requests,  step_requests,     crontab_requests,
};

static const struct request_type *type_named(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const struct request_type *type = tables[i]; type->name; type++)
            if (strcmp(type->name, name) == 0)
                return type;
    (void)failure_as(error, CODE_UNKNOWN_REQUEST, name,
                     "the scheduler has no request `%.100s`; is it older than this mete?", name);
    return NULL;
}

bool api_call_writes(const char *name)
{
    const struct request_type *type = type_named(name, NULL);
    return type && (type->flags & REQUEST_WRITES);
}

struct caller api_caller(struct scheduler *scheduler, uid_t uid, gid_t gid)
{
    last_caller_update(&scheduler->last_caller, uid, gid);
    return (struct caller){uid, gid, scheduler->last_caller.user, scheduler->last_caller.groups};
}

static bool is_operator(const struct policy *policy, const struct caller *caller)
{
    return caller->uid == 0 || caller->uid == geteuid() ||
           selector_matches_any(policy, &policy->operators,
                                &(struct identity){caller->user, caller->groups});
}

static bool check_caller(const struct request *request, const struct request_type *type,
                         GError **error)
{
    const struct caller *caller = request->caller;
    if (geteuid() != 0 && caller->uid != geteuid() && caller->uid != 0)
        return failure_as(error, CODE_DENIED, type->name,
                          "this scheduler serves its owner alone; `mete start` starts your own");
    if ((type->flags & REQUEST_FOR_OPERATORS) && !request->by_operator)
        return failure_as(error, CODE_DENIED, type->name,
                          "permission denied: only an operator may do that, and %s is not one",
                          caller->user);
    return true;
}

static struct reply run_handler(struct scheduler *scheduler, const struct caller *caller,
                                const char *name, json_t *arguments, struct call_progress *progress)
{
    g_autoptr(Policy) policy = policy_ref(engine_policy(scheduler->engine));
    g_autoptr(Json) object = json_is_object(arguments) ? json_incref(arguments) : json_object();
    struct request request = {
        .caller = caller,
        .by_operator = is_operator(policy, caller),
        .arguments = object,
        .now_s = scheduler->now_s,
        .scheduler = scheduler,
        .store = scheduler->store,
        .engine = scheduler->engine,
        .bank = scheduler->bank,
        .policy = policy,
        .progress = progress,
    };
    struct reply reply = {0};
    const struct request_type *type = type_named(name, &reply.error);
    if (!type || !check_caller(&request, type, &reply.error) ||
        !driver_allows_request(scheduler->driver, name, &reply.error))
        return reply;
    reply.result = type->handle(&request, &reply.error);
    reply.awaited_job = request.awaited_job;
    reply.text = request.reply_text;
    if (!reply.result && !reply.text && !reply.awaited_job && !reply.error && !progress->goes_on)
        (void)failure(&reply.error, "the scheduler could not write its reply");
    return reply;
}

static void come_back(struct scheduler *scheduler, struct call_progress *progress)
{
    scheduler->calls_aside -= progress->aside != NULL;
    thread_task_finish(g_steal_pointer(&progress->aside));
}

struct reply api_turn(struct scheduler *scheduler, const struct caller *caller, const char *name,
                      json_t *arguments, struct call_progress *progress)
{
    come_back(scheduler, progress);
    if (progress->awaits_estimates &&
        !estimate_runner_await(&scheduler->estimate_runner, scheduler->engine,
                               &progress->estimate_ticket)) {
        progress->idle_until_us = g_get_monotonic_time() + CALL_POLL_US;
        return (struct reply){0};
    }
    progress->goes_on = progress->awaits_estimates = false;
    struct reply reply = run_handler(scheduler, caller, name, arguments, progress);
    engine_keep_estimates(scheduler->engine, false);
    if (!progress->goes_on)
        call_progress_release(scheduler, progress);
    return reply;
}

bool call_progress_is_due(const struct call_progress *progress)
{
    return progress->aside ? thread_task_is_done(progress->aside)
                           : progress->idle_until_us <= g_get_monotonic_time();
}

void call_progress_release(struct scheduler *scheduler, struct call_progress *progress)
{
    come_back(scheduler, progress);
    if (progress->state)
        progress->free_state(g_steal_pointer(&progress->state));
    progress->goes_on = false;
}

struct reply api_call(struct scheduler *scheduler, const struct caller *caller, const char *name,
                      json_t *arguments)
{
    struct call_progress progress = {.is_in_one_go = true};
    for (;;) {
        struct reply reply = api_turn(scheduler, caller, name, arguments, &progress);
        if (!progress.goes_on)
            return reply;
    }
}

void reply_release(struct reply *reply)
{
    json_decref(reply->result);
    g_free(reply->text);
    g_clear_error(&reply->error);
    *reply = (struct reply){0};
}
