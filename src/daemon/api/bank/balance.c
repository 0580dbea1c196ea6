/* Balances, and who may read them. */
#include "daemon/api/bank/views.h"

#include "bank/outlook.h"
#include "daemon/api/pages.h"

#define RECENT_S (30 * DAY_S)

struct queued_cost {
    wide_units units;
    int64_t job_count;
    int64_t unlimited_count; /* jobs whose cost has no bound, and so is not in `units` */
};

bool bank_check_readable(const struct request *request, const char *account, GError **error)
{
    if (ledger_first_use_s(request->store, account) == TIME_NONE &&
        !bank_check_account(request->bank, account, error))
        return false;
    return funds_are_open_to(request, account) ||
           failure_as(error, CODE_DENIED, account,
                      "permission denied: account %s is open only to its members, its coordinators "
                      "and operators",
                      account);
}

/* `costs` has a struct queued_cost for each payer of interest. */
static void add_queued_cost(void *costs, const struct job_view *job)
{
    struct queued_cost *cost =
        !job->run && job->payer ? g_hash_table_lookup(costs, job->payer) : NULL;
    if (!cost)
        return;
    cost->units += job->cost_at_limit;
    cost->job_count++;
    cost->unlimited_count += job->time_limit_s == TIME_NEVER;
}

/* Over the last 30 days, or the account's whole life if that is shorter, but at least an hour. */
static double recent_micro_units_per_s(const struct request *request, const char *account)
{
    int64_t age_s = request->now_s - ledger_first_use_s(request->store, account);
    micro_units spent = ledger_spent_since(request->store, account, request->now_s - RECENT_S);
    return (double)MAX(spent, 0) / (double)CLAMP(age_s, HOUR_S, RECENT_S);
}

static json_t *deposits_json(const struct bank *bank, const char *account)
{
    json_t *deposits = json_array();
    g_autoptr(GArray) remainders = bank_remainders(bank, account);
    for (guint i = 0; i < remainders->len; i++) {
        const struct posting *left = &g_array_index(remainders, struct posting, i);
        if (left->book != BOOK_DEBT)
            json_array_append_new(deposits,
                                  json_pack("{sI so so}", "amount", (json_int_t)left->amount,
                                            "valid_from", json_seconds(left->from_s), "valid_until",
                                            json_seconds(left->until_s)));
    }
    return deposits;
}

static json_t *balance_json(const struct request *request, const char *account,
                            struct queued_cost queued)
{
    struct funds funds = bank_funds(request->bank, account);
    const struct billing_rules *billing = &request->policy->billing;
    double money = units_to_number(funds.balance) * billing->money_per_unit;
    double rate = recent_micro_units_per_s(request, account);
    int64_t runs_out_s = bank_runs_out_s(request->bank, account, rate, request->now_s);
    return json_pack(
        "{so sI sI sI sI sI sI sI so so sI so so}", "account", json_text(account), "balance",
        (json_int_t)funds.balance, "held", (json_int_t)funds.held, "available",
        (json_int_t)funds.available, "credit_limit", (json_int_t)funds.credit_limit, "queued",
        (json_int_t)units_narrow(queued.units), "queued_jobs", (json_int_t)queued.job_count,
        "queued_jobs_without_limit", (json_int_t)queued.unlimited_count, "money",
        billing->currency ? json_figure(money) : json_null(), "currency",
        json_text(billing->currency), "spent_per_day",
        (json_int_t)units_narrow((wide_units)(rate * DAY_S + 0.5)), "runs_out",
        json_seconds(funds.balance > 0 ? runs_out_s : TIME_NONE), "deposits",
        deposits_json(request->bank, account));
}

GPtrArray *bank_readable_accounts(const struct request *request)
{
    g_autoptr(GPtrArray) all = bank_accounts(request->bank);
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++)
        if (funds_are_open_to(request, all->pdata[i]))
            g_ptr_array_add(names, all->pdata[i]);
    return names;
}

json_t *bank_balance_request(struct request *request, GError **error)
{
    const char *account = json_text_at(request->arguments, "account");
    if (account && !bank_check_readable(request, account, error))
        return NULL;
    g_autoptr(GPtrArray) names = account ? g_ptr_array_new() : bank_readable_accounts(request);
    if (account)
        g_ptr_array_add(names, (char *)account);
    struct row_range range = page_rows_asked_for(request, names->len);
    g_autofree struct queued_cost *queued = g_new0(struct queued_cost, PAGE_ROWS);
    g_autoptr(GHashTable) costs = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = range.first; i < range.end; i++)
        g_hash_table_insert(costs, names->pdata[i], &queued[i - range.first]);
    engine_each_job(request->engine, false, add_queued_cost, costs);

    json_t *balances = json_array();
    int64_t began_us = g_get_monotonic_time();
    size_t count = 0;
    for (; range.first + count < range.end && !page_is_full(began_us, count); count++)
        json_array_append_new(
            balances, balance_json(request, names->pdata[range.first + count], queued[count]));
    range.end = range.first + count;
    json_t *reply = json_pack("{so ss}", "accounts", balances, "timezone",
                              g_time_zone_get_identifier(request->policy->zone));
    page_continue(reply, "accounts", range);
    return reply;
}
