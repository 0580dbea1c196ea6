/* `aliases`, which comes after the sections that it refers to. */
#include "model/aliases.h"
#include "formats/policy/reader.h"

#include <string.h>

static bool read_alias(struct reader *reader, const struct tree *value, void *target)
{
    struct alias *alias = target;
    const char *star = strchr(value->key, '*');
    if (star && star[1])
        return reject(reader, value, "`%s` may have `*` only at its end", value->key);
    alias->pattern = policy_keep(reader->policy, value->key);
    return is_word(value, "default") || read_name(reader, value, &alias->name);
}

static bool is_here(const struct reader *reader, enum alias_kind kind, const char *name)
{
    if (kind == ALIAS_ACCOUNT)
        return g_hash_table_size(reader->account_names) == 0 ||
               g_hash_table_contains(reader->account_names, name);
    return (kind == ALIAS_GPU_TYPE && reader->policy->node_count == 0) ||
           policy_knows(reader->policy, kind, name);
}

static bool read_kind(struct reader *reader, const struct tree *value, void *target)
{
    struct aliases *aliases = target;
    enum alias_kind kind = (enum alias_kind)(aliases - reader->policy->aliases);
    aliases->all =
        read_entries(reader, value, TREE_MAP, sizeof *aliases->all, read_alias, &aliases->count);
    if (!aliases->all)
        return false;
    for (int32_t i = 0; i < aliases->count; i++)
        if (aliases->all[i].name && !is_here(reader, kind, aliases->all[i].name))
            return reject(reader, tree_child(value, aliases->all[i].pattern),
                          "this policy has no `%s`; name one that it has, or write `default`",
                          aliases->all[i].name);
    return true;
}

bool read_aliases(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"partitions", read_kind, offsetof(struct policy, aliases[ALIAS_PARTITION])},
        {"qos", read_kind, offsetof(struct policy, aliases[ALIAS_QOS])},
        {"accounts", read_kind, offsetof(struct policy, aliases[ALIAS_ACCOUNT])},
        {"gpu_types", read_kind, offsetof(struct policy, aliases[ALIAS_GPU_TYPE])},
        {0},
    };
    return read_fields(reader, value, fields, target);
}
