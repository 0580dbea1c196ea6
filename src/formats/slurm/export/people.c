/* QOS, accounts and users. */
#include "formats/slurm/export/exporter.h"
#include "model/access.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define NUMBER_MAX (INT32_MAX - 1)
/* A budget of so many units is as good as none. */
#define AMPLE_UNITS 1e11

bool has_budgets(const struct policy *policy)
{
    for (int32_t i = 0; i < policy->partition_count; i++)
        if (!policy->partitions[i].route &&
            (policy->partitions[i].payment != PAYMENT_PREPAID || policy->partitions[i].charge_to))
            return false;
    return policy->account_count > 0;
}

static void note_gaps_of_qos(struct exporter *exporter, const struct qos *qos, const char *setting)
{
    const struct policy *policy = exporter->policy;
    if (qos->boost != 0)
        note_gap(exporter, setting, "Slurm has no `boost`");
    if (qos->automatic.given)
        note_gap(exporter, setting, "Slurm gives no QOS by itself; that takes a job_submit script");
    if (qos->flags & ~(unsigned)(QOS_NO_BOOKING | QOS_RESERVED_ONLY))
        note_gap(exporter, setting, "Slurm has no `run_now`, `next_to_run` or `no_backfill`");
    if (qos->charge_factor != (has_budgets(policy) ? qos->usage_factor : 1))
        note_gap(exporter, setting, "Slurm has no charge apart from usage");
    if (qos->allow.groups || qos->allow.partitions || qos->allow.qos ||
        (selector_is_given(&qos->allow) && policy->account_count == 0))
        note_gap(exporter, setting, "Slurm opens a QOS only to accounts and their listed users");
}

void describe_qos(struct exporter *exporter)
{
    const struct policy *policy = exporter->policy;
    bool preempts = preempts_by_qos(policy);
    for (const struct qos *qos = policy->qos; qos < policy->qos + policy->qos_count; qos++) {
        const char *setting = export_text(exporter, "qos.%s", qos->name);
        struct item *item = item_for(exporter, ITEM_QOS, qos->name, NULL);
        item_set(item, "Priority", export_whole(exporter, qos->priority, NUMBER_MAX, setting));
        item_set(item, "UsageFactor", export_text(exporter, "%.15g", qos->usage_factor));
        item_set(item, "Flags",
                 export_text(exporter, "DenyOnLimit%s%s",
                             qos->flags & QOS_NO_BOOKING ? ",NoReserve" : "",
                             qos->flags & QOS_RESERVED_ONLY ? ",RequiresReservation" : ""));
        if (qos->preempts && *qos->preempts)
            item_set(item, "Preempt", export_names(exporter, qos->preempts));
        item_set(item, "PreemptMode", preempts && qos->cancel_on_preempt ? "cancel" : "cluster");
        item_set(item, "GraceTime", export_text(exporter, "%" PRId64, preempts ? qos->grace_s : 0));
        note_gaps_of_qos(exporter, qos, setting);
    }
}

static const char *shares_text(struct exporter *exporter, double shares,
                               const struct account *account)
{
    if (shares == SHARES_PARENT)
        return "parent";
    return export_whole(exporter, shares, NUMBER_MAX,
                        export_text(exporter, "accounts.%s", account->name));
}

/* Each gets a whole list and a default, so that nothing depends on what Slurm passes down. */
static void describe_qos_of(struct exporter *exporter, const struct account *account,
                            const char *user, struct item *item)
{
    const struct policy *policy = exporter->policy;
    const struct identity who = {.user = user, .account = account->name};
    const struct account *above = account;
    while (above && !above->default_qos)
        above = policy_account(policy, above->parent);
    const char *usual = above ? above->default_qos : "normal";
    g_autoptr(GString) list = g_string_new(NULL);
    for (const struct qos *qos = policy->qos; qos < policy->qos + policy->qos_count; qos++) {
        bool is_open = qos_is_open_to(policy, qos, &who) && !qos->automatic.given;
        bool is_usual = strcmp(qos->name, usual) == 0;
        if (is_open || is_usual)
            g_string_append_printf(list, "%s%s", list->len ? "," : "", qos->name);
        if (is_usual && !is_open && user)
            note_gap(exporter, export_text(exporter, "accounts.%s", account->name),
                     "in Slurm its users may all use its default QOS");
    }
    item_set(item, "QOS", export_text(exporter, "%s", list->str));
    item_set(item, "DefaultQOS", usual);
}

static void describe_budget(struct exporter *exporter, const struct account *account,
                            struct item *item)
{
    double units =
        units_to_number(account->opening_balance) + units_to_number(account->credit_limit);
    if (!has_budgets(exporter->policy) || units >= AMPLE_UNITS)
        return;
    if (account->member_count > 0 || units > 0)
        item_assign(item, (struct assignment){"GrpTRESMins", "billing",
                                              export_text(exporter, "%.0f", round(units * 60))});
    note_gap(
        exporter, "accounts.opening_balance",
        "as GrpTRESMins it binds the accounts below too, decays with usage, and takes no deposits");
}

/* An account named `root` is Slurm's own. Parents come before their children. */
static void describe_account(struct exporter *exporter, const struct account *account)
{
    if (item_find(exporter, ITEM_ACCOUNT, account->name, NULL))
        return;
    if (account->parent)
        describe_account(exporter, policy_account(exporter->policy, account->parent));
    struct item *item = item_for(exporter, ITEM_ACCOUNT, account->name, NULL);
    if (strcmp(account->name, "root") != 0) {
        item_set(item, "Parent", account->parent ? account->parent : "root");
        item_set(item, "Fairshare", shares_text(exporter, account->shares, account));
    }
    describe_qos_of(exporter, account, NULL, item);
    describe_budget(exporter, account, item);
    const char *setting = export_text(exporter, "accounts.%s", account->name);
    if (account->open_to_all || account->groups)
        note_gap(exporter, setting,
                 "Slurm has no members by group or `*`; add each with `sacctmgr add user`");
    if (strpbrk(account->name, G_CSET_A_2_Z))
        note_gap(exporter, setting, "Slurm keeps the name in lower case");
}

/* `defaults` has each user's default account. Their record there comes first, as Slurm needs. */
static void describe_members(struct exporter *exporter, const struct account *account,
                             GHashTable *defaults, bool of_default)
{
    const struct policy *policy = exporter->policy;
    for (int32_t i = 0; i < account->member_count; i++) {
        const struct member *member = &account->members[i];
        if (!g_hash_table_contains(defaults, member->user)) {
            const struct account *stated =
                g_hash_table_lookup(policy->default_accounts, member->user);
            g_hash_table_insert(
                defaults, (char *)member->user,
                (void *)(stated && account_lists(stated, member->user) ? stated : account));
        }
        const struct account *usual = g_hash_table_lookup(defaults, member->user);
        if ((usual == account) != of_default)
            continue;
        struct item *item = item_for(exporter, ITEM_USER, member->user, account->name);
        item_set(item, "Fairshare", shares_text(exporter, member->shares, account));
        describe_qos_of(exporter, account, member->user, item);
        /* These two are the user's, whichever record they come with. */
        item_set(item, "DefaultAccount", usual->name);
        if (name_list_has(policy->operators.users, member->user))
            item_set(item, "AdminLevel", "Operator");
    }
}

static void describe_roles(struct exporter *exporter, GHashTable *users)
{
    const struct policy *policy = exporter->policy;
    const char *why = "Slurm gives a role only to single users who have an account";
    for (int32_t i = 0; i < policy->account_count; i++) {
        const struct account *account = &policy->accounts[i];
        for (name_list user = account->coordinators; user && *user; user++)
            if (g_hash_table_contains(users, *user))
                item_for(exporter, ITEM_COORDINATOR, *user, account->name);
            else
                note_gap(exporter, export_text(exporter, "accounts.%s.coordinators", account->name),
                         why);
    }
    for (name_list user = policy->operators.users; user && *user; user++)
        if (!g_hash_table_contains(users, *user))
            note_gap(exporter, "operators", why);
    if (policy->operators.groups)
        note_gap(exporter, "operators", why);
}

void describe_accounts(struct exporter *exporter)
{
    const struct policy *policy = exporter->policy;
    g_autoptr(GHashTable) defaults = g_hash_table_new(g_str_hash, g_str_equal);
    for (int32_t i = 0; i < policy->account_count; i++) {
        describe_account(exporter, &policy->accounts[i]);
        describe_members(exporter, &policy->accounts[i], defaults, true);
    }
    for (int32_t i = 0; i < policy->account_count; i++)
        describe_members(exporter, &policy->accounts[i], defaults, false);
    describe_roles(exporter, defaults);
}
