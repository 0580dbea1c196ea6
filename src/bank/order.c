/* Deposits, purchases and transfers. Each makes all its checks before its first posting. */
#include "bank/internal.h"

#include <inttypes.h>

struct bank_order bank_order_default(enum order_kind kind)
{
    return (struct bank_order){
        .kind = kind, .from_s = TIME_NONE, .until_s = TIME_NEVER, .count = 1};
}

/* Quoted, so that no two orders read alike. */
static void append_name(GString *terms, const char *name)
{
    g_autofree char *quoted = g_shell_quote(name ? name : "");
    g_string_append_printf(terms, " %s", quoted);
}

char *bank_order_terms(const struct bank_order *order)
{
    GString *terms = g_string_new(NULL);
    struct units_text amount = units_format(order->amount);
    switch (order->kind) {
    case ORDER_DEPOSIT:
        append_name(g_string_append(terms, "deposit"), order->account);
        g_string_append_printf(terms, " %s", amount.text);
        if (order->from_s != TIME_NONE)
            g_string_append_printf(terms, " --from %" PRId64, order->from_s);
        if (order->until_s != TIME_NEVER)
            g_string_append_printf(terms, " --until %" PRId64, order->until_s);
        break;
    case ORDER_PURCHASE:
        append_name(g_string_append(terms, "purchase"), order->account);
        append_name(terms, order->product);
        g_string_append_printf(terms, " %" PRId64, order->count);
        break;
    case ORDER_TRANSFER:
        append_name(g_string_append(terms, "transfer"), order->source);
        append_name(terms, order->account);
        g_string_append_printf(terms, " %s", amount.text);
        break;
    case ORDER_REFUND:
        if (order->tasks)
            append_name(g_string_append(terms, "refund"), order->tasks);
        else
            g_string_append_printf(terms, "refund %" PRId64, order->job_id);
        if (!order->whole)
            g_string_append_printf(terms, " %s", amount.text);
        break;
    }
    return g_string_free(terms, FALSE);
}

bool bank_check_room(const struct account_balance *account_balance, wide_units amount,
                     GError **error)
{
    if (amount > (account_balance ? balance_room(account_balance) : MICRO_UNITS_MAX))
        return failure(error, "the amount is too large: an account holds at most %s units",
                       units_format(MICRO_UNITS_MAX).text);
    return true;
}

static bool check_receiver(const struct bank *bank, const char *account, wide_units amount,
                           GError **error)
{
    if (!bank_check_account(bank, account, error))
        return false;
    if (amount <= 0)
        return failure(error, "the amount must be above zero");
    return bank_check_room(bank_find_account_balance(bank, account), amount, error);
}

/* An account that has left the policy may still be emptied. A credit limit pays only for jobs. */
static bool check_giver(const struct bank *bank, const char *giver, const char *receiver,
                        micro_units amount, GError **error)
{
    const struct account_balance *account_balance = bank_find_account_balance(bank, giver);
    if (!account_balance && !bank_check_account(bank, giver, error))
        return false;
    if (g_strcmp0(giver, receiver) == 0)
        return failure(error, "account %s cannot give units to itself", giver);
    micro_units movable = account_balance ? balance_movable(account_balance, bank->now_s) : 0;
    if (movable >= amount)
        return true;
    struct funds funds = bank_funds(bank, giver);
    return failure(error, "account %s can give %s units, not %s: its balance is %s, with %s held",
                   giver, units_format(movable).text, units_format(amount).text,
                   units_format(funds.balance).text, units_format(funds.held).text);
}

static bool deposit(struct bank *bank, const struct bank_order *order, struct ledger_entry *entry,
                    GError **error)
{
    if (!check_receiver(bank, order->account, order->amount, error))
        return false;
    if (order->from_s >= order->until_s)
        return failure(error, "the deposit would never be valid: --until must lie after --from");

    struct account_balance *account_balance = bank_account_balance(bank, order->account);
    struct posting dated = {NULL, BOOK_FUTURE, order->from_s, order->until_s, order->amount};
    struct ledger_entry lapse = bank_new_entry(bank, ENTRY_LAPSE, order->amount);
    bool expired = order->until_s <= bank->now_s;
    balance_post_undated(account_balance, bank->draft, BOOK_ISSUED, -order->amount);
    /* Credit whose time is over passes through the future book, where no debt or run gets at it. */
    if (expired || order->from_s > bank->now_s)
        balance_post(account_balance, bank->draft, dated);
    else
        balance_give(account_balance, bank->draft, order->amount, order->until_s);
    bank_record(bank, entry);

    if (expired) {
        dated.amount = -dated.amount;
        balance_post(account_balance, bank->draft, dated);
        balance_post_undated(account_balance, bank->draft, BOOK_LAPSED, order->amount);
        bank_record(bank, &lapse);
    }
    return true;
}

const struct product *bank_find_product(const struct policy *policy, const char *name,
                                        GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (int32_t i = 0; policy && i < policy->billing.product_count; i++) {
        const struct product *product = &policy->billing.products[i];
        if (g_strcmp0(product->name, name) == 0)
            return product;
        g_string_append_printf(known, "%s%s", i ? ", " : "", product->name);
    }
    g_set_error(error, METE_ERROR, ERROR_FAILED,
                "unknown product `%s`; the policy's billing.products has %s", name ? name : "",
                known->len ? known->str : "none");
    return NULL;
}

static bool purchase(struct bank *bank, const struct bank_order *order, struct ledger_entry *entry,
                     GError **error)
{
    const struct product *product = bank_find_product(bank->policy, order->product, error);
    if (!product)
        return false;
    if (order->count < 1)
        return failure(error, "the count must be 1 or more");
    wide_units units = (wide_units)product->units * order->count;
    if (!check_receiver(bank, order->account, units, error))
        return false;
    micro_units amount = (micro_units)units;
    if (product->from && !check_giver(bank, product->from, order->account, amount, error))
        return false;

    struct account_balance *buyer = bank_account_balance(bank, order->account);
    if (product->from)
        balance_take(bank_account_balance(bank, product->from), bank->draft, amount, bank->now_s);
    else
        balance_post_undated(buyer, bank->draft, BOOK_ISSUED, -amount);
    bool for_good = product->valid_for_s == TIME_NEVER;
    balance_give(buyer, bank->draft, amount,
                 for_good ? TIME_NEVER : bank->now_s + product->valid_for_s);
    entry->kind = ENTRY_PURCHASE;
    entry->amount = amount;
    entry->subject = product->name;
    bank_record(bank, entry);
    return true;
}

static bool transfer(struct bank *bank, const struct bank_order *order, struct ledger_entry *entry,
                     GError **error)
{
    if (!check_receiver(bank, order->account, order->amount, error) ||
        !check_giver(bank, order->source, order->account, order->amount, error))
        return false;

    struct account_balance *receiver = bank_account_balance(bank, order->account);
    balance_take(bank_account_balance(bank, order->source), bank->draft, order->amount,
                 bank->now_s);
    for (guint i = 0, taken_count = bank->draft->len; i < taken_count; i++) {
        struct posting taken = g_array_index(bank->draft, struct posting, i);
        balance_give(receiver, bank->draft, -taken.amount, taken.until_s);
    }
    entry->kind = ENTRY_TRANSFER;
    bank_record(bank, entry);
    return true;
}

bool bank_apply(struct bank *bank, const struct bank_order *order, GError **error)
{
    g_autofree char *terms = bank_order_terms(order);
    struct ledger_entry entry = bank_new_entry(bank, ENTRY_DEPOSIT, order->amount);
    entry.actor = order->actor;
    entry.key = order->key;
    entry.note = order->note;
    entry.terms = terms;
    entry.account = order->account;
    switch (order->kind) {
    case ORDER_DEPOSIT:
        return deposit(bank, order, &entry, error);
    case ORDER_PURCHASE:
        return purchase(bank, order, &entry, error);
    case ORDER_TRANSFER:
        return transfer(bank, order, &entry, error);
    case ORDER_REFUND:
        return bank_refund(bank, order, &entry, error);
    }
    return failure(error, "the bank knows no such order");
}
