/* Generic resources, temporary disks and licences. */
#include "base/size.h"
#include "formats/policy_file.h"
#include "formats/slurm/import/importer.h"
#include "model/gres.h"

#include <string.h>

#define GRES_PREFIX "gres/"

/* Slurm tells no case apart in these names. The first spelling stays. */
static struct site_resource *declare(struct importer *importer, const char *prefix,
                                     const char *name)
{
    const char *tres = import_lower(importer, import_text(importer, "%s%s", prefix, name));
    struct site_resource *resource = g_hash_table_lookup(importer->resources, tres);
    if (resource)
        return resource;
    resource = import_own(importer, g_new0(struct site_resource, 1));
    resource->name = import_text(importer, "%s", name);
    resource->family = resource;
    g_hash_table_insert(importer->resources, (char *)tres, resource);
    return resource;
}

static struct site_resource *declare_gres(struct importer *importer, const char *family_name,
                                          const char *type)
{
    bool is_gpu = slurm_list_has(RESOURCE_GPU_NAME, family_name);
    struct site_resource *family =
        declare(importer, GRES_PREFIX, is_gpu ? RESOURCE_GPU_NAME : family_name);
    if (!type)
        return family;
    struct site_resource *typed =
        declare(importer, GRES_PREFIX, import_text(importer, "%s:%s", family->name, type));
    typed->family = family;
    return typed;
}

const struct site_resource *resource_of_tres(struct importer *importer, const char *tres)
{
    const char *typed_gpu = GRES_PREFIX RESOURCE_GPU_NAME ":";
    const char *lower = import_lower(importer, tres);
    /* A policy without `nodes` may name any type of GPU. */
    if (importer->nodes->len == 0 && g_str_has_prefix(lower, typed_gpu) && tres[strlen(typed_gpu)])
        return declare_gres(importer, RESOURCE_GPU_NAME, tres + strlen(typed_gpu));
    return g_hash_table_lookup(importer->resources, lower);
}

bool is_on_no_node(struct importer *importer, const char *tres)
{
    return importer->nodes->len > 0 &&
           g_ascii_strncasecmp(tres, GRES_PREFIX, strlen(GRES_PREFIX)) == 0 &&
           !resource_of_tres(importer, tres);
}

/* `4`, `2K` or `10G`. As in Slurm, `GB` counts in thousands and `G` or `GiB` in 1,024s. */
static bool gres_count_parse(const char *text, int64_t *count, bool *is_size)
{
    static const char units[] = "KMGTP";
    char *end = NULL;
    guint64 number = g_ascii_strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, g_ascii_toupper(*end)) : NULL;
    if (!g_ascii_isdigit(*text) ||
        (*end && !(unit && (!end[1] || slurm_list_has("B,iB", end + 1)))))
        return false;
    double amount = (double)number;
    for (const char *step = units; unit && step <= unit; step++)
        amount *= slurm_list_has("B", end + 1) ? 1000 : 1024;
    *count = (int64_t)MIN(amount, (double)(RESOURCE_COUNT_MAX * BYTES_PER_MIB));
    *is_size = unit > units || *count > RESOURCE_COUNT_MAX;
    return true;
}

struct written_gres {
    const char *family;
    const char *type;
    int64_t count;
    bool is_size;
    bool is_consumed;
};

/* `NAME[:TYPE][:no_consume][:COUNT]`, perhaps with the sockets after it, as in `(S:0,1)`. It cuts
 * the text up. False for a piece of those sockets, and for a count of 0. */
static bool read_gres(struct importer *importer, const struct slurm_entry *entry, char *text,
                      struct written_gres *gres)
{
    if (g_ascii_isdigit(*text))
        return false;
    text[strcspn(text, "(")] = '\0';
    *gres = (struct written_gres){strsep(&text, ":"), .count = 1, .is_consumed = true};
    for (const char *part; (part = strsep(&text, ":"));) {
        if (slurm_list_has("no_consume", part))
            gres->is_consumed = false;
        else if (!text && gres_count_parse(part, &gres->count, &gres->is_size))
            break;
        else if (!gres->type)
            gres->type = *part ? part : NULL;
        else
            import_fail(importer, slurm_setting(entry, "Gres"),
                        "Gres: `%.40s` is not a count; write NAME:TYPE:COUNT", part);
    }
    return *gres->family && gres->count > 0;
}

static bool can_carry(const struct written_gres *gres)
{
    return gres->is_consumed && policy_can_name_resource(gres->family);
}

void gather_sizes(struct importer *importer)
{
    entries_foreach (const struct slurm_entry, entry, importer->site->nodes) {
        g_auto(GStrv) items = slurm_items(entry, "Gres");
        struct written_gres gres;
        for (char **item = items; *item && import_afford(importer, entry, 1); item++)
            if (read_gres(importer, entry, *item, &gres) && can_carry(&gres) && gres.is_size &&
                !slurm_value_has(entry, "State", "FUTURE"))
                declare_gres(importer, gres.family, NULL)->is_size = true;
    }
}

static void add_to_stock(struct importer *importer, const struct slurm_entry *entry,
                         const char *key, const struct written_gres *gres, struct stock *stock)
{
    const char *tres = gres->type
                           ? import_text(importer, GRES_PREFIX "%s:%s", gres->family, gres->type)
                           : import_text(importer, GRES_PREFIX "%s", gres->family);
    const struct site_resource *known =
        g_hash_table_lookup(importer->resources, import_lower(importer, tres));
    int at = 0;
    while (at < stock->item_count && stock->items[at].resource != known)
        at++;
    if (at == RESOURCE_SLOTS) {
        omit_as(importer, entry, key,
                import_text(importer, "%s %.80s", key, tres + strlen(GRES_PREFIX)),
                "a node can have at most " G_STRINGIFY(RESOURCE_SLOTS) " types of resource");
        return;
    }
    stock->items[at].resource = declare_gres(importer, gres->family, gres->type);
    stock->items[at].count = MIN(stock->items[at].count + gres->count, INT64_MAX / 2);
    stock->item_count = MAX(stock->item_count, at + 1);
}

/* In two rounds, so that GPUs come first and are the last to be left out. */
static void stock_gres(struct importer *importer, const struct slurm_entry *entry, bool takes_gpus,
                       struct stock *stock)
{
    g_auto(GStrv) items = slurm_items(entry, "Gres");
    struct written_gres gres;
    for (char **item = items; *item && import_afford(importer, entry, 1); item++) {
        const char *setting = import_text(importer, "Gres=%.80s", *item);
        if (!read_gres(importer, entry, *item, &gres) ||
            slurm_list_has(RESOURCE_GPU_NAME, gres.family) != takes_gpus)
            continue;
        if (can_carry(&gres))
            add_to_stock(importer, entry, "Gres", &gres, stock);
        else
            omit_as(importer, entry, "Gres", setting,
                    gres.is_consumed ? "a policy cannot give a resource that name"
                                     : "mete counts only what jobs use up; make it a feature");
        if (can_carry(&gres) && slurm_list_has("mps,shard", gres.family))
            omit_as(importer, entry, "Gres", setting,
                    "it is counted apart from the GPUs that it shares");
    }
}

static void stock_disk(struct importer *importer, const struct slurm_entry *entry,
                       struct stock *stock)
{
    int64_t disk_mib = import_size_mib(importer, entry, "TmpDisk");
    for (int i = 0; i < stock->item_count; i++)
        if (gres_is_of(stock->items[i].resource->name, RESOURCE_TMP_NAME))
            return;
    struct written_gres disk = {RESOURCE_TMP_NAME, NULL, MIN(disk_mib, RESOURCE_COUNT_MAX)};
    if (disk_mib == 0)
        return;
    disk.count *= BYTES_PER_MIB;
    declare_gres(importer, RESOURCE_TMP_NAME, NULL)->is_size = true;
    add_to_stock(importer, entry, "TmpDisk", &disk, stock);
}

static int64_t counted(const struct site_resource *resource, int64_t written)
{
    return resource_count_of(&(struct resource_type){.is_size = resource->family->is_size},
                             written);
}

void add_node_resources(struct importer *importer, const struct slurm_entry *entry,
                        struct stock *stock, GString *map)
{
    stock_gres(importer, entry, true, stock);
    bool has_one_gpu_type = stock->item_count == 1;
    stock_gres(importer, entry, false, stock);
    stock_disk(importer, entry, stock);
    g_autoptr(GString) others = g_string_new(NULL);
    for (int i = 0; i < stock->item_count; i++) {
        const struct site_resource *resource = stock->items[i].resource;
        int64_t count = counted(resource, stock->items[i].count);
        const char *amount = resource->family->is_size ? yaml_size(importer, count)
                                                       : yaml_number(importer, (double)count);
        if (i > 0 || !has_one_gpu_type) {
            yaml_add(others, yaml_name(importer, resource->name), amount);
            continue;
        }
        yaml_add(map, "gpus", amount);
        if (gres_type(resource->name))
            yaml_add(map, "gpu_type", yaml_name(importer, gres_type(resource->name)));
    }
    if (others->len > 0)
        g_string_append_printf(map, ", resources: {%s}", others->str);
}

static double amount_in(const struct stock *stock, struct slot slot)
{
    if (slot.measure == MEASURE_CPUS || slot.measure == MEASURE_MEMORY)
        return (double)(slot.measure == MEASURE_CPUS ? stock->cpus : stock->memory_mib);
    double amount = slot.measure == MEASURE_NODES;
    for (int i = 0; i < stock->item_count; i++) {
        const struct site_resource *resource = stock->items[i].resource;
        g_assert(resource && resource->family);
        if (slot.measure == MEASURE_GPUS
                ? gres_is_of(resource->name, RESOURCE_GPU_NAME)
                : slot.resource == resource || slot.resource == resource->family)
            amount += (double)counted(resource, stock->items[i].count);
    }
    return amount;
}

double total_of(struct importer *importer, struct slot slot, const struct bitset *nodes)
{
    double total = slot.resource ? (double)slot.resource->licenses : 0;
    import_afford(importer, importer->cluster, importer->nodes->len / 16);
    for (guint i = 0; i < importer->nodes->len && !importer->error; i++)
        if (!nodes || bitset_has(nodes, (int32_t)i))
            total += amount_in(g_array_index(importer->nodes, struct site_node, i).stock, slot);
    return total;
}

/* `matlab:200`, or in older files `matlab*200`. One that is repeated adds up. */
void write_licenses(struct importer *importer)
{
    const char *prefix = "license/";
    g_auto(GStrv) items = slurm_items(importer->cluster, "Licenses");
    g_autoptr(GPtrArray) licenses = g_ptr_array_new();
    for (char **item = items; *item && import_afford(importer, importer->cluster, 10); item++) {
        char *written_count = *item;
        char *name = strsep(&written_count, ":*=");
        int64_t count = 1;
        GError *cause = NULL;
        if (written_count && !count_parse(written_count, &count, &cause))
            import_blame(importer, slurm_setting(importer->cluster, "Licenses"), cause);
        if (strcmp(name, GATE_LICENSE) == 0)
            continue;
        const char *key = import_text(importer, "%s%s", prefix, name);
        bool is_new = !resource_of_tres(importer, key);
        struct site_resource *license = declare(importer, "", key);
        license->licenses = MIN(license->licenses + count, INT32_MAX);
        if (is_new)
            g_ptr_array_add(licenses, license);
    }
    if (licenses->len > 0)
        put_section(importer, "licenses", "Counted across the cluster.");
    entries_foreach (const struct site_resource, license, licenses)
        put_line(importer, "  %s: %d", yaml_name(importer, license->name + strlen(prefix)),
                 (int)license->licenses);
}
