#include "base/hostlist.h"
#include "base/text.h"
#include "formats/pbs/importer.h"

#include <string.h>

/* Settings that say how the servers run, and not what they decide. */
static const char *const machinery[] = {"server*",
                                        "rm*",
                                        "log*",
                                        "schedcfg",
                                        "clientcfg",
                                        "amcfg",
                                        "admin*",
                                        "usedatabase",
                                        "*dir",
                                        "*file",
                                        "mail*",
                                        "acl_host*",
                                        "managers",
                                        "operators",
                                        "scheduling",
                                        "scheduler_iteration",
                                        "node_check_rate",
                                        "tcp_timeout",
                                        "keep_completed",
                                        "next_job_number",
                                        "query_other_jobs",
                                        "submit_hosts",
                                        "mom_*",
                                        "job_history*",
                                        "pbs_*",
                                        "moab_array_compatible",
                                        "node_fail_requeue",
                                        "allow_node_submit",
                                        "queue_type",
                                        CREDITS_KEY};

const struct slurm_entry *holder_of(struct importer *importer, const struct slurm_entry *entry,
                                    const char *keys)
{
    const struct slurm_entry *fallback = pbs_find(importer->site, entry->kind, DEFAULT_ENTRY);
    return slurm_value(entry, keys) || !fallback ? entry : fallback;
}

double pbs_number(struct importer *importer, const struct slurm_entry *entry, const char *keys,
                  double fallback)
{
    const struct slurm_setting *setting = entry ? slurm_setting(entry, keys) : NULL;
    if (!setting)
        return fallback;
    size_t length = strlen(setting->value);
    g_autofree char *text =
        g_strndup(setting->value, length - (strchr("+-", setting->value[length - 1]) != NULL));
    double number = fallback;
    GError *cause = NULL;
    if (!text_to_number(text, &number, &cause))
        import_blame(importer, setting, cause);
    return CLAMP(number, INT32_MIN, INT32_MAX);
}

int64_t pbs_duration(struct importer *importer, const struct slurm_entry *entry, const char *keys)
{
    static const int64_t units_s[] = {1, MINUTE_S, HOUR_S, DAY_S};
    const struct slurm_setting *setting = slurm_setting(entry, keys);
    if (!setting || slurm_list_has("INFINITY,UNLIMITED", setting->value))
        return 0;
    g_auto(GStrv) parts = g_strsplit(setting->value, ":", G_N_ELEMENTS(units_s));
    guint count = g_strv_length(parts);
    int64_t total_s = 0;
    for (guint i = 0; i < count; i++) {
        int64_t part = 0;
        if (!text_to_integer(parts[i], 0, INT32_MAX, &part, NULL))
            import_fail(importer, setting, "%s: `%.40s` is not a time, such as 12:00:00",
                        setting->key, setting->value);
        total_s += part * units_s[count - 1 - i];
    }
    return MIN(total_s, DURATION_MAX_S);
}

GPtrArray *pbs_names(struct importer *importer, const struct slurm_entry *entry, const char *keys)
{
    g_auto(GStrv) items = slurm_items(entry, keys);
    GPtrArray *names = g_ptr_array_new();
    for (char **item = items; *item && import_afford(importer, entry, 1); item++) {
        /* Maui's marks of affinity follow the name. */
        const char *name = *item + strspn(*item, "+");
        size_t length = strcspn(name, "@");
        length -= length > 0 && strchr("+-=^&", name[length - 1]);
        if (strchr("!-", *name) || memchr(name, '*', length) || length == 0)
            omit(importer, entry, keys,
                 "names that are excluded or required, and patterns, are left out");
        else
            g_ptr_array_add(names, (char *)import_text(importer, "%.*s", (int)length, name));
    }
    return names;
}

const char *pbs_host_list(struct importer *importer, const struct slurm_entry *entry,
                          const char *key)
{
    const char *written = slurm_value(entry, key);
    g_autoptr(GPtrArray) names = written ? hostlist_expand(written, NULL) : NULL;
    bool are_known = names && import_afford(importer, entry, names->len);
    for (guint i = 0; are_known && importer->nodes->len > 0 && i < names->len; i++)
        are_known = g_hash_table_contains(importer->node_indices, names->pdata[i]);
    if (are_known && !slurm_list_has("ALL", written) && !strpbrk(written, "*^$|\\("))
        return written;
    if (written && !slurm_list_has("ALL", written))
        omit(importer, entry, key,
             "it is a pattern, or has nodes that are not listed; write the `nodes` by hand");
    return NULL;
}

static void write_heading(struct importer *importer)
{
    put_comment(importer, 0, "The policy of a PBS cluster, from `mete import-policy`.");
    if (importer->site->nodes->len == 0)
        put_comment(importer, 0, "No nodes were given; add the output of `pbsnodes -a`.");
}

static void write_operators(struct importer *importer)
{
    g_autoptr(GPtrArray) users = pbs_names(importer, importer->cluster, "ADMIN1");
    g_autoptr(GPtrArray) managers = pbs_names(importer, importer->cluster, "managers");
    g_ptr_array_extend(users, managers, NULL, NULL);
    if (users->len == 0)
        return;
    put_section(importer, "operators", "The administrators and managers.");
    put_line(importer, "  users: %s", yaml_names(importer, users));
}

static bool is_machinery(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(machinery); i++)
        if (g_pattern_match_simple(machinery[i], key))
            return true;
    return false;
}

static void omit_the_rest(struct importer *importer)
{
    entries_foreach (const struct slurm_entry, entry, importer->site->entries) {
        for (guint i = 0; i < entry->settings->len && !importer->error; i++) {
            const struct slurm_setting *setting =
                &g_array_index(entry->settings, struct slurm_setting, i);
            const char *key = import_lower(importer, setting->key);
            if (setting->used || is_machinery(key) ||
                (slurm_list_has("enabled,started", key) && is_switched_on(entry, key)))
                continue;
            omit(importer, entry, setting->key,
                 *key == '#' ? "name the included files too" : "mete has no such setting");
        }
    }
}

struct slurm_import *pbs_import(struct slurm_site *site, double credits_per_unit, GError **error)
{
    static import_step *const steps[] = {
        write_heading,      write_nodes,        write_pbs_qos,
        write_pbs_accounts, write_queues,       write_operators,
        write_pbs_limits,   write_pbs_ordering, write_standing_reservations,
        omit_the_rest,      write_omissions,    NULL};
    g_autofree char *credits = g_strdup_printf("%.17g", credits_per_unit);
    if (!pbs_set(site, site->cluster, CREDITS_KEY, credits, false,
                 &(struct slurm_place){site->cluster->file}, error))
        return NULL;
    return import_by_steps(site, steps, error);
}
