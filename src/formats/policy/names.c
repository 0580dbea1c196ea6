/* Reading names, and checking that they refer to something. */
#include "base/hostlist.h"
#include "base/text.h"
#include "formats/policy/reader.h"

#include <string.h>

bool expect_name(struct reader *reader, const struct tree *place, const char *name)
{
    if (!*name)
        return reject(reader, place, "a name cannot be empty");
    if (strchr(name, ','))
        return reject(reader, place, "the name `%s` has a comma; write several names as [a, b]",
                      name);
    for (const char *c = name; *c; c++)
        if (g_ascii_iscntrl(*c))
            return reject(reader, place, "the name `%s` has a control character", name);
    return true;
}

bool read_name(struct reader *reader, const struct tree *value, void *target)
{
    return read_text(reader, value, target) && expect_name(reader, value, value->text);
}

/* One item or a list of them, each read by `read_item` into a string. */
static bool read_list_of(struct reader *reader, const struct tree *value, value_reader *read_item,
                         name_list *names)
{
    int32_t count = 0;
    if (value->kind != TREE_TEXT) {
        *names = read_entries(reader, value, TREE_LIST, sizeof(char *), read_item, &count);
        return *names != NULL;
    }
    const char **single = policy_alloc(reader->policy, 2, sizeof *single);
    *names = single;
    return read_item(reader, value, single);
}

/* An account's `users` take "*", so people try it here, where it would match nobody. */
static bool read_plain_name(struct reader *reader, const struct tree *value, void *target)
{
    return read_name(reader, value, target) &&
           (strcmp(value->text, "*") != 0 ||
            reject(reader, value,
                   "`*` would match nothing, as it stands for everyone only in an account's "
                   "`users`; here, list the names or "
                   "leave the key out"));
}

bool read_names(struct reader *reader, const struct tree *value, void *target)
{
    return read_list_of(reader, value, read_plain_name, target);
}

static bool check_defined(struct reader *reader, const struct tree *value, GHashTable *defined,
                          const char *noun, const char *section)
{
    if (g_hash_table_contains(defined, value->text))
        return true;
    guint count = 0;
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(defined, &count);
    const char *nearest = text_nearest(value->text, names);
    if (nearest)
        return reject(reader, value, "there is no %s `%s`; did you mean `%s`?", noun, value->text,
                      nearest);
    return reject(reader, value, "there is no %s `%s`; define it under `%s`", noun, value->text,
                  section);
}

bool read_account_name(struct reader *reader, const struct tree *value, void *target)
{
    return read_name(reader, value, target) &&
           (g_hash_table_size(reader->account_names) == 0 ||
            check_defined(reader, value, reader->account_names, "account", "accounts"));
}

static bool read_partition_name(struct reader *reader, const struct tree *value, void *target)
{
    return read_name(reader, value, target) &&
           check_defined(reader, value, reader->partition_names, "partition", "partitions");
}

static bool read_qos_name(struct reader *reader, const struct tree *value, void *target)
{
    return read_name(reader, value, target) &&
           check_defined(reader, value, reader->qos_names, "QOS", "qos");
}

bool read_account_names(struct reader *reader, const struct tree *value, void *target)
{
    return read_list_of(reader, value, read_account_name, target);
}

bool read_partition_names(struct reader *reader, const struct tree *value, void *target)
{
    return read_list_of(reader, value, read_partition_name, target);
}

bool read_qos_names(struct reader *reader, const struct tree *value, void *target)
{
    return read_list_of(reader, value, read_qos_name, target);
}

bool read_default_qos(struct reader *reader, const struct tree *value, void *target)
{
    if (!read_qos_name(reader, value, target))
        return false;
    const struct tree *qos = tree_given(tree_given(reader->root, "qos"), value->text);
    return !tree_given(qos, "auto") ||
           reject(reader, value, "QOS `%s` has `auto`, so it cannot be a default", value->text);
}

bool read_selector(struct reader *reader, const struct tree *value, void *target)
{
    static const struct field fields[] = {
        {"users", read_names, offsetof(struct selector, users)},
        {"groups", read_names, offsetof(struct selector, groups)},
        {"accounts", read_account_names, offsetof(struct selector, accounts)},
        {"partitions", read_partition_names, offsetof(struct selector, partitions)},
        {"qos", read_qos_names, offsetof(struct selector, qos)},
        {0},
    };
    return read_fields(reader, value, fields, target);
}

/* A list of host lists means the same as one with commas. */
bool read_host_list(struct reader *reader, const struct tree *value, void *target)
{
    name_list parts = NULL;
    if (!read_list_of(reader, value, read_text, &parts))
        return false;
    g_autofree char *list = g_strjoinv(",", (char **)parts);
    if (!*list)
        return reject(reader, value, "the list of nodes is empty");
    *(const char **)target = policy_keep(reader->policy, list);
    if (reader->policy->node_count == 0)
        return located(reader, value, hostlist_count(list, HOSTLIST_MAX_NAMES, reader->error) > 0);
    g_autofree struct bitset *nodes = policy_node_set(reader->policy, list, reader->error);
    return located(reader, value, nodes != NULL);
}
