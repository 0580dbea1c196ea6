/* A rule that `mete calibrate` wrote is only a guess, so it yields to what a policy states. */
#include "formats/policy/reader.h"
#include "model/access.h"

#include <string.h>

/* Each is held against every other rule. One calibration finds at most half as many. */
#define INFERRED_LIMITS_MAX 256

static bool is_inferred(const char *name)
{
    return name && g_str_has_prefix(name, INFERRED_LIMIT_PREFIX);
}

/* Either list is NULL where it narrows nothing. */
static bool covers(name_list names, name_list others)
{
    for (name_list other = others; names && other && *other; other++)
        if (!name_list_has(names, *other))
            return false;
    return !names || others;
}

static bool is_alike(const struct limit *stated, const struct limit *inferred, enum measure measure)
{
    return stated->per == inferred->per && stated->caps[measure].given;
}

static bool is_of_a_place(const struct limit *limit)
{
    return limit->where.partitions || limit->where.qos;
}

bool limit_replaces(const struct limit *stated, const struct limit *inferred, enum measure measure,
                    bool is_below_stated)
{
    const struct selector *where = &stated->where;
    return is_alike(stated, inferred, measure) && (!is_below_stated || is_of_a_place(stated)) &&
           !where->groups && covers(where->partitions, inferred->where.partitions) &&
           covers(where->qos, inferred->where.qos) && covers(where->users, inferred->where.users) &&
           covers(where->accounts, inferred->where.accounts);
}

/* Calibration writes its rules after those that it was given, and an extending file's come last. */
static bool is_replaced(const GPtrArray *stated, const struct limit *inferred, enum measure measure)
{
    bool is_below_stated = false;
    for (guint i = 0; i < stated->len; i++) {
        const struct limit *rule = stated->pdata[i];
        is_below_stated |= rule < inferred && is_of_a_place(inferred) &&
                           is_alike(rule, inferred, measure) && !selector_is_given(&rule->where);
    }
    for (guint i = 0; i < stated->len; i++)
        if (limit_replaces(stated->pdata[i], inferred, measure, is_below_stated))
            return true;
    return false;
}

static void add_names(GPtrArray *all, name_list names)
{
    for (; names && *names; names++)
        g_ptr_array_add(all, (char *)*names);
}

/* The users or accounts for whom it takes the place of all that the inferred one caps; or NULL. */
static name_list owners_covered(const struct limit *rule, const struct limit *inferred)
{
    struct selector rest = rule->where;
    name_list owners =
        inferred->per == PER_USER ? g_steal_pointer(&rest.users) : g_steal_pointer(&rest.accounts);
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (inferred->caps[measure].given && !is_alike(rule, inferred, measure))
            return NULL;
    return selector_is_given(&rest) || selector_is_given(&rule->except) ? NULL : owners;
}

static void exempt_owners(struct policy *policy, const GPtrArray *stated, struct limit *inferred)
{
    bool is_per_user = inferred->per == PER_USER;
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    for (guint i = 0; i < stated->len; i++)
        add_names(owners, owners_covered(stated->pdata[i], inferred));
    if (owners->len == 0)
        return;
    name_list *exempt = is_per_user ? &inferred->except.users : &inferred->except.accounts;
    add_names(owners, *exempt);
    *exempt = memcpy(policy_alloc(policy, owners->len + 1, sizeof(char *)), owners->pdata,
                     owners->len * sizeof(char *));
}

/* Returns whether it still caps anything. */
static bool yield(struct policy *policy, const GPtrArray *stated, struct limit *inferred)
{
    bool caps_something = inferred->caps[MEASURE_RESOURCE].given;
    for (enum measure measure = 0; measure < MEASURE_RESOURCE; measure++) {
        struct cap *cap = &inferred->caps[measure];
        if (cap->given && is_replaced(stated, inferred, measure))
            *cap = (struct cap){0};
        caps_something |= cap->given;
    }
    exempt_owners(policy, stated, inferred);
    return caps_something;
}

bool yield_inferred_limits(struct reader *reader, const struct tree *value, struct policy *policy)
{
    g_autoptr(GPtrArray) stated = g_ptr_array_new();
    for (int32_t i = 0; i < policy->limit_count; i++)
        if (!is_inferred(policy->limits[i].name))
            g_ptr_array_add(stated, &policy->limits[i]);
    if ((guint)policy->limit_count - stated->len > INFERRED_LIMITS_MAX)
        return reject(reader, value,
                      "at most %d limits can be named `" INFERRED_LIMIT_PREFIX
                      "...`; rename those that you know to be right",
                      INFERRED_LIMITS_MAX);
    for (int32_t i = 0; i < policy->limit_count; i++)
        if (is_inferred(policy->limits[i].name) && !yield(policy, stated, &policy->limits[i]))
            policy->limits[i].name = NULL;
    int32_t kept = 0;
    for (int32_t i = 0; i < policy->limit_count; i++)
        if (policy->limits[i].name)
            policy->limits[kept++] = policy->limits[i];
    policy->limit_count = kept;
    return true;
}

static const char *text_at(const struct tree *map, const char *key)
{
    const struct tree *value = tree_given(map, key);
    return value ? value->text : NULL;
}

void note_inferred_limits(GPtrArray *rules, const struct tree *file)
{
    const struct tree *limits = tree_given(file, "limits");
    for (guint i = 0; limits && i < limits->children->len; i++)
        if (is_inferred(text_at(tree_at(limits, i), "name")))
            g_ptr_array_add(rules, tree_copy(tree_at(limits, i)));
}

void policy_source_share_inferred(struct policy_source *source, const struct policy_source *origin)
{
    g_ptr_array_unref(source->inferred);
    source->inferred = g_ptr_array_ref(origin->inferred);
}

/* As `covers`, but one that narrows nothing is another cap than one that does. */
static bool lists_all(const struct tree *value, name_list names)
{
    if (!value || !names)
        return !value && !names;
    g_autoptr(GPtrArray) listed = g_ptr_array_new();
    if (value->text)
        g_ptr_array_add(listed, value->text);
    tree_foreach (item, value)
        g_ptr_array_add(listed, item->text);
    g_ptr_array_add(listed, NULL);
    return covers((name_list)listed->pdata, names);
}

bool policy_source_knows_inferred(const struct policy_source *source, const struct limit *cap,
                                  enum measure measure)
{
    for (guint i = 0; i < source->inferred->len; i++) {
        const struct tree *rule = source->inferred->pdata[i];
        const struct tree *where = tree_given(rule, "where");
        if (g_strcmp0(text_at(rule, "per"), limit_scope_name(cap->per)) == 0 &&
            tree_given(rule, measure_name(measure)) &&
            lists_all(tree_given(where, "partition"), cap->where.partitions) &&
            lists_all(tree_given(where, "qos"), cap->where.qos) &&
            lists_all(tree_given(where, "user"), cap->where.users) &&
            lists_all(tree_given(where, "account"), cap->where.accounts))
            return true;
    }
    return false;
}

bool policy_source_names_inferred(const struct policy_source *source, const char *name)
{
    for (guint i = 0; i < source->inferred->len; i++)
        if (strcmp(text_at(source->inferred->pdata[i], "name"), name) == 0)
            return true;
    return false;
}
