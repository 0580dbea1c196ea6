#include "engine/fairshare/burden.h"

/* An account whose burden is under this is behind. */
#define BURDEN_OF_THE_BEHIND 0.98
/* That of usage without shares. It is finite, so that products stay numbers. */
#define GREATEST_BURDEN 1e6

/* The mean is weighted by usage, so that idle accounts do not make the busy ones look greedy. */
static double norm_of(const struct fairshare_factors *factors, struct share_entry *level)
{
    if (level->norm_version == factors->version)
        return level->norm;
    double usage = 0;
    double sum = 0;
    for (guint i = 0; i < level->siblings->len; i++) {
        const struct share_entry *sibling = level->siblings->pdata[i];
        if (sibling->node->shares > 0) {
            double part = sibling->usage / level->usage;
            usage += part;
            sum += part * part / sibling->node->shares;
        }
    }
    level->norm_version = factors->version;
    return level->norm = sum / usage;
}

/* Its usage for each share, against the norm among its siblings: 1 if all get their due. */
static double own_burden(const struct fairshare_factors *factors, const struct share_entry *entry)
{
    double shares = entry->node->shares;
    if (shares == SHARES_PARENT)
        return 1;
    if (shares == 0)
        return GREATEST_BURDEN;
    if (entry->usage == 0)
        return 0;
    return entry->usage / entry->level->usage / shares / norm_of(factors, entry->level);
}

static double account_burden(const struct fairshare_factors *factors,
                             const struct share_entry *account)
{
    double burden = 1;
    for (; account->parent; account = account->level) {
        if (account->node->shares == 0)
            return GREATEST_BURDEN;
        burden *= own_burden(factors, account);
    }
    return factor_rounded(MIN(burden, GREATEST_BURDEN));
}

/* Half of the factor is the account's, and steep, so that shares govern. The other is the user's,
 * and gentle. Where anyone can make up an account, a user's stands for the user. */
const struct burden *burden_of_user(struct fairshare_factors *factors, int32_t index)
{
    struct share_entry *user = share_entry_of(factors, index);
    if (user->burden.version == factors->version)
        return &user->burden;
    bool has_accounts = factors->tree->policy->account_count > 0;
    double of_account = has_accounts ? account_burden(factors, user->parent) : 0;
    double of_user =
        has_accounts ? own_burden(factors, user) / 8 : share_entry_usage_fraction(user->parent) / 2;
    double factor = (1 / (1 + of_account * of_account) + 1 / (1 + of_user)) / 2;
    user->burden =
        (struct burden){factor_rounded(factor), has_accounts && of_account < BURDEN_OF_THE_BEHIND,
                        factors->version};
    return &user->burden;
}
