#include "model/gres.h"

#include "base/size.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define ITEMS_MAX 64
#define COUNT_MAX (SIZE_MAX_MIB * BYTES_PER_MIB)
#define KILO 1024

bool gres_is_of(const char *name, const char *family)
{
    size_t length = strlen(family);
    return strncmp(name, family, length) == 0 && (name[length] == '\0' || name[length] == ':');
}

const char *gres_type(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : NULL;
}

bool gres_read_count(const char *text, struct gres_item *item, GError **error)
{
    size_t digits = strspn(text, "0123456789");
    bool in_kilos = g_ascii_toupper(text[digits]) == 'K' && !text[digits + 1];
    item->is_size = gres_is_of(item->name, RESOURCE_TMP_NAME) ||
                    (!in_kilos && text[strspn(text, "0123456789.")]);
    int64_t unit = in_kilos ? KILO : 1;
    g_autofree char *number = g_strndup(text, strlen(text) - in_kilos);
    if (item->is_size ? !size_parse(text, &item->count, NULL)
                      : !text_to_integer(number, 0, COUNT_MAX / unit, &item->count, NULL))
        return failure(error, "`%s` is not an amount of `%s`; write %s", text, item->name,
                       "a whole number, or a size such as 40G");
    item->count *= item->is_size ? BYTES_PER_MIB : unit;
    return true;
}

/* A type may begin with a digit too: `2080ti`, `1g.5gb`. */
static bool looks_like_count(const char *text)
{
    int64_t unused = 0;
    return !text[strspn(text, "+-0123456789.")] || size_parse(text, &unused, NULL);
}

static bool read_item(char *text, struct gres_item *item, GError **error)
{
    if (g_str_has_prefix(text, "gres:") || g_str_has_prefix(text, "gres/"))
        text += strlen("gres:");
    char *mark = strrchr(text, '=');
    char *colon = strrchr(text, ':');
    if (!mark && colon && (colon != strchr(text, ':') || looks_like_count(colon + 1)))
        mark = colon;
    item->name = mark ? g_strndup(text, (size_t)(mark - text)) : g_strdup(text);
    if (!g_ascii_isalpha(*item->name) || g_str_has_suffix(item->name, ":"))
        return failure(error, "`%s` is not a resource; write NAME:COUNT or NAME:TYPE:COUNT", text);
    return gres_read_count(mark ? mark + 1 : "1", item, error);
}

/* Two items never draw on the same slot of a node. */
static bool check_apart(const GArray *items, const struct gres_item *last, GError **error)
{
    for (const struct gres_item *item = (void *)items->data; item < last; item++) {
        if (strcmp(item->name, last->name) == 0)
            return failure(error, "`%s` is named twice; give it once", item->name);
        if (gres_is_of(item->name, last->name) || gres_is_of(last->name, item->name))
            return failure(error, "`%s` and `%s` overlap; give each a type, or keep one",
                           item->name, last->name);
    }
    return true;
}

static void release_item(void *item)
{
    g_free(((struct gres_item *)item)->name);
}

GArray *gres_parse(const char *text, GError **error)
{
    g_autoptr(GArray) items = g_array_new(FALSE, TRUE, sizeof(struct gres_item));
    g_array_set_clear_func(items, release_item);
    if (!text || g_ascii_strcasecmp(text, "none") == 0)
        return g_steal_pointer(&items);
    g_auto(GStrv) parts = g_strsplit(text, ",", ITEMS_MAX + 1);
    for (char **part = parts; *part; part++) {
        if (items->len == ITEMS_MAX) {
            (void)failure(error, "a list can name at most %d resources", ITEMS_MAX);
            return NULL;
        }
        g_array_set_size(items, items->len + 1);
        struct gres_item *item = &g_array_index(items, struct gres_item, items->len - 1);
        if (!read_item(g_strstrip(*part), item, error) || !check_apart(items, item, error))
            return NULL;
    }
    return g_steal_pointer(&items);
}

int32_t gres_gpus_in(const GArray *items)
{
    int64_t gpus = 0;
    gres_foreach (item, items)
        if (gres_is_of(item->name, RESOURCE_GPU_NAME))
            gpus = MIN(gpus + item->count, INT32_MAX);
    return (int32_t)gpus;
}

struct gres_count_text gres_count_format(int64_t count)
{
    const char *suffix = "";
    if (count > 0 && count % BYTES_PER_MIB == 0)
        for (suffix = "MGTP", count /= BYTES_PER_MIB; count % KILO == 0 && suffix[1]; suffix++)
            count /= KILO;
    struct gres_count_text out;
    g_snprintf(out.text, sizeof out.text, "%" PRId64 "%.1s", count, suffix);
    return out;
}

void gres_append(GString *list, const char *name, int64_t count)
{
    g_string_append_printf(list, "%s%s:%s", list->len ? "," : "", name,
                           gres_count_format(count).text);
}

char *gres_for_request(const GArray *items, char **gpu_type)
{
    int gpu_items = 0;
    gres_foreach (item, items)
        gpu_items += gres_is_of(item->name, RESOURCE_GPU_NAME) && item->count > 0;
    *gpu_type = NULL;
    GString *rest = g_string_new(NULL);
    gres_foreach (item, items) {
        bool is_gpu = gres_is_of(item->name, RESOURCE_GPU_NAME);
        if (item->count > 0 && is_gpu && gpu_items == 1)
            *gpu_type = g_strdup(gres_type(item->name));
        else if (item->count > 0)
            gres_append(rest, item->name, item->count);
    }
    return g_string_free(rest, rest->len == 0);
}

char *gres_of_request(const struct job_request *request, int64_t nodes)
{
    if (request->gpus == 0)
        return g_strdup(request->gres);
    g_autoptr(GArray) items = gres_parse(request->gres, NULL);
    if (items && gres_gpus_in(items) > 0)
        return g_strdup(request->gres);
    GString *list = g_string_new(NULL);
    g_autofree char *name = g_strjoin(":", RESOURCE_GPU_NAME, request->gpu_type, NULL);
    gres_append(list, name, (request->gpus + MAX(nodes, 1) - 1) / MAX(nodes, 1));
    if (request->gres)
        g_string_append_printf(list, ",%s", request->gres);
    return g_string_free(list, FALSE);
}
