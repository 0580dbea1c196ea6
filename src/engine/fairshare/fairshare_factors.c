#include "engine/fairshare/fairshare_factors.h"

#include "engine/fairshare/burden.h"
#include "engine/fairshare/fair_tree.h"

#include <math.h>

static void share_entry_free(void *data)
{
    struct share_entry *entry = data;
    g_clear_pointer(&entry->siblings, g_ptr_array_unref);
    g_free(entry);
}

struct fairshare_factors factors_new(const struct share_tree *tree)
{
    struct fairshare_factors factors = {tree, g_ptr_array_new_with_free_func(share_entry_free)};
    factors_catch_up(&factors);
    return factors;
}

void factors_release(struct fairshare_factors *factors)
{
    g_ptr_array_unref(factors->all);
}

static bool counts(const struct share_entry *entry)
{
    return entry->user_count > 0 || (entry->node->is_listed && !entry->node->user);
}

static void add_shares(const struct share_entry *entry, int sign)
{
    if (entry->level)
        entry->level->sibling_shares += sign * MAX(entry->node->shares, 0);
}

void factors_recount(struct fairshare_factors *factors, int32_t index)
{
    struct share_entry *user = share_entry_of(factors, index);
    int change =
        (user->node->is_listed || user->node->job_count > 0 || user->usage > 0) - user->user_count;
    if (change == 0)
        return;
    factors->version++;
    for (struct share_entry *entry = user; entry; entry = entry->parent) {
        bool counted = counts(entry);
        entry->user_count += change;
        if (entry->parent)
            fair_tree_recount(entry, change);
        add_shares(entry, counts(entry) - counted);
    }
}

void factors_catch_up(struct fairshare_factors *factors)
{
    while (factors->all->len < factors->tree->nodes->len) {
        struct share_entry *entry = g_new0(struct share_entry, 1);
        const struct share_node *node = factors->tree->nodes->pdata[factors->all->len];
        entry->node = node;
        entry->rated_version = entry->burden.version = -1;
        entry->siblings = node->user ? NULL : g_ptr_array_new();
        if (node->parent) {
            entry->parent = share_entry_of(factors, node->parent->index);
            entry->level = share_entry_of(factors, node->level->index);
            fair_tree_enter(entry);
        }
        g_ptr_array_add(factors->all, entry);
        add_shares(entry, counts(entry));
        if (node->user)
            factors_recount(factors, node->index);
    }
}

void factors_set_usage(struct fairshare_factors *factors, int32_t index, double usage)
{
    struct share_entry *user = share_entry_of(factors, index);
    double before = user->usage;
    if (usage == before)
        return;
    factors->version++;
    for (struct share_entry *entry = user; entry; entry = entry->parent) {
        double sum_before = entry->usage;
        entry->usage = usage_sum_after(entry->usage, &entry->spending_count, before, usage);
        if (!entry->parent)
            break;
        fair_tree_move(entry);
        burden_note_usage(entry, sum_before);
    }
    if ((usage > 0) != (before > 0))
        factors_recount(factors, index);
}

static double fraction(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

double share_entry_share_fraction(const struct share_entry *entry)
{
    if (!entry->parent)
        return 1;
    if (entry->node->shares == SHARES_PARENT)
        return share_entry_share_fraction(entry->level);
    double own_shares = counts(entry) ? 0 : entry->node->shares;
    return fraction(entry->node->shares, entry->level->sibling_shares + own_shares);
}

double share_entry_usage_fraction(const struct share_entry *entry)
{
    return fraction(entry->usage, entry->parent ? entry->level->usage : entry->usage);
}

/* Of the whole cluster. */
struct effective {
    double share;
    double usage;
};

static struct effective effective_of(const struct share_entry *entry, double all_usage)
{
    double used = fraction(entry->usage, all_usage);
    if (!entry->parent)
        return (struct effective){1, used};
    struct effective level = effective_of(entry->level, all_usage);
    if (entry->node->shares == SHARES_PARENT)
        return level;
    double share = share_entry_share_fraction(entry);
    double pull = entry->level->parent ? share : 0;
    return (struct effective){level.share * share, used + (level.usage - used) * pull};
}

static double classic_factor(const struct fairshare_factors *factors,
                             const struct share_entry *entry)
{
    struct effective own = effective_of(entry, share_entry_of(factors, 0)->usage);
    double factor = own.share > 0 ? exp2(-own.usage / own.share) : 0;
    return factor_rounded(factor);
}

void factors_set(struct fairshare_factors *factors, int32_t index, double factor)
{
    share_entry_of(factors, index)->factor = factor;
    share_entry_of(factors, index)->rated_version = factors->version;
}

double factors_get(struct fairshare_factors *factors, int32_t index)
{
    struct share_entry *entry = share_entry_of(factors, index);
    if (entry->rated_version == factors->version)
        return entry->factor;
    if (factors->tree->policy->fairshare.classic && entry->parent)
        factors_set(factors, index, classic_factor(factors, entry));
    else if (entry->node->user)
        fair_tree_rate(factors, entry);
    else
        return NAN;
    return entry->factor;
}
