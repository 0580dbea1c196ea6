#include "analysis/site_facts.h"

#include "base/hostlist.h"

#include <inttypes.h>
#include <string.h>

#define SEVERAL_TYPES "(several)"

void site_facts_init(struct site_facts *site)
{
    *site = (struct site_facts){
        .parents = g_hash_table_new(g_str_hash, g_str_equal),
        .nodes = g_hash_table_new(g_str_hash, g_str_equal),
        .node_types = g_array_new(false, false, sizeof(struct node_type_facts)),
        .guess = g_string_new(NULL),
        .strings = g_string_chunk_new(1 << 12),
    };
}

void site_facts_clear(struct site_facts *site)
{
    g_hash_table_unref(site->parents);
    g_hash_table_unref(site->nodes);
    g_array_unref(site->node_types);
    g_string_free(site->guess, true);
    g_string_chunk_free(site->strings);
}

/* Equal texts get the same pointer. */
static char *keep(struct site_facts *site, const char *text)
{
    return text ? g_string_chunk_insert_const(site->strings, text) : NULL;
}

static const char *name_type(struct site_facts *site, const struct node_type_facts *type)
{
    g_autoptr(GString) name = g_string_new(NULL);
    int64_t gpus = type->amounts[HELD_GPUS];
    g_string_printf(name, "%" PRId64 " CPU%s", type->amounts[HELD_CPUS],
                    type->amounts[HELD_CPUS] == 1 ? "" : "s");
    if (type->amounts[HELD_MEMORY])
        g_string_append_printf(name, ", %s", size_format(type->amounts[HELD_MEMORY]).text);
    if (gpus)
        g_string_append_printf(name, ", %" PRId64 " %s%s", gpus,
                               type->gpu_type ? type->gpu_type : "GPU",
                               type->gpu_type || gpus == 1 ? "" : "s");
    return keep(site, name->str);
}

static const struct node_type_facts *type_at(const struct site_facts *site, guint index)
{
    return &g_array_index(site->node_types, struct node_type_facts, index);
}

void site_facts_add_node(struct site_facts *site, const char *name, struct node_type_facts type)
{
    type.name = name_type(site, &type);
    type.gpu_type = keep(site, type.gpu_type);
    guint number = site->node_types->len;
    if (number == 0 || type_at(site, number - 1)->name != type.name)
        number = g_array_append_val(site->node_types, type)->len;
    g_hash_table_insert(site->nodes, keep(site, name), GUINT_TO_POINTER(number));
    for (enum held held = 0; held < HELD_COUNT; held++)
        site->capacity[held] += (double)type.amounts[held];
    site->lacks_memory |= type.amounts[HELD_MEMORY] == 0;
    if (site->lacks_memory)
        site->capacity[HELD_MEMORY] = 0;
}

void site_facts_add_nodes_of(struct site_facts *site, const struct policy *policy)
{
    for (int32_t i = 0; i < policy->node_count; i++) {
        const struct hardware *hardware = policy->nodes[i].hardware;
        int32_t gpus = hardware_gpus(hardware);
        bool has_one_type = gpus > 0 && hardware->slots[0].count == gpus;
        site_facts_add_node(
            site, policy->nodes[i].name,
            (struct node_type_facts){{hardware_cpus(hardware), hardware->memory_mib, gpus},
                                     has_one_type ? hardware->slots[0].type : NULL});
    }
}

void site_facts_add_account(struct site_facts *site, const char *name, const char *parent)
{
    g_hash_table_insert(site->parents, keep(site, name), keep(site, parent));
}

const char *site_facts_parent(const struct site_facts *site, const char *account)
{
    return g_hash_table_lookup(site->parents, account);
}

/* Appends the first entry of a host list with `#` for each number, and returns the rest. */
static const char *append_pattern(GString *out, const char *list)
{
    size_t first = out->len;
    for (bool in_brackets = false; *list && (in_brackets || *list != ','); list++) {
        in_brackets |= *list == '[';
        if (!in_brackets && !g_ascii_isdigit(*list))
            g_string_append_c(out, *list);
        else if (out->len == first || out->str[out->len - 1] != '#')
            g_string_append_c(out, '#');
        in_brackets &= *list != ']';
    }
    return list + (*list == ',');
}

static const char *guess_type(GString *guess, const char *list)
{
    list = append_pattern(g_string_truncate(guess, 0), list);
    for (size_t length = guess->len; *list; g_string_truncate(guess, length)) {
        list = append_pattern(guess, list);
        if (guess->len != 2 * length || memcmp(guess->str, guess->str + length, length) != 0)
            return SEVERAL_TYPES;
    }
    return guess->str;
}

static const struct node_type_facts *type_of_node(const struct site_facts *site, const char *name)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(site->nodes, name));
    return number ? type_at(site, number - 1) : NULL;
}

/* NULL unless every node is known. */
static const struct node_type_facts *type_of_nodes(const struct site_facts *site, const char *list)
{
    static const struct node_type_facts several = {.name = SEVERAL_TYPES};
    guint known = g_hash_table_size(site->nodes);
    if (known == 0 || !strpbrk(list, "[,"))
        return type_of_node(site, list);
    g_autoptr(GPtrArray) names = hostlist_expand_up_to(list, known, NULL);
    const struct node_type_facts *shared = NULL;
    for (guint i = 0; names && i < names->len; i++) {
        const struct node_type_facts *type = type_of_node(site, names->pdata[i]);
        if (!type)
            return NULL;
        shared = !shared || shared->name == type->name ? type : &several;
    }
    return shared;
}

struct node_type_facts site_facts_type_of(struct site_facts *site, const char *node_list)
{
    const struct node_type_facts *type = type_of_nodes(site, node_list);
    return type ? *type : (struct node_type_facts){.name = guess_type(site->guess, node_list)};
}
