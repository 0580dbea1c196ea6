#include "daemon/api/api.h"

#include "daemon/api/handlers.h"
#include "daemon/core/scheduler.h"
#include "model/access.h"

#include <string.h>
#include <unistd.h>

static const struct request_type *const tables[] = {
    submit_requests, job_change_requests, job_view_requests, job_list_requests, cluster_requests,
    site_requests,   operator_requests,   reserve_requests,  bank_requests,     import_requests,
    status_requests, history_requests,    start_requests,    ended_requests,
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

struct reply api_call(struct scheduler *scheduler, const struct caller *caller, const char *name,
                      json_t *arguments)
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
    };
    struct reply reply = {0};
    const struct request_type *type = type_named(name, &reply.error);
    if (!type || !check_caller(&request, type, &reply.error) ||
        !driver_allows_request(scheduler->driver, name, &reply.error))
        return reply;
    reply.result = type->handle(&request, &reply.error);
    reply.awaited_job = request.awaited_job;
    if (!reply.result && !reply.awaited_job && !reply.error)
        (void)failure(&reply.error, "the scheduler could not write its reply");
    return reply;
}

void reply_release(struct reply *reply)
{
    json_decref(reply->result);
    g_clear_error(&reply->error);
    *reply = (struct reply){0};
}
