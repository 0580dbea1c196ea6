/* The requests behind `mete bank`. Amounts arrive as the user's text, and leave as integer
 * millionths of a unit. Dates arrive as text too, as only the policy knows the time zone. */
#include "base/calendar.h"
#include "base/text.h"
#include "daemon/api/bank/views.h"
#include "daemon/api/handlers.h"
#include "daemon/api/job_ids.h"
#include "daemon/api/turns.h"
#include "store/ledger_audit.h"

#include <inttypes.h>
#include <string.h>

#define KEY_MAX_BYTES 200
#define NOTE_MAX_BYTES 1000

bool bank_date_argument(const struct request *request, const char *name, int64_t *time_s,
                        GError **error)
{
    const char *text = json_text_at(request->arguments, name);
    if (!text || instant_parse(text, request->policy->zone, time_s, error))
        return true;
    g_prefix_error(error, "--%s: ", name);
    return false;
}

/* A missing operand reads as empty, which every check refuses. */
static const char *operand(const struct request *request, const char *name)
{
    const char *text = json_text_at(request->arguments, name);
    return text ? text : "";
}

static bool label_order(const struct request *request, struct bank_order *order, GError **error)
{
    order->actor = request->caller->user;
    order->key = json_text_at(request->arguments, "id");
    order->note = json_text_at(request->arguments, "note");
    if (order->key && (!*order->key || strlen(order->key) > KEY_MAX_BYTES))
        return failure(error, "--id takes a key of 1 to %d bytes", KEY_MAX_BYTES);
    if (order->note && strlen(order->note) > NOTE_MAX_BYTES)
        return failure(error, "--note takes at most %d bytes", NOTE_MAX_BYTES);
    return true;
}

/* A refund at several prices goes on in entries that have no terms of their own. */
static micro_units amount_of_order(struct store *store, int64_t id,
                                   const struct ledger_entry *entry)
{
    micro_units amount = entry->amount;
    for (;;) {
        g_autoptr(LedgerEntry) sequel = ledger_read(store, ++id);
        if (!sequel || sequel->kind != ENTRY_REFUND || sequel->terms)
            return amount;
        amount += sequel->amount;
    }
}

static json_t *receipt(const struct request *request, int64_t id, const struct ledger_entry *entry,
                       bool repeated)
{
    const struct posting *received = &entry->postings[entry->posting_count - 1];
    bool has_one_expiry = entry->kind == ENTRY_DEPOSIT || entry->kind == ENTRY_PURCHASE;
    wide_units lapsed = 0;
    for (int64_t later = id + 1; !repeated && later <= ledger_last_id(request->store); later++) {
        g_autoptr(LedgerEntry) sequel = ledger_read(request->store, later);
        lapsed += sequel && sequel->kind == ENTRY_LAPSE ? sequel->amount : 0;
    }
    return json_pack("{sI ss sb so sI sI so so sI ss}", "entry", (json_int_t)id, "kind",
                     entry_kind_name(entry->kind), "repeated", repeated, "account",
                     json_text(received->account), "amount",
                     (json_int_t)amount_of_order(request->store, id, entry), "lapsed",
                     (json_int_t)units_narrow(lapsed), "valid_from", json_seconds(received->from_s),
                     "valid_until", json_seconds(has_one_expiry ? received->until_s : TIME_NEVER),
                     "balance", (json_int_t)bank_funds(request->bank, received->account).balance,
                     "timezone", g_time_zone_get_identifier(request->policy->zone));
}

static json_t *repeat_receipt(const struct request *request, const struct bank_order *order,
                              int64_t id, GError **error)
{
    g_autoptr(LedgerEntry) entry = ledger_read(request->store, id);
    g_autofree char *terms = bank_order_terms(order);
    if (entry && g_strcmp0(entry->terms, terms) == 0)
        return receipt(request, id, entry, true);
    bool may_see = entry && entry->terms && request->by_operator;
    g_set_error(error, METE_ERROR, ERROR_FAILED,
                "--id %s already stands for another order (entry %" PRId64 "%s%s); use a new key",
                order->key, id, may_see ? ": " : "", may_see ? entry->terms : "");
    return NULL;
}

/* Credit that fell due meanwhile may be entered first, and a lapse may follow. */
static json_t *new_receipt(const struct request *request, int64_t after_id, GError **error)
{
    for (int64_t id = ledger_last_id(request->store); id > after_id; id--) {
        g_autoptr(LedgerEntry) entry = ledger_read(request->store, id);
        if (entry && entry->terms)
            return receipt(request, id, entry, false);
    }
    g_set_error(error, METE_ERROR, ERROR_FAILED, "the order could not be stored");
    return NULL;
}

static json_t *carry_out(struct request *request, struct bank_order *order, GError **error)
{
    if (!label_order(request, order, error))
        return NULL;
    int64_t earlier_id = order->key ? ledger_id_of_key(request->store, order->key) : 0;
    if (earlier_id)
        return repeat_receipt(request, order, earlier_id, error);
    int64_t last_id = ledger_last_id(request->store);
    if (!request_apply(request, (struct event){.kind = EVENT_BANK, .order = order}, error))
        return NULL;
    return new_receipt(request, last_id, error);
}

static json_t *deposit(struct request *request, GError **error)
{
    struct bank_order order = bank_order_default(ORDER_DEPOSIT);
    order.account = operand(request, "account");
    if (!units_parse(operand(request, "amount"), &order.amount, error) ||
        !bank_date_argument(request, "from", &order.from_s, error) ||
        !bank_date_argument(request, "until", &order.until_s, error))
        return NULL;
    return carry_out(request, &order, error);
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
    order.source = operand(request, "source");
    order.account = operand(request, "account");
    if (!check_manages(request, order.source, error) ||
        !check_manages(request, order.account, error) ||
        !units_parse(operand(request, "amount"), &order.amount, error))
        return NULL;
    return carry_out(request, &order, error);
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
    order.account = operand(request, "account");
    order.product = operand(request, "product");
    const char *count = json_text_at(request->arguments, "count");
    if (count && !text_to_integer(count, 1, INT32_MAX, &order.count, error)) {
        g_prefix_error(error, "the count: ");
        return NULL;
    }
    return check_may_purchase(request, &order, error) ? carry_out(request, &order, error) : NULL;
}

static bool read_job(const struct request *request, int64_t *job_id, GError **error)
{
    bool is_array = false;
    *job_id = job_id_find(request->store, operand(request, "job"), &is_array, NULL);
    return *job_id || text_to_integer(operand(request, "job"), 1, INT64_MAX, job_id, error);
}

static json_t *refund(struct request *request, GError **error)
{
    struct bank_order order = bank_order_default(ORDER_REFUND);
    const char *amount = json_text_at(request->arguments, "amount");
    order.whole = !amount;
    if (!read_job(request, &order.job_id, error) ||
        (amount && !units_parse(amount, &order.amount, error)))
        return NULL;
    g_autoptr(StoredHistory) stored = ledger_job_history(request->store, order.job_id);
    order.history = stored->history;
    return carry_out(request, &order, error);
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
    {"bank-refund", refund, REQUEST_WRITES | REQUEST_FOR_OPERATORS},
    {"bank-balance", bank_balance_request, 0},
    {"bank-statement", bank_statement_request, 0},
    {"bank-spending", bank_spending_request, 0},
    {"bank-audit", audit, REQUEST_FOR_OPERATORS},
    {NULL},
};
