/* Credit that begins and lapses as time passes. */
#include "bank/internal.h"

static wide_units held_since_before(const struct bank *bank, const struct purse *purse,
                                    int64_t time_s)
{
    wide_units held = 0;
    GHashTableIter holds;
    void *value;
    g_hash_table_iter_init(&holds, bank->holds);
    while (purse->held > 0 && g_hash_table_iter_next(&holds, NULL, &value)) {
        const struct hold *hold = value;
        if (hold->purse == purse && hold->since_s < time_s)
            held += hold->amount;
    }
    return held;
}

static void lapse(struct bank *bank, struct purse *purse, int64_t until_s, micro_units amount)
{
    purse_post(purse, bank->draft,
               (struct posting){.book = BOOK_CREDIT, .until_s = until_s, .amount = -amount});
    purse_post_undated(purse, bank->draft, BOOK_LAPSED, amount);
    struct ledger_entry entry = bank_new_entry(bank, ENTRY_LAPSE, amount);
    bank_record(bank, &entry);
}

void bank_lapse_expired(struct bank *bank, struct purse *purse)
{
    micro_units kept_total = 0;
    guint index = 0;
    while (!bank->restoring && index < purse->credit->len) {
        struct deposit deposit = *deposit_at(purse->credit, index);
        if (deposit.until_s > bank->now_s)
            break;
        wide_units claimed = held_since_before(bank, purse, deposit.until_s) - kept_total;
        micro_units kept = (micro_units)MIN(claimed, deposit.left);
        if (kept < deposit.left)
            lapse(bank, purse, deposit.until_s, deposit.left - kept);
        kept_total += kept;
        index += kept > 0;
    }
}

static void begin_due_credit(struct bank *bank, struct purse *purse)
{
    while (purse->future->len > 0 && deposit_at(purse->future, 0)->from_s <= bank->now_s) {
        struct deposit due = *deposit_at(purse->future, 0);
        purse_post(purse, bank->draft,
                   (struct posting){NULL, BOOK_FUTURE, due.from_s, due.until_s, -due.left});
        purse_give(purse, bank->draft, due.left, due.until_s);
        struct ledger_entry entry = bank_new_entry(bank, ENTRY_BEGIN, due.left);
        bank_record(bank, &entry);
    }
}

static int64_t next_change_s(const struct purse *purse, int64_t now_s)
{
    int64_t begin_s = purse->future->len > 0 ? deposit_at(purse->future, 0)->from_s : TIME_NEVER;
    for (guint i = 0; i < purse->credit->len; i++)
        if (deposit_at(purse->credit, i)->until_s > now_s)
            return MIN(begin_s, deposit_at(purse->credit, i)->until_s);
    return begin_s;
}

static void settle_instant(struct bank *bank)
{
    int64_t next_s = TIME_NEVER;
    for (guint i = 0; i < bank->purses->len; i++) {
        struct purse *purse = bank->purses->pdata[i];
        bank_lapse_expired(bank, purse);
        begin_due_credit(bank, purse);
        int64_t purse_next_s = next_change_s(purse, bank->now_s);
        next_s = MIN(next_s, purse_next_s);
    }
    bank->next_change_s = next_s;
}

/* Visits each change in turn, so that entries bear the times at which they fell due. */
void bank_advance(struct bank *bank, int64_t now_s)
{
    now_s = MAX(now_s, bank->now_s);
    while (bank->next_change_s <= now_s && bank->next_change_s != TIME_NEVER) {
        bank->now_s = bank->next_change_s;
        settle_instant(bank);
    }
    bank->now_s = now_s;
}

int64_t bank_next_change_s(const struct bank *bank)
{
    return bank->next_change_s;
}
