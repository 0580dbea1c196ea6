/* The caps of a QOS or an association, in mete's measures. */
#include "base/size.h"
#include "formats/slurm/import/importer.h"

#include <string.h>

#define A_LIST MEASURE_COUNT /* such as `cpu=64,gres/gpu=2` */

static const struct cap_key {
    const char *keys;
    enum limit_scope scope;
    enum measure measure;
} cap_keys[] = {
    {"MaxTRES,MaxTRESPerJob,MaxTRESPJ", PER_JOB, A_LIST},
    {"MaxCPUs,MaxCPUsPerJob", PER_JOB, MEASURE_CPUS},
    {"MaxNodes,MaxNodesPerJob", PER_JOB, MEASURE_NODES},
    {"MaxWall,MaxWallDurationPerJob", PER_JOB, MEASURE_TIME},
    {"MaxTRESPU,MaxTRESPerUser", PER_USER, A_LIST},
    {"MaxCPUsPU,MaxCPUsPerUser", PER_USER, MEASURE_CPUS},
    {"MaxNodesPU,MaxNodesPerUser", PER_USER, MEASURE_NODES},
    {"MaxJobs,MaxJobsPU,MaxJobsPerUser", PER_USER, MEASURE_RUNNING_JOBS},
    {"MaxSubmit,MaxSubmitJobs,MaxSubmitPU,MaxSubmitJobsPU,MaxSubmitJobsPerUser", PER_USER,
     MEASURE_QUEUED_JOBS},
    {"MaxTRESPA,MaxTRESPerAccount", PER_ACCOUNT, A_LIST},
    {"MaxJobsPA,MaxJobsPerAccount", PER_ACCOUNT, MEASURE_RUNNING_JOBS},
    {"MaxSubmitPA,MaxSubmitJobsPA,MaxSubmitJobsPerAccount", PER_ACCOUNT, MEASURE_QUEUED_JOBS},
    {"GrpTRES", PER_ALL, A_LIST},
    {"GrpCPUs", PER_ALL, MEASURE_CPUS},
    {"GrpNodes", PER_ALL, MEASURE_NODES},
    {"GrpMem,GrpMemory", PER_ALL, MEASURE_MEMORY},
    {"GrpJobs", PER_ALL, MEASURE_RUNNING_JOBS},
    {"GrpSubmit,GrpSubmitJobs", PER_ALL, MEASURE_QUEUED_JOBS},
};

static enum measure measure_of_resource(const char *name)
{
    static const char *const names[] = {[MEASURE_CPUS] = "cpu",
                                        [MEASURE_GPUS] = "gres/gpu",
                                        [MEASURE_MEMORY] = "mem",
                                        [MEASURE_NODES] = "node",
                                        [MEASURE_BILLING] = "billing"};
    for (enum measure measure = 0; measure < G_N_ELEMENTS(names); measure++)
        if (slurm_list_has(names[measure], name))
            return measure;
    return MEASURE_COUNT;
}

static bool amount_parse(const char *text, enum measure measure, int64_t *amount, GError **error)
{
    if (measure == MEASURE_MEMORY)
        return size_parse(text, amount, error);
    if (measure == MEASURE_TIME)
        return duration_parse(text, MINUTE_S, amount, error);
    return count_parse(text, amount, error);
}

static bool set_cap(struct importer *importer, const struct slurm_setting *setting,
                    struct cap_key key, const char *text, struct caps *caps)
{
    int64_t amount = 0;
    GError *cause = NULL;
    if (is_unlimited(text) || !amount_parse(text, key.measure, &amount, &cause)) {
        import_blame(importer, setting, cause);
        return false;
    }
    bool is_count = key.measure != MEASURE_TIME && key.measure != MEASURE_MEMORY;
    amount = is_count ? MIN(amount, INT32_MAX) : amount;
    caps->values[key.scope][key.measure] = (double)MAX(amount, key.measure == MEASURE_TIME);
    caps->keys[key.scope][key.measure] = setting->key;
    return true;
}

static bool set_listed_caps(struct importer *importer, const struct slurm_entry *entry,
                            struct cap_key key, struct caps *caps)
{
    const struct slurm_setting *setting = slurm_setting(entry, key.keys);
    g_auto(GStrv) items = slurm_items(entry, key.keys);
    bool any = false;
    for (char **item = items; *item && import_afford(importer, entry, 1); item++) {
        g_autofree char *name = g_strndup(*item, strcspn(*item, "="));
        const char *amount = *item + strlen(name) + (strchr(*item, '=') != NULL);
        key.measure = measure_of_resource(name);
        if (key.measure != MEASURE_COUNT)
            any = set_cap(importer, setting, key, amount, caps) || any;
        else if (!is_unlimited(amount))
            omit_as(importer, entry, key.keys,
                    import_text(importer, "%s %.80s", setting->key, *item),
                    "mete caps CPUs, memory, nodes, billing and GPUs of all types together")
                ->is_limit = true;
    }
    return any;
}

const struct caps *import_caps(struct importer *importer, const struct slurm_entry *entry)
{
    struct caps caps = {0};
    bool any = false;
    for (const struct cap_key *key = cap_keys; key < cap_keys + G_N_ELEMENTS(cap_keys); key++) {
        const struct slurm_setting *setting = slurm_setting(entry, key->keys);
        if (setting && key->measure == A_LIST)
            any = set_listed_caps(importer, entry, *key, &caps) || any;
        else if (setting)
            any = set_cap(importer, setting, *key, setting->value, &caps) || any;
    }
    if (!any || !import_afford(importer, entry, 40))
        return NULL;
    return import_own(importer, g_memdup2(&caps, sizeof caps));
}
