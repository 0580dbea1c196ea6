#include "replay/calibration/site_sections.h"

#include "base/calendar.h"
#include "base/size.h"
#include "base/text.h"
#include "model/access.h"

#include <inttypes.h>
#include <string.h>

/* A part of a flat pool is cut into so many nodes, so that an outage can take some of it. */
#define NODES_IN_A_PART 32

static void append_text(GString *out, const char *text)
{
    bool is_plain = g_ascii_isalpha(*text) && g_ascii_strcasecmp(text, "null") != 0;
    for (const char *c = text; *c; c++)
        is_plain &= g_ascii_isalnum(*c) || strchr("_-.", *c);
    g_string_append(out, is_plain ? "" : "\"");
    for (const char *c = text; *c; c++)
        g_string_append_c(strchr("\"\\", *c) ? g_string_append_c(out, '\\') : out, *c);
    g_string_append(out, is_plain ? "" : "\"");
}

static void append_pair(GString *out, const char *key, const char *text)
{
    g_string_append_printf(out, "%s: ", key);
    append_text(out, text);
}

/* `a,b` as `[a, b]`. */
static void append_list(GString *out, const char *key, const char *list)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    g_string_append_printf(out, "%s: [", key);
    for (char **item = items; *item; item++)
        append_text(g_string_append(out, item == items ? "" : ", "), *item);
    g_string_append_c(out, ']');
}

static struct number_text count_text(int64_t count)
{
    return number_format((double)count, 0);
}

void write_found_nodes(GString *out, const struct site *site)
{
    g_string_append(out, "\n# The nodes that jobs ran on. Each is as large as the most that it, or "
                         "nodes like it, held at once.\nnodes:\n");
    array_foreach (struct found_nodes, nodes, site->nodes) {
        append_pair(out, "- {names", nodes->names);
        g_string_append_printf(out, ", cores: %d", nodes->cores);
        if (nodes->memory_mib)
            g_string_append_printf(out, ", memory: %dM", nodes->memory_mib);
        if (nodes->gpus)
            g_string_append_printf(out, ", gpus: %d", nodes->gpus);
        if (nodes->gpus && nodes->gpu_type)
            append_pair(out, ", gpu_type", nodes->gpu_type);
        if (nodes->features)
            append_list(out, ", features", nodes->features);
        g_string_append(out, "}\n");
    }
}

static void append_pool(GString *out, const char *names, int64_t cores)
{
    append_pair(out, "- {names", names);
    g_string_append_printf(out, ", cores: %" PRId64 ", features: [" FLAT_POOL_FEATURE "]}\n",
                           cores);
}

static char *append_part(GString *out, guint number, int64_t cpus)
{
    int64_t count = MIN(cpus, NODES_IN_A_PART);
    int64_t edges[] = {0, cpus % count, count};
    for (int i = 0; i < 2; i++) {
        g_autofree char *names =
            g_strdup_printf("part%u-[%" PRId64 "-%" PRId64 "]", number, edges[i] + 1, edges[i + 1]);
        if (edges[i] < edges[i + 1])
            append_pool(out, names, cpus / count + (i == 0));
    }
    return g_strdup_printf("part%u-[1-%" PRId64 "]", number, count);
}

GPtrArray *write_pool_nodes(GString *out, const struct site *site, int64_t cpus)
{
    g_string_append_printf(out, "\n# The history names no nodes, so these stand for %s CPUs%s.\n",
                           count_text(cpus).text,
                           site->is_size_inferred ? ", from how many were in use at once" : "");
    g_string_append(out, "nodes:\n");
    if (site->parts->len == 0) {
        append_pool(out, "pool", cpus);
        return NULL;
    }
    GPtrArray *lists = g_ptr_array_new_with_free_func(g_free);
    int64_t weight = 0;
    array_foreach (struct found_part, part, site->parts)
        weight += part->cpus;
    array_foreach (struct found_part, part, site->parts) {
        int64_t own = MAX(1, (cpus * part->cpus + weight / 2) / weight);
        g_ptr_array_add(lists, append_part(out, lists->len + 1, own));
        cpus -= own;
        weight -= part->cpus;
    }
    return lists;
}

char *found_partition_nodes(const struct site *site, const GPtrArray *part_nodes, const char *name)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0; part_nodes && i < part_nodes->len; i++) {
        const char *nodes = part_nodes->pdata[i];
        if (*nodes &&
            text_list_has(g_array_index(site->parts, struct found_part, i).partitions, name))
            g_string_append_printf(list, "%s%s", list->len ? "," : "", nodes);
    }
    return g_string_free(list, list->len == 0);
}

void write_found_partitions(GString *out, const struct site *site, const GPtrArray *part_nodes,
                            const struct policy *stated)
{
    array_foreach (struct found_name, partition, site->partitions) {
        if (stated && policy_partition(stated, partition->name))
            continue;
        g_autofree char *nodes = found_partition_nodes(site, part_nodes, partition->name);
        append_text(g_string_append(out, "  "), partition->name);
        g_string_append(out, ": {");
        if (nodes)
            append_pair(out, "nodes", nodes);
        g_string_append_printf(out, "}  # %s jobs\n", count_text(partition->jobs).text);
    }
}

void write_found_qos(GString *out, const struct site *site)
{
    if (site->qos->len > 0)
        g_string_append(out, "\n# The QOS that jobs had.\nqos:\n");
    array_foreach (struct found_name, qos, site->qos) {
        append_text(g_string_append(out, "  "), qos->name);
        g_string_append_printf(out, ": {}  # %s jobs\n", count_text(qos->jobs).text);
    }
}

/* The source's own entries, and then ours. `own_count` is 0 also where it says that there are
 * none, which then stands. */
static void append_section(GString *out, const struct policy_source *source, const char *key,
                           int32_t own_count, const GString *entries)
{
    bool is_given = policy_source_gives(source, key);
    g_autofree char *own = policy_source_sections(source, (const char *[]){key, NULL}, true);
    if (is_given)
        g_string_append_printf(out, "\n%s%s", own, own_count > 0 ? entries->str : "");
    else if (entries->len > 0)
        g_string_append_printf(out, "\n%s:\n%s", key, entries->str);
}

static bool applies(const struct site *site, const struct found_cap *cap,
                    const struct policy *policy)
{
    for (int32_t i = 0; i < policy->limit_count; i++)
        if (site_cap_is_replaced(site, cap, &policy->limits[i]))
            return false;
    g_auto(GStrv) accounts =
        g_strsplit(cap->per == PER_ACCOUNT && cap->subjects ? cap->subjects : "", ",", -1);
    for (char **account = accounts; *account; account++)
        if (policy->account_count > 0 && !policy_account(policy, *account))
            return false;
    return (!cap->partition || policy_partition(policy, cap->partition)) &&
           (!cap->qos || policy_qos(policy, cap->qos));
}

/* A rule that has yielded to another is not among the policy's, but is still in its text. */
static char *free_name(const struct found_cap *cap, const struct policy_source *source)
{
    GString *name = g_string_new(cap->name);
    while (policy_source_names_inferred(source, name->str))
        g_string_append(name, "b");
    return g_string_free(name, false);
}

void write_found_limits(GString *out, const struct site *site, const struct policy_source *source,
                        const struct policy *policy)
{
    g_autoptr(GString) entries = g_string_new(NULL);
    array_foreach (struct found_cap, cap, site->caps) {
        if (site_cap_is_known(cap, source) || !applies(site, cap, policy))
            continue;
        g_autofree char *name = free_name(cap, source);
        g_string_append_printf(entries,
                               "# This was never passed, and %s jobs that had room waited while it "
                               "was reached.\n- {name: %s, per: %s, %s: %" PRId64,
                               count_text(cap->jobs).text, name, limit_scope_name(cap->per),
                               measure_name(cap->measure), cap->most);
        if (cap->subjects)
            append_list(entries, cap->per == PER_USER ? ", where: {user" : ", where: {account",
                        cap->subjects);
        else if (cap->partition || cap->qos)
            append_pair(entries, cap->qos ? ", where: {qos" : ", where: {partition",
                        cap->qos ? cap->qos : cap->partition);
        g_string_append(entries, cap->subjects || cap->partition || cap->qos ? "}" : "");
        g_string_append(entries, "}\n");
    }
    append_section(out, source, "limits", policy->limit_count, entries);
}

/* With its offset, so that it means the same in any zone and at any change of the clocks. */
static void append_instant(GString *out, const char *key, int64_t time_s, GTimeZone *zone)
{
    g_autoptr(GDateTime) utc = g_date_time_new_from_unix_utc(time_s);
    g_autoptr(GDateTime) local = utc ? g_date_time_to_timezone(utc, zone) : NULL;
    g_autofree char *text = local && time_s >= FIRST_REAL_DATE_S
                                ? g_date_time_format(local, "\"%Y-%m-%dT%H:%M:%S%:z\"")
                                : g_strdup_printf("%" PRId64, MAX(time_s, 0));
    g_string_append_printf(out, "%s: %s", key, text);
}

/* False, with nothing written, for nodes of which the policy has none and whose size is unknown. */
static bool append_extent(GString *out, const char *head, const struct found_outage *found,
                          const struct policy *policy)
{
    const struct outage *outage = &found->outage;
    g_autofree struct bitset *known = policy_known_nodes(policy, outage->nodes);
    bool has_nodes = outage->nodes && bitset_next(known, 0) >= 0;
    if (outage->nodes && !has_nodes && !found->lost_cpus)
        return false;
    append_instant(g_string_append(out, head), "{start", outage->start_s, policy->zone);
    append_instant(out, ", end", outage->end_s, policy->zone);
    g_autoptr(GString) list = g_string_new(NULL);
    policy_append_host_list(policy, known, list);
    if (has_nodes)
        append_pair(out, ", nodes", list->str);
    else if (found->lost_cpus && found->lost_cpus < policy_cpu_count(policy))
        g_string_append_printf(out, ", cpus: %" PRId64, found->lost_cpus);
    return true;
}

static void append_evidence(GString *out, const struct found_outage *found)
{
    g_autofree char *source = text_printable(found->source ? found->source : "");
    g_string_append_printf(out, "}  # %s",
                           duration_format_brief(found->outage.end_s - found->outage.start_s).text);
    if (found->jobs)
        g_string_append_printf(out, "; %s jobs waited that had room but for it",
                               count_text(found->jobs).text);
    g_string_append_printf(out, "%s%s\n", *source ? "; " : "", source);
}

static guint hash_times(const void *outage)
{
    return g_int64_hash(&((const struct outage *)outage)->start_s);
}

static gboolean have_same_times(const void *left, const void *right)
{
    const struct outage *a = left;
    const struct outage *b = right;
    return a->start_s == b->start_s && a->end_s == b->end_s;
}

/* A learnt file has the inferred outages already, and a partial one would take its CPUs twice. */
void write_found_outages(GString *out, const struct site *site, const struct policy_source *source,
                         const struct policy *policy)
{
    g_autoptr(GString) entries = g_string_new(NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(hash_times, have_same_times);
    for (int32_t i = 0; i < policy->outage_count; i++)
        g_hash_table_add(listed, &policy->outages[i]);
    array_foreach (struct found_outage, found, site->outages) {
        bool is_learnt = found->jobs > 0 && g_hash_table_contains(listed, &found->outage);
        if (is_learnt || (found->is_stated && policy->outage_count > 0) ||
            !append_extent(entries, "- ", found, policy))
            continue;
        g_string_append(entries, found->outage.is_planned ? ", planned: true" : "");
        append_evidence(entries, found);
    }
    append_section(out, source, "outages", policy->outage_count, entries);
}

static bool has_reservation(const struct policy *policy, const char *name)
{
    for (int32_t i = 0; i < policy->reservation_count; i++)
        if (strcmp(policy->reservations[i].name, name) == 0)
            return true;
    return false;
}

void write_found_reservations(GString *out, const struct site *site,
                              const struct policy_source *source, const struct policy *policy)
{
    g_autoptr(GString) entries = g_string_new(NULL);
    array_foreach (struct found_reservation, found, site->reservations) {
        g_autoptr(GString) head = g_string_new("  ");
        append_text(head, found->name);
        if (has_reservation(policy, found->name) ||
            !append_extent(entries, g_string_append(head, ": ")->str, &found->extent, policy))
            continue;
        if (found->users) {
            append_list(entries, ", allow: {users", found->users);
            g_string_append_c(entries, '}');
        }
        append_evidence(entries, &found->extent);
    }
    append_section(out, source, "reservations", policy->reservation_count, entries);
}
