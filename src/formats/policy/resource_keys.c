/* The names of resource types as keys of `rates` and `limits`. */
#include "formats/policy/reader.h"
#include "model/gres.h"

#include <string.h>

static bool is_field(const struct field *fields, const char *key)
{
    while (fields->key && strcmp(fields->key, key) != 0)
        fields++;
    return fields->key != NULL;
}

static const struct resource_type *nodes_resource(struct reader *reader, const char *name)
{
    /* Without `nodes`, the GPUs are those of whichever machine the policy is used on. */
    if (gres_is_of(name, RESOURCE_GPU_NAME) && !tree_given(reader->root, "nodes"))
        policy_add_resource(reader->policy, &(struct resource_type){name});
    return policy_resource(reader->policy, PER_NODE, name);
}

/* Slurm's prefixes tell a licence from a node's resource of the same name. */
static const struct resource_type *resource_named(struct reader *reader, const char *key)
{
    if (g_str_has_prefix(key, "gres/"))
        return nodes_resource(reader, key + strlen("gres/"));
    if (g_str_has_prefix(key, "license/"))
        return policy_resource(reader->policy, PER_CLUSTER, key + strlen("license/"));
    const struct resource_type *type = nodes_resource(reader, key);
    return type ? type : policy_resource(reader->policy, PER_CLUSTER, key);
}

static bool reject_key(struct reader *reader, const struct tree *place, const struct field *fields)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (const struct field *field = fields; field->key; field++)
        g_ptr_array_add(keys, (char *)field->key);
    for (int32_t i = 0; i < reader->policy->resource_type_count; i++)
        if (!is_field(fields, reader->policy->resource_types[i].name))
            g_ptr_array_add(keys, (char *)reader->policy->resource_types[i].name);
    g_ptr_array_add(keys, NULL);
    return reject_unknown_key(reader, place, (name_list)keys->pdata);
}

static bool add_key(struct reader *reader, const struct tree *value,
                    const struct resource_type *type, GArray *keys)
{
    if (value->kind == TREE_NULL)
        return true;
    for (guint i = 0; i < keys->len; i++)
        if (g_array_index(keys, struct resource_key, i).type.index == type->index)
            return reject(reader, value, "`%s` is given twice here", type->name);
    struct resource_key key = {*type, value};
    g_array_append_val(keys, key);
    return true;
}

static bool gather_keys(struct reader *reader, const struct tree *map, const struct field *fields,
                        GArray *keys)
{
    static const struct field no_fields[] = {{0}};
    tree_foreach (child, map) {
        if (is_field(fields, child->key))
            continue;
        bool is_group = child->kind == TREE_MAP &&
                        (g_str_equal(child->key, "resources") || g_str_equal(child->key, "gres") ||
                         g_str_equal(child->key, "licenses"));
        const struct resource_type *type = is_group ? NULL : resource_named(reader, child->key);
        if (!is_group && !type)
            return reject_key(reader, child, fields);
        if (!(is_group ? gather_keys(reader, child, no_fields, keys)
                       : add_key(reader, child, type, keys)))
            return false;
    }
    return true;
}

GArray *read_fields_and_resources(struct reader *reader, const struct tree *map,
                                  const struct field *fields, void *target)
{
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(struct resource_key));
    if (!expect_kind(reader, map, TREE_MAP) || !gather_keys(reader, map, fields, keys) ||
        !read_known_fields(reader, map, fields, target))
        return NULL;
    return g_steal_pointer(&keys);
}
