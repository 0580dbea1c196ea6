#include "base/hostlist.h"

#include <inttypes.h>
#include <string.h>

#define DIGITS "0123456789"
#define MAX_DIGITS 9
#define MAX_NAME_LENGTH 255
#define MAX_TEXT_MIB 64

struct range {
    int64_t first;
    int64_t last;
    int width;
};

/* Of the names that a list stands for. Doubles cannot overflow. */
struct extent {
    double names;
    double bytes; /* at most */
};

static bool take_number(const char **cursor, int64_t *number, int *width)
{
    *width = (int)MIN(strspn(*cursor, DIGITS), MAX_DIGITS + 1);
    *number = g_ascii_strtoll(*cursor, NULL, 10);
    *cursor += *width;
    return *width > 0 && *width <= MAX_DIGITS;
}

static bool take_range(const char **cursor, struct range *range)
{
    int last_width = 0;
    if (!take_number(cursor, &range->first, &range->width))
        return false;
    range->last = range->first;
    if (**cursor == '-') {
        ++*cursor;
        if (!take_number(cursor, &range->last, &last_width))
            return false;
    }
    return range->first <= range->last && (**cursor == ',' || **cursor == ']');
}

/* `*cursor` is at a `[`, and is left at its `]`. Its numbers may need `*width` characters. */
static bool measure_brackets(const char **cursor, double *count, int *width, GError **error)
{
    struct range range;
    do {
        ++*cursor;
        if (!take_range(cursor, &range))
            return failure(error, "write rising numbers in brackets, as in n[01-04,09]");
        *count += (double)(range.last - range.first + 1);
        *width = MAX(*width, g_snprintf(NULL, 0, "%0*" PRId64, range.width, range.last));
    } while (**cursor == ',');
    return true;
}

static bool measure_item(const char *text, const char *end, struct extent *extent, GError **error)
{
    double names = 1;
    int length = 0;
    for (; text < end && length <= MAX_NAME_LENGTH; text++) {
        bool is_range = *text == '[';
        double count = !is_range;
        int width = 1;
        if (is_range && !measure_brackets(&text, &count, &width, error))
            return false;
        if (!is_range && !g_ascii_isalnum(*text) && !strchr("-_.", *text))
            return failure(error, "a name holds only letters, digits, `-`, `_` and `.`");
        names *= count;
        length += width;
    }
    if (length > MAX_NAME_LENGTH)
        return failure(error, "a name is over %d characters", MAX_NAME_LENGTH);
    *extent = (struct extent){extent->names + names, extent->bytes + names * length};
    return length > 0 || failure(error, "a name is empty");
}

/* Adds every name that begins with `name` and goes on as [text, end) says, which has been checked.
 */
static void expand(GPtrArray *names, GString *name, const char *text, const char *end)
{
    for (; text < end && *text != '['; text++)
        g_string_append_c(name, *text);
    if (text == end) {
        g_ptr_array_add(names, g_strdup(name->str));
        return;
    }
    const char *close = strchr(text, ']');
    size_t prefix_length = name->len;
    for (struct range range; text++ < close && take_range(&text, &range);) {
        for (int64_t number = range.first; number <= range.last; number++) {
            g_string_truncate(name, prefix_length);
            g_string_append_printf(name, "%0*" PRId64, range.width, number);
            expand(names, name, close + 1, end);
        }
    }
}

static const char *item_end(const char *item)
{
    for (bool in_brackets = false; *item && (in_brackets || *item != ','); item++)
        in_brackets = *item == '[' || (in_brackets && *item != ']');
    return item;
}

static bool measure(const char *item, guint most_names, struct extent *extent, GError **error)
{
    do {
        item += strspn(item, " ");
        const char *end = item_end(item);
        if (!measure_item(item, end, extent, error))
            return false;
        if (extent->names > most_names)
            return failure(error, "it has over %u names", most_names);
        item = end;
    } while (*item++);
    return extent->bytes <= MAX_TEXT_MIB << 20 ||
           failure(error, "its names take over %d MiB", MAX_TEXT_MIB);
}

guint hostlist_count(const char *list, guint most_names, GError **error)
{
    struct extent extent = {0};
    if (measure(list, most_names, &extent, error))
        return (guint)extent.names;
    g_prefix_error(error, "`%.80s` is not a host list: ", list);
    return 0;
}

GPtrArray *hostlist_expand_up_to(const char *list, guint most_names, GError **error)
{
    guint count = hostlist_count(list, most_names, error);
    if (count == 0)
        return NULL;
    GPtrArray *names = g_ptr_array_new_full(count, g_free);
    g_autoptr(GString) name = g_string_new(NULL);
    const char *item = list;
    do {
        item += strspn(item, " ");
        const char *end = item_end(item);
        expand(names, g_string_truncate(name, 0), item, end);
        item = end;
    } while (*item++);
    return names;
}

GPtrArray *hostlist_expand(const char *list, GError **error)
{
    return hostlist_expand_up_to(list, HOSTLIST_MAX_NAMES, error);
}

/* Where the name's closing number begins; its end if it has none that a range can hold. */
static size_t prefix_length(const char *name)
{
    size_t end = strlen(name);
    size_t length = end;
    while (length > 0 && end - length < MAX_DIGITS && g_ascii_isdigit(name[length - 1]))
        length--;
    return length;
}

static size_t count_with_prefix(const char *const *names, size_t count, size_t prefix)
{
    size_t alike = 1;
    while (names[0][prefix] && alike < count && prefix_length(names[alike]) == prefix &&
           names[alike][prefix] && strncmp(names[0], names[alike], prefix) == 0)
        alike++;
    return alike;
}

static bool continues_range(const char *first, size_t offset, const char *number)
{
    char expected[32];
    g_snprintf(expected, sizeof expected, "%0*" PRId64, (int)strlen(first),
               (int64_t)(g_ascii_strtoll(first, NULL, 10) + offset));
    return strcmp(expected, number) == 0;
}

static void append_ranges(GString *out, const char *const *names, size_t count, size_t prefix)
{
    g_string_append_printf(out, "%.*s[", (int)prefix, names[0]);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count &&
               continues_range(names[first] + prefix, end - first, names[end] + prefix))
            end++;
        g_string_append(out, names[first] + prefix);
        if (end - first > 1)
            g_string_append_printf(out, "-%s", names[end - 1] + prefix);
        g_string_append_c(out, end < count ? ',' : ']');
    }
}

void hostlist_append(GString *out, const char *const *names, size_t count)
{
    for (size_t done = 0; done < count;) {
        size_t prefix = prefix_length(names[done]);
        size_t alike = count_with_prefix(names + done, count - done, prefix);
        if (done > 0)
            g_string_append_c(out, ',');
        if (alike == 1)
            g_string_append(out, names[done]);
        else
            append_ranges(out, names + done, alike, prefix);
        done += alike;
    }
}
