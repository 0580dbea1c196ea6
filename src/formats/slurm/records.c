#include "formats/slurm/records.h"

#include <string.h>

/* sacctmgr takes the first key that begins with what was written, if that is long enough. */
static const struct record_key {
    const char *kinds;
    const char *spellings; /* the first is that of a dump */
    size_t shortest;
} record_keys[] = {
    {"user", "AdminLevel", 2},
    {"user", "Coordinator", 2},
    {"user", "DefaultAccount", 8},
    {"user", "DefaultWCKey", 8},
    {NULL, "Description", 1},
    {"account,user", "Organization", 1},
    {"user", "Partition,Partitions", 1},
    {"account,user", "DefaultQOS", 8},
    {"account,user", "Fairshare,Shares", 1},
    {"account,user", "QOS,QosLevel", 1},
    {"QOS", "Flags", 2},
    {"QOS", "GraceTime", 3},
    {NULL, "GrpCPUs", 6},
    {NULL, "GrpCPUMins", 7},
    {NULL, "GrpJobs", 4},
    {NULL, "GrpMemory", 4},
    {NULL, "GrpNodes", 4},
    {NULL, "GrpSubmitJobs", 4},
    {NULL, "GrpTRES", 7},
    {NULL, "GrpTRESMins", 8},
    {NULL, "GrpTRESRunMins", 8},
    {NULL, "GrpWall", 4},
    {NULL, "MaxCPUMinsPerJob", 7},
    {NULL, "MaxCPUsPerJob", 7},
    {"QOS", "MaxCPUsPU,MaxCPUsPerUser", 9},
    {"QOS", "MaxJobsPU,MaxJobsPerUser", 4},
    {"QOS", "MaxJobsPA,MaxJobsPerAccount", 9},
    {"account,user", "MaxJobs", 4},
    {NULL, "MaxNodesPerJob", 4},
    {"QOS", "MaxNodesPU,MaxNodesPerUser", 8},
    {"QOS", "MaxSubmitJobsPU,MaxSubmitJobsPerUser", 4},
    {"QOS", "MaxSubmitJobsPA,MaxSubmitJobsPerAccount", 15},
    {"account,user", "MaxSubmitJobs", 4},
    {NULL, "MaxTRESPerJob,MaxTRESPJ", 7},
    {NULL, "MaxTRESPerNode,MaxTRESPN", 9},
    {"QOS", "MaxTRESPerAccount,MaxTRESPA", 9},
    {"QOS", "MaxTRESPerUser,MaxTRESPU", 9},
    {NULL, "MaxTRESMinsPerJob,MaxTRESMinsPJ", 8},
    {NULL, "MaxWallDurationPerJob", 4},
    {NULL, "MinPrioThresh", 4},
    {"QOS", "MinTRESPerJob", 7},
    {"QOS", "Preempt", 7},
    {"QOS", "PreemptMode", 8},
    {NULL, "Priority", 2},
    {"QOS", "UsageFactor", 6},
    {"QOS", "UsageThreshold", 6},
};

/* Free with g_free. */
static char *full_key(const char *kind, const char *written)
{
    size_t length = strlen(written);
    for (const struct record_key *key = record_keys; key < record_keys + G_N_ELEMENTS(record_keys);
         key++) {
        const char *other = strchr(key->spellings, ',');
        if (length >= key->shortest && (!key->kinds || slurm_list_has(key->kinds, kind)) &&
            (g_ascii_strncasecmp(key->spellings, written, length) == 0 ||
             (other && g_ascii_strncasecmp(other + 1, written, length) == 0)))
            return g_strndup(key->spellings, strcspn(key->spellings, ","));
    }
    return g_strdup(written);
}

/* Slurm keeps the names of accounts and QOS in lower case. Free with g_free. */
static char *name_kept(const char *kind, const char *name)
{
    return strcmp(kind, "user") ? g_ascii_strdown(name, -1) : g_strdup(name);
}

static char *identity_of(const char *kind, const char *name)
{
    g_autofree char *kept = name_kept(kind, name);
    return g_strconcat(kind, " ", kept, NULL);
}

const GPtrArray *slurm_records(const struct slurm_site *site, const char *kind, const char *name)
{
    g_autofree char *identity = identity_of(kind, name);
    return g_hash_table_lookup(site->records, identity);
}

struct slurm_entry *slurm_record_add(struct slurm_site *site, const char *kind, const char *name,
                                     const char *parent, const struct slurm_place *place,
                                     GError **error)
{
    GPtrArray *namesakes = (GPtrArray *)slurm_records(site, kind, name);
    bool is_qos = strcmp(kind, "QOS") == 0;
    struct slurm_entry *record = namesakes ? namesakes->pdata[0] : NULL;
    if (is_qos && record && strcmp(record->file, place->file) != 0)
        return record;
    g_autofree char *kept = name_kept(kind, name);
    record = slurm_entry_new(site, kind, kept, place, error);
    if (!record || (parent && !slurm_record_set(site, record, "ParentName", parent, place, error)))
        return NULL;
    if (!namesakes) {
        namesakes = g_ptr_array_new();
        g_hash_table_insert(site->records, identity_of(kind, name), namesakes);
    }
    g_ptr_array_add(namesakes, record);
    g_ptr_array_add(is_qos ? site->qos : site->associations, record);
    return record;
}

bool slurm_record_set(struct slurm_site *site, struct slurm_entry *record, const char *key,
                      const char *value, const struct slurm_place *place, GError **error)
{
    struct slurm_setting setting = {slurm_site_keep(site, key), slurm_site_keep(site, value),
                                    place->file, place->line};
    return slurm_entry_set(site, record, setting, error);
}

/* Gives each item of `a,b` or `cpu=1,mem=2` the sign: `+a,+b` or `cpu+=1,mem+=2`. */
static void append_signed(GString *list, const char *value, char sign)
{
    g_auto(GStrv) items = g_strsplit(value, ",", -1);
    for (char **item = items; *item; item++) {
        const char *equals = strchr(g_strstrip(*item), '=');
        if (list->len > 0)
            g_string_append_c(list, ',');
        gssize at = (gssize)list->len + (equals ? equals - *item : 0);
        g_string_append(list, *item);
        if (sign)
            g_string_insert_c(list, at, sign);
    }
}

/* Carries out the signs in a list that inherits nothing. */
static void settle_signs(GString *list)
{
    g_autofree char *lower = g_ascii_strdown(list->str, -1);
    g_auto(GStrv) names = g_strsplit(lower, ",", -1);
    g_auto(GStrv) items = g_strsplit(list->str, ",", -1);
    g_autoptr(GHashTable) last_mention = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; items[i]; i++)
        g_hash_table_insert(last_mention, names[i] + strspn(names[i], "+-"), items[i]);
    g_string_truncate(list, 0);
    for (size_t i = 0; items[i]; i++)
        if (*items[i] != '-' &&
            g_hash_table_lookup(last_mention, names[i] + strspn(names[i], "+-")) == items[i])
            append_signed(list, items[i] + strspn(items[i], "+"), 0);
}

bool slurm_record_assign(struct slurm_site *site, struct slurm_entry *record,
                         const char *assignment, const struct slurm_place *place, GError **error)
{
    size_t length = strcspn(assignment, "=");
    if (length == 0 || !assignment[length])
        return slurm_failure(place, error, "expected `Key=value`, and found `%.40s`", assignment);
    char sign = (char)(strchr("+-", assignment[length - 1]) ? assignment[length - 1] : 0);
    g_autofree char *written = g_strstrip(g_strndup(assignment, length - (sign != 0)));
    g_autofree char *key = full_key(record->kind, written);
    g_autofree char *value = g_strstrip(g_strdup(assignment + length + 1));
    bool has_amounts = strstr(key, "TRES") != NULL;
    if (!has_amounts && !slurm_list_has("QOS,Flags,Preempt,Coordinator", key))
        return sign ? slurm_failure(place, error, "sacctmgr takes no `%c=` for %.40s", sign, key)
                    : !*value || slurm_record_set(site, record, key, value, place, error);
    if (!*value)
        return true;

    bool amends = has_amounts || sign || strchr("+-", *value);
    g_autoptr(GString) list = g_string_new(amends ? slurm_value(record, key) : NULL);
    if (!slurm_site_afford(site, list->len, error)) {
        g_prefix_error(error, "%s:%d: ", place->file, place->line);
        return false;
    }
    append_signed(list, value, sign);
    if (!has_amounts && strcmp(key, "QOS") != 0)
        settle_signs(list);
    return slurm_record_set(site, record, key, list->str, place, error);
}
