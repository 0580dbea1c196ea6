#include "bank/internal.h"

#include "base/text.h"

#include <string.h>

#define ACCOUNT_NAME_MAX_BYTES 255

void bank_begin_restore(struct bank *bank, int64_t last_entry_s)
{
    bank->restoring = true;
    bank->now_s = bank->last_entry_s = last_entry_s;
}

static bool remainder_is_possible(const struct account_balance *account_balance,
                                  const struct posting *remainder)
{
    if (remainder->book == BOOK_DEBT)
        return remainder->amount <= 0 &&
               remainder->amount >= account_balance->debt - MICRO_UNITS_MAX;
    bool has_begun = remainder->from_s == TIME_NONE;
    return remainder->book == (has_begun ? BOOK_CREDIT : BOOK_FUTURE) && remainder->amount >= 0 &&
           remainder->amount <= balance_room(account_balance) &&
           remainder->from_s < remainder->until_s;
}

bool bank_restore_remainder(struct bank *bank, const struct posting *remainder, GError **error)
{
    struct account_balance *account_balance = bank_account_balance(bank, remainder->account);
    if (!remainder_is_possible(account_balance, remainder))
        return failure(error, "account %s cannot have %s units as %s", account_balance->name,
                       units_format(remainder->amount).text, book_name(remainder->book));
    balance_apply(account_balance, remainder);
    if (remainder->book == BOOK_FUTURE)
        bank->next_change_s = MIN(bank->next_change_s, remainder->from_s);
    return true;
}

void bank_restore_opened(struct bank *bank, const char *account)
{
    bank_account_balance(bank, account)->opened = true;
}

/* Goes over the time away once more, now with the holds in place. */
void bank_end_restore(struct bank *bank)
{
    int64_t now_s = bank->now_s;
    bank->restoring = false;
    bank->now_s = bank->next_change_s = MIN(bank->last_entry_s, now_s);
    bank_advance(bank, now_s);
    bank_credit_opening_balances(bank);
}

static void append_deposits(GArray *remainders, const struct account_balance *account_balance,
                            enum book book)
{
    const GArray *deposits =
        book == BOOK_CREDIT ? account_balance->credit : account_balance->future;
    for (guint i = 0; i < deposits->len; i++) {
        const struct deposit *deposit = deposit_at(deposits, i);
        struct posting row = {account_balance->name, book, deposit->from_s, deposit->until_s,
                              deposit->left};
        g_array_append_val(remainders, row);
    }
}

GArray *bank_remainders(const struct bank *bank, const char *account)
{
    GArray *remainders = g_array_new(FALSE, FALSE, sizeof(struct posting));
    const struct account_balance *account_balance = bank_find_account_balance(bank, account);
    if (!account_balance)
        return remainders;
    if (account_balance->debt > 0) {
        struct posting debt = {account_balance->name, BOOK_DEBT, TIME_NONE, TIME_NEVER,
                               -account_balance->debt};
        g_array_append_val(remainders, debt);
    }
    append_deposits(remainders, account_balance, BOOK_CREDIT);
    append_deposits(remainders, account_balance, BOOK_FUTURE);
    return remainders;
}

GPtrArray *bank_accounts(const struct bank *bank)
{
    GPtrArray *names = g_ptr_array_sized_new(bank->account_balances->len);
    for (guint i = 0; i < bank->account_balances->len; i++)
        g_ptr_array_add(names, ((struct account_balance *)bank->account_balances->pdata[i])->name);
    g_ptr_array_sort(names, text_compare_pointed_to);
    return names;
}

static bool refuse_unknown_account(const struct policy *policy, const char *account, GError **error)
{
    g_autofree const char **names = g_new0(const char *, policy->account_count + 1);
    for (int32_t i = 0; i < policy->account_count; i++)
        names[i] = policy->accounts[i].name;
    const char *nearest = text_nearest(account, names);
    if (nearest)
        return failure(error, "unknown account `%s`; did you mean `%s`?", account, nearest);
    return failure(error, "unknown account `%s`; the policy's `accounts` has no such name",
                   account);
}

bool bank_check_account(const struct bank *bank, const char *account, GError **error)
{
    if (!account || !*account)
        return failure(error, "the account's name is empty");
    if (bank->policy && bank->policy->account_count > 0)
        return policy_account(bank->policy, account) ||
               refuse_unknown_account(bank->policy, account, error);
    g_autofree char *printable = text_printable(account);
    if (strlen(account) > ACCOUNT_NAME_MAX_BYTES || strcmp(printable, account) != 0)
        return failure(error, "an account's name must be printable text of at most %d bytes",
                       ACCOUNT_NAME_MAX_BYTES);
    return true;
}
