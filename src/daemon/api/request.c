#include "daemon/api/request.h"

#include "daemon/api/bank/requests.h"
#include "daemon/api/handlers.h"
#include "daemon/core/decisions.h"
#include "model/access.h"
#include "os/users.h"
#include "protocol/protocol.h"

#include <string.h>
#include <unistd.h>

static const struct request_type *const tables[] = {
    submit_requests, job_change_requests, job_view_requests, job_list_requests, cluster_requests,
    site_requests,   operator_requests,   reserve_requests,  bank_requests,     import_requests,
};

const struct request_type *request_type_of(const json_t *message, GError **error)
{
    const char *name = protocol_request_name(message, error);
    if (!name)
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const struct request_type *type = tables[i]; type->name; type++)
            if (strcmp(type->name, name) == 0)
                return type;
    (void)failure_as(error, CODE_UNKNOWN_REQUEST, name,
                     "the scheduler has no request `%.100s`; is it older than this mete?", name);
    return NULL;
}

static bool check_caller(const struct caller *caller, const struct request_type *type,
                         GError **error)
{
    if (geteuid() != 0 && caller->uid != geteuid() && caller->uid != 0)
        return failure_as(error, CODE_DENIED, type->name,
                          "this scheduler serves its owner alone; `mete start` starts your own");
    if ((type->flags & REQUEST_FOR_OPERATORS) && !caller->is_operator)
        return failure_as(error, CODE_DENIED, type->name,
                          "permission denied: only an operator may do that, and %s is not one",
                          caller->user);
    return true;
}

json_t *request_serve(struct scheduler *scheduler, const struct request_type *type, json_t *message,
                      struct ucred peer, int64_t *awaited_job, GError **error)
{
    g_autoptr(Policy) policy = policy_ref(engine_policy(scheduler->engine));
    last_caller_update(&scheduler->last_caller, peer.uid, peer.gid);
    const char *user = scheduler->last_caller.user;
    const char *groups = scheduler->last_caller.groups;
    bool is_operator =
        peer.uid == 0 || peer.uid == geteuid() ||
        selector_matches_any(policy, &policy->operators, &(struct identity){user, groups});
    struct caller caller = {peer.uid, peer.gid, user, groups, is_operator};
    if (!check_caller(&caller, type, error) ||
        !driver_allows_request(scheduler->driver, type->name, error))
        return NULL;

    json_t *given = json_object_get(message, "arguments");
    g_autoptr(Json) arguments = json_is_object(given) ? json_incref(given) : json_object();
    struct request request = {
        .caller = &caller,
        .arguments = arguments,
        .now_s = scheduler->now_s,
        .scheduler = scheduler,
        .store = scheduler->store,
        .engine = scheduler->engine,
        .bank = scheduler->bank,
        .policy = policy,
    };
    json_t *result = type->handle(&request, error);
    *awaited_job = request.awaited_job;
    if (!result && !request.awaited_job && !*error)
        (void)failure(error, "the scheduler could not write its reply");
    return result;
}

bool request_apply(struct request *request, struct event event, GError **error)
{
    return decide(request->scheduler, event, error);
}

bool request_manages_account(const struct request *request, const char *account)
{
    return request->caller->is_operator ||
           (account && account_has_coordinator(request->policy, account, request->caller->user));
}
