/* A refund undoes a job's charges from their end, so that a part of one leaves the deposits as a
 * smaller charge would have. */
#include "bank/internal.h"

#include <inttypes.h>
#include <string.h>

/* Only charges since the last refund can be refunded: a requeued job may have been charged again.
 */
static int32_t first_open_charge(const struct job_history *history)
{
    int32_t first = history->entry_count;
    while (first > 0 && history->entries[first - 1]->kind == ENTRY_CHARGE)
        first--;
    return first;
}

static bool check_amount(const struct bank_order *order, int32_t first, micro_units *amount,
                         GError **error)
{
    const struct job_history *history = &order->history;
    if (history->entry_count == 0)
        return failure(error, "job %" PRId64 " has no charge to refund", order->job_id);
    if (first == history->entry_count)
        return failure(error, "job %" PRId64 " has had its refund already, of %s units",
                       order->job_id, units_format(history->entries[first - 1]->amount).text);

    wide_units sum = 0;
    for (int32_t i = first; i < history->entry_count; i++)
        sum += history->entries[i]->amount;
    micro_units charged = units_narrow(sum);
    *amount = order->whole ? charged : order->amount;
    if (charged == 0)
        return failure(error, "job %" PRId64 " cost nothing", order->job_id);
    if (*amount <= 0)
        return failure(error, "the amount must be above zero");
    if (*amount > charged)
        return failure(error, "job %" PRId64 " was charged %s units, so %s cannot be refunded",
                       order->job_id, units_format(charged).text, units_format(*amount).text);
    return true;
}

/* The charges' postings that the refund reverses, with their signs turned. */
static GArray *parts_to_return(const struct job_history *history, int32_t first, micro_units amount)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct posting));
    for (int32_t i = history->entry_count - 1; i >= first; i--) {
        const struct ledger_entry *charge = history->entries[i];
        for (int32_t j = charge->posting_count - 1; j >= 0 && amount > 0; j--) {
            struct posting part = charge->postings[j];
            if (!book_is_in_balance(part.book) || part.amount >= 0)
                continue;
            part.amount = -MAX(part.amount, -amount);
            amount -= part.amount;
            g_array_append_val(parts, part);
        }
    }
    if (amount > 0)
        g_clear_pointer(&parts, g_array_unref);
    return parts;
}

/* What was charged as debt and has been paid off since goes to the deposits that paid it. */
static void return_debt(struct bank *bank, struct account_balance *account_balance,
                        micro_units amount, const struct job_history *history)
{
    micro_units paid_off = amount - MIN(amount, account_balance->debt);
    balance_give(account_balance, bank->draft, amount - paid_off, TIME_NEVER);
    for (int32_t i = 0; i < history->repayment_count && paid_off > 0; i++) {
        const struct posting *repayment = &history->repayments[i];
        if (strcmp(repayment->account, account_balance->name) != 0)
            continue;
        micro_units part = MIN(paid_off, repayment->amount);
        balance_give(account_balance, bank->draft, part, repayment->until_s);
        paid_off -= part;
    }
    balance_give(account_balance, bank->draft, paid_off, TIME_NEVER);
}

bool bank_refund(struct bank *bank, const struct bank_order *order, struct ledger_entry *entry,
                 GError **error)
{
    const struct job_history *history = &order->history;
    int32_t first = first_open_charge(history);
    if (!check_amount(order, first, &entry->amount, error))
        return false;
    g_autoptr(GArray) parts = parts_to_return(history, first, entry->amount);
    if (!parts)
        return failure(error, "the charges of job %" PRId64 " are damaged; run `mete bank audit`",
                       order->job_id);
    const struct posting *part = (const struct posting *)parts->data;
    for (guint i = 0; i < parts->len; i++)
        if (!bank_check_room(bank_find_account_balance(bank, part[i].account), entry->amount,
                             error))
            return false;

    for (guint i = 0; i < parts->len; i++) {
        struct account_balance *account_balance = bank_account_balance(bank, part[i].account);
        balance_post_undated(account_balance, bank->draft, BOOK_SPENT, -part[i].amount);
        if (part[i].book == BOOK_DEBT)
            return_debt(bank, account_balance, part[i].amount, history);
        else
            balance_give(account_balance, bank->draft, part[i].amount, part[i].until_s);
    }
    const struct ledger_entry *charge = history->entries[history->entry_count - 1];
    entry->kind = ENTRY_REFUND;
    entry->job_id = order->job_id;
    entry->user = charge->user;
    entry->account = charge->account;
    entry->currency = charge->currency;
    entry->money_per_unit = charge->money_per_unit;
    bank_record(bank, entry);

    for (guint i = 0; i < parts->len; i++)
        bank_lapse_expired(bank, bank_account_balance(bank, part[i].account));
    return true;
}
