#include "bank/purse.h"

struct purse *purse_new(const char *name)
{
    struct purse *purse = g_new0(struct purse, 1);
    purse->name = g_strdup(name);
    purse->credit = g_array_new(FALSE, FALSE, sizeof(struct deposit));
    purse->future = g_array_new(FALSE, FALSE, sizeof(struct deposit));
    return purse;
}

static GArray *copy_deposits(const GArray *deposits)
{
    GArray *copy = g_array_new(FALSE, FALSE, sizeof(struct deposit));
    return g_array_append_vals(copy, deposits->data, deposits->len);
}

struct purse *purse_copy(const struct purse *purse)
{
    struct purse *copy = g_memdup2(purse, sizeof *purse);
    copy->name = g_strdup(purse->name);
    copy->credit = copy_deposits(purse->credit);
    copy->future = copy_deposits(purse->future);
    return copy;
}

void purse_free(struct purse *purse)
{
    g_free(purse->name);
    g_array_unref(purse->credit);
    g_array_unref(purse->future);
    g_free(purse);
}

micro_units purse_room(const struct purse *purse)
{
    return MICRO_UNITS_MAX - purse->credit_total - purse->future_total;
}

micro_units purse_movable(const struct purse *purse, int64_t now_s)
{
    micro_units valid = 0;
    for (guint i = 0; i < purse->credit->len; i++)
        if (deposit_at(purse->credit, i)->until_s > now_s)
            valid += deposit_at(purse->credit, i)->left;
    micro_units unheld = units_narrow(purse->credit_total - purse->held);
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

void purse_apply(struct purse *purse, const struct posting *posting)
{
    struct deposit change = {posting->from_s, posting->until_s, posting->amount};
    if (posting->book == BOOK_CREDIT) {
        add_to_deposit(purse->credit, change);
        purse->credit_total += posting->amount;
    } else if (posting->book == BOOK_FUTURE) {
        add_to_deposit(purse->future, change);
        purse->future_total += posting->amount;
    } else if (posting->book == BOOK_DEBT) {
        purse->debt -= posting->amount;
        g_assert(purse->debt >= 0);
    }
}

void purse_post(struct purse *purse, GArray *draft, struct posting posting)
{
    posting.account = purse->name;
    if (posting.book != BOOK_FUTURE)
        posting.from_s = TIME_NONE;
    purse_apply(purse, &posting);
    g_array_append_val(draft, posting);
}

void purse_post_undated(struct purse *purse, GArray *draft, enum book book, micro_units amount)
{
    purse_post(purse, draft,
               (struct posting){.book = book, .until_s = TIME_NEVER, .amount = amount});
}

void purse_give(struct purse *purse, GArray *draft, micro_units amount, int64_t until_s)
{
    struct posting repaid = {.book = BOOK_DEBT, .until_s = until_s};
    struct posting kept = {.book = BOOK_CREDIT, .until_s = until_s};
    repaid.amount = MIN(amount, purse->debt);
    kept.amount = amount - repaid.amount;
    if (repaid.amount > 0)
        purse_post(purse, draft, repaid);
    if (kept.amount > 0)
        purse_post(purse, draft, kept);
}

micro_units purse_take(struct purse *purse, GArray *draft, micro_units amount, int64_t valid_at_s)
{
    guint index = 0;
    while (index < purse->credit->len && deposit_at(purse->credit, index)->until_s <= valid_at_s)
        index++;
    /* An emptied deposit leaves the array, so the next one takes its index. */
    while (amount > 0 && index < purse->credit->len) {
        const struct deposit *deposit = deposit_at(purse->credit, index);
        struct posting drawn = {.book = BOOK_CREDIT, .until_s = deposit->until_s};
        drawn.amount = -MIN(amount, deposit->left);
        amount += drawn.amount;
        purse_post(purse, draft, drawn);
    }
    return amount;
}
