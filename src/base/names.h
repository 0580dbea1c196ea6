/* Names numbered in order of first appearance, so that a row holds four bytes for each. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define NO_NAME 0

struct names {
    GHashTable *numbers;
    GPtrArray *texts;
};

void names_init(struct names *names);
void names_release(struct names *names);

/* NO_NAME for NULL and for empty text. */
uint32_t names_number(struct names *names, const char *text);

/* The same, but NO_NAME for a name that has no number yet. */
uint32_t names_find(const struct names *names, const char *text);

/* NULL for NO_NAME. */
static inline const char *names_text(const struct names *names, uint32_t number)
{
    return names->texts->pdata[number];
}

/* One more than the highest number. */
static inline uint32_t names_count(const struct names *names)
{
    return names->texts->len;
}
