#include "engine/fairshare/burden.h"

/* An account whose burden is under this is behind. */
#define BURDEN_OF_THE_BEHIND 0.98
/* Of all usage. Under this, so many users share the machine that deep bookings would cost more
 * backfill than any one of them could misuse. */
#define PART_OF_THE_CROWDING 0.18
/* That of usage without shares. It is finite, so that products stay numbers. */
#define GREATEST_BURDEN 1e6

static void add_to_norm(struct norm *norm, const struct share_entry *sibling, double usage_before)
{
    double before = usage_before / norm->unit;
    double after = sibling->usage / norm->unit;
    if (sibling->node->shares <= 0)
        return;
    norm->usage += after - before;
    norm->squares += (after - before) * (after + before) / sibling->node->shares;
}

void burden_note_usage(const struct share_entry *entry, double usage_before)
{
    struct norm *norm = &entry->level->norm;
    if (norm->unit == 0)
        return;
    add_to_norm(norm, entry, usage_before);
    /* Beyond these, rounding or overflow could begin to tell. */
    if (!(norm->squares > norm->fresh_squares / 2 && norm->squares < norm->fresh_squares * 2))
        norm->unit = 0;
}

static const struct norm *norm_of(struct share_entry *level)
{
    struct norm *norm = &level->norm;
    if (norm->unit > 0)
        return norm;
    *norm = (struct norm){level->usage};
    for (guint i = 0; i < level->siblings->len; i++)
        add_to_norm(norm, level->siblings->pdata[i], 0);
    norm->fresh_squares = norm->squares;
    return norm;
}

/* Its usage for each share, against the mean among its siblings: 1 if all get their due. That mean
 * is weighted by usage, so that idle accounts do not make the busy ones look greedy. */
static double own_burden(const struct share_entry *entry)
{
    double shares = entry->node->shares;
    if (shares == SHARES_PARENT)
        return 1;
    if (shares == 0)
        return GREATEST_BURDEN;
    if (entry->usage == 0)
        return 0;
    const struct norm *norm = norm_of(entry->level);
    return entry->usage / norm->unit / shares / (norm->squares / norm->usage);
}

static double account_burden(const struct share_entry *account)
{
    double burden = 1;
    for (; account->parent; account = account->level) {
        if (account->node->shares == 0)
            return GREATEST_BURDEN;
        burden *= own_burden(account);
    }
    return factor_rounded(MIN(burden, GREATEST_BURDEN));
}

/* Where anyone can make up an account, a user's stands for the user. */
static const struct share_entry *among_users(struct fairshare_factors *factors, int32_t index)
{
    const struct share_entry *user = share_entry_of(factors, index);
    return factors->tree->policy->account_count > 0 ? user : user->parent;
}

double burden_among_users(struct fairshare_factors *factors, int32_t index)
{
    return factor_rounded(own_burden(among_users(factors, index)));
}

double burden_with_accounts(struct fairshare_factors *factors, int32_t index)
{
    const struct share_entry *entry = among_users(factors, index);
    return factor_rounded(MAX(account_burden(entry->parent), 1) * own_burden(entry));
}

bool burden_is_crowded_out(struct fairshare_factors *factors, int32_t index)
{
    const struct share_entry *entry = among_users(factors, index);
    if (entry->level->usage == 0 || account_burden(entry->parent) > BURDEN_OF_THE_AHEAD ||
        burden_among_users(factors, index) >= BURDEN_OF_THE_FAR_BEHIND)
        return false;
    const struct norm *norm = norm_of(entry->level);
    if (norm->usage == 0)
        return false;
    double typical = norm->squares / norm->usage * norm->unit * entry->node->shares;
    return factor_rounded(typical / share_entry_of(factors, 0)->usage) > PART_OF_THE_CROWDING;
}

/* Half of the factor is the account's, and steep, so that shares govern. The other is the user's,
 * and gentle. Where anyone can make up an account, a user's stands for the user. */
const struct burden *burden_of_user(struct fairshare_factors *factors, int32_t index)
{
    struct share_entry *user = share_entry_of(factors, index);
    if (user->burden.version == factors->version)
        return &user->burden;
    bool has_accounts = factors->tree->policy->account_count > 0;
    double of_account = has_accounts ? account_burden(user->parent) : 0;
    double of_user =
        has_accounts ? own_burden(user) / 8 : share_entry_usage_fraction(user->parent) / 2;
    double factor = (1 / (1 + of_account * of_account) + 1 / (1 + of_user)) / 2;
    bool is_behind = has_accounts && of_account < BURDEN_OF_THE_BEHIND;
    user->burden = (struct burden){factor_rounded(factor), is_behind, factors->version};
    return &user->burden;
}
