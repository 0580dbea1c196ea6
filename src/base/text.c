#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_SPELLING_LENGTH 63

bool text_to_integer(const char *text, int64_t min, int64_t max, int64_t *value, GError **error)
{
    gint64 parsed = 0;
    if (g_ascii_string_to_signed(text, 10, min, max, &parsed, NULL)) {
        *value = parsed;
        return true;
    }
    if (max == INT64_MAX)
        return failure(error, "`%s` is not a whole number of at least %" PRId64, text, min);
    return failure(error, "`%s` is not a whole number from %" PRId64 " to %" PRId64, text, min,
                   max);
}

bool text_to_number(const char *text, double *value, GError **error)
{
    char *end = NULL;
    *value = g_ascii_strtod(text, &end);
    bool decimal = text[strspn(text, "0123456789+-.eE")] == '\0';
    if (end == text || *end || !decimal || !isfinite(*value))
        return failure(error, "`%s` is not a number", text);
    return true;
}

bool text_to_ratio(const char *text, double *value, GError **error)
{
    bool is_percentage = g_str_has_suffix(text, "%");
    g_autofree char *digits = g_strndup(text, strlen(text) - is_percentage);
    if (!text_to_number(digits, value, error))
        return false;
    *value /= is_percentage ? 100 : 1;
    return true;
}

int text_compare_pointed_to(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool text_list_has(const char *list, const char *item)
{
    size_t item_length = strlen(item);
    while (list && *list) {
        size_t length = strcspn(list, ",");
        if (length == item_length && memcmp(list, item, length) == 0)
            return true;
        list += length + (list[length] == ',');
    }
    return false;
}

/* Insertions, deletions, changes and swaps of neighbours, whatever the case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    uint8_t cost[MAX_SPELLING_LENGTH + 1][MAX_SPELLING_LENGTH + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            bool differ = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            int best = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
            bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
            cost[i][j] = swapped ? MIN(best, cost[i - 2][j - 2] + 1) : best;
        }
    }
    return cost[a_length][b_length];
}

const char *text_nearest(const char *word, const char *const *candidates)
{
    size_t word_length = strnlen(word, MAX_SPELLING_LENGTH);
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (; *candidates; candidates++) {
        size_t length = strnlen(*candidates, MAX_SPELLING_LENGTH);
        size_t distance = edit_distance(word, word_length, *candidates, length);
        if (distance < least && distance <= MAX(word_length, length) / 2) {
            least = distance;
            nearest = *candidates;
        }
    }
    return nearest;
}

static bool is_printable(gunichar character)
{
    if (!g_unichar_validate(character))
        return false;
    GUnicodeType type = g_unichar_type(character);
    return type != G_UNICODE_CONTROL && type != G_UNICODE_FORMAT &&
           type != G_UNICODE_LINE_SEPARATOR && type != G_UNICODE_PARAGRAPH_SEPARATOR;
}

size_t text_printable_length(const char *text)
{
    for (const char *end = text;; end = g_utf8_next_char(end)) {
        while (*end >= ' ' && *end <= '~')
            end++;
        if (!*end || !is_printable(g_utf8_get_char_validated(end, -1)))
            return (size_t)(end - text);
    }
}

void text_append_harmless(GString *out, const char *bytes, size_t length)
{
    const unsigned char *end = (const unsigned char *)bytes + length;
    for (const unsigned char *at = (const unsigned char *)bytes; at < end; at++) {
        /* In UTF-8 the second set of control codes begins so, and the rest may yet follow. */
        bool begins_code = *at == 0xc2 && (at + 1 == end || (at[1] & 0xe0) == 0x80);
        if (!begins_code && (!g_ascii_iscntrl(*at) || *at == '\t' || *at == '\n' || *at == '\r')) {
            g_string_append_c(out, (char)*at);
            continue;
        }
        g_string_append_printf(out, "\\x%02x", *at);
        if (begins_code && at + 1 < end)
            g_string_append_printf(out, "\\x%02x", *++at);
    }
}

char *text_printable(const char *text)
{
    size_t length = text_printable_length(text);
    if (!text[length])
        return g_strndup(text, length);
    GString *out = g_string_new(NULL);
    for (; *text; length = text_printable_length(text)) {
        g_string_append_len(out, text, (gssize)length);
        text += length;
        if (*text)
            g_string_append_printf(out, "\\x%02x", (unsigned char)*text++);
    }
    return g_string_free(out, FALSE);
}

struct number_text number_format(double value, int max_decimals)
{
    struct number_text out = {""};
    if (!(fabs(value) < 1e18)) {
        g_snprintf(out.text, sizeof out.text, "%g", value);
        return out;
    }
    char digits[32];
    size_t length = g_snprintf(digits, sizeof digits, "%.*f", MIN(max_decimals, 9), fabs(value));
    size_t whole = strcspn(digits, ".");
    while (length > whole && (digits[length - 1] == '0' || digits[length - 1] == '.'))
        length--;

    char *cursor = out.text;
    if (value < 0 && (length > 1 || digits[0] != '0'))
        *cursor++ = '-';
    for (size_t i = 0; i < length; i++) {
        if (i > 0 && i < whole && (whole - i) % 3 == 0)
            *cursor++ = ',';
        *cursor++ = digits[i];
    }
    return out;
}
