#include "formats/policy/sizes.h"

#include "base/hostlist.h"

static bool check_counts(const struct tree *root, GError **error)
{
    static const struct {
        const char *section;
        guint most;
    } limits[] = {
        {"partitions", POLICY_PARTITIONS_MAX},
        {"qos", POLICY_QOS_MAX},
        {"licenses", 10000},
        {"reservations", 10000},
        {"accounts", 200000},
        {"limits", 200000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        const struct tree *section = tree_given(root, limits[i].section);
        if (section && section->children->len > limits[i].most)
            return tree_failure(section, error, "a policy can have at most %u of these",
                                limits[i].most);
    }
    return true;
}

/* A list that is wrong counts as none, and is reported when it is read. */
static int64_t count_names(const struct tree *list)
{
    int64_t count = list->text ? hostlist_count(list->text, HOSTLIST_MAX_NAMES, NULL) : 0;
    tree_foreach (part, list)
        count += count_names(part);
    return count;
}

/* Adds up the entries' lists under `key`. One without a list has `fallback` nodes. */
static bool add_up(const struct tree *section, const char *key, int64_t fallback, int64_t most,
                   int64_t *total, const struct tree **culprit)
{
    if (!section)
        return true;
    tree_foreach (entry, section) {
        const struct tree *list = tree_given(entry, key);
        *total += list ? count_names(list) : fallback;
        *culprit = entry;
        if (*total > most)
            return false;
    }
    return true;
}

bool check_sizes(const struct tree *root, GError **error)
{
    int64_t nodes = 0;
    int64_t memberships = 0;
    const struct tree *culprit = NULL;
    if (!check_counts(root, error))
        return false;
    if (!add_up(tree_given(root, "nodes"), "names", 0, HOSTLIST_MAX_NAMES, &nodes, &culprit))
        return tree_failure(culprit, error, "a policy can have at most %d nodes",
                            HOSTLIST_MAX_NAMES);
    if (!add_up(tree_given(root, "partitions"), "nodes", nodes, POLICY_MEMBERSHIPS_MAX,
                &memberships, &culprit) ||
        !add_up(tree_given(root, "reservations"), "nodes", 0, POLICY_MEMBERSHIPS_MAX, &memberships,
                &culprit))
        return tree_failure(culprit, error,
                            "the nodes of all partitions and reservations can add up to at most %d",
                            POLICY_MEMBERSHIPS_MAX);
    return true;
}
