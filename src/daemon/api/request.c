#include "daemon/api/request.h"

#include "daemon/core/decisions.h"
#include "model/access.h"

bool request_apply(struct request *request, struct event event, GError **error)
{
    return decide(request->scheduler, event, error);
}

bool request_manages_account(const struct request *request, const char *account)
{
    return request->by_operator ||
           (account && account_has_coordinator(request->policy, account, request->caller->user));
}
