/* A partition's `rates`, from TRESBillingWeights. */
#include "base/size.h"
#include "base/text.h"
#include "formats/slurm/import/importer.h"

#include <math.h>
#include <string.h>

#define KEY "TRESBillingWeights"
#define TYPED_GPU "gres/gpu:"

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

/* How many of the partition's nodes have GPUs, and how many of those have only that type. */
static int32_t count_gpu_nodes(struct importer *importer, const struct site_partition *partition,
                               const char *type, int32_t *typed)
{
    int32_t count = 0;
    *typed = 0;
    import_afford(importer, partition->entry, partition->nodes->size / 8);
    bitset_foreach (index, partition->nodes) {
        const struct site_node *node = &g_array_index(importer->nodes, struct site_node, index);
        count += node->has_gpus;
        *typed += node->gpu_type && g_ascii_strcasecmp(node->gpu_type, type) == 0;
    }
    return count;
}

static void add_weight(struct importer *importer, const struct site_partition *partition,
                       const char *item, struct rates *rates)
{
    const struct slurm_entry *entry = partition->entry;
    g_autofree char *name = g_ascii_strdown(item, (gssize)strcspn(item, "="));
    const char *number = item + strlen(name) + (strchr(item, '=') != NULL);
    double weight = 0;
    GError *cause = NULL;
    if (!weight_parse(number, strcmp(name, "mem") == 0, &weight, &cause)) {
        import_blame(importer, slurm_setting(entry, KEY), cause);
        return;
    }
    int32_t typed = 0;
    bool is_typed = g_str_has_prefix(name, TYPED_GPU);
    bool covers_all_gpus =
        is_typed && count_gpu_nodes(importer, partition, name + strlen(TYPED_GPU), &typed) == typed;
    bool by_largest = slurm_value_has(importer->cluster, "PriorityFlags", "MAX_TRES");
    if (strcmp(name, "cpu") == 0)
        rates->cpu = weight;
    else if (strcmp(name, "mem") == 0)
        rates->memory_gib = weight * MIB_PER_GIB;
    else if (strcmp(name, "gres/gpu") == 0 || (covers_all_gpus && typed > 0))
        rates->gpu = by_largest ? MAX(rates->gpu, weight) : rates->gpu + weight;
    else if (weight > 0 && !covers_all_gpus)
        omit_as(importer, entry, KEY, import_text(importer, KEY " %.80s", item),
                "a partition has one rate each for CPUs, memory and GPUs, and no other");
}

void write_rates(struct importer *importer, const struct site_partition *partition)
{
    g_auto(GStrv) items = slurm_items(partition->entry, KEY);
    if (!*items)
        return;
    struct rates rates = {0};
    for (char **item = items; *item && import_afford(importer, partition->entry, 1); item++)
        add_weight(importer, partition, *item, &rates);
    g_autoptr(GString) map = g_string_new(NULL);
    yaml_add(map, "cpu", yaml_number(importer, rates.cpu));
    if (rates.memory_gib > 0)
        yaml_add(map, "memory", yaml_number(importer, rates.memory_gib));
    if (rates.gpu > 0)
        yaml_add(map, "gpu", yaml_number(importer, rates.gpu));
    put_line(importer, "    rates: {%s}", map->str);
}
