/* Reading the values of Slurm's settings. */
#include "base/size.h"
#include "base/text.h"
#include "formats/slurm/import/importer.h"

#include <math.h>
#include <string.h>

#define EFFORT_MAX 10000000

void import_blame(struct importer *importer, const struct slurm_setting *setting, GError *cause)
{
    if (!cause)
        return;
    import_fail(importer, setting, "%s: %s", setting->key, cause->message);
    g_error_free(cause);
}

bool is_unlimited(const char *value)
{
    return slurm_list_has("UNLIMITED,INFINITE,NONE,-1,4294967295", value);
}

bool count_parse(const char *text, int64_t *count, GError **error)
{
    size_t length = strlen(text);
    bool has_suffix = length > 1 && g_ascii_toupper(text[length - 1]) == 'K';
    g_autofree char *digits = g_strndup(text, length - has_suffix);
    if (!text_to_integer(digits, 0, UINT32_MAX, count, error))
        return false;
    *count <<= has_suffix ? 10 : 0;
    return true;
}

bool tres_count_parse(const char *text, double *count, GError **error)
{
    static const char units[] = "KMGTP";
    size_t length = strlen(text);
    const char *unit = length > 1 ? strchr(units, g_ascii_toupper(text[length - 1])) : NULL;
    g_autofree char *number = g_strndup(text, length - (unit != NULL));
    if (!text_to_number(number, count, error))
        return false;
    *count =
        floor(MIN(*count, (double)INT64_MAX) * (unit ? pow(1024, (double)(unit - units + 1)) : 1));
    return *count >= 0 || failure(error, "`%.40s` is negative", text);
}

struct tres_item tres_item_of(struct importer *importer, const char *text)
{
    size_t length = strcspn(text, "=");
    struct tres_item item = {.amount = text + length + (text[length] == '=')};
    if (length > 0 && text[length] && strchr("+-", text[length - 1]))
        item.sign = text[--length] == '+' ? 1 : -1;
    item.name = import_text(importer, "%.*s", (int)length, text);
    return item;
}

/* In slurm.conf a number is read as in C, so that `010` is 8, and may end in K. */
static bool conf_number_parse(const struct slurm_entry *entry, const char *text, int64_t *number)
{
    char *end = NULL;
    if (!slurm_list_has("cluster,node,partition", entry->kind) || !g_ascii_isdigit(*text))
        return false;
    guint64 value = g_ascii_strtoull(text, &end, 0);
    bool has_suffix = g_ascii_toupper(*end) == 'K';
    if (end[has_suffix] || value > UINT32_MAX)
        return false;
    *number = (int64_t)value << (has_suffix ? 10 : 0);
    return true;
}

int64_t import_count(struct importer *importer, const struct slurm_entry *entry, const char *keys,
                     int64_t fallback)
{
    const struct slurm_setting *setting = slurm_setting(entry, keys);
    int64_t count = 0;
    GError *cause = NULL;
    if (setting && !is_unlimited(setting->value) &&
        (conf_number_parse(entry, setting->value, &count) ||
         count_parse(setting->value, &count, &cause)))
        return count;
    import_blame(importer, setting, cause);
    return fallback;
}

int64_t import_size_mib(struct importer *importer, const struct slurm_entry *entry,
                        const char *keys)
{
    const struct slurm_setting *setting = slurm_setting(entry, keys);
    int64_t size_mib = 0;
    GError *cause = NULL;
    if (setting && !is_unlimited(setting->value) &&
        (conf_number_parse(entry, setting->value, &size_mib) ||
         size_parse(setting->value, &size_mib, &cause)))
        return size_mib;
    import_blame(importer, setting, cause);
    return 0;
}

const char *import_host_list(struct importer *importer, const char *written)
{
    g_autoptr(GString) list = g_string_new(NULL);
    const char *const gaps = ", \t";
    while (*(written += strspn(written, gaps))) {
        if (list->len > 0 && *written != ']')
            g_string_append_c(list, ',');
        g_string_append_len(list, written, (gssize)strcspn(written, gaps));
        written += strcspn(written, gaps);
    }
    return import_text(importer, "%s", list->str);
}

int64_t import_duration(struct importer *importer, const struct slurm_entry *entry,
                        const char *keys, int64_t fallback_s)
{
    const struct slurm_setting *setting = slurm_setting(entry, keys);
    int64_t duration_s = 0;
    GError *cause = NULL;
    if (setting && !is_unlimited(setting->value) &&
        duration_parse(setting->value, MINUTE_S, &duration_s, &cause))
        return (duration_s + MINUTE_S - 1) / MINUTE_S * MINUTE_S;
    import_blame(importer, setting, cause);
    return fallback_s;
}

bool is_switched_on(const struct slurm_entry *entry, const char *keys)
{
    const char *value = slurm_value(entry, keys);
    return value && slurm_list_has("YES,TRUE,UP,1", value);
}

GPtrArray *import_lower_names(struct importer *importer, const struct slurm_entry *entry,
                              const char *keys)
{
    GPtrArray *names = g_ptr_array_new();
    if (slurm_value_has(entry, keys, "ALL"))
        return names;
    g_auto(GStrv) items = slurm_items(entry, keys);
    for (char **item = items; *item && import_afford(importer, entry, 1); item++)
        g_ptr_array_add(names, (char *)import_lower(importer, *item));
    return names;
}

bool import_afford(struct importer *importer, const struct slurm_entry *entry, int64_t effort)
{
    importer->effort += effort;
    if (importer->effort > EFFORT_MAX)
        import_fail(importer, entry, "the files' lists and defaults expand to over %d items",
                    EFFORT_MAX);
    return !importer->error;
}

const char *import_text(struct importer *importer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert_const(importer->result->texts, text);
}

const char *import_lower(struct importer *importer, const char *text)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return g_string_chunk_insert_const(importer->result->texts, lower);
}

void *import_own(struct importer *importer, void *block)
{
    g_ptr_array_add(importer->blocks, block);
    return block;
}
