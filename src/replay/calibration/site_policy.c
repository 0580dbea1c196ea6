#include "replay/calibration/site_policy.h"

#include "replay/calibration/site_sections.h"

#include <string.h>

#define LABEL "the calibrated policy"

static bool are_alike(const struct hardware *a, const struct hardware *b)
{
    return hardware_cpus(a) == hardware_cpus(b) && hardware_gpus(a) == hardware_gpus(b) &&
           a->memory_mib == b->memory_mib;
}

struct deal {
    struct bitset *nodes;
    const struct hardware *hardware; /* of one of the nodes that the history names, or NULL */
    double missing_cpus;
};

/* The first that lacks half of it, else the one that lacks most; among those with such nodes, if
 * any has them. */
static struct deal *taker_of(struct deal *deals, guint count, const struct hardware *hardware)
{
    bool is_familiar = false;
    for (guint i = 0; i < count; i++)
        is_familiar |= deals[i].hardware && are_alike(deals[i].hardware, hardware);
    struct deal *taker = NULL;
    for (struct deal *deal = deals; deal < deals + count; deal++) {
        if (is_familiar && !(deal->hardware && are_alike(deal->hardware, hardware)))
            continue;
        if (2 * deal->missing_cpus >= hardware_cpus(hardware))
            return deal;
        taker = !taker || deal->missing_cpus > taker->missing_cpus ? deal : taker;
    }
    return taker;
}

/* Each part keeps its nodes, and others are dealt out so that the parts keep their proportions.
 * Returns each part's host list. */
static GPtrArray *deal_nodes(const struct site *site, const struct policy *policy)
{
    guint count = site->parts->len;
    g_autofree struct deal *deals = g_new0(struct deal, count);
    g_autofree struct bitset *spare = policy_known_nodes(policy, NULL);
    double scale = 0;
    array_foreach (struct found_part, part, site->parts)
        scale += (double)part->cpus / (double)policy_cpu_count(policy);
    for (guint i = 0; i < count; i++) {
        const struct found_part *part = &g_array_index(site->parts, struct found_part, i);
        struct bitset *nodes =
            part->nodes ? policy_known_nodes(policy, part->nodes) : bitset_new(policy->node_count);
        int32_t first = bitset_next(nodes, 0);
        deals[i] =
            (struct deal){nodes, first < 0 ? NULL : policy->nodes[first].hardware,
                          (double)part->cpus / scale - (double)policy_cpus_of(policy, nodes)};
        bitset_remove_all(spare, nodes);
    }
    bitset_foreach (node, spare) {
        struct deal *taker = taker_of(deals, count, policy->nodes[node].hardware);
        bitset_put(taker->nodes, node, true);
        taker->missing_cpus -= hardware_cpus(policy->nodes[node].hardware);
    }
    GPtrArray *lists = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < count; i++) {
        GString *list = g_string_new(NULL);
        policy_append_host_list(policy, deals[i].nodes, list);
        g_ptr_array_add(lists, g_string_free(list, false));
        g_free(deals[i].nodes);
    }
    return lists;
}

/* One large node cannot be dealt out. */
static bool can_deal(const struct site *site, const struct policy *policy)
{
    return g_array_index(site->parts, struct found_part, 0).nodes
               ? policy->node_count >= (int32_t)site->parts->len
               : policy->node_count >= 2 * (int32_t)site->parts->len;
}

void site_name_parts(struct site *site, const struct policy *policy)
{
    g_autoptr(GPtrArray) lists = can_deal(site, policy) ? deal_nodes(site, policy) : NULL;
    for (guint i = 0; lists && i < lists->len; i++)
        if (*(char *)lists->pdata[i])
            g_array_index(site->parts, struct found_part, i).nodes =
                site_keep(site, lists->pdata[i]);
}

struct writing {
    const struct site *site;
    const struct policy_source *source;
    const struct workload *workload;
    int32_t pool_cpus;
    bool states_pool;

    GString *nodes;        /* the section that takes the place of the source's, if any */
    GPtrArray *part_nodes; /* or NULL */
};

static bool choose_nodes(struct writing *writing, GError **error)
{
    const struct site *site = writing->site;
    bool is_divided = site->parts->len > 0;
    bool has_own = policy_source_has_nodes(writing->source);
    int64_t cpus = writing->pool_cpus ? writing->pool_cpus : site->pool_cpus;
    if (has_own) {
        bool has_partitions = policy_source_gives(writing->source, "partitions");
        is_divided &= !has_partitions || site->has_own_partitions;
        g_autoptr(Policy) policy = is_divided ? policy_build(writing->source, NULL, error) : NULL;
        if (!policy)
            return !is_divided;
        if (!writing->pool_cpus && can_deal(site, policy)) {
            writing->part_nodes = deal_nodes(site, policy);
            return true;
        }
        if (has_partitions)
            return true;
        cpus = writing->pool_cpus ? writing->pool_cpus : policy_cpu_count(policy);
    } else if (site->nodes->len > 0 && (cpus == site->pool_cpus || cpus == site->stated_cpus)) {
        write_found_nodes(writing->nodes, site);
        writing->part_nodes = is_divided ? g_ptr_array_new() : NULL;
        array_foreach (struct found_part, part, site->parts)
            g_ptr_array_add(writing->part_nodes, (char *)part->nodes);
        return true;
    }
    if (is_divided || (writing->states_pool && !writing->workload->site.machine))
        writing->part_nodes = write_pool_nodes(writing->nodes, site, cpus);
    return true;
}

/* For the partitions that a policy gives no nodes. Ends in NULL. */
static GStrv partition_overrides(const struct writing *writing, const struct policy *bare)
{
    g_autoptr(GStrvBuilder) overrides = g_strv_builder_new();
    for (int32_t i = 0; bare && i < bare->partition_count; i++) {
        const struct partition *partition = &bare->partitions[i];
        g_autofree char *nodes =
            found_partition_nodes(writing->site, writing->part_nodes, partition->name);
        g_autofree char *setting =
            nodes ? g_strdup_printf("partitions.%s.nodes=\"%s\"", partition->name, nodes) : NULL;
        if (setting && !partition->route && !partition->nodes)
            g_strv_builder_add(overrides, setting);
    }
    return g_strv_builder_end(overrides);
}

/* Whether the policy says something of inferred partitions, and so keeps the others. */
static bool amends_partitions(const struct site *site, const struct policy *bare)
{
    array_foreach (struct found_name, partition, site->partitions)
        if (bare && site->has_own_partitions && policy_partition(bare, partition->name))
            return true;
    return false;
}

static void write_partitions(GString *found, const struct writing *writing,
                             const struct policy_source *own, const struct policy *bare)
{
    const struct site *site = writing->site;
    g_autofree char *stated =
        policy_source_sections(own, (const char *[]){"partitions", NULL}, true);
    if (*stated) {
        g_string_append_printf(found, "\n%s", stated);
        if (amends_partitions(site, bare) && !strstr(stated, "partitions: {}"))
            write_found_partitions(found, site, writing->part_nodes, bare);
    } else if (site->partitions->len > 0) {
        g_string_append_printf(found, "\n# The partitions that jobs ran in%s.\npartitions:\n",
                               writing->part_nodes ? ", each with the nodes that they kept to"
                                                   : "");
        write_found_partitions(found, site, writing->part_nodes, NULL);
        /* A policy without partitions may speak of the one that it then has. */
        g_autofree char *text = policy_source_text(own);
        if (g_regex_match_simple("\\bmain\\b", text, 0, 0) && !site_has_partition(site, "main"))
            g_string_append(found, "  main: {}\n");
    }
}

/* The policy with its nodes, partitions and QOS. What `found` leaves of the source is in *own. */
static struct policy_source *write_cluster(const struct writing *writing, GString *found,
                                           struct policy_source **own, GError **error)
{
    const struct policy_source *source = writing->source;
    bool has_partitions = policy_source_gives(source, "partitions");
    g_autoptr(Policy) bare = has_partitions ? policy_build(source, NULL, NULL) : NULL;
    g_auto(GStrv) overrides = partition_overrides(writing, bare);
    const char *replaced[] = {has_partitions ? "" : "partitions",
                              policy_source_gives(source, "qos") ? "" : "qos",
                              writing->nodes->len ? "nodes" : "", NULL};
    g_autofree char *kept = policy_source_sections(source, replaced, false);
    *own = policy_source_parse(kept, LABEL, (name_list)overrides, error);
    if (!*own)
        return NULL;
    policy_source_share_inferred(*own, source);
    g_string_append(found, writing->nodes->str);
    write_partitions(found, writing, *own, bare);
    if (!policy_source_gives(source, "qos"))
        write_found_qos(found, writing->site);
    g_autofree char *rest =
        policy_source_sections(*own, (const char *[]){"partitions", NULL}, false);
    g_autofree char *text = g_strconcat(rest, found->str, NULL);
    return policy_source_parse(text, LABEL, NULL, error);
}

static struct variation cluster_of(const struct writing *writing)
{
    if (writing->nodes->len > 0)
        return (struct variation){0};
    bool needs_size = !policy_source_has_nodes(writing->source) && !writing->workload->site.machine;
    return (struct variation){!writing->pool_cpus && needs_size ? (int32_t)writing->site->pool_cpus
                                                                : writing->pool_cpus};
}

/* Sets *cluster to what the text leaves open. */
static char *write_policy(struct writing writing, struct variation *cluster, GError **error)
{
    g_autoptr(GString) nodes = g_string_new(NULL);
    writing.nodes = nodes;
    if (!choose_nodes(&writing, error))
        return NULL;
    G_GNUC_UNUSED g_autoptr(GPtrArray) part_nodes = writing.part_nodes;
    g_autoptr(GString) found = g_string_new(NULL);
    g_autoptr(PolicySource) own = NULL;
    g_autoptr(PolicySource) source = write_cluster(&writing, found, &own, error);
    *cluster = cluster_of(&writing);
    g_autoptr(Policy) policy =
        source ? variation_build_policy(cluster, source, writing.workload, error) : NULL;
    if (!policy)
        return NULL;
    write_found_limits(found, writing.site, own, policy);
    write_found_reservations(found, writing.site, own, policy);
    write_found_outages(found, writing.site, own, policy);
    g_autofree char *rest = policy_source_sections(
        own, (const char *[]){"partitions", "limits", "reservations", "outages", NULL}, false);
    return g_strconcat(rest, found->str, NULL);
}

char *calibrated_policy_text(const struct site *site, const struct policy_source *source,
                             const struct workload *workload, int32_t pool_cpus, GError **error)
{
    struct variation cluster;
    bool states_pool = !policy_source_has_nodes(source);
    return write_policy((struct writing){site, source, workload, pool_cpus, states_pool}, &cluster,
                        error);
}

bool site_trial_init(struct trial *trial, const struct site *site,
                     const struct variation *variation, const struct policy_source *source,
                     const struct workload *workload, GError **error)
{
    if (!site)
        return trial_init(trial, variation, source, workload, error);
    /* A mistake is reported at its place in the user's own file. */
    g_autoptr(Policy) as_written = policy_build(source, NULL, error);
    struct variation cluster;
    g_autofree char *text =
        as_written ? write_policy((struct writing){site, source, workload, variation->pool_cpus},
                                  &cluster, error)
                   : NULL;
    g_autoptr(PolicySource) whole = text ? policy_source_parse(text, LABEL, NULL, error) : NULL;
    if (!whole || !trial_init(trial, &cluster, whole, workload, error))
        return false;
    site_adjust_trial(site, trial);
    return true;
}

void site_adjust_trial(const struct site *site, struct trial *trial)
{
    adjustments_admit_users(&site->adjustments, trial->policy);
    trial->adjustments = &site->adjustments;
}
