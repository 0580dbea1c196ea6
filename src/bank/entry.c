#include "bank/entry.h"

#include <string.h>

static const char *const KIND_NAMES[ENTRY_KIND_COUNT] = {
    "opening", "deposit", "purchase", "transfer", "charge", "idle", "refund", "begin", "lapse",
};

static const char *const BOOK_NAMES[BOOK_COUNT] = {
    "credit", "debt", "future", "issued", "spent", "lapsed",
};

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

/* Points *text at a copy of itself in *space, and moves *space on. */
static void move_text(const char **text, char **space)
{
    if (!*text)
        return;
    char *copy = *space;
    *space = stpcpy(copy, *text) + 1;
    *text = copy;
}

struct ledger_entry *ledger_entry_copy(const struct ledger_entry *entry)
{
    struct ledger_entry head = *entry;
    const char **texts[] = {&head.actor,    &head.key,  &head.terms,   &head.note,
                            &head.currency, &head.user, &head.account, &head.subject};
    size_t size = sizeof head + (size_t)entry->posting_count * sizeof(struct posting);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        size += text_size(*texts[i]);
    for (int32_t i = 0; i < entry->posting_count; i++)
        size += text_size(entry->postings[i].account);

    struct ledger_entry *copy = g_malloc(size);
    struct posting *postings = (struct posting *)(copy + 1);
    char *space = (char *)(postings + entry->posting_count);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        move_text(texts[i], &space);
    for (int32_t i = 0; i < entry->posting_count; i++) {
        postings[i] = entry->postings[i];
        move_text(&postings[i].account, &space);
    }
    head.postings = postings;
    *copy = head;
    return copy;
}

void ledger_entry_free(struct ledger_entry *entry)
{
    g_free(entry);
}

micro_units ledger_entry_change(const struct ledger_entry *entry, const char *account)
{
    wide_units change = 0;
    for (int32_t i = 0; i < entry->posting_count; i++) {
        const struct posting *posting = &entry->postings[i];
        if (book_is_in_balance(posting->book) && strcmp(posting->account, account) == 0)
            change += posting->amount;
    }
    return units_narrow(change);
}

static int index_of(const char *name, const char *const *names, int count)
{
    for (int i = 0; i < count; i++)
        if (g_strcmp0(name, names[i]) == 0)
            return i;
    return -1;
}

const char *entry_kind_name(enum entry_kind kind)
{
    return KIND_NAMES[kind];
}

bool entry_kind_parse(const char *name, enum entry_kind *kind)
{
    int index = index_of(name, KIND_NAMES, ENTRY_KIND_COUNT);
    *kind = (enum entry_kind)MAX(index, 0);
    return index >= 0;
}

const char *book_name(enum book book)
{
    return BOOK_NAMES[book];
}

bool book_parse(const char *name, enum book *book)
{
    int index = index_of(name, BOOK_NAMES, BOOK_COUNT);
    *book = (enum book)MAX(index, 0);
    return index >= 0;
}
