#include "os/gpus.h"

#include "base/text.h"

#include <string.h>

struct gpu {
    const char *type; /* or NULL */
    const char *uuid; /* or NULL */
};

/* Shorter names first, so that numbers come in order. */
static int compare_names(const void *a, const void *b)
{
    const char *left = *(char *const *)a;
    const char *right = *(char *const *)b;
    return strlen(left) == strlen(right) ? strcmp(left, right)
                                         : (int)(strlen(left) - strlen(right));
}

/* The text of `file` in each folder of root/place, in the folders' order. */
static GPtrArray *read_each(const char *root, const char *place, const char *file)
{
    g_autofree char *directory = g_build_filename(root, place, NULL);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_ptr_array_add(paths, g_build_filename(directory, name, file, NULL));
    g_ptr_array_sort(paths, compare_names);

    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < paths->len; i++) {
        char *text = NULL;
        if (g_file_get_contents(paths->pdata[i], &text, NULL, NULL))
            g_ptr_array_add(texts, text);
    }
    return texts;
}

/* The pattern's first group in lower case without spaces, interned; NULL if nothing matches. */
static const char *find(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return NULL;
    g_autofree char *found = g_match_info_fetch(match, 1);
    g_autoptr(GString) word = g_string_ascii_down(g_string_new(found));
    g_string_replace(word, " ", "", 0);
    return g_intern_string(word->str);
}

static GArray *list_gpus(const char *root)
{
    GArray *gpus = g_array_new(FALSE, FALSE, sizeof(struct gpu));
    g_autoptr(GPtrArray) nvidia = read_each(root, "proc/driver/nvidia/gpus", "information");
    for (guint i = 0; i < nvidia->len; i++) {
        /* `NVIDIA A100-SXM4-40GB` is an a100, and `NVIDIA GeForce RTX 3090` an rtx3090. */
        struct gpu gpu = {
            find("^Model:.*?\\b((?:[GR]TX )?[A-Z]*\\d\\w*|TITAN \\w+)", nvidia->pdata[i]),
            find("^GPU UUID:\\s*(\\S+)", nvidia->pdata[i])};
        g_array_append_val(gpus, gpu);
    }
    if (gpus->len > 0)
        return gpus;
    g_autoptr(GPtrArray) amd = read_each(root, "sys/class/kfd/kfd/topology/nodes", "properties");
    for (guint i = 0; i < amd->len; i++)
        if (find("^simd_count ([1-9])", amd->pdata[i]))
            g_array_append_vals(gpus, &(struct gpu){0}, 1);
    return gpus;
}

static const struct gpu *gpu_named(const GArray *gpus, const char *name)
{
    int64_t index = 0;
    if (text_to_integer(name, 0, INT32_MAX, &index, NULL))
        return index < gpus->len ? &g_array_index(gpus, struct gpu, index) : NULL;
    for (guint i = 0; *name && i < gpus->len; i++) {
        const struct gpu *gpu = &g_array_index(gpus, struct gpu, i);
        if (gpu->uuid && g_ascii_strncasecmp(gpu->uuid, name, strlen(name)) == 0)
            return gpu;
    }
    return NULL;
}

/* A type's devices must be neighbours; where they are not, all go without a type. */
static void add_gpu(struct hardware *hardware, const char *type)
{
    struct resource_slot *groups = hardware->slots;
    int used = 0;
    bool seen = false;
    for (; used < RESOURCE_SLOTS && groups[used].count > 0; used++)
        seen |= groups[used].type == type;
    if (used > 0 && groups[used - 1].type == type) {
        groups[used - 1].count++;
    } else if (!seen && used < RESOURCE_SLOTS && (used == 0 || (type && groups[0].type))) {
        groups[used] = (struct resource_slot){type, 1};
    } else {
        int32_t count = hardware_gpus(hardware) + 1;
        memset(hardware->slots, 0, sizeof hardware->slots);
        groups[0].count = count;
    }
}

void gpus_discover(const char *root, char *const *visible, struct hardware *hardware)
{
    g_autoptr(GArray) gpus = list_gpus(root);
    for (guint i = 0; !visible && i < gpus->len; i++)
        add_gpu(hardware, g_array_index(gpus, struct gpu, i).type);
    /* As in CUDA, the list ends at the first name that is no device's. */
    for (const struct gpu *gpu; visible && *visible && (gpu = gpu_named(gpus, *visible)); visible++)
        add_gpu(hardware, gpu->type);
}
