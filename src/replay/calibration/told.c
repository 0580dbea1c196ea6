#include "replay/calibration/told.h"

#include "base/text.h"
#include "formats/slurm/downtime.h"

#include <string.h>

void told_add_stated(struct site *site, const struct policy *policy)
{
    for (int32_t i = 0; i < policy->outage_count; i++) {
        struct found_outage found = {policy->outages[i], policy->outages[i].cpus,
                                     .is_stated = true};
        if (found.outage.nodes) {
            g_autofree struct bitset *nodes = policy_known_nodes(policy, found.outage.nodes);
            found.lost_cpus = policy_cpus_of(policy, nodes);
            found.outage.nodes = site_keep(site, found.outage.nodes);
        }
        g_array_append_val(site->outages, found);
    }
}

/* A table of past reservations does not say whom they allowed, but their jobs do. Returns lists of
 * users by the reservations' names. */
static GHashTable *find_users(struct site *site, const struct workload *workload)
{
    GHashTable *users = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < workload->commons.records->len; i++) {
        const struct job_request *request =
            &((const struct job_record *)workload->commons.records->pdata[i])->request;
        if (!request->reservation || !site_can_name(request->user))
            continue;
        const char *known = g_hash_table_lookup(users, request->reservation);
        if (text_list_has(known, request->user))
            continue;
        g_autofree char *more = g_strjoin(",", request->user, known, NULL);
        g_hash_table_insert(users, (char *)request->reservation, (char *)site_keep(site, more));
    }
    return users;
}

static bool are_one_outage(const struct downtime *a, const struct downtime *b)
{
    return a->nodes && b->nodes && !a->reservation && !b->reservation && a->start_s == b->start_s &&
           a->end_s == b->end_s && a->is_planned == b->is_planned &&
           strcmp(a->reason, b->reason) == 0;
}

/* Nodes that went down together, for one reason, are one outage. Moves *told to the last of them.
 */
static struct found_outage take_outage(struct site *site, const struct downtime **told,
                                       const struct downtime *end, int64_t last_s)
{
    const struct downtime *first = *told;
    struct found_outage found = {{first->start_s, first->end_s < TIME_NEVER ? first->end_s : last_s,
                                  .is_planned = first->is_planned},
                                 first->cpus,
                                 .source = site_keep(site, first->reason)};
    g_autoptr(GString) nodes = g_string_new(first->nodes);
    while (*told + 1 < end && are_one_outage(first, *told + 1)) {
        ++*told;
        g_string_append_printf(nodes, ",%s", (*told)->nodes);
        found.lost_cpus += (*told)->cpus;
    }
    found.outage.nodes = first->nodes ? site_keep(site, nodes->str) : NULL;
    return found;
}

void told_add_downtime(struct site *site, const GArray *downtime, const struct workload *workload)
{
    int64_t first_s = workload_at(workload, 0)->submit_s;
    int64_t last_s = first_s;
    for (guint i = 0; i < workload->records->len; i++)
        last_s =
            MAX(last_s, workload_at(workload, i)->start_s + workload_at(workload, i)->runtime_s);
    g_autoptr(GHashTable) users = find_users(site, workload);
    g_autoptr(GHashTable) times_named = g_hash_table_new(g_str_hash, g_str_equal);
    array_foreach (const struct downtime, told, downtime) {
        if (told->end_s <= first_s || told->start_s >= last_s)
            continue;
        struct found_outage found = take_outage(site, &told, told_end, last_s);
        if (!site_can_name(told->reservation)) {
            g_array_append_val(site->outages, found);
            continue;
        }
        int times = GPOINTER_TO_INT(g_hash_table_lookup(times_named, told->reservation)) + 1;
        g_hash_table_insert(times_named, told->reservation, GINT_TO_POINTER(times));
        g_autofree char *name = times == 1 ? g_strdup(told->reservation)
                                           : g_strdup_printf("%s #%d", told->reservation, times);
        struct found_reservation reservation = {site_keep(site, name), found,
                                                g_hash_table_lookup(users, told->reservation)};
        g_array_append_val(site->reservations, reservation);
    }
}
