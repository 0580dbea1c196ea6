/* What the bank's request handlers share, and the handlers that only read. */
#pragma once

#include "daemon/api/funds.h"
#include "store/ledger.h"

/* Leaves *time_s as it is where the argument is absent. */
bool bank_date_argument(const struct request *request, const char *name, int64_t *time_s,
                        GError **error);

/* Fails unless funds_are_open_to the caller, and for a name that neither the policy nor the ledger
 * knows. */
bool bank_check_readable(const struct request *request, const char *account, GError **error);

/* The names, borrowed from the bank. Unref the array. */
GPtrArray *bank_readable_accounts(const struct request *request);

/* {account}; with none, all that the caller may read. */
request_handler bank_balance_request;
/* {account, user, from, until}, and then the reply's `next` as `page` until that is null. */
request_handler bank_statement_request;
/* {account, from}: charges less refunds, for each user. */
request_handler bank_spending_request;
