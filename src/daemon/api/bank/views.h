/* What the bank's request handlers share, and the handlers that only read. */
#pragma once

#include "daemon/api/request.h"
#include "store/ledger.h"

/* Leaves *time_s as it is where the argument is absent. */
bool bank_date_argument(const struct request *request, const char *name, int64_t *time_s,
                        GError **error);

/* Operators, the account's coordinators, and those who may run jobs under it. */
bool bank_caller_may_read(const struct request *request, const char *account);
/* Also fails for a name that neither the policy nor the ledger knows. */
bool bank_check_readable(const struct request *request, const char *account, GError **error);

/* {account}; with none, all that the caller may read. */
request_handler bank_balance_request;
/* {account, user, from, until}, and then the reply's `next` as `page` until that is null. */
request_handler bank_statement_request;
