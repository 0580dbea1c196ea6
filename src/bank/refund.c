/* A refund undoes a job's charges from their end, so that a part of one leaves the deposits as a
 * smaller charge would have. */
#include "bank/internal.h"

#include "model/job.h"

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

static micro_units sum_of_entries(const struct job_history *history, int32_t first, int32_t end)
{
    wide_units sum = 0;
    for (int32_t i = first; i < end; i++)
        sum += history->entries[i]->amount;
    return units_narrow(sum);
}

micro_units job_history_refundable(const struct job_history *history)
{
    return sum_of_entries(history, first_open_charge(history), history->entry_count);
}

/* For a history that ends with one. It has an entry for each price. */
static micro_units last_refund(const struct job_history *history)
{
    int32_t first = history->entry_count;
    while (first > 0 && history->entries[first - 1]->kind == ENTRY_REFUND)
        first--;
    return sum_of_entries(history, first, history->entry_count);
}

static bool check_amount(const struct bank_order *order, const char *job, int32_t first,
                         micro_units *amount, GError **error)
{
    const struct job_history *history = &order->history;
    if (history->entry_count == 0)
        return failure(error, "job %s has no charge to refund", job);
    if (first == history->entry_count)
        return failure(error, "job %s has had its refund already, of %s units", job,
                       units_format(last_refund(history)).text);

    micro_units charged = job_history_refundable(history);
    *amount = order->whole ? charged : order->amount;
    if (charged == 0)
        return failure(error, "job %s cost nothing", job);
    if (*amount <= 0)
        return failure(error, "the amount must be above zero");
    if (*amount > charged)
        return failure(error, "job %s was charged %s units, so %s cannot be refunded", job,
                       units_format(charged).text, units_format(*amount).text);
    return true;
}

/* A posting that the refund reverses, with its sign turned. */
struct part {
    struct posting posting;
    const struct ledger_entry *charge;
};

static GArray *parts_to_return(const struct job_history *history, int32_t first, micro_units amount)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct part));
    for (int32_t i = history->entry_count - 1; i >= first; i--) {
        const struct ledger_entry *charge = history->entries[i];
        for (int32_t j = charge->posting_count - 1; j >= 0 && amount > 0; j--) {
            struct posting part = charge->postings[j];
            if (!book_is_in_balance(part.book) || part.amount >= 0)
                continue;
            part.amount = -MAX(part.amount, -amount);
            amount -= part.amount;
            g_array_append_vals(parts, &(struct part){part, charge}, 1);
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

static void return_part(struct bank *bank, const struct posting *part,
                        const struct job_history *history)
{
    struct account_balance *account_balance = bank_account_balance(bank, part->account);
    balance_post_undated(account_balance, bank->draft, BOOK_SPENT, -part->amount);
    if (part->book == BOOK_DEBT)
        return_debt(bank, account_balance, part->amount, history);
    else
        balance_give(account_balance, bank->draft, part->amount, part->until_s);
}

static bool have_one_price(const struct ledger_entry *charge, const struct ledger_entry *other)
{
    return charge->money_per_unit == other->money_per_unit &&
           g_strcmp0(charge->currency, other->currency) == 0;
}

/* An entry has one price, so runs that had several take an entry for each. The first alone stands
 * for the order. */
static void record_parts(struct bank *bank, const GArray *parts, const struct job_history *history,
                         struct ledger_entry entry)
{
    const struct part *part = (const struct part *)parts->data;
    for (guint i = 0; i < parts->len; entry.key = entry.terms = NULL) {
        const struct ledger_entry *charge = part[i].charge;
        for (entry.amount = 0; i < parts->len && have_one_price(charge, part[i].charge); i++) {
            return_part(bank, &part[i].posting, history);
            entry.amount += part[i].posting.amount;
        }
        entry.user = charge->user;
        entry.account = charge->account;
        entry.currency = charge->currency;
        entry.money_per_unit = charge->money_per_unit;
        bank_record(bank, &entry);
    }
}

bool bank_refund(struct bank *bank, const struct bank_order *order, struct ledger_entry *entry,
                 GError **error)
{
    const struct job_history *history = &order->history;
    int32_t first = first_open_charge(history);
    struct job_id_text id = job_id_format(order->job_id, 0, 0);
    const char *job = order->job_label ? order->job_label : id.text;
    if (!check_amount(order, job, first, &entry->amount, error))
        return false;
    g_autoptr(GArray) parts = parts_to_return(history, first, entry->amount);
    if (!parts)
        return failure(error, "the charges of job %s are damaged; run `mete bank audit`", job);
    const struct part *part = (const struct part *)parts->data;
    for (guint i = 0; i < parts->len; i++)
        if (!bank_check_room(bank_find_account_balance(bank, part[i].posting.account),
                             entry->amount, error))
            return false;

    entry->kind = ENTRY_REFUND;
    entry->job_id = order->job_id;
    record_parts(bank, parts, history, *entry);
    for (guint i = 0; i < parts->len; i++)
        bank_lapse_expired(bank, bank_account_balance(bank, part[i].posting.account));
    return true;
}
