/* The bank's life, its accounts, and what the engine does with them: holds and charges. */
#include "bank/internal.h"

struct bank *bank_new(void)
{
    struct bank *bank = g_new0(struct bank, 1);
    bank->account_balances = g_ptr_array_new_with_free_func((GDestroyNotify)balance_free);
    bank->account_balances_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    bank->holds = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    bank->now_s = TIME_NONE;
    bank->last_entry_s = TIME_NONE;
    bank->next_change_s = TIME_NEVER;
    bank->draft = g_array_new(FALSE, FALSE, sizeof(struct posting));
    return bank;
}

void bank_free(struct bank *bank)
{
    if (!bank)
        return;
    g_queue_clear_full(&bank->entries, (GDestroyNotify)ledger_entry_free);
    g_array_unref(bank->draft);
    g_hash_table_unref(bank->holds);
    g_hash_table_unref(bank->account_balances_by_name);
    g_ptr_array_unref(bank->account_balances);
    g_clear_pointer(&bank->policy, policy_unref);
    g_free(bank);
}

static struct account_balance *add_account_balance(struct bank *bank,
                                                   struct account_balance *account_balance)
{
    g_ptr_array_add(bank->account_balances, account_balance);
    g_hash_table_insert(bank->account_balances_by_name, account_balance->name, account_balance);
    return account_balance;
}

struct bank *bank_copy(const struct bank *bank)
{
    struct bank *copy = bank_new();
    copy->policy = bank->policy ? policy_ref(bank->policy) : NULL;
    copy->now_s = bank->now_s;
    copy->last_entry_s = bank->last_entry_s;
    copy->next_change_s = bank->next_change_s;
    for (guint i = 0; i < bank->account_balances->len; i++)
        add_account_balance(copy, balance_copy(bank->account_balances->pdata[i]));

    GHashTableIter holds;
    void *original;
    g_hash_table_iter_init(&holds, bank->holds);
    while (g_hash_table_iter_next(&holds, NULL, &original)) {
        struct hold *hold = g_memdup2(original, sizeof *hold);
        hold->account_balance = bank_account_balance(copy, hold->account_balance->name);
        g_hash_table_insert(copy->holds, &hold->job_id, hold);
    }
    return copy;
}

struct account_balance *bank_find_account_balance(const struct bank *bank, const char *account)
{
    return account ? g_hash_table_lookup(bank->account_balances_by_name, account) : NULL;
}

struct account_balance *bank_account_balance(struct bank *bank, const char *account)
{
    struct account_balance *account_balance = bank_find_account_balance(bank, account);
    return account_balance ? account_balance : add_account_balance(bank, balance_new(account));
}

struct ledger_entry bank_new_entry(const struct bank *bank, enum entry_kind kind,
                                   micro_units amount)
{
    struct ledger_entry entry = {.kind = kind, .time_s = bank->now_s, .amount = amount};
    if (bank->policy && bank->policy->billing.currency) {
        entry.currency = bank->policy->billing.currency;
        entry.money_per_unit = bank->policy->billing.money_per_unit;
    }
    return entry;
}

static bool may_have_changed_a_sign(const struct bank *bank, const struct ledger_entry *entry)
{
    wide_units moved = 0;
    for (int32_t i = 0; i < entry->posting_count; i++)
        moved += MAX(entry->postings[i].amount, 0);
    for (int32_t i = 0; i < entry->posting_count; i++) {
        const struct posting *posting = &entry->postings[i];
        if (posting->book != BOOK_CREDIT && posting->book != BOOK_DEBT)
            continue;
        micro_units balance = bank_funds(bank, posting->account).balance;
        if (balance >= -moved && balance <= moved)
            return true;
    }
    return false;
}

struct bank_counts bank_counts(const struct bank *bank)
{
    return bank->counts;
}

void bank_record(struct bank *bank, const struct ledger_entry *entry)
{
    struct ledger_entry whole = *entry;
    whole.time_s = bank->last_entry_s = MAX(entry->time_s, bank->last_entry_s);
    whole.postings = (const struct posting *)bank->draft->data;
    whole.posting_count = (int32_t)bank->draft->len;

    wide_units sum = 0;
    for (int32_t i = 0; i < whole.posting_count; i++) {
        const struct posting *posting = &whole.postings[i];
        sum += posting->amount;
        int64_t due_s = posting->book == BOOK_FUTURE ? posting->from_s : posting->until_s;
        if (posting->amount > 0 && posting->book != BOOK_DEBT && due_s > bank->now_s)
            bank->next_change_s = MIN(bank->next_change_s, due_s);
    }
    g_assert(sum == 0);
    bank->counts.entries++;
    bank->counts.sign_changes += may_have_changed_a_sign(bank, &whole);
    g_queue_push_tail(&bank->entries, ledger_entry_copy(&whole));
    g_array_set_size(bank->draft, 0);
}

struct ledger_entry *bank_take_entry(struct bank *bank)
{
    return g_queue_pop_head(&bank->entries);
}

static void credit_opening_balance(struct bank *bank, struct account_balance *account_balance,
                                   micro_units amount)
{
    if (account_balance->opened || amount <= 0 || amount > balance_room(account_balance))
        return;
    account_balance->opened = true;
    balance_post_undated(account_balance, bank->draft, BOOK_ISSUED, -amount);
    balance_give(account_balance, bank->draft, amount, TIME_NEVER);
    struct ledger_entry entry = bank_new_entry(bank, ENTRY_OPENING, amount);
    entry.account = account_balance->name;
    bank_record(bank, &entry);
}

void bank_credit_opening_balances(struct bank *bank)
{
    for (int32_t i = 0; bank->policy && i < bank->policy->account_count; i++) {
        const struct account *account = &bank->policy->accounts[i];
        credit_opening_balance(bank, bank_account_balance(bank, account->name),
                               account->opening_balance);
    }
}

void bank_set_policy(struct bank *bank, struct policy *policy, int64_t now_s)
{
    policy_ref(policy);
    if (bank->policy)
        bank_advance(bank, now_s); /* what fell due until now did so at the old price */
    g_clear_pointer(&bank->policy, policy_unref);
    bank->policy = policy;
    bank_advance(bank, now_s);

    for (guint i = 0; i < bank->account_balances->len; i++)
        ((struct account_balance *)bank->account_balances->pdata[i])->credit_limit = 0;
    for (int32_t i = 0; i < policy->account_count; i++) {
        const struct account *account = &policy->accounts[i];
        bank_account_balance(bank, account->name)->credit_limit = account->credit_limit;
    }
    if (!bank->restoring)
        bank_credit_opening_balances(bank);
}

struct funds bank_funds(const struct bank *bank, const char *account)
{
    const struct account_balance *account_balance = bank_find_account_balance(bank, account);
    if (!account_balance)
        return (struct funds){0};
    micro_units balance = account_balance->credit_total - account_balance->debt;
    return (struct funds){
        .balance = balance,
        .held = units_narrow(account_balance->held),
        .credit_limit = account_balance->credit_limit,
        .available = units_narrow((wide_units)balance + account_balance->credit_limit -
                                  account_balance->held),
    };
}

/* Returns the account balance that the hold was on, or NULL. */
static struct account_balance *drop_hold(struct bank *bank, int64_t job_id)
{
    const struct hold *hold = g_hash_table_lookup(bank->holds, &job_id);
    if (!hold)
        return NULL;
    struct account_balance *account_balance = hold->account_balance;
    account_balance->held -= hold->amount;
    g_hash_table_remove(bank->holds, &job_id);
    return account_balance;
}

void bank_hold(struct bank *bank, int64_t job_id, const char *account, micro_units amount,
               int64_t start_s)
{
    g_assert(amount >= 0);
    struct hold *hold = g_new(struct hold, 1);
    *hold = (struct hold){job_id, bank_account_balance(bank, account), amount, start_s};

    struct account_balance *earlier_account_balance = drop_hold(bank, job_id);
    hold->account_balance->held += amount;
    g_hash_table_insert(bank->holds, &hold->job_id, hold);
    if (earlier_account_balance)
        bank_lapse_expired(bank, earlier_account_balance);
}

void bank_release(struct bank *bank, int64_t job_id)
{
    struct account_balance *account_balance = drop_hold(bank, job_id);
    if (account_balance)
        bank_lapse_expired(bank, account_balance);
}

micro_units bank_charge(struct bank *bank, const struct bank_charge *charge)
{
    g_assert(charge->amount >= 0);
    int64_t due_s = MIN(charge->end_s, bank->now_s);
    bank_settle_until(bank, due_s);
    struct account_balance *account_balance = bank_account_balance(bank, charge->payer);
    micro_units unpaid =
        balance_take(account_balance, bank->draft, charge->amount, charge->start_s);
    /* Expired credit that is kept for other runs goes last, so that none stands beside a debt. */
    unpaid = balance_take(account_balance, bank->draft, unpaid, TIME_NONE);
    micro_units owed = MIN(unpaid, MICRO_UNITS_MAX - account_balance->debt);
    if (owed > 0)
        balance_post_undated(account_balance, bank->draft, BOOK_DEBT, -owed);
    micro_units charged = charge->amount - (unpaid - owed);
    balance_post_undated(account_balance, bank->draft, BOOK_SPENT, charged);

    struct ledger_entry entry =
        bank_new_entry(bank, charge->job_id ? ENTRY_CHARGE : ENTRY_IDLE, charged);
    entry.time_s = due_s;
    entry.job_id = charge->job_id;
    entry.run_number = charge->run_number;
    entry.user = charge->user;
    entry.account = charge->account;
    entry.subject = charge->reservation;
    entry.start_s = charge->start_s;
    entry.end_s = charge->end_s;
    bank_record(bank, &entry);
    bank_release(bank, charge->job_id);
    return charged;
}
