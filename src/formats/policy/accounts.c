/* `accounts`, `default_accounts` and `billing`. */
#include "formats/policy/reader.h"
#include "model/access.h"

#include <string.h>

static bool read_shares(struct reader *reader, const struct tree *value, void *target)
{
    if (!is_word(value, "parent"))
        return read_amount(reader, value, target);
    *(double *)target = SHARES_PARENT;
    return true;
}

static bool read_parent(struct reader *reader, const struct tree *value, void *target)
{
    if (is_word(value, "root") && !g_hash_table_contains(reader->account_names, "root"))
        return true;
    return read_account_name(reader, value, target);
}

/* `value` is a name, or in a map the shares of the user whom its key names. */
static bool add_member(struct reader *reader, const struct tree *value, bool keyed,
                       struct account *account, GHashTable *seen)
{
    struct member member = {.shares = account->user_shares};
    if (keyed) {
        member.user = policy_keep(reader->policy, value->key);
        bool has_shares = value->kind != TREE_BLANK && value->kind != TREE_NULL;
        if (!expect_name(reader, value, value->key) ||
            (has_shares && !read_shares(reader, value, &member.shares)))
            return false;
    } else if (!read_name(reader, value, &member.user)) {
        return false;
    }
    if (!g_hash_table_add(seen, (char *)member.user))
        return reject(reader, value, "user `%s` is listed twice", member.user);
    if (strcmp(member.user, "*") != 0) {
        account->members[account->member_count++] = member;
        return true;
    }
    account->open_to_all = true;
    return member.shares == account->user_shares ||
           reject(reader, value, "give the shares of everyone else as `user_shares`");
}

static bool read_members(struct reader *reader, const struct tree *value, void *target)
{
    struct account *account = target;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    account->members =
        policy_alloc(reader->policy, value->children->len + 1, sizeof(struct member));
    if (value->kind == TREE_TEXT)
        return add_member(reader, value, false, account, seen);
    tree_foreach (child, value)
        if (!add_member(reader, child, value->kind == TREE_MAP, account, seen))
            return false;
    return true;
}

static bool read_account(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"parent", read_parent, offsetof(struct account, parent)},
        {"shares", read_shares, offsetof(struct account, shares)},
        {"user_shares", read_shares, offsetof(struct account, user_shares)},
        {"users", read_members, 0},
        {"groups", read_names, offsetof(struct account, groups)},
        {"coordinators", read_names, offsetof(struct account, coordinators)},
        {"default_qos", read_default_qos, offsetof(struct account, default_qos)},
        {"opening_balance", read_units, offsetof(struct account, opening_balance)},
        {"credit_limit", read_units, offsetof(struct account, credit_limit)},
        {0},
    };
    *(struct account *)target = account_default(policy_keep(reader->policy, value->key));
    return read_fields(reader, value, fields, target);
}

bool read_accounts(struct reader *reader, const struct tree *value, void *target)
{
    struct policy *policy = target;
    policy->accounts = read_entries(reader, value, TREE_MAP, sizeof(struct account), read_account,
                                    &policy->account_count);
    if (!policy->accounts)
        return false;
    policy_index(policy);
    return check_acyclic(reader, value, "parent");
}

static bool read_default_account(struct reader *reader, const struct tree *value,
                                 struct policy *policy)
{
    const char *name = NULL;
    if (!expect_name(reader, value, value->key) || !read_account_name(reader, value, &name))
        return false;
    const struct account *account = policy_account(policy, name);
    if (!account)
        return reject(reader, value, "a default account must be one of `accounts`; list it there");
    if (!account->groups && !account_admits(account, &(struct identity){.user = value->key}))
        return reject(reader, value, "`%s` is not among the `users` of account `%s`", value->key,
                      name);
    g_hash_table_insert(policy->default_accounts, (char *)policy_keep(policy, value->key),
                        (void *)account);
    return true;
}

bool read_default_accounts(struct reader *reader, const struct tree *value, void *target)
{
    if (!expect_kind(reader, value, TREE_MAP))
        return false;
    tree_foreach (child, value)
        if (child->kind != TREE_NULL && !read_default_account(reader, child, target))
            return false;
    return true;
}

static bool read_combine(struct reader *reader, const struct tree *value, void *target)
{
    int index = 0;
    const char *const words[] = {combine_name(COMBINE_SUM), combine_name(COMBINE_MAX),
                                 combine_name(COMBINE_MAX_PLUS_RESOURCES), NULL};
    bool ok = read_choice(reader, value, words, &index);
    *(enum combine *)target = (enum combine)index;
    return ok;
}

static bool read_price(struct reader *reader, const struct tree *value, void *target)
{
    struct price {
        const char *currency;
        double amount;
        double per;
    } price = {.currency = "", .per = 1};
    static const struct field fields[] = {
        {"currency", read_name, offsetof(struct price, currency)},
        {"amount", read_amount, offsetof(struct price, amount)},
        {"per", read_amount, offsetof(struct price, per)},
        {0},
    };
    if (!read_fields(reader, value, fields, &price) || !expect_key(reader, value, "amount"))
        return false;
    if (price.per < units_to_number(1))
        return reject(reader, tree_child(value, "per"), "it must be more than 0 units");
    struct billing_rules *billing = target;
    billing->currency = price.currency;
    billing->money_per_unit = price.amount / price.per;
    return true;
}

static bool read_product(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"units", read_units, offsetof(struct product, units)},
        {"valid_for", read_period, offsetof(struct product, valid_for_s)},
        {"from", read_account_name, offsetof(struct product, from)},
        {0},
    };
    struct product *product = target;
    product->name = policy_keep(reader->policy, value->key);
    product->valid_for_s = TIME_NEVER;
    return read_fields(reader, value, fields, product) &&
           (product->units > 0 || reject(reader, value, "a product needs `units` above 0"));
}

static bool read_products(struct reader *reader, const struct tree *value, void *target)
{
    struct billing_rules *billing = target;
    billing->products = read_entries(reader, value, TREE_MAP, sizeof(struct product), read_product,
                                     &billing->product_count);
    return billing->products != NULL;
}

bool read_billing(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"combine", read_combine, offsetof(struct billing_rules, combine)},
        {"price", read_price, 0},
        {"products", read_products, 0},
        {0},
    };
    return read_fields(reader, value, fields, &((struct policy *)target)->billing);
}
