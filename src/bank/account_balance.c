#include "bank/account_balance.h"

struct account_balance *balance_new(const char *name)
{
    struct account_balance *account_balance = g_new0(struct account_balance, 1);
    account_balance->name = g_strdup(name);
    account_balance->credit = g_array_new(FALSE, FALSE, sizeof(struct deposit));
    account_balance->future = g_array_new(FALSE, FALSE, sizeof(struct deposit));
    return account_balance;
}

static GArray *copy_deposits(const GArray *deposits)
{
    GArray *copy = g_array_new(FALSE, FALSE, sizeof(struct deposit));
    return g_array_append_vals(copy, deposits->data, deposits->len);
}

struct account_balance *balance_copy(const struct account_balance *account_balance)
{
    struct account_balance *copy = g_memdup2(account_balance, sizeof *account_balance);
    copy->name = g_strdup(account_balance->name);
    copy->credit = copy_deposits(account_balance->credit);
    copy->future = copy_deposits(account_balance->future);
    return copy;
}

void balance_free(struct account_balance *account_balance)
{
    g_free(account_balance->name);
    g_array_unref(account_balance->credit);
    g_array_unref(account_balance->future);
    g_free(account_balance);
}

micro_units balance_room(const struct account_balance *account_balance)
{
    return MICRO_UNITS_MAX - account_balance->credit_total - account_balance->future_total;
}

micro_units balance_movable(const struct account_balance *account_balance, int64_t now_s)
{
    micro_units valid = 0;
    for (guint i = 0; i < account_balance->credit->len; i++)
        if (deposit_at(account_balance->credit, i)->until_s > now_s)
            valid += deposit_at(account_balance->credit, i)->left;
    micro_units unheld = units_narrow(account_balance->credit_total - account_balance->held);
    return CLAMP(unheld, 0, valid);
}

static bool comes_before(const struct deposit *a, const struct deposit *b)
{
    return a->from_s != b->from_s ? a->from_s < b->from_s : a->until_s < b->until_s;
}

static void add_to_deposit(GArray *deposits, struct deposit change)
{
    guint index = 0;
    while (index < deposits->len && comes_before(deposit_at(deposits, index), &change))
        index++;
    if (index == deposits->len || comes_before(&change, deposit_at(deposits, index)))
        g_array_insert_val(deposits, index, change);
    else
        deposit_at(deposits, index)->left += change.left;

    g_assert(deposit_at(deposits, index)->left >= 0);
    if (deposit_at(deposits, index)->left == 0)
        g_array_remove_index(deposits, index);
}

void balance_apply(struct account_balance *account_balance, const struct posting *posting)
{
    struct deposit change = {posting->from_s, posting->until_s, posting->amount};
    if (posting->book == BOOK_CREDIT) {
        add_to_deposit(account_balance->credit, change);
        account_balance->credit_total += posting->amount;
    } else if (posting->book == BOOK_FUTURE) {
        add_to_deposit(account_balance->future, change);
        account_balance->future_total += posting->amount;
    } else if (posting->book == BOOK_DEBT) {
        account_balance->debt -= posting->amount;
        g_assert(account_balance->debt >= 0);
    }
}

void balance_post(struct account_balance *account_balance, GArray *draft, struct posting posting)
{
    posting.account = account_balance->name;
    if (posting.book != BOOK_FUTURE)
        posting.from_s = TIME_NONE;
    balance_apply(account_balance, &posting);
    g_array_append_val(draft, posting);
}

void balance_post_undated(struct account_balance *account_balance, GArray *draft, enum book book,
                          micro_units amount)
{
    balance_post(account_balance, draft,
                 (struct posting){.book = book, .until_s = TIME_NEVER, .amount = amount});
}

void balance_give(struct account_balance *account_balance, GArray *draft, micro_units amount,
                  int64_t until_s)
{
    struct posting repaid = {.book = BOOK_DEBT, .until_s = until_s};
    struct posting kept = {.book = BOOK_CREDIT, .until_s = until_s};
    repaid.amount = MIN(amount, account_balance->debt);
    kept.amount = amount - repaid.amount;
    if (repaid.amount > 0)
        balance_post(account_balance, draft, repaid);
    if (kept.amount > 0)
        balance_post(account_balance, draft, kept);
}

micro_units balance_take(struct account_balance *account_balance, GArray *draft, micro_units amount,
                         int64_t valid_at_s)
{
    guint index = 0;
    while (index < account_balance->credit->len &&
           deposit_at(account_balance->credit, index)->until_s <= valid_at_s)
        index++;
    /* An emptied deposit leaves the array, so the next one takes its index. */
    while (amount > 0 && index < account_balance->credit->len) {
        const struct deposit *deposit = deposit_at(account_balance->credit, index);
        struct posting drawn = {.book = BOOK_CREDIT, .until_s = deposit->until_s};
        drawn.amount = -MIN(amount, deposit->left);
        amount += drawn.amount;
        balance_post(account_balance, draft, drawn);
    }
    return amount;
}
