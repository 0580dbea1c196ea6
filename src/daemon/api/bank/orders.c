#include "daemon/api/bank/orders.h"

#include "store/ledger.h"

#include <inttypes.h>
#include <string.h>

#define KEY_MAX_BYTES 200
#define NOTE_MAX_BYTES 1000

const char *order_operand(const struct request *request, const char *name)
{
    const char *text = json_text_at(request->arguments, name);
    return text ? text : "";
}

static bool check_is_repeat(const struct request *request, const struct bank_order *order,
                            int64_t id, GError **error)
{
    g_autoptr(LedgerEntry) entry = ledger_read(request->store, id);
    g_autofree char *terms = bank_order_terms(order);
    if (entry && g_strcmp0(entry->terms, terms) == 0)
        return true;
    bool may_see = entry && entry->terms && request->by_operator;
    return failure(
        error, "--id %s already stands for another order (entry %" PRId64 "%s%s); use a new key",
        order->key, id, may_see ? ": " : "", may_see ? entry->terms : "");
}

bool order_label(const struct request *request, struct bank_order *order, int64_t *earlier_id,
                 GError **error)
{
    order->actor = request->caller->user;
    order->key = json_text_at(request->arguments, "id");
    order->note = json_text_at(request->arguments, "note");
    if (order->key && (!*order->key || strlen(order->key) > KEY_MAX_BYTES))
        return failure(error, "--id takes a key of 1 to %d bytes", KEY_MAX_BYTES);
    if (order->note && strlen(order->note) > NOTE_MAX_BYTES)
        return failure(error, "--note takes at most %d bytes", NOTE_MAX_BYTES);
    *earlier_id = order->key ? ledger_id_of_key(request->store, order->key) : 0;
    return !*earlier_id || check_is_repeat(request, order, *earlier_id, error);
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

json_t *order_repeat_receipt(const struct request *request, int64_t id)
{
    g_autoptr(LedgerEntry) entry = ledger_read(request->store, id);
    return entry ? receipt(request, id, entry, true) : NULL;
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

json_t *order_apply(struct request *request, const struct bank_order *order, GError **error)
{
    int64_t last_id = ledger_last_id(request->store);
    if (!request_apply(request, (struct event){.kind = EVENT_BANK, .order = order}, error))
        return NULL;
    return new_receipt(request, last_id, error);
}

json_t *order_carry_out(struct request *request, struct bank_order *order, GError **error)
{
    int64_t earlier_id = 0;
    if (!order_label(request, order, &earlier_id, error))
        return NULL;
    return earlier_id ? order_repeat_receipt(request, earlier_id)
                      : order_apply(request, order, error);
}
