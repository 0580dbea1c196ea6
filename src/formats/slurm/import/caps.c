/* The caps of a QOS or an association, in mete's measures. */
#include "base/size.h"
#include "formats/slurm/import/importer.h"

#include <math.h>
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
    {"MaxTRESPerNode,MaxTRESPN", PER_JOB_NODE, A_LIST},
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
    return MEASURE_RESOURCE;
}

/* The caps of one entry, as they are gathered. */
struct gathering {
    struct importer *importer;
    const struct slurm_entry *entry;
    const struct slurm_setting *setting;
    GArray *caps;
};

static bool slots_equal(struct slot a, struct slot b)
{
    return a.scope == b.scope && a.measure == b.measure && a.resource == b.resource;
}

const struct site_cap *cap_in(const struct site_cap *caps, struct slot slot)
{
    for (; caps && caps->key; caps++)
        if (slots_equal(caps->slot, slot))
            return caps;
    return NULL;
}

static void remember_slot(struct importer *importer, struct slot slot)
{
    import_afford(importer, importer->cluster, 1 + importer->slots->len / 32);
    for (guint i = 0; i < importer->slots->len; i++)
        if (slots_equal(g_array_index(importer->slots, struct slot, i), slot))
            return;
    g_array_append_val(importer->slots, slot);
}

static bool is_size(struct slot slot)
{
    return slot.resource && slot.resource->family->is_size;
}

static bool amount_parse(const char *text, struct slot slot, double *amount, GError **error)
{
    int64_t whole = 0;
    bool ok = false;
    if (slot.measure == MEASURE_TIME)
        ok = duration_parse(text, MINUTE_S, &whole, error);
    else if (slot.measure == MEASURE_MEMORY)
        ok = size_parse(text, &whole, error);
    else
        return tres_count_parse(text, amount, error);
    *amount = (double)whole;
    return ok;
}

/* A relative QOS is measured by the partition that has it, or else by the cluster. */
static const struct bitset *nodes_under(const struct importer *importer, const char *qos)
{
    for (guint i = 0; i < importer->partitions->len; i++)
        if (slurm_value_has(partition_at(importer, i)->entry, "QOS", qos))
            return partition_at(importer, i)->nodes;
    return NULL;
}

static bool is_relative(const struct slurm_entry *entry)
{
    return strcmp(entry->kind, "QOS") == 0 && slurm_value_has(entry, "Flags", "Relative");
}

/* From what Slurm stores to what the policy counts. */
static double settled(const struct gathering *gathering, const struct site_cap *cap)
{
    struct slot slot = cap->slot;
    bool is_tres = slot.measure <= MEASURE_BILLING || slot.resource;
    double value = is_size(slot) ? floor(cap->value / BYTES_PER_MIB) : cap->value;
    if (is_tres && is_relative(gathering->entry))
        value = floor(MIN(cap->value, 100) *
                      total_of(gathering->importer, slot,
                               nodes_under(gathering->importer, gathering->entry->name)) /
                      100);
    if (slot.measure == MEASURE_TIME)
        return MAX(ceil(value / MINUTE_S) * MINUTE_S, 1);
    return MIN(value,
               slot.measure == MEASURE_MEMORY || is_size(slot) ? (double)SIZE_MAX_MIB : INT32_MAX);
}

/* `sign` is that of `cpu+=4` or `cpu-=4`, or 0. */
static void set_cap(const struct gathering *gathering, struct slot slot, const char *text, int sign)
{
    GArray *caps = gathering->caps;
    struct site_cap cap = {slot, 0, gathering->setting->key};
    const struct site_cap *earlier = cap_in((struct site_cap *)caps->data, slot);
    double before = earlier ? earlier->value : 0;
    if (earlier)
        g_array_remove_index(caps, (guint)(earlier - (struct site_cap *)caps->data));
    GError *cause = NULL;
    if (is_unlimited(text) || !amount_parse(text, slot, &cap.value, &cause)) {
        import_blame(gathering->importer, gathering->setting, cause);
        return;
    }
    cap.value = sign ? MAX(before + sign * cap.value, 0) : cap.value;
    g_array_append_val(caps, cap);
    remember_slot(gathering->importer, slot);
}

static const char *why_left_out(const struct gathering *gathering, struct slot slot)
{
    if (slot.measure == MEASURE_RESOURCE && !slot.resource)
        return "the policy has no such resource";
    if (slot.scope == PER_JOB_NODE && slot.measure > MEASURE_MEMORY &&
        (!slot.resource || g_str_has_prefix(slot.resource->name, "license/")))
        return "for each node, mete caps only what a node has";
    if (is_relative(gathering->entry) &&
        (slot.measure == MEASURE_BILLING || gathering->importer->nodes->len == 0))
        return "it is a percentage, of a total that is not known";
    return NULL;
}

static void set_listed_caps(const struct gathering *gathering, const struct cap_key *key)
{
    struct importer *importer = gathering->importer;
    g_auto(GStrv) items = slurm_items(gathering->entry, key->keys);
    for (char **each = items; *each && import_afford(importer, gathering->entry, 1); each++) {
        struct tres_item item = tres_item_of(importer, *each);
        struct slot slot = {key->scope, measure_of_resource(item.name)};
        if (slot.measure == MEASURE_RESOURCE)
            slot.resource = resource_of_tres(importer, item.name);
        const char *why = why_left_out(gathering, slot);
        if (!why)
            set_cap(gathering, slot, item.amount, item.sign);
        else if (!is_unlimited(item.amount) && !is_on_no_node(importer, item.name))
            omit_as(importer, gathering->entry, key->keys,
                    import_text(importer, "%s %.80s", gathering->setting->key, *each), why)
                ->is_limit = true;
    }
}

const struct site_cap *import_caps(struct importer *importer, const struct slurm_entry *entry)
{
    g_autoptr(GArray) caps = g_array_new(true, true, sizeof(struct site_cap));
    for (const struct cap_key *key = cap_keys; key < cap_keys + G_N_ELEMENTS(cap_keys); key++) {
        struct gathering gathering = {importer, entry, slurm_setting(entry, key->keys), caps};
        if (gathering.setting && key->measure == A_LIST)
            set_listed_caps(&gathering, key);
        else if (gathering.setting)
            set_cap(&gathering, (struct slot){key->scope, key->measure}, gathering.setting->value,
                    0);
    }
    if (caps->len == 0 || !import_afford(importer, entry, 4 * (int64_t)caps->len))
        return NULL;
    for (struct site_cap *cap = (struct site_cap *)caps->data; cap->key; cap++)
        cap->value = settled(&(struct gathering){importer, entry}, cap);
    return import_own(importer, g_memdup2(caps->data, (caps->len + 1) * sizeof(struct site_cap)));
}
