/* Credit that begins and lapses as time passes. */
#include "bank/internal.h"

static wide_units held_since_before(const struct bank *bank,
                                    const struct account_balance *account_balance, int64_t time_s)
{
    wide_units held = 0;
    GHashTableIter holds;
    void *value;
    g_hash_table_iter_init(&holds, bank->holds);
    while (account_balance->held > 0 && g_hash_table_iter_next(&holds, NULL, &value)) {
        const struct hold *hold = value;
        if (hold->account_balance == account_balance && hold->since_s < time_s)
            held += hold->amount;
    }
    return held;
}

static void lapse(struct bank *bank, struct account_balance *account_balance, int64_t until_s,
                  micro_units amount)
{
    balance_post(account_balance, bank->draft,
                 (struct posting){.book = BOOK_CREDIT, .until_s = until_s, .amount = -amount});
    balance_post_undated(account_balance, bank->draft, BOOK_LAPSED, amount);
    struct ledger_entry entry = bank_new_entry(bank, ENTRY_LAPSE, amount);
    bank_record(bank, &entry);
}

void bank_lapse_expired(struct bank *bank, struct account_balance *account_balance)
{
    micro_units kept_total = 0;
    guint index = 0;
    while (!bank->restoring && index < account_balance->credit->len) {
        struct deposit deposit = *deposit_at(account_balance->credit, index);
        if (deposit.until_s > bank->now_s)
            break;
        wide_units claimed = held_since_before(bank, account_balance, deposit.until_s) - kept_total;
        micro_units kept = (micro_units)MIN(claimed, deposit.left);
        if (kept < deposit.left)
            lapse(bank, account_balance, deposit.until_s, deposit.left - kept);
        kept_total += kept;
        index += kept > 0;
    }
}

static void begin_due_credit(struct bank *bank, struct account_balance *account_balance)
{
    while (account_balance->future->len > 0 &&
           deposit_at(account_balance->future, 0)->from_s <= bank->now_s) {
        struct deposit due = *deposit_at(account_balance->future, 0);
        balance_post(account_balance, bank->draft,
                     (struct posting){NULL, BOOK_FUTURE, due.from_s, due.until_s, -due.left});
        balance_give(account_balance, bank->draft, due.left, due.until_s);
        struct ledger_entry entry = bank_new_entry(bank, ENTRY_BEGIN, due.left);
        bank_record(bank, &entry);
    }
}

static int64_t next_change_s(const struct account_balance *account_balance, int64_t now_s)
{
    int64_t begin_s = account_balance->future->len > 0
                          ? deposit_at(account_balance->future, 0)->from_s
                          : TIME_NEVER;
    for (guint i = 0; i < account_balance->credit->len; i++)
        if (deposit_at(account_balance->credit, i)->until_s > now_s)
            return MIN(begin_s, deposit_at(account_balance->credit, i)->until_s);
    return begin_s;
}

static void settle_instant(struct bank *bank)
{
    int64_t next_s = TIME_NEVER;
    for (guint i = 0; i < bank->account_balances->len; i++) {
        struct account_balance *account_balance = bank->account_balances->pdata[i];
        bank_lapse_expired(bank, account_balance);
        begin_due_credit(bank, account_balance);
        int64_t balance_next_s = next_change_s(account_balance, bank->now_s);
        next_s = MIN(next_s, balance_next_s);
    }
    bank->next_change_s = next_s;
}

/* Visits each change in turn, so that entries bear the times at which they fell due. */
void bank_settle_until(struct bank *bank, int64_t until_s)
{
    int64_t now_s = bank->now_s;
    while (bank->next_change_s <= until_s && bank->next_change_s != TIME_NEVER) {
        bank->now_s = bank->next_change_s;
        settle_instant(bank);
    }
    bank->now_s = now_s;
}

void bank_advance(struct bank *bank, int64_t now_s)
{
    bank->now_s = MAX(now_s, bank->now_s);
    if (!bank->restoring)
        bank_settle_until(bank, bank->now_s);
}

int64_t bank_next_change_s(const struct bank *bank)
{
    return bank->next_change_s;
}
