/* The requests behind `mete bank`. Amounts arrive as the user's text, and leave as integer
 * millionths of a unit. Dates arrive as text too, as only the policy knows the time zone. */
#include "base/calendar.h"
#include "base/text.h"
#include "daemon/api/bank/orders.h"
#include "daemon/api/bank/views.h"
#include "daemon/api/handlers.h"
#include "daemon/api/turns.h"
#include "store/ledger_audit.h"

bool bank_date_argument(const struct request *request, const char *name, int64_t *time_s,
                        GError **error)
{
    const char *text = json_text_at(request->arguments, name);
    if (!text || instant_parse(text, request->policy->zone, time_s, error))
        return true;
    g_prefix_error(error, "--%s: ", name);
    return false;
}

static json_t *deposit(struct request *request, GError **error)
{
    struct bank_order order = bank_order_default(ORDER_DEPOSIT);
    order.account = order_operand(request, "account");
    if (!units_parse(order_operand(request, "amount"), &order.amount, error) ||
        !bank_date_argument(request, "from", &order.from_s, error) ||
        !bank_date_argument(request, "until", &order.until_s, error))
        return NULL;
    return order_carry_out(request, &order, error);
}

static bool check_manages(const struct request *request, const char *account, GError **error)
{
    return request_manages_account(request, account) ||
           failure_as(error, CODE_DENIED, account,
                      "permission denied: only operators and coordinators of account %s may "
                      "move units to or from it",
                      account);
}

static json_t *transfer(struct request *request, GError **error)
{
    struct bank_order order = bank_order_default(ORDER_TRANSFER);
    order.source = order_operand(request, "source");
    order.account = order_operand(request, "account");
    if (!check_manages(request, order.source, error) ||
        !check_manages(request, order.account, error) ||
        !units_parse(order_operand(request, "amount"), &order.amount, error))
        return NULL;
    return order_carry_out(request, &order, error);
}

/* A purchase needs the rights of the transfer or the deposit that it amounts to. */
static bool check_may_purchase(const struct request *request, const struct bank_order *order,
                               GError **error)
{
    if (request->by_operator)
        return true;
    const struct product *product = bank_find_product(request->policy, order->product, error);
    if (!product)
        return false;
    if (!product->from)
        return failure_as(
            error, CODE_DENIED, product->name,
            "permission denied: product %s creates units, which only operators may do",
            product->name);
    return check_manages(request, product->from, error) &&
           check_manages(request, order->account, error);
}

static json_t *purchase(struct request *request, GError **error)
{
    struct bank_order order = bank_order_default(ORDER_PURCHASE);
    order.account = order_operand(request, "account");
    order.product = order_operand(request, "product");
    const char *count = json_text_at(request->arguments, "count");
    if (count && !text_to_integer(count, 1, INT32_MAX, &order.count, error)) {
        g_prefix_error(error, "the count: ");
        return NULL;
    }
    return check_may_purchase(request, &order, error) ? order_carry_out(request, &order, error)
                                                      : NULL;
}

struct audit {
    char *path;
    json_t *report;
    GError *error;
};

static void audit_free(void *state)
{
    struct audit *audit = state;
    g_free(audit->path);
    json_decref(audit->report);
    g_clear_error(&audit->error);
    g_free(audit);
}

static void audit_history(void *state)
{
    struct audit *audit = state;
    ledger_audit_file(audit->path, audit->report, &audit->error);
}

static json_t *audit(struct request *request, GError **error)
{
    struct audit *done = turn_state(request);
    if (done && done->error)
        g_propagate_error(error, g_steal_pointer(&done->error));
    if (done)
        return *error ? NULL : json_incref(done->report);
    json_t *report = json_object();
    ledger_audit_scheduler(request->store, request->bank, report);
    if (json_flag_at(request->arguments, "without_history"))
        return report;
    struct audit audit = {g_strdup(store_path(request->store)), report};
    return turn_go_aside(request, audit_history, g_memdup2(&audit, sizeof audit), audit_free);
}

const struct request_type bank_requests[] = {
    {"bank-deposit", deposit, REQUEST_WRITES | REQUEST_FOR_OPERATORS},
    {"bank-purchase", purchase, REQUEST_WRITES},
    {"bank-transfer", transfer, REQUEST_WRITES},
    {"bank-refund", bank_refund_request, REQUEST_WRITES | REQUEST_FOR_OPERATORS},
    {"bank-balance", bank_balance_request, 0},
    {"bank-statement", bank_statement_request, 0},
    {"bank-spending", bank_spending_request, 0},
    {"bank-audit", audit, REQUEST_FOR_OPERATORS},
    {NULL},
};
