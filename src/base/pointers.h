/* A growing list of pointers, for paths so hot that a call into GPtrArray is most of their cost. */
#pragma once

#include <glib.h>

/* Starts zeroed. */
struct pointers {
    void **items;
    guint count;
    guint capacity;
};

/* Frees the list, not the items. */
static inline void pointers_release(struct pointers *list)
{
    g_free(list->items);
    *list = (struct pointers){0};
}

/* Returns the item's index. */
static inline guint pointers_add(struct pointers *list, void *item)
{
    if (G_UNLIKELY(list->count == list->capacity)) {
        list->capacity = MAX(4, 2 * list->capacity);
        list->items = g_renew(void *, list->items, list->capacity);
    }
    list->items[list->count] = item;
    return list->count++;
}

/* Moves the last item to this index, and returns it. */
static inline void *pointers_remove(struct pointers *list, guint index)
{
    return list->items[index] = list->items[--list->count];
}
