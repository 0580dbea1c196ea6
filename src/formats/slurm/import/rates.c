/* A partition's `rates`, from TRESBillingWeights. */
#include "base/size.h"
#include "base/text.h"
#include "formats/slurm/import/importer.h"

#include <math.h>
#include <string.h>

/* `0.25G` is 0.25 for each GiB, and so a 1024th of that for each of Slurm's units, the MiB. */
static bool weight_parse(const char *text, bool is_memory, double *weight, GError **error)
{
    static const char units[] = "KMGTP";
    size_t length = strlen(text);
    length -= length > 2 && g_ascii_toupper(text[length - 1]) == 'B';
    const char *unit = length ? strchr(units, g_ascii_toupper(text[length - 1])) : NULL;
    g_autofree char *number = g_strndup(text, length - (unit != NULL));
    if (!text_to_number(number, weight, error))
        return false;
    if (unit)
        *weight /= pow(1024, (double)(unit - units) + (is_memory ? -1 : 1));
    return *weight >= 0 || failure(error, "`%s` is negative", text);
}

struct weights {
    struct rates rates;
    GPtrArray *resources;    /* in the order written */
    GHashTable *by_resource; /* to a double */
};

static void add_weight(struct importer *importer, const struct slurm_entry *entry, const char *text,
                       struct weights *weights)
{
    struct tres_item item = tres_item_of(importer, text);
    const struct site_resource *resource = resource_of_tres(importer, item.name);
    double weight = 0;
    GError *cause = NULL;
    if (!weight_parse(item.amount, slurm_list_has("mem", item.name), &weight, &cause))
        import_blame(importer, slurm_setting(entry, BILLING_WEIGHTS_KEY), cause);
    else if (slurm_list_has("cpu", item.name))
        weights->rates.cpu = weight;
    else if (slurm_list_has("mem", item.name))
        weights->rates.memory_gib = weight * MIB_PER_GIB;
    else if (slurm_list_has("node", item.name))
        weights->rates.node = weight;
    else if (slurm_list_has("gres/gpu", item.name))
        weights->rates.gpu = weight;
    else if (resource && g_hash_table_insert(weights->by_resource, (void *)resource,
                                             g_memdup2(&weight, sizeof weight)))
        g_ptr_array_add(weights->resources, (void *)resource);
    else if (!resource && weight > 0 && !is_on_no_node(importer, item.name))
        omit_as(importer, entry, BILLING_WEIGHTS_KEY,
                import_text(importer, BILLING_WEIGHTS_KEY " %.80s", text),
                "the policy has no such resource");
}

/* Slurm bills a typed resource under both its names, and a policy at the type's rate alone. */
static double rate_of(const struct importer *importer, const struct weights *weights,
                      const struct site_resource *resource)
{
    double rate = *(double *)g_hash_table_lookup(weights->by_resource, resource);
    const double *family = strcmp(resource->family->name, RESOURCE_GPU_NAME) == 0
                               ? &weights->rates.gpu
                               : g_hash_table_lookup(weights->by_resource, resource->family);
    if (family && resource->family != resource)
        rate = combine_of(importer) == COMBINE_MAX ? MAX(rate, *family) : rate + *family;
    return resource->family->is_size ? rate * (double)(BYTES_PER_MIB * MIB_PER_GIB) : rate;
}

/* The inside of the map. */
static const char *rates_of(struct importer *importer, const struct slurm_entry *entry)
{
    g_auto(GStrv) items = slurm_items(entry, BILLING_WEIGHTS_KEY);
    g_autoptr(GPtrArray) resources = g_ptr_array_new();
    g_autoptr(GHashTable) by_resource = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    struct weights weights = {{.cpu = !*items}, resources, by_resource};
    for (char **item = items; *item && import_afford(importer, entry, 1); item++)
        add_weight(importer, entry, *item, &weights);
    g_autoptr(GString) map = g_string_new(NULL);
    yaml_add(map, "cpu", yaml_number(importer, weights.rates.cpu));
    if (weights.rates.memory_gib > 0)
        yaml_add(map, "memory", yaml_number(importer, weights.rates.memory_gib));
    if (weights.rates.node > 0)
        yaml_add(map, "node", yaml_number(importer, weights.rates.node));
    if (weights.rates.gpu > 0)
        yaml_add(map, "gpu", yaml_number(importer, weights.rates.gpu));
    entries_foreach (const struct site_resource, resource, resources)
        yaml_add(map, yaml_name(importer, resource->name),
                 yaml_number(importer, rate_of(importer, &weights, resource)));
    return import_text(importer, "%s", map->str);
}

bool bills_only_cpus(struct importer *importer)
{
    entries_foreach (const struct slurm_entry, entry, importer->site->partitions)
        if (strcmp(rates_of(importer, entry), "cpu: 1") != 0)
            return false;
    return true;
}

void write_rates(struct importer *importer, const struct site_partition *partition)
{
    if (slurm_value(partition->entry, BILLING_WEIGHTS_KEY))
        put_line(importer, "    rates: {%s}", rates_of(importer, partition->entry));
}
