/* `accounts`, `default_accounts` and `operators`. */
#include "base/multimap.h"
#include "formats/slurm/import/importer.h"

#include <string.h>

#define SHARES_KEYS "Fairshare,Share,Shares"

struct listing {
    struct importer *importer;
    GHashTable *first_joined; /* user to the first account that lists them */
    GHashTable *default_qos;  /* account to the QOS that the policy gives it */
    GHashTable *coordinators; /* account name to a list of users */
};

static const char *shares_of(struct importer *importer, const struct slurm_entry *entry)
{
    if (slurm_value_has(entry, SHARES_KEYS, "parent") ||
        slurm_value_has(entry, SHARES_KEYS, "2147483647"))
        return "parent";
    return yaml_number(importer, (double)import_count(importer, entry, SHARES_KEYS, 1));
}

/* With no default of its own, a list of one QOS gives that one. */
static const char *default_qos_of(const struct importer *importer, const struct association *each)
{
    if (each->default_qos)
        return each->default_qos;
    if (each->qos && bitset_count(each->qos, 0, each->qos->size) == 1)
        return importer->qos_names->pdata[bitset_next(each->qos, 0)];
    return "normal";
}

/* A policy has one default for an account, so it is that of most of its users. */
static const char *usual_default_qos(const struct importer *importer,
                                     const struct association *account)
{
    g_autoptr(GHashTable) votes = g_hash_table_new(g_str_hash, g_str_equal);
    const char *usual = default_qos_of(importer, account);
    entries_foreach (const struct association, user, account->users) {
        const char *qos = default_qos_of(importer, user);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(votes, qos)) + 1;
        g_hash_table_insert(votes, (char *)qos, GINT_TO_POINTER(count));
        if (count > GPOINTER_TO_INT(g_hash_table_lookup(votes, usual)))
            usual = qos;
    }
    return usual;
}

static const struct association *default_account_of(struct importer *importer,
                                                    const struct association *user)
{
    const char *name = slurm_value(user->entry, "DefaultAccount,Def Acct");
    return name ? g_hash_table_lookup(importer->accounts, import_lower(importer, name)) : NULL;
}

static void omit_terms_of_user(struct listing *listing, const struct association *user)
{
    struct importer *importer = listing->importer;
    const char *qos = default_qos_of(importer, user);
    if (!g_hash_table_contains(listing->first_joined, user->name))
        g_hash_table_insert(listing->first_joined, (char *)user->name, user->parent);
    if (strcmp(qos, g_hash_table_lookup(listing->default_qos, user->parent)) != 0)
        omit_as(importer, user->entry, DEFAULT_QOS_KEYS,
                import_text(importer, "DefaultQOS=%s", qos),
                "a policy has one default QOS for a whole account");
    if (slurm_value(user->entry, "Partition"))
        omit(importer, user->entry, "Partition",
             "a member has one share, and may use the account in any partition");
}

static void write_users(struct listing *listing, const struct association *account)
{
    struct importer *importer = listing->importer;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GString) map = g_string_new(NULL);
    bool are_equal = true;
    entries_foreach (const struct association, user, account->users) {
        const char *shares = shares_of(importer, user->entry);
        omit_terms_of_user(listing, user);
        if (!g_hash_table_add(seen, (char *)user->name))
            continue;
        g_ptr_array_add(names, (char *)user->name);
        yaml_add(map, yaml_name(importer, user->name), shares);
        are_equal = are_equal && strcmp(shares, "1") == 0;
    }
    if (!are_equal)
        put_line(importer, "    users: {%s}", map->str);
    else if (names->len > 0)
        put_line(importer, "    users: %s", yaml_names(importer, names));
}

static void write_account(struct listing *listing, const struct association *account)
{
    struct importer *importer = listing->importer;
    const struct association *above = account->parent == importer->root ? NULL : account->parent;
    const char *qos = g_hash_table_lookup(listing->default_qos, account);
    const GPtrArray *coordinators = g_hash_table_lookup(listing->coordinators, account->name);
    if (!account->parent)
        put_comment(importer, 2, "The users who stand directly under Slurm's root.");
    put_line(importer, "  %s:", yaml_name(importer, account->name));
    if (above)
        put_line(importer, "    parent: %s", yaml_name(importer, above->name));
    put_line(importer, "    shares: %s",
             account->parent ? shares_of(importer, account->entry) : "parent");
    write_users(listing, account);
    write_budget(importer, account);
    if (coordinators)
        put_line(importer, "    coordinators: %s", yaml_names(importer, coordinators));
    if (strcmp(qos, above ? g_hash_table_lookup(listing->default_qos, above) : "normal") != 0)
        put_line(importer, "    default_qos: %s", yaml_name(importer, qos));
}

/* Of a user's several lines, the last that names a default counts. */
static void write_default_accounts(const struct listing *listing)
{
    struct importer *importer = listing->importer;
    g_autoptr(GHashTable) wanted = g_hash_table_new(g_str_hash, g_str_equal);
    entries_foreach (const struct association, user, importer->associations)
        if (!user->users && default_account_of(importer, user))
            g_hash_table_insert(wanted, (char *)user->name,
                                (void *)default_account_of(importer, user));
    bool has_begun = false;
    entries_foreach (const struct association, user, importer->associations) {
        if (user->users || user->parent != g_hash_table_lookup(wanted, user->name) ||
            user->parent == g_hash_table_lookup(listing->first_joined, user->name))
            continue;
        if (!has_begun)
            put_section(importer, "default_accounts", "Of users who have several.");
        has_begun = true;
        g_hash_table_remove(wanted, user->name);
        put_line(importer, "  %s: %s", yaml_name(importer, user->name),
                 yaml_name(importer, user->parent->name));
    }
}

static void add_once(GPtrArray *users, const char *user)
{
    if (!g_ptr_array_find(users, user, NULL))
        g_ptr_array_add(users, (char *)user);
}

static void gather_roles(struct listing *listing, const struct association *user,
                         GPtrArray *operators)
{
    const char *level = slurm_value(user->entry, "AdminLevel,Admin");
    if (level && !slurm_list_has("None,Not Set", level) && strcmp(user->name, "root") != 0)
        add_once(operators, user->name);
    g_autoptr(GPtrArray) accounts =
        import_lower_names(listing->importer, user->entry, "Coordinator");
    entries_foreach (const char, account, accounts)
        add_once(multimap_list(listing->coordinators, account), user->name);
}

void write_accounts(struct importer *importer)
{
    if (!importer->root)
        return;
    g_autoptr(GHashTable) first_joined = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) default_qos = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) coordinators = multimap_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) operators = g_ptr_array_new();
    struct listing listing = {importer, first_joined, default_qos, coordinators};
    entries_foreach (struct association, each, importer->associations) {
        if (each->users)
            g_hash_table_insert(default_qos, each, (char *)usual_default_qos(importer, each));
        else
            gather_roles(&listing, each, operators);
    }
    if (importer->root->entry)
        slurm_mark_used(importer->root->entry, SHARES_KEYS ",ParentName");

    put_section(
        importer, "accounts",
        "A user's default is the first that lists them, unless `default_accounts` has another.");
    entries_foreach (const struct association, each, importer->associations)
        if (each->users)
            write_account(&listing, each);
    write_default_accounts(&listing);
    if (operators->len > 0) {
        put_section(importer, "operators", "Slurm's operators and administrators.");
        put_line(importer, "  users: %s", yaml_names(importer, operators));
    }
    if (!slurm_enforces(importer->cluster, "associations") ||
        !slurm_enforces(importer->cluster, "qos"))
        omit(importer, importer->cluster, "AccountingStorageEnforce",
             "the policy enforces who may use each account and QOS, although Slurm does not");
}
