/* What declares a resource type: a node's `gpus`, `resources` and `tmp`, and `licenses`. */
#include "base/text.h"
#include "formats/policy/reader.h"
#include "model/gres.h"

#include <string.h>

#define GPUS_PER_NODE_MAX 1000000
#define NAME_LETTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."
/* A resource's name stands beside these in `rates` and `limits`. */
#define TAKEN_NAMES                                                                                \
    "cpu,cpus,gpus,mem,memory,node,nodes,billing,running_jobs,queued_jobs,time,name,per,where,"    \
    "except,soft,resources,gres,licenses,none"

static struct resource_slot slot_for(struct policy *policy, const struct resource_type *type,
                                     int32_t count)
{
    int32_t index = policy_add_resource(policy, type);
    const struct resource_type *row = &policy->resource_types[index];
    return (struct resource_slot){gres_type(row->name), count, index, row->family};
}

static char *typed_name(const char *family, const char *type)
{
    return g_strjoin(":", family, type, NULL);
}

void declare_found_gpus(struct policy *policy, struct hardware *hardware)
{
    for (struct resource_slot *slot = hardware->slots;
         slot < hardware->slots + RESOURCE_SLOTS && slot->count > 0; slot++) {
        g_autofree char *name = typed_name(RESOURCE_GPU_NAME, slot->type);
        *slot = slot_for(policy, &(struct resource_type){name}, slot->count);
    }
}

static bool is_well_spelt(const char *family)
{
    return g_ascii_isalpha(*family) && !family[strspn(family, NAME_LETTERS)];
}

bool policy_can_name_resource(const char *family)
{
    return is_well_spelt(family) && !text_list_has(TAKEN_NAMES, family);
}

static bool check_name(struct reader *reader, const struct tree *place, const char *name,
                       const char *family)
{
    if (!is_well_spelt(family) || g_str_has_suffix(name, ":"))
        return reject(reader, place,
                      "`%s` cannot name a resource; write NAME or NAME:TYPE, where NAME is a "
                      "letter and then letters, digits, `_`, `-` or `.`",
                      name);
    if (text_list_has(TAKEN_NAMES, family))
        return reject(
            reader, place, "`%s` has a meaning of its own in `rates` or `limits`; %s", family,
            strcmp(family, "gpus") == 0 ? "write `gpu`" : "give the resource another name");
    return expect_name(reader, place, name);
}

/* GPUs go before all else, so that a slot's place tells its devices. */
static bool add_slot(struct reader *reader, const struct tree *place, struct resource_slot slot,
                     struct hardware *hardware)
{
    const char *name = reader->policy->resource_types[slot.resource].name;
    int used = 0;
    int gpu_slots = 0;
    for (; used < RESOURCE_SLOTS && hardware->slots[used].count > 0; used++) {
        if (hardware->slots[used].resource == slot.resource)
            return reject(reader, place, "the node has `%s` twice; give it once", name);
        gpu_slots += hardware->slots[used].family == RESOURCE_GPU;
    }
    if (used == RESOURCE_SLOTS)
        return reject(reader, place,
                      "a node can have at most %d types of GPU and other resources in all, and "
                      "`%s` is one more",
                      RESOURCE_SLOTS, name);
    int at = slot.family == RESOURCE_GPU ? gpu_slots : used;
    memmove(&hardware->slots[at + 1], &hardware->slots[at], (size_t)(used - at) * sizeof slot);
    hardware->slots[at] = slot;
    return true;
}

static bool add_item(struct reader *reader, const struct tree *place, const struct gres_item *item,
                     struct hardware *hardware)
{
    g_autofree char *family = g_strndup(item->name, strcspn(item->name, ":"));
    if (!check_name(reader, place, item->name, family))
        return false;
    if (item->count == 0)
        return true;
    const struct resource_type *known = policy_resource(reader->policy, PER_NODE, family);
    struct resource_type type = {item->name, .is_size = item->is_size};
    int64_t count = resource_count_of(&type, item->count);
    if (known && known->index == RESOURCE_GPU && (type.is_size || count > GPUS_PER_NODE_MAX))
        return reject(reader, place, "a node can have at most %d GPUs of a type",
                      GPUS_PER_NODE_MAX);
    if (known && known->is_size != type.is_size)
        return reject(
            reader, place,
            "`%s` is given both as a count and as a size; write all like 400, or all like 400G",
            family);
    if (count > RESOURCE_COUNT_MAX)
        return reject(reader, place, "a node can have at most %s of `%s`%s",
                      type.is_size ? "1P" : number_format(RESOURCE_COUNT_MAX, 0).text, item->name,
                      type.is_size ? "" : "; write more as a size, such as 400G");
    return add_slot(reader, place, slot_for(reader->policy, &type, (int32_t)count), hardware);
}

/* A count, or a map of types to counts. */
static bool read_counts(struct reader *reader, const struct tree *value, const char *name,
                        struct hardware *hardware)
{
    if (value->kind != TREE_MAP || gres_type(name)) {
        struct gres_item item = {(char *)name};
        return expect_text(reader, value) &&
               located(reader, value, gres_read_count(value->text, &item, reader->error)) &&
               add_item(reader, value, &item, hardware);
    }
    tree_foreach (child, value) {
        g_autofree char *typed = typed_name(name, child->key);
        if (child->kind != TREE_NULL && !read_counts(reader, child, typed, hardware))
            return false;
    }
    return true;
}

static bool read_gpus(struct reader *reader, const struct tree *node, struct hardware *hardware)
{
    const struct tree *gpus = tree_given(node, "gpus");
    const struct tree *named = tree_given(node, "gpu_type");
    const char *type = NULL;
    int64_t count = 0;
    if (named && (!gpus || gpus->kind == TREE_MAP))
        return reject(reader, named, "`gpu_type` goes with a count, as in `gpus: 2`");
    if (!gpus || gpus->kind == TREE_MAP)
        return !gpus || read_counts(reader, gpus, RESOURCE_GPU_NAME, hardware);
    if (!read_integer(reader, gpus, 0, GPUS_PER_NODE_MAX, &count) ||
        (named && !read_name(reader, named, &type)))
        return false;
    g_autofree char *name = typed_name(RESOURCE_GPU_NAME, type);
    return add_item(reader, gpus, &(struct gres_item){name, count}, hardware);
}

/* A map of names, or Slurm's `gpu:2,scratch:400`, alone or in a list. */
static bool read_declared(struct reader *reader, const struct tree *value,
                          struct hardware *hardware)
{
    if (!value)
        return true;
    tree_foreach (child, value)
        if (child->kind != TREE_NULL &&
            !(child->key ? read_counts(reader, child, child->key, hardware)
                         : read_declared(reader, child, hardware)))
            return false;
    if (value->kind != TREE_TEXT)
        return true;
    g_autoptr(GArray) items = gres_parse(value->text, reader->error);
    if (!items)
        return located(reader, value, false);
    gres_foreach (item, items)
        if (!add_item(reader, value, item, hardware))
            return false;
    return true;
}

bool read_node_resources(struct reader *reader, const struct tree *node, struct hardware *hardware)
{
    const struct tree *tmp = tree_given(node, "tmp");
    return read_gpus(reader, node, hardware) &&
           read_declared(reader, tree_given(node, "resources"), hardware) &&
           read_declared(reader, tree_given(node, "gres"), hardware) &&
           (!tmp || read_counts(reader, tmp, RESOURCE_TMP_NAME, hardware));
}

bool read_licenses(struct reader *reader, const struct tree *value, void *target)
{
    if (!expect_kind(reader, value, TREE_MAP))
        return false;
    tree_foreach (child, value) {
        struct resource_type license = {child->key, PER_CLUSTER};
        if (strchr(child->key, ':'))
            return reject(reader, child,
                          "a licence's name cannot have a colon; write `NAME: COUNT`");
        if (!expect_name(reader, child, child->key) ||
            !read_small_count(reader, child, &license.count))
            return false;
        policy_add_resource(target, &license);
    }
    return true;
}
