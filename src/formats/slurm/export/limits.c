/* Finds the holder in Slurm for each of `limits`. */
#include "base/multimap.h"
#include "formats/slurm/export/caps.h"
#include "model/access.h"

#include <inttypes.h>
#include <string.h>

#define WHY_APART "Slurm adds up apart the jobs of each QOS, partition or account that it covers"

/* Found once for all rules, as an imported policy has thousands. */
struct people {
    GHashTable *parents;  /* the names of accounts that have others below them */
    GHashTable *users;    /* from a rule to the struct item of each user that it binds */
    GHashTable *accounts; /* and to each struct account */
};

struct placing {
    struct exporter *exporter;
    const struct people *people;
    const struct limit *limit;
    enum measure measure;
    GArray *placed;
};

static enum limit_scope scope_of(const struct placing *placing)
{
    return placing->measure == MEASURE_TIME ? PER_JOB : placing->limit->per;
}

static bool adds_up(const struct limit *limit)
{
    return limit->per != PER_JOB && limit->per != PER_JOB_NODE;
}

static void place(const struct placing *placing, struct item *holder, enum limit_scope scope)
{
    place_cap(placing->exporter,
              (struct placed_cap){placing->limit, placing->measure, holder, scope},
              placing->placed);
}

static void note_if_apart(const struct placing *placing, guint holder_count)
{
    if (holder_count > 1 && adds_up(placing->limit) && placing->measure != MEASURE_TIME)
        note_limit(placing->exporter, placing->limit, WHY_APART);
}

static bool is_by_partition(const struct limit *limit)
{
    const struct selector *where = &limit->where;
    return where->partitions && !where->qos && !where->accounts && !where->users;
}

static bool covers(const struct policy *policy, const struct limit *limit, const char *partition)
{
    return partition_is_among(policy, partition, limit->where.partitions) &&
           !partition_is_among(policy, partition, limit->except.partitions);
}

/* The same text for partitions whose caps are the same, and which can so share one QOS. */
static const char *caps_signature(struct exporter *exporter, const struct partition *partition)
{
    const struct policy *policy = exporter->policy;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64 " %" PRId64, partition->min_cpus, partition->max_cpus);
    for (int32_t i = 0; i < policy->limit_count; i++)
        if (is_by_partition(&policy->limits[i]) &&
            covers(policy, &policy->limits[i], partition->name))
            g_string_append_printf(text, " %d", i);
    return export_text(exporter, "%s", text->str);
}

/* `shared` has the QOS so far, by signature. */
static struct item *caps_of(struct exporter *exporter, struct item *line, GHashTable *shared)
{
    if (line->caps)
        return line->caps;
    const char *signature =
        caps_signature(exporter, policy_partition(exporter->policy, line->name));
    line->caps = g_hash_table_lookup(shared, signature);
    if (!line->caps) {
        g_autofree char *lower = g_ascii_strdown(line->name, -1);
        const char *name = export_text(exporter, "partition-%s", lower);
        while (item_find(exporter, ITEM_QOS, name, NULL))
            name = export_text(exporter, "%s-caps", name);
        line->caps = item_for(exporter, ITEM_QOS, name, NULL);
        line->caps->holds_caps = true;
        item_set(line->caps, "Flags", "DenyOnLimit");
        g_hash_table_insert(shared, (char *)signature, line->caps);
    }
    item_set(line, "QOS", line->caps->name);
    return line->caps;
}

static void place_on_partitions(const struct placing *placing, GHashTable *shared)
{
    struct exporter *exporter = placing->exporter;
    const GPtrArray *lines = exporter->items[ITEM_PARTITION];
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    bool is_own_key = placing->limit->per == PER_JOB && placing->measure == MEASURE_NODES &&
                      !selector_is_given(&placing->limit->except);
    double cap = placing->limit->caps[placing->measure].max;
    for (guint i = 0; i < lines->len; i++) {
        struct item *line = lines->pdata[i];
        const char *earlier = item_value(line, "MaxNodes", NULL);
        if (!covers(exporter->policy, placing->limit, line->name))
            continue;
        if (is_own_key && (!earlier || g_ascii_strtod(earlier, NULL) > cap))
            item_set(line, "MaxNodes", export_text(exporter, "%.0f", cap));
        else if (!is_own_key && g_hash_table_add(holders, caps_of(exporter, line, shared)))
            place(placing, line->caps, scope_of(placing));
    }
    note_if_apart(placing, g_hash_table_size(holders));
}

/* No CPUs for some accounts or QOS in some partitions. */
static bool place_denial(const struct placing *placing)
{
    struct exporter *exporter = placing->exporter;
    const struct limit *limit = placing->limit;
    const struct selector *where = &limit->where;
    if (placing->measure != MEASURE_CPUS || limit->caps[MEASURE_CPUS].max > 0 || where->users ||
        !where->accounts == !where->qos || selector_is_given(&limit->except))
        return false;
    const char *key = where->qos ? "DenyQos" : "DenyAccounts";
    const char *names = export_names(exporter, where->qos ? where->qos : where->accounts);
    for (guint i = 0; *names && i < exporter->items[ITEM_PARTITION]->len; i++) {
        struct item *line = exporter->items[ITEM_PARTITION]->pdata[i];
        const char *earlier = item_value(line, key, NULL);
        if (!covers(exporter->policy, limit, line->name))
            continue;
        item_set(line, key, earlier ? export_text(exporter, "%s,%s", earlier, names) : names);
        if (item_value(line, where->qos ? "AllowQos" : "AllowAccounts", NULL))
            note_limit(exporter, limit, "Slurm heeds no list that denies beside one that allows");
    }
    return true;
}

static void place_on_qos(const struct placing *placing)
{
    const struct policy *policy = placing->exporter->policy;
    const struct limit *limit = placing->limit;
    guint count = 0;
    for (const struct qos *qos = policy->qos; qos < policy->qos + policy->qos_count; qos++) {
        if ((limit->where.qos ? !name_list_has(limit->where.qos, qos->name)
                              : qos->flags & QOS_RUN_NOW) ||
            name_list_has(limit->except.qos, qos->name))
            continue;
        place(placing, item_find(placing->exporter, ITEM_QOS, qos->name, NULL), scope_of(placing));
        count++;
    }
    note_if_apart(placing, count);
}

static bool counts_jobs(const struct placing *placing)
{
    return placing->measure == MEASURE_RUNNING_JOBS || placing->measure == MEASURE_QUEUED_JOBS;
}

static void place_on_user(const struct placing *placing, struct item *user, GHashTable *subjects)
{
    enum limit_scope scope = scope_of(placing);
    bool is_total =
        scope != PER_JOB && scope != PER_JOB_NODE && !(scope == PER_USER && counts_jobs(placing));
    place(placing, user, is_total ? PER_ALL : scope);
    const char *subject = scope == PER_ACCOUNT ? user->account : "";
    if (!g_hash_table_add(subjects, (char *)(scope == PER_USER ? user->name : subject)))
        note_if_apart(placing, 2);
}

static void place_on_users(const struct placing *placing)
{
    const GPtrArray *users = multimap_list(placing->people->users, placing->limit);
    g_autoptr(GHashTable) subjects = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < users->len; i++)
        place_on_user(placing, users->pdata[i], subjects);
}

/* An account's total in Slurm takes in those below it. */
static void place_on_each_account(const struct placing *placing)
{
    struct exporter *exporter = placing->exporter;
    const GPtrArray *accounts = multimap_list(placing->people->accounts, placing->limit);
    for (guint i = 0; i < accounts->len; i++) {
        const struct account *account = accounts->pdata[i];
        if (!g_hash_table_contains(placing->people->parents, account->name) &&
            strcmp(account->name, "root") != 0)
            place(placing, item_find(exporter, ITEM_ACCOUNT, account->name, NULL), PER_ALL);
        else if (account->member_count > 0)
            note_limit(exporter, placing->limit,
                       "Slurm cannot cap an account apart from those below it");
    }
}

static void place_on_accounts(const struct placing *placing)
{
    struct exporter *exporter = placing->exporter;
    name_list accounts = placing->limit->where.accounts;
    enum limit_scope scope = scope_of(placing);
    if (placing->limit->where.users || (scope == PER_USER && !counts_jobs(placing))) {
        place_on_users(placing);
    } else if (scope == PER_ACCOUNT) {
        place_on_each_account(placing);
    } else {
        for (name_list name = accounts ? accounts : (const char *[]){"root", NULL}; *name; name++)
            place(placing, item_for(exporter, ITEM_ACCOUNT, *name, NULL), scope);
        note_if_apart(placing, accounts ? g_strv_length((char **)accounts) : 1);
    }
}

static const char *why_left_out(const struct placing *placing)
{
    const struct limit *limit = placing->limit;
    const struct selector *where = &limit->where;
    bool names_people = where->accounts || where->users;
    if (limit->soft || limit->caps[placing->measure].elastic)
        return "Slurm's limits are neither soft nor elastic, so it is left out";
    if (placing->measure == MEASURE_RESOURCE && is_temporary_disk(&limit->resource))
        return "Slurm does not count temporary disk";
    if (where->groups || !!where->partitions + !!where->qos + names_people > 1)
        return "a limit in Slurm goes by partition, QOS or account alone, and never by group";
    if (names_people && placing->exporter->policy->account_count == 0)
        return "Slurm caps only accounts and users that it has; list them under `accounts`";
    return NULL;
}

/* A rule for everyone lies on the root where that can count it, and otherwise on every QOS. */
static bool lies_on_accounts(const struct placing *placing)
{
    const struct limit *limit = placing->limit;
    const struct policy *policy = placing->exporter->policy;
    if (limit->where.accounts || limit->where.users)
        return true;
    if (limit->where.qos || policy->account_count == 0)
        return false;
    return limit->except.accounts || limit->except.users ||
           (scope_of(placing) != PER_USER && !limit->except.qos &&
            (limit->per == PER_ALL || policy->qos_count > 1));
}

static void place_limit(const struct placing *placing, GHashTable *shared)
{
    const struct limit *limit = placing->limit;
    if (!limit->soft && limit->where.partitions && !limit->where.groups && place_denial(placing))
        return;
    if (why_left_out(placing))
        note_limit(placing->exporter, limit, why_left_out(placing));
    else if (limit->where.partitions)
        place_on_partitions(placing, shared);
    else if (lies_on_accounts(placing))
        place_on_accounts(placing);
    else
        place_on_qos(placing);
    if (placing->measure == MEASURE_QUEUED_JOBS)
        note_gap(placing->exporter, "limits.queued_jobs", "Slurm counts running jobs too");
}

/* A partition's `max_cpus` as a rule. */
struct size_bound {
    struct limit limit;
    const char *partitions[2];
};

static void describe_sizes(struct exporter *exporter, const struct partition *partition,
                           struct size_bound *bound, GArray *placed, GHashTable *shared)
{
    struct item *line = item_find(exporter, ITEM_PARTITION, partition->name, NULL);
    if (line && partition->min_cpus > 1)
        item_assign(caps_of(exporter, line, shared),
                    (struct assignment){"MinTRESPerJob", "cpu",
                                        export_text(exporter, "%" PRId64, partition->min_cpus)});
    if (!line || partition->max_cpus == NO_MAXIMUM || partition->max_cpus == 0)
        return;
    bound->partitions[0] = partition->name;
    bound->limit = (struct limit){export_text(exporter, "%s's max_cpus", partition->name),
                                  PER_JOB,
                                  {.partitions = bound->partitions},
                                  .caps[MEASURE_CPUS] = {true, (double)partition->max_cpus}};
    place_cap(
        exporter,
        (struct placed_cap){&bound->limit, MEASURE_CPUS, caps_of(exporter, line, shared), PER_JOB},
        placed);
}

static void file_under_rules(const struct policy *policy, GHashTable *file, struct identity who,
                             void *subject)
{
    g_autoptr(GPtrArray) limits = limits_binding(policy, &who);
    for (guint i = 0; limits && i < limits->len; i++)
        g_ptr_array_add(multimap_list(file, limits->pdata[i]), subject);
}

static struct people people_of(const struct exporter *exporter)
{
    const struct policy *policy = exporter->policy;
    struct people people = {g_hash_table_new(g_str_hash, g_str_equal), multimap_new(NULL, NULL),
                            multimap_new(NULL, NULL)};
    for (int32_t i = 0; i < policy->account_count; i++) {
        struct account *account = &policy->accounts[i];
        if (account->parent)
            g_hash_table_add(people.parents, (char *)account->parent);
        file_under_rules(policy, people.accounts, (struct identity){.account = account->name},
                         account);
    }
    for (guint i = 0; i < exporter->items[ITEM_USER]->len; i++) {
        struct item *user = exporter->items[ITEM_USER]->pdata[i];
        file_under_rules(policy, people.users,
                         (struct identity){user->name, .account = user->account}, user);
    }
    return people;
}

void describe_limits(struct exporter *exporter)
{
    const struct policy *policy = exporter->policy;
    g_autoptr(GArray) placed = g_array_new(false, false, sizeof(struct placed_cap));
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    struct people people = people_of(exporter);
    g_autofree struct size_bound *bounds = g_new0(struct size_bound, policy->partition_count);
    for (int32_t i = 0; i < policy->partition_count; i++)
        describe_sizes(exporter, &policy->partitions[i], &bounds[i], placed, shared);
    for (int32_t i = 0; i < policy->limit_count; i++)
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
            if (policy->limits[i].caps[measure].given &&
                (measure != MEASURE_TIME ||
                 policy->limits[i].caps[measure].max < (double)TIME_NEVER))
                place_limit(
                    &(struct placing){exporter, &people, &policy->limits[i], measure, placed},
                    shared);
    note_precedence(exporter, placed);
    g_hash_table_unref(people.parents);
    g_hash_table_unref(people.users);
    g_hash_table_unref(people.accounts);
}
