#include "cli/analysis/live_site.h"

#include "cli/client.h"

static bool read_nodes(const char *state, struct site_facts *site, GError **error)
{
    g_autoptr(Json) nodes = client_call(state, "nodes", NULL, error);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        const json_t *gpu_types = json_object_get(node, "gpu_types");
        struct node_type_facts type = {0};
        for (enum held held = 0; held < HELD_COUNT; held++)
            type.amounts[held] = json_integer_at(node, held_keys[held].amount);
        if (json_array_size(gpu_types) == 1)
            type.gpu_type = json_string_value(json_array_get(gpu_types, 0));
        if (json_text_at(node, "name"))
            site_facts_add_node(site, json_text_at(node, "name"), type);
    }
    return nodes != NULL;
}

/* The tree of shares comes depth first, with the root at depth 0. */
static bool read_accounts(const char *state, struct site_facts *site, GError **error)
{
    g_autoptr(Json) rows = client_call(state, "shares", NULL, error);
    g_autoptr(GPtrArray) path = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *account = json_text_at(row, "account");
        int64_t depth = json_integer_at(row, "depth");
        if (!account || json_text_at(row, "user") || depth < 1 || depth > path->len + 1)
            continue;
        g_ptr_array_set_size(path, (int)depth - 1);
        site_facts_add_account(site, account, path->len ? path->pdata[path->len - 1] : NULL);
        g_ptr_array_add(path, (char *)account);
    }
    return rows != NULL;
}

bool live_site_read(const char *state, struct site_facts *site, GError **error)
{
    return (g_hash_table_size(site->nodes) || read_nodes(state, site, error)) &&
           (g_hash_table_size(site->parents) || read_accounts(state, site, error));
}
