#include "base/agenda.h"

static bool is_before(const struct agenda_entry *a, const struct agenda_entry *b)
{
    return a->time_s != b->time_s ? a->time_s < b->time_s : a->tie < b->tie;
}

void agenda_release(struct agenda *agenda)
{
    g_free(agenda->entries);
    *agenda = (struct agenda){0};
}

void agenda_add(struct agenda *agenda, int64_t time_s, int64_t tie, void *item)
{
    if (agenda->count == agenda->capacity) {
        agenda->capacity = MAX(16, 2 * agenda->capacity);
        agenda->entries = g_renew(struct agenda_entry, agenda->entries, agenda->capacity);
    }
    struct agenda_entry added = {time_s, tie, item};
    size_t hole = agenda->count++;
    for (; hole > 0 && is_before(&added, &agenda->entries[(hole - 1) / 2]); hole = (hole - 1) / 2)
        agenda->entries[hole] = agenda->entries[(hole - 1) / 2];
    agenda->entries[hole] = added;
}

bool agenda_take(struct agenda *agenda, int64_t now_s, struct agenda_entry *entry)
{
    struct agenda_entry *heap = agenda->entries;
    if (agenda->count == 0 || heap[0].time_s > now_s)
        return false;
    *entry = heap[0];
    struct agenda_entry last = heap[--agenda->count];
    size_t hole = 0;
    for (size_t child = 1; child < agenda->count; child = 2 * hole + 1) {
        child += child + 1 < agenda->count && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &last))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = last;
    return true;
}

void agenda_keep(struct agenda *agenda, bool (*wanted)(const void *item, void *context),
                 void *context)
{
    size_t count = agenda->count;
    agenda->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct agenda_entry entry = agenda->entries[i];
        if (wanted(entry.item, context))
            agenda_add(agenda, entry.time_s, entry.tie, entry.item);
    }
}
