#include "daemon/drivers/slurm/client/table.h"

#include "base/size.h"
#include "daemon/drivers/slurm/client/tool.h"

#include <string.h>
#include <sys/random.h>

void slurm_table_free(struct slurm_table *table)
{
    if (!table)
        return;
    g_free(table->text);
    g_ptr_array_unref(table->cells);
    g_free(table);
}

/* Letters alone, which no format takes for a width. The capital keeps it from overlapping itself.
 */
struct slurm_token slurm_token_new(void)
{
    struct slurm_token token = {"Z"};
    unsigned char bytes[sizeof token.text - 2];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        g_error("the system gives no random numbers");
    for (size_t i = 0; i < sizeof bytes; i++)
        token.text[i + 1] = (char)('a' + bytes[i] % 26);
    return token;
}

static bool is_unset(const char *text)
{
    return !*text || strcmp(text, "(null)") == 0 || strcmp(text, "N/A") == 0;
}

struct slurm_table *slurm_table_cut(char *text, const char *separator, unsigned width,
                                    GError **error)
{
    g_assert(width > 0);
    if (!text)
        return NULL;
    g_autoptr(SlurmTable) table = g_new(struct slurm_table, 1);
    *table = (struct slurm_table){text, g_ptr_array_new(), width};
    size_t length = strlen(separator);
    char *cell = text;
    for (char *end = NULL; (end = strstr(cell, separator));) {
        *end = '\0';
        g_ptr_array_add(table->cells, is_unset(cell) ? NULL : cell);
        cell = end + length;
        if (table->cells->len % width == 0 && *cell++ != '\n') {
            (void)failure(error, "Slurm printed a row with other fields than were asked for");
            return NULL;
        }
    }
    if (*cell || table->cells->len % width) {
        (void)failure(error, "Slurm's answer ends in the middle of a row");
        return NULL;
    }
    return g_steal_pointer(&table);
}

struct slurm_table *slurm_table_ask(const char *const *arguments, const char *const *fields,
                                    unsigned width, GError **error)
{
    struct slurm_token token = slurm_token_new();
    bool has_codes = fields[0][0] == '%';
    /* In the environment, as any user can read a command line. */
    g_autoptr(GString) format = g_string_new(has_codes ? "SQUEUE_FORMAT=" : "SQUEUE_FORMAT2=");
    for (unsigned i = 0; i < width; i++)
        g_string_append_printf(format, "%s%s%s%s", i && !has_codes ? "," : "", fields[i],
                               has_codes ? "" : ":", token.text);
    return slurm_table_cut(slurm_tool_output_with(arguments, format->str, error), token.text, width,
                           error);
}

int64_t slurm_number(const char *cell)
{
    return cell ? g_ascii_strtoll(cell, NULL, 10) : 0;
}

int64_t slurm_instant(const char *cell)
{
    return slurm_number(cell) > 0 ? slurm_number(cell) : TIME_NONE;
}

int64_t slurm_duration(const char *cell)
{
    int64_t duration_s = TIME_NEVER;
    bool is_given = cell && g_ascii_isdigit(*cell);
    return is_given && duration_parse(cell, MINUTE_S, &duration_s, NULL) ? duration_s : TIME_NEVER;
}

int64_t slurm_size_mib(const char *cell)
{
    int64_t size_mib = 0;
    return cell && size_parse(cell, &size_mib, NULL) ? size_mib : 0;
}

char *slurm_item(const char *list, char separator, const char *key)
{
    size_t length = strlen(key);
    for (const char *item = list; item && *item;) {
        const char *end = strchrnul(item, separator);
        if (strncmp(item, key, length) == 0 && item[length] == '=') {
            g_autofree char *value = g_strndup(item + length + 1, end - item - length - 1);
            return is_unset(value) ? NULL : g_steal_pointer(&value);
        }
        item = *end ? end + 1 : NULL;
    }
    return NULL;
}
