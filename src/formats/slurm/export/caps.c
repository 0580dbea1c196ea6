#include "formats/slurm/export/caps.h"

#include "base/multimap.h"
#include "model/access.h"

#include <math.h>
#include <string.h>

void note_limit(struct exporter *exporter, const struct limit *limit, const char *why)
{
    note_gap(exporter, export_text(exporter, "limits.%s", limit->name), why);
}

static double value_of(const struct placed_cap *cap)
{
    return cap->limit->caps[cap->measure].max;
}

static const char *key_of(const struct placed_cap *cap)
{
    static const char *const amounts[] = {"MaxTRESPerJob", "MaxTRESPerUser", "MaxTRESPerAccount",
                                          "GrpTRES", "MaxTRESPerNode"};
    static const char *const running[] = {NULL, "MaxJobsPerUser", "MaxJobsPerAccount", "GrpJobs"};
    static const char *const queued[] = {NULL, "MaxSubmitJobsPerUser", "MaxSubmitJobsPerAccount",
                                         "GrpSubmitJobs"};
    bool is_own = cap->holder->kind != ITEM_QOS && cap->scope == PER_USER;
    if (cap->measure == MEASURE_TIME)
        return "MaxWall";
    if (cap->measure == MEASURE_RUNNING_JOBS)
        return is_own ? "MaxJobs" : running[cap->scope];
    if (cap->measure == MEASURE_QUEUED_JOBS)
        return is_own ? "MaxSubmitJobs" : queued[cap->scope];
    return amounts[cap->scope];
}

static const char *tres_of(struct exporter *exporter, const struct placed_cap *cap)
{
    static const char *const names[MEASURE_COUNT] = {[MEASURE_CPUS] = "cpu",
                                                     [MEASURE_GPUS] = "gres/gpu",
                                                     [MEASURE_MEMORY] = "mem",
                                                     [MEASURE_NODES] = "node",
                                                     [MEASURE_BILLING] = "billing"};
    return cap->measure == MEASURE_RESOURCE ? export_tres(exporter, &cap->limit->resource)
                                            : names[cap->measure];
}

/* Time is in minutes, memory in MiB, and other sizes in bytes. */
static double written_value(const struct placed_cap *cap)
{
    if (cap->measure == MEASURE_TIME)
        return ceil(value_of(cap) / MINUTE_S);
    if (cap->measure == MEASURE_RESOURCE)
        return (double)resource_count_written(&cap->limit->resource, (int64_t)value_of(cap));
    return floor(value_of(cap));
}

void place_cap(struct exporter *exporter, struct placed_cap cap, GArray *placed)
{
    struct assignment assignment = {key_of(&cap), tres_of(exporter, &cap),
                                    export_text(exporter, "%.0f", written_value(&cap))};
    const char *earlier = item_value(cap.holder, assignment.key, assignment.tres);
    if (!earlier || g_ascii_strtod(earlier, NULL) > written_value(&cap))
        item_assign(cap.holder, assignment);
    cap.kind = export_text(exporter, "%d %d %s", cap.scope, cap.measure,
                           assignment.tres ? assignment.tres : "");
    g_array_append_val(placed, cap);
}

static const char *account_of(const struct item *holder)
{
    return holder->kind == ITEM_USER ? holder->account : holder->name;
}

/* A partition's QOS goes first, then the job's, then the user and the accounts upwards. The totals
 * of accounts all bind. */
static bool goes_before(const struct policy *policy, const struct placed_cap *first,
                        const struct placed_cap *second)
{
    const struct item *a = first->holder;
    const struct item *b = second->holder;
    if (a->kind == ITEM_QOS)
        return b->kind != ITEM_QOS || (a->holds_caps && !b->holds_caps);
    return b->kind == ITEM_ACCOUNT && a != b && first->scope != PER_ALL &&
           (strcmp(b->name, "root") == 0 || account_is_within(policy, account_of(a), b->name));
}

/* Whether the rule spares the jobs that the cap binds. */
static bool spares(const struct policy *policy, const struct limit *limit,
                   const struct placed_cap *cap)
{
    const struct item *holder = cap->holder;
    struct identity who = {0};
    if (holder->holds_caps)
        who.partition = cap->limit->where.partitions[0];
    else if (holder->kind == ITEM_QOS)
        who.qos = holder->name;
    else
        who =
            (struct identity){holder->account ? holder->name : NULL, .account = account_of(holder)};
    return selector_matches_any(policy, &limit->except, &who);
}

static bool hides(const struct policy *policy, const struct placed_cap *first,
                  const struct placed_cap *second)
{
    bool is_each_job = first->scope == PER_JOB || first->scope == PER_JOB_NODE;
    return first->limit != second->limit && goes_before(policy, first, second) &&
           !(is_each_job && value_of(first) <= value_of(second)) &&
           !spares(policy, second->limit, first);
}

static void add_names(GHashTable *set, const char *key, name_list names)
{
    for (; names && *names; names++)
        g_hash_table_add(set, g_strconcat(key, *names, NULL));
}

static bool has_names(GHashTable *set, const char *key, name_list names)
{
    for (; names && *names; names++) {
        g_autofree char *name = g_strconcat(key, *names, NULL);
        if (!g_hash_table_contains(set, name))
            return false;
    }
    return true;
}

static const struct placed_cap *cap_at(const GPtrArray *caps, guint index)
{
    return caps->pdata[index];
}

static bool is_on_job_qos(const struct placed_cap *cap)
{
    return cap->holder->kind == ITEM_QOS && !cap->holder->holds_caps;
}

/* A rule's caps follow each other, and all lie on holders of one sort. */
static bool is_first_of_its_rule(const GPtrArray *caps, guint index)
{
    return index == 0 || cap_at(caps, index)->limit != cap_at(caps, index - 1)->limit;
}

/* An exception holds in Slurm only where those whom it spares have a like cap of their own. */
static void note_exceptions(struct exporter *exporter, const GPtrArray *alike)
{
    g_autoptr(GHashTable) capped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < alike->len; i++) {
        if (!is_first_of_its_rule(alike, i))
            continue;
        const struct selector *where = &cap_at(alike, i)->limit->where;
        add_names(capped, "partition ", where->partitions);
        add_names(capped, "qos ", where->qos);
        add_names(capped, "user ", where->users);
        add_names(capped, "account ", where->accounts);
    }
    for (guint i = 0; i < alike->len; i++) {
        const struct placed_cap *cap = cap_at(alike, i);
        const struct selector *except = &cap->limit->except;
        if (is_first_of_its_rule(alike, i) &&
            (except->groups || !has_names(capped, "partition ", except->partitions) ||
             !(is_on_job_qos(cap) || has_names(capped, "qos ", except->qos)) ||
             !has_names(capped, "user ", except->users) ||
             !has_names(capped, "account ", except->accounts)))
            note_limit(exporter, cap->limit,
                       "Slurm makes no exceptions, so it binds those jobs too");
    }
}

static void note_hidden_by(struct exporter *exporter, const struct placed_cap *cap,
                           const GPtrArray *others)
{
    for (guint i = 0; others && i < others->len; i++)
        if (hides(exporter->policy, cap, cap_at(others, i)))
            note_limit(exporter, cap_at(others, i)->limit,
                       export_text(exporter, "for jobs under `%s` too, Slurm heeds only that",
                                   cap->limit->name));
}

/* A cap on a QOS may hide any other, and the rest only those on the accounts above them. */
static void note_hidden(struct exporter *exporter, const GPtrArray *alike)
{
    g_autoptr(GHashTable) on_account = multimap_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < alike->len; i++)
        if (cap_at(alike, i)->holder->kind == ITEM_ACCOUNT)
            g_ptr_array_add(multimap_list(on_account, cap_at(alike, i)->holder->name),
                            alike->pdata[i]);
    for (guint i = 0; i < alike->len; i++) {
        const struct placed_cap *cap = cap_at(alike, i);
        if (cap->holder->kind == ITEM_QOS) {
            note_hidden_by(exporter, cap, alike);
            continue;
        }
        note_hidden_by(exporter, cap, g_hash_table_lookup(on_account, "root"));
        for (const struct account *above =
                 policy_account(exporter->policy, account_of(cap->holder));
             above; above = policy_account(exporter->policy, above->parent))
            note_hidden_by(exporter, cap, g_hash_table_lookup(on_account, above->name));
    }
}

void note_precedence(struct exporter *exporter, const GArray *placed)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) by_kind = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < placed->len; i++) {
        struct placed_cap *cap = &g_array_index(placed, struct placed_cap, i);
        if (!g_hash_table_contains(by_kind, cap->kind)) {
            g_ptr_array_add(groups, g_ptr_array_new());
            g_hash_table_insert(by_kind, (char *)cap->kind, groups->pdata[groups->len - 1]);
        }
        g_ptr_array_add(g_hash_table_lookup(by_kind, cap->kind), cap);
    }
    for (guint i = 0; i < groups->len; i++) {
        note_exceptions(exporter, groups->pdata[i]);
        note_hidden(exporter, groups->pdata[i]);
    }
}
