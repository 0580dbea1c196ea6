/* Numbers for the combinations of up to three names that occur. */
#pragma once

#include <glib.h>
#include <stdint.h>

struct combination {
    uint32_t names[3];
    uint32_t index;
};

typedef struct combinations {
    GHashTable *set;
    GPtrArray *list; /* struct combination, by index */
} Combinations;

struct combinations combinations_new(void);
void combinations_clear(struct combinations *combinations);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Combinations, combinations_clear)

/* Counts from 0, in order of first appearance. */
uint32_t combinations_index(struct combinations *combinations, uint32_t first, uint32_t second,
                            uint32_t third);

static inline const struct combination *combinations_at(const struct combinations *combinations,
                                                        uint32_t index)
{
    return combinations->list->pdata[index];
}
