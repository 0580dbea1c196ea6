#include "daemon/api/funds.h"

#include "model/access.h"

bool funds_are_open_to(const struct request *request, const char *account)
{
    if (request_manages_account(request, account))
        return true;
    if (request->policy->account_count == 0)
        return g_strcmp0(account, request->caller->user) == 0;
    const struct account *known = policy_account(request->policy, account);
    return known && account_admits(
                        known, &(struct identity){request->caller->user, request->caller->groups});
}

bool funds_show_charge(const struct request *request, const struct stored_job *job)
{
    return g_str_equal(job->user, request->caller->user) ||
           funds_are_open_to(request, job->account);
}

bool funds_check_spending(const struct request *request, const struct job_request *asked,
                          GError **error)
{
    struct quote quote;
    if (request->policy->account_count > 0 || !asked->account ||
        funds_are_open_to(request, asked->account) ||
        !engine_quote(request->engine, asked, &quote, NULL) || quote.payment == PAYMENT_NONE ||
        policy_partition(request->policy, quote.partition)->charge_to)
        return true;
    (void)failure(error,
                  "the job is refused (%s): user `%s` is not a member of account `%s`, which would "
                  "pay for it; leave out --account, or ask an operator to list the account and its "
                  "users in the policy",
                  reason_name(REASON_INVALID_ACCOUNT), asked->user, asked->account);
    error_add_facts(error, (struct error_facts){CODE_REFUSED, NULL, REASON_INVALID_ACCOUNT});
    return false;
}

void funds_add_to_refusal(const struct request *request, const struct job_request *asked,
                          GError **error)
{
    struct quote quote;
    if (!error || !*error || error_facts(*error).reason != REASON_FUNDS ||
        !engine_quote(request->engine, asked, &quote, NULL) ||
        !funds_are_open_to(request, quote.payer))
        return;
    struct funds funds = bank_funds(request->bank, quote.payer);
    g_autofree char *refusal = (*error)->message;
    (*error)->message =
        g_strdup_printf("%s (it has %s with a credit limit of %s)", refusal,
                        units_format(funds.balance).text, units_format(funds.credit_limit).text);
}
