#include "analysis/combinations.h"

#include <string.h>

static guint hash_combination(const void *data)
{
    const struct combination *combination = data;
    return (combination->names[0] * 1000003U + combination->names[1]) * 8191U +
           combination->names[2];
}

static gboolean combinations_are_equal(const void *first, const void *second)
{
    const struct combination *a = first;
    const struct combination *b = second;
    return memcmp(a->names, b->names, sizeof a->names) == 0;
}

struct combinations combinations_new(void)
{
    return (struct combinations){g_hash_table_new(hash_combination, combinations_are_equal),
                                 g_ptr_array_new_with_free_func(g_free)};
}

void combinations_clear(struct combinations *combinations)
{
    g_hash_table_unref(combinations->set);
    g_ptr_array_unref(combinations->list);
}

uint32_t combinations_index(struct combinations *combinations, uint32_t first, uint32_t second,
                            uint32_t third)
{
    struct combination wanted = {{first, second, third}, combinations->list->len};
    struct combination *combination = g_hash_table_lookup(combinations->set, &wanted);
    if (!combination) {
        combination = g_memdup2(&wanted, sizeof wanted);
        g_ptr_array_add(combinations->list, combination);
        g_hash_table_add(combinations->set, combination);
    }
    return combination->index;
}
