#include "formats/jobs/tres.h"

#include "base/size.h"
#include "base/text.h"
#include "formats/jobs/values.h"
#include "model/job.h"

#include <stddef.h>
#include <string.h>

/* Old versions of Slurm let this flag show in a size. */
#define PER_CPU_FLAG (INT64_C(1) << 31)

static void add_typed_gpus(struct tres *amounts, const char *type, int64_t count)
{
    amounts->has_several_gpu_types |= amounts->gpu_type != NULL;
    amounts->gpu_type = g_intern_string(type);
    if (amounts->gpus >= 0)
        amounts->gpus = as_count((int64_t)amounts->gpus + as_count(count));
}

static void add_license(struct tres *amounts, const char *name, int32_t count)
{
    const char *others = amounts->licenses;
    g_autofree char *list =
        g_strdup_printf("%s%s%s:%d", others ? others : "", others ? "," : "", name, count);
    if (strlen(list) <= JOB_TEXT_MAX)
        amounts->licenses = g_intern_string(list);
}

static void set_billing(struct tres *amounts, int64_t count)
{
    amounts->billing = as_count(count);
    amounts->has_billing = count >= 0;
}

/* Slurm lists GPUs in all and again by type, in that order or the other, or by type alone. A
 * negative number stands for the total until draft_finish. */
void tres_add(struct tres *amounts, const char *name, int64_t count)
{
    if (strcmp(name, "cpu") == 0)
        amounts->cpus = as_count(count);
    else if (strcmp(name, "mem") == 0)
        amounts->memory_mib = CLAMP(count, 0, SIZE_MAX_MIB);
    else if (strcmp(name, "node") == 0)
        amounts->nodes = as_count(count);
    else if (strcmp(name, "gres/gpu") == 0)
        amounts->gpus = -as_count(count);
    else if (strcmp(name, "billing") == 0)
        set_billing(amounts, count);
    else if (g_str_has_prefix(name, "gres/gpu:") && count > 0)
        add_typed_gpus(amounts, name + strlen("gres/gpu:"), count);
    else if (g_str_has_prefix(name, "license/") && count > 0)
        add_license(amounts, name + strlen("license/"), as_count(count));
}

static bool is_named(const char *text, size_t length, const char *name)
{
    return length == strlen(name) && memcmp(text, name, length) == 0;
}

/* GPUs and licences. No total rests on licences, whose counts may be of any size. */
static bool read_other_item(struct tres *amounts, const char *name, const char *value,
                            GError **error)
{
    bool is_gpu = g_str_has_prefix(name, "gres/gpu") && strchr(":", name[strlen("gres/gpu")]);
    int32_t count = 0;
    if (!is_gpu && !g_str_has_prefix(name, "license/"))
        return true;
    if (!value_count(value, &count, is_gpu ? error : NULL))
        return !is_gpu;
    tres_add(amounts, name, count);
    return true;
}

/* `name=value`, of which only a few names matter. */
static bool read_tres_item(struct tres *amounts, const char *text, const char *end, GError **error)
{
    const char *equals = memchr(text, '=', (size_t)(end - text));
    if (!equals)
        return failure(error, "`%.*s` is not a resource such as cpu=4", (int)(end - text), text);
    char item[128];
    if (end - text >= (ptrdiff_t)sizeof item)
        return true;
    *(char *)mempcpy(item, text, (size_t)(end - text)) = '\0';
    size_t length = (size_t)(equals - text);
    item[length] = '\0';
    const char *value = item + length + 1;
    if (is_named(item, length, "cpu"))
        return value_count(value, &amounts->cpus, error);
    if (is_named(item, length, "mem"))
        return value_size(value, &amounts->memory_mib, error);
    if (is_named(item, length, "node"))
        return value_count(value, &amounts->nodes, error);
    if (is_named(item, length, "billing"))
        amounts->has_billing = value_count(value, &amounts->billing, NULL);
    else if (is_named(item, length, "energy"))
        amounts->energy_j = value_energy_j(value);
    else
        return read_other_item(amounts, item, value, error);
    return true;
}

bool tres_read(struct tres *amounts, const char *text, GError **error)
{
    bool is_whole = true;
    while (*text) {
        const char *end = strchrnul(text, ',');
        if (!*end && end[-1] == '+')
            break;
        is_whole &= read_tres_item(amounts, text, end, is_whole ? error : NULL);
        text = end + (*end == ',');
    }
    return is_whole;
}

/* `gpu`, `gpu:2`, `gpu:a100` or `gpu:a100:2`; 0 for anything else. Some versions wrote the hash of
 * the name. */
static int32_t read_gpu_item(char *item, struct counted_gpus *gpus)
{
    item += g_str_has_prefix(item, "gres") && item[4] ? strlen("gres/") : 0;
    if (!text_list_has("gpu,7696487", strsep(&item, ":")))
        return 0;
    char *colon = item ? strrchr(item, ':') : NULL;
    int64_t count = 1;
    if (item && !colon && value_is_digits(item, &count))
        item = NULL;
    else if (colon && value_is_digits(colon + 1, &count))
        *colon = '\0';
    else
        count = 1;
    if (count > 0)
        gpus->type =
            gpus->in_all || gpus->per_node || gpus->per_task ? NULL : g_intern_string(item);
    return as_count(count);
}

struct counted_gpus counted_gpus_read(const char *text)
{
    struct counted_gpus gpus = {0};
    int32_t *sum = &gpus.in_all;
    while (*text) {
        if (g_str_has_prefix(text, "PER_") && strchr(text, ':')) {
            sum = g_str_has_prefix(text, "PER_JOB") ? &gpus.in_all : &gpus.per_node;
            sum = g_str_has_prefix(text, "PER_TASK") ? &gpus.per_task : sum;
            text = strchr(text, ':') + 1;
        }
        char item[128];
        size_t length = strcspn(text, ",( ");
        g_strlcpy(item, text, MIN(sizeof item, length + 1));
        int32_t count = read_gpu_item(item, &gpus);
        *sum = as_count((int64_t)*sum + count);
        text += length;
        if (*text == '(')
            text = strchrnul(text, ')');
        text += *text != '\0';
    }
    return gpus;
}

bool memory_wish_read(struct memory_wish *wish, const char *text, GError **error)
{
    char size[32];
    size_t length = g_strlcpy(size, text, sizeof size);
    if (length > 1 && length < sizeof size && strchr("cn?", size[length - 1])) {
        wish->per = size[length - 1];
        size[length - 1] = '\0';
    }
    if (!value_size(size, &wish->size_mib, error))
        return false;
    if (wish->per == 'n' && wish->size_mib >= PER_CPU_FLAG && wish->size_mib < 2 * PER_CPU_FLAG)
        *wish = (struct memory_wish){wish->size_mib - PER_CPU_FLAG, 'c'};
    return true;
}
