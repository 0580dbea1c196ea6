/* Things that fall due, earliest first; equal times leave in the order of `tie`. */
#pragma once

#include "base/duration.h"

struct agenda_entry {
    int64_t time_s;
    int64_t tie;
    void *item;
};

/* Starts zeroed. `entries` may be read, in no useful order. */
struct agenda {
    struct agenda_entry *entries;
    size_t count;
    size_t capacity;
};

/* Frees the entries, not the items, and leaves an empty agenda. */
void agenda_release(struct agenda *agenda);
void agenda_add(struct agenda *agenda, int64_t time_s, int64_t tie, void *item);
/* Removes the first entry if it is due by `now_s`. */
bool agenda_take(struct agenda *agenda, int64_t now_s, struct agenda_entry *entry);
/* Removes the entries whose item is not wanted. */
void agenda_keep(struct agenda *agenda, bool (*wanted)(const void *item, void *context),
                 void *context);

static inline int64_t agenda_next_s(const struct agenda *agenda)
{
    return agenda->count ? agenda->entries[0].time_s : TIME_NEVER;
}
