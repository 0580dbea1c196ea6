/* Reading numbers and names from text, and showing users' text safely. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The whole of `text` must be a decimal integer in min..max. */
bool text_to_integer(const char *text, int64_t min, int64_t max, int64_t *value, GError **error);
/* The whole of `text` must be a finite decimal number. */
bool text_to_number(const char *text, double *value, GError **error);

/* The same, or a percentage: `90%` is 0.9. */
bool text_to_ratio(const char *text, double *value, GError **error);

/* For sorting and searching an array of strings. */
int text_compare_pointed_to(const void *a, const void *b);
/* Whether a list of the form `a,b,c` (or NULL) has this item. */
bool text_list_has(const char *list, const char *item);

/* The candidate (NULL ends them) that is spelt most like `word`; NULL if none comes close. */
const char *text_nearest(const char *word, const char *const *candidates);

/* Valid UTF-8 with control characters written as escapes, fit for a terminal. Free with g_free. */
char *text_printable(const char *text);
/* For data that should stay as it is: only the codes that a terminal would obey, other than tabs
 * and line breaks, are written as escapes. */
void text_append_harmless(GString *out, const char *bytes, size_t length);
/* How many bytes at the start of the text it would leave as they are. */
size_t text_printable_length(const char *text);

struct number_text {
    char text[48];
};

/* For people: thousands separated by commas, trailing zeros dropped (`1,437.5`). */
struct number_text number_format(double value, int max_decimals);
