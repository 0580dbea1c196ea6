/* The list of what the policy could not carry over. */
#include "formats/slurm/import/importer.h"

#include <string.h>

#define OWNERS_SHOWN 6

/* Settings that no part of the import reads. */
static const struct reason {
    const char *keys;
    bool is_limit;
    const char *why;
} reasons[] = {
    {"MaxMemPerCPU", true, WHY_NO_MEMORY_PER_CPU},
    {"MaxCPUsPerSocket", true, "mete knows nothing of sockets"},
    {"GrpTRESMins,GrpCPUMins,GrpWall", true,
     "the bank takes over only the enforced GrpTRESMins of accounts with no others below them"},
    {"GrpTRESRunMins,GrpTRESRunMin,GrpCPURunMins,MaxTRESMins,MaxTRESMinsPerJob,MaxCPUMins,"
     "MaxCPUMinsPerJob,MaxCPURunMins,MaxTRESRunMins,MaxTRESRunMinsPA,MaxTRESRunMinsPU,"
     "MaxTRESRunMinsPerAccount,"
     "MaxTRESRunMinsPerUser",
     true, "mete caps resources and time apart, and not their product"},
    {"MinTRES,MinTRESPerJob,MinCPUs,MinCPUsPerJob,MinNodes", true, WHY_NO_LOWER_BOUND},
    {"UsageThres,UsageThreshold", true, "mete holds no job back for its past usage"},
    {"ReqResv", true, "give these jobs a QOS with the flag `reserved_only`"},
    {"ExclusiveUser", true, "mete gives a node to a job, and not to a user"},
    {"AllocNodes", false, "mete does not ask where a job was submitted"},
    {"DefMemPerNode,DefMemPerGPU,DefCpuPerGPU,JobDefaults", false,
     "mete's only such default is `default_memory_per_cpu`"},
    {"PriorityWeightAssoc,PriorityWeightTRES,PrioritySiteFactorPlugin,Priority", false,
     "mete has no such factor; a QOS's `boost` adds to a job's priority"},
    {"GrpJobsAccrue,MaxJobsAccrue,MaxJobsAccruePA,MaxJobsAccruePU,MaxJobsAccruePerAccount,"
     "MaxJobsAccruePerUser",
     false, "in mete every eligible job gains age"},
    {"PreemptExemptTime,PreemptParameters", false, "mete may evict a job at any age"},
    {"OverTimeLimit", false, "mete plans for a job to end at its time limit"},
    {"LLN", false, "mete packs jobs onto the busiest nodes"},
    {"Alternate", false, "list the alternatives in a `route`"},
    {"JobSubmitPlugins,CliFilterPlugins", false,
     "whatever these plugins refuse or rewrite must be written as policy by hand"},
    {"TopologyPlugin", false, "mete places jobs without regard to the network"},
    {"DownNodes", false, "a policy lists every node; `mete drain` takes one out"},
    {"MaxArraySize,MaxJobCount", false, "cap waiting jobs with `queued_jobs` under `limits`"},
    {"MinPrioThresh,MinPrioThres,MinPrioThreshold,LimitFactor,MCSPlugin", false,
     "mete has no such setting"},
};

/* Keys of nodes, partitions and accounts that have no bearing on who runs when. */
#define MACHINERY                                                                                  \
    "NodeAddr,NodeHostname,BcastAddr,Port,Reason,CpuBind,Hidden,DisableRootJobs,"                  \
    "SuspendTime,SuspendTimeout,ResumeTimeout,PowerDownOnIdle,Description,Organization,Comment,"   \
    "WCKeys,DefaultWCKey,Cluster,ID,TotalCPUs,TotalNodes,TRES,NodeSets,GresConf,Parameters,"       \
    "Topology,Classification,Lineage,ParentID"

#define NO_EFFECT                                                                                  \
    "NO,NONE,OFF,0,00:00:00,0.000000,-1,UNLIMITED,INFINITE,ALL,topology/none,topology/default,"    \
    "mcs/none"

struct slurm_omission *omit_as(struct importer *importer, const struct slurm_entry *entry,
                               const char *keys, const char *setting, const char *why)
{
    const struct slurm_setting *given = slurm_setting(entry, keys);
    if (!setting && given)
        setting = import_text(importer, "%s=%.400s", given->key, given->value);
    else if (!setting)
        setting = import_text(importer, "%.*s unset", (int)strcspn(keys, ","), keys);
    const char *identity = import_text(importer, "%s %s %s", entry->kind, setting, why);
    struct slurm_omission *omission = g_hash_table_lookup(importer->omissions_by_text, identity);
    if (!omission) {
        omission = g_new(struct slurm_omission, 1);
        *omission = (struct slurm_omission){setting,
                                            why,
                                            entry->kind,
                                            g_ptr_array_new(),
                                            given ? given->file : entry->file,
                                            given ? given->line : entry->line};
        g_hash_table_insert(importer->omissions_by_text, (char *)identity, omission);
        g_ptr_array_add(importer->result->omissions, omission);
    }
    GPtrArray *owners = omission->owners;
    if (entry->name && (!owners->len || owners->pdata[owners->len - 1] != entry->name))
        g_ptr_array_add(owners, (char *)entry->name);
    import_afford(importer, entry, owners->len <= 1 ? 50 : 1);
    return omission;
}

static const struct reason *reason_for(const char *key)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reasons); i++)
        if (slurm_list_has(reasons[i].keys, key))
            return &reasons[i];
    return NULL;
}

void omit_unused_of(struct importer *importer, const struct slurm_entry *entry)
{
    GPtrArray *other_keys = importer->result->other_keys;
    for (guint i = 0; i < entry->settings->len && !importer->error; i++) {
        const struct slurm_setting *setting =
            &g_array_index(entry->settings, struct slurm_setting, i);
        if (setting->used || !slurm_value(entry, setting->key))
            continue;
        const struct reason *reason = reason_for(setting->key);
        bool is_zero_cap = reason && reason->is_limit && strcmp(setting->value, "0") == 0 &&
                           g_str_has_prefix(setting->key, "Grp");
        bool is_idle = (slurm_list_has(NO_EFFECT, setting->value) && !is_zero_cap) ||
                       (slurm_list_has("MinNodes", setting->key) && !strcmp(setting->value, "1"));
        if (!reason && (entry == importer->cluster || slurm_list_has(MACHINERY, setting->key))) {
            if (!g_ptr_array_find(other_keys, setting->key, NULL))
                g_ptr_array_add(other_keys, (char *)setting->key);
        } else if (!is_idle) {
            omit(importer, entry, setting->key, reason ? reason->why : "mete has no such setting")
                ->is_limit = reason && reason->is_limit;
        }
    }
}

void omit_unused_settings(struct importer *importer)
{
    const struct slurm_site *site = importer->site;
    const GPtrArray *lists[] = {site->nodes, site->partitions, site->qos, site->associations};
    omit_unused_of(importer, site->cluster);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        entries_foreach (const struct slurm_entry, entry, lists[i])
            omit_unused_of(importer, entry);
}

char *slurm_omission_describe(const struct slurm_omission *omission)
{
    GString *text = g_string_new(omission->setting);
    const GPtrArray *owners = omission->owners;
    if (owners->len > 0)
        g_string_append_printf(text, " (%s", omission->kind);
    for (guint i = 0; i < MIN(owners->len, OWNERS_SHOWN); i++)
        g_string_append_printf(text, "%s %.80s", i ? "," : "", (const char *)owners->pdata[i]);
    if (owners->len > OWNERS_SHOWN)
        g_string_append_printf(text, " and %u more", owners->len - OWNERS_SHOWN);
    g_string_append_printf(text, "%s: %s", owners->len ? ")" : "", omission->why);
    return g_string_free(text, false);
}

void write_omissions(struct importer *importer)
{
    const struct slurm_import *result = importer->result;
    if (result->omissions->len > 0) {
        g_string_append_c(importer->out, '\n');
        put_comment(importer, 0, "Not carried over, or only roughly:");
    }
    entries_foreach (const struct slurm_omission, omission, result->omissions) {
        g_autofree char *sentence = slurm_omission_describe(omission);
        put_comment(importer, 0, "- %s.", sentence);
    }
    if (result->other_keys->len == 0)
        return;
    g_autoptr(GString) keys = g_string_new(NULL);
    entries_foreach (const char, key, result->other_keys)
        g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", key);
    g_string_append_c(importer->out, '\n');
    put_comment(importer, 0, "Left to Slurm, as no matter of policy: %s.", keys->str);
}
