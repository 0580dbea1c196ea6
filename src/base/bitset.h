/* Sets of small integers, with a size fixed at creation. Free with g_free. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct bitset {
    int32_t size;
    uint64_t words[];
};

struct bitset *bitset_new(int32_t size);
/* NULL for NULL. */
struct bitset *bitset_copy(const struct bitset *set);
void bitset_clear(struct bitset *set);
void bitset_fill(struct bitset *set);

static inline bool bitset_has(const struct bitset *set, int32_t member)
{
    return (set->words[member >> 6] >> (member & 63)) & 1U;
}

static inline void bitset_put(struct bitset *set, int32_t member, bool present)
{
    uint64_t bit = UINT64_C(1) << (member & 63);
    uint64_t *word = &set->words[member >> 6];
    *word = present ? *word | bit : *word & ~bit;
}

/* The least member that is at least `from`, or -1. */
static inline int32_t bitset_next(const struct bitset *set, int32_t from)
{
    if (from >= set->size)
        return -1;
    uint64_t rest = set->words[from >> 6] >> (from & 63);
    if (rest)
        return from + __builtin_ctzll(rest);
    for (int32_t word = (from >> 6) + 1; word <= (set->size - 1) >> 6; word++)
        if (set->words[word])
            return word * 64 + __builtin_ctzll(set->words[word]);
    return -1;
}
/* The same, among the members of both. They must have the same size. */
static inline int32_t bitset_next_of_both(const struct bitset *a, const struct bitset *b,
                                          int32_t from)
{
    uint64_t wanted = ~UINT64_C(0) << (from & 63);
    for (int32_t word = from >> 6; word * 64 < a->size; word++, wanted = ~UINT64_C(0)) {
        uint64_t both = a->words[word] & b->words[word] & wanted;
        if (both)
            return word * 64 + __builtin_ctzll(both);
    }
    return -1;
}
/* The greatest member that is at most `from`, or -1. */
int32_t bitset_previous(const struct bitset *set, int32_t from);
/* How many members lie in [first, first + length). */
int32_t bitset_count(const struct bitset *set, int32_t first, int32_t length);

/* Both sets must have the same size. */
bool bitset_intersects(const struct bitset *a, const struct bitset *b);
bool bitset_is_subset(const struct bitset *part, const struct bitset *whole);
int32_t bitset_count_both(const struct bitset *a, const struct bitset *b);
void bitset_add_all(struct bitset *set, const struct bitset *more);
void bitset_remove_all(struct bitset *set, const struct bitset *unwanted);
void bitset_keep_only(struct bitset *set, const struct bitset *wanted);
void bitset_assign(struct bitset *set, const struct bitset *source);
/* A total order, in which only equal sets give 0. */
int bitset_compare(const struct bitset *a, const struct bitset *b);

#define bitset_foreach(member, set)                                                                \
    for (int32_t member = bitset_next(set, 0); (member) >= 0;                                      \
         (member) = bitset_next(set, (member) + 1))
