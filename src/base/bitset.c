#include "base/bitset.h"

#include <glib.h>
#include <string.h>

#define WORD_BITS 64

static int32_t word_count(int32_t size)
{
    return (size + WORD_BITS - 1) / WORD_BITS;
}

struct bitset *bitset_new(int32_t size)
{
    struct bitset *set = g_malloc0(sizeof *set + word_count(size) * sizeof(uint64_t));
    set->size = size;
    return set;
}

struct bitset *bitset_copy(const struct bitset *set)
{
    struct bitset *copy = set ? bitset_new(set->size) : NULL;
    if (copy)
        bitset_assign(copy, set);
    return copy;
}

void bitset_clear(struct bitset *set)
{
    memset(set->words, 0, word_count(set->size) * sizeof(uint64_t));
}

void bitset_fill(struct bitset *set)
{
    memset(set->words, 0xff, set->size / WORD_BITS * sizeof(uint64_t));
    if (set->size % WORD_BITS)
        set->words[set->size / WORD_BITS] = (UINT64_C(1) << set->size % WORD_BITS) - 1;
}

int32_t bitset_previous(const struct bitset *set, int32_t from)
{
    while (from >= 0) {
        uint64_t rest = set->words[from / WORD_BITS] << (WORD_BITS - 1 - from % WORD_BITS);
        if (rest)
            return from - __builtin_clzll(rest);
        from -= from % WORD_BITS + 1;
    }
    return -1;
}

int32_t bitset_count(const struct bitset *set, int32_t first, int32_t length)
{
    int32_t count = 0;
    while (length > 0) {
        int32_t taken = MIN(length, WORD_BITS - first % WORD_BITS);
        uint64_t bits = set->words[first / WORD_BITS] >> (first % WORD_BITS);
        count += __builtin_popcountll(bits << (WORD_BITS - taken));
        first += taken;
        length -= taken;
    }
    return count;
}

bool bitset_intersects(const struct bitset *a, const struct bitset *b)
{
    for (int32_t i = 0; i < word_count(a->size); i++)
        if (a->words[i] & b->words[i])
            return true;
    return false;
}

bool bitset_is_subset(const struct bitset *part, const struct bitset *whole)
{
    for (int32_t i = 0; i < word_count(part->size); i++)
        if (part->words[i] & ~whole->words[i])
            return false;
    return true;
}

int32_t bitset_count_both(const struct bitset *a, const struct bitset *b)
{
    int32_t count = 0;
    for (int32_t i = 0; i < word_count(a->size); i++)
        if (a->words[i] & b->words[i])
            count += __builtin_popcountll(a->words[i] & b->words[i]);
    return count;
}

void bitset_add_all(struct bitset *set, const struct bitset *more)
{
    for (int32_t i = 0; i < word_count(set->size); i++)
        set->words[i] |= more->words[i];
}

void bitset_remove_all(struct bitset *set, const struct bitset *unwanted)
{
    for (int32_t i = 0; i < word_count(set->size); i++)
        set->words[i] &= ~unwanted->words[i];
}

void bitset_keep_only(struct bitset *set, const struct bitset *wanted)
{
    for (int32_t i = 0; i < word_count(set->size); i++)
        set->words[i] &= wanted->words[i];
}

void bitset_assign(struct bitset *set, const struct bitset *source)
{
    memcpy(set->words, source->words, word_count(set->size) * sizeof(uint64_t));
}

int bitset_compare(const struct bitset *a, const struct bitset *b)
{
    for (int32_t i = 0; i < word_count(a->size); i++)
        if (a->words[i] != b->words[i])
            return a->words[i] < b->words[i] ? -1 : 1;
    return 0;
}
