#include "os/gpus.h"

#include "base/text.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define NVIDIA_MAJOR 195
#define DRM_MAJOR 226

/* Shorter names first, so that numbers come in order. */
static int compare_names(const void *a, const void *b)
{
    const char *left = *(char *const *)a;
    const char *right = *(char *const *)b;
    return strlen(left) == strlen(right) ? strcmp(left, right)
                                         : (int)(strlen(left) - strlen(right));
}

/* The paths of the directory's entries that have the prefix and then a digit, in order. */
static GPtrArray *numbered_in(const char *directory, const char *prefix)
{
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        if (g_str_has_prefix(name, prefix) && g_ascii_isxdigit(name[strlen(prefix)]))
            g_ptr_array_add(paths, g_build_filename(directory, name, NULL));
    g_ptr_array_sort(paths, compare_names);
    return paths;
}

/* The pattern's first group in the file, interned; NULL if nothing matches. */
static const char *find(const char *directory, const char *file, const char *pattern)
{
    g_autofree char *path = g_build_filename(directory, file, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_regex_match(regex, text, 0, &match))
        return NULL;
    g_autofree char *found = g_match_info_fetch(match, 1);
    return g_intern_string(found);
}

static const char *intern_and_free(char *text)
{
    const char *interned = g_intern_string(text);
    g_free(text);
    return interned;
}

/* A driver may make the file only when it is first wanted, and then gives it the usual major. */
static dev_t device_of(const char *root, const char *stem, const char *number, unsigned major)
{
    g_autofree char *path = g_strconcat(root, "/dev/", stem, number, NULL);
    struct stat status;
    if (!number)
        return 0;
    if (stat(path, &status) == 0 && S_ISCHR(status.st_mode))
        return status.st_rdev;
    return major ? makedev(major, (unsigned)g_ascii_strtoull(number, NULL, 10)) : 0;
}

static dev_t capability_of(const char *root, const char *instance)
{
    const char *major = find(root, "proc/devices", "^ *(\\d+) nvidia-caps$");
    return device_of(root, "nvidia-caps/nvidia-cap",
                     find(instance, "access", "^DeviceFileMinor: *(\\d+)"),
                     major ? (unsigned)g_ascii_strtoull(major, NULL, 10) : 0);
}

static const char *number_of_instance(const char *path)
{
    return strrchr(path, '/') + strlen("/gi");
}

/* Each compute instance of each GPU instance is a device. False if the card has none. */
static bool add_mig_parts(GArray *gpus, const char *root, const char *minor, struct gpu card)
{
    g_autofree char *directory =
        g_strdup_printf("%s/proc/driver/nvidia/capabilities/gpu%s/mig", root, minor);
    g_autoptr(GPtrArray) instances = numbered_in(directory, "gi");
    guint count = gpus->len;
    for (guint i = 0; i < instances->len; i++) {
        const char *instance = instances->pdata[i];
        g_autoptr(GPtrArray) computes = numbered_in(instance, "ci");
        for (guint j = 0; j < computes->len; j++) {
            struct gpu part = card;
            part.type = intern_and_free(g_strconcat(card.type ? card.type : "gpu", "_mig", NULL));
            part.name = intern_and_free(g_strdup_printf("MIG-%s/%s/%s", card.uuid,
                                                        number_of_instance(instance),
                                                        number_of_instance(computes->pdata[j])));
            part.files[1] = capability_of(root, instance);
            part.files[2] = capability_of(root, computes->pdata[j]);
            g_array_append_val(gpus, part);
        }
    }
    return gpus->len > count;
}

/* `NVIDIA A100-SXM4-40GB` is an a100, and `NVIDIA GeForce RTX 3090` an rtx3090. */
static const char *nvidia_type(const char *card)
{
    const char *model =
        find(card, "information", "^Model:.*?\\b((?:[GR]TX )?[A-Z]*\\d\\w*|TITAN \\w+)");
    if (!model)
        return NULL;
    g_autoptr(GString) word = g_string_ascii_down(g_string_new(model));
    g_string_replace(word, " ", "", 0);
    return g_intern_string(word->str);
}

static void list_nvidia(GArray *gpus, const char *root)
{
    g_autofree char *directory = g_build_filename(root, "proc/driver/nvidia/gpus", NULL);
    g_autoptr(GPtrArray) cards = numbered_in(directory, "");
    bool has_parts = false;
    for (guint i = 0; i < cards->len; i++) {
        const char *minor = find(cards->pdata[i], "information", "^Device Minor:\\s*(\\d+)");
        struct gpu card = {GPU_VENDOR_NVIDIA, nvidia_type(cards->pdata[i]),
                           find(cards->pdata[i], "information", "^GPU UUID:\\s*(\\S+)"),
                           .files = {device_of(root, "nvidia", minor, NVIDIA_MAJOR)}};
        if (minor && card.uuid && add_mig_parts(gpus, root, minor, card))
            has_parts = true;
        else
            g_array_append_val(gpus, card);
    }
    /* CUDA numbers cards, not parts, so beside parts the cards go by name too. */
    for (guint i = 0; has_parts && i < gpus->len; i++) {
        struct gpu *gpu = &g_array_index(gpus, struct gpu, i);
        gpu->name = gpu->name ? gpu->name : gpu->uuid;
    }
}

static void list_amd(GArray *gpus, const char *root)
{
    g_autofree char *directory = g_build_filename(root, "sys/class/kfd/kfd/topology/nodes", NULL);
    g_autoptr(GPtrArray) nodes = numbered_in(directory, "");
    for (guint i = 0; i < nodes->len; i++) {
        const char *minor = find(nodes->pdata[i], "properties", "^drm_render_minor (\\d+)");
        struct gpu card = {GPU_VENDOR_AMD,
                           .files = {device_of(root, "dri/renderD", minor, DRM_MAJOR)}};
        if (find(nodes->pdata[i], "properties", "^simd_count ([1-9])"))
            g_array_append_val(gpus, card);
    }
}

/* A container may be given the device files and nothing else of the driver. */
static void list_device_files(GArray *gpus, const char *root)
{
    g_autofree char *directory = g_build_filename(root, "dev", NULL);
    g_autoptr(GPtrArray) paths = numbered_in(directory, "nvidia");
    for (guint i = 0; i < paths->len; i++) {
        const char *minor = strrchr(paths->pdata[i], '/') + strlen("/nvidia");
        struct gpu card = {GPU_VENDOR_NVIDIA, .files = {device_of(root, "nvidia", minor, 0)}};
        if (g_ascii_isdigit(*minor) && card.files[0])
            g_array_append_val(gpus, card);
    }
}

GArray *gpus_list(const char *root)
{
    GArray *gpus = g_array_new(FALSE, FALSE, sizeof(struct gpu));
    list_nvidia(gpus, root);
    if (gpus->len == 0)
        list_amd(gpus, root);
    if (gpus->len == 0)
        list_device_files(gpus, root);
    return gpus;
}

static bool is_called(const GArray *gpus, const struct gpu *gpu, const char *name)
{
    int64_t index = 0;
    if (text_to_integer(name, 0, INT32_MAX, &index, NULL))
        return index == gpu - &g_array_index(gpus, struct gpu, 0);
    return g_strcmp0(gpu->name, name) == 0 ||
           (*name && gpu->uuid && g_ascii_strncasecmp(gpu->uuid, name, strlen(name)) == 0);
}

const struct gpu *gpu_named(const GArray *gpus, const char *name)
{
    for (guint i = 0; i < gpus->len; i++)
        if (is_called(gpus, &g_array_index(gpus, struct gpu, i), name))
            return &g_array_index(gpus, struct gpu, i);
    return NULL;
}

bool gpu_is_among(const GArray *gpus, const struct gpu *gpu, name_list names)
{
    for (; names && *names; names++)
        if (is_called(gpus, gpu, *names))
            return true;
    return false;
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

void gpus_count(const GArray *gpus, char *const *visible, name_list excluded,
                struct hardware *hardware)
{
    memset(hardware->slots, 0, sizeof hardware->slots);
    for (guint i = 0; visible ? visible[i] != NULL : i < gpus->len; i++) {
        const struct gpu *gpu =
            visible ? gpu_named(gpus, visible[i]) : &g_array_index(gpus, struct gpu, i);
        /* As in CUDA, the list ends at the first name that is no device's. */
        if (!gpu)
            break;
        if (!gpu_is_among(gpus, gpu, excluded))
            add_gpu(hardware, gpu->type);
    }
}

/* AMD's runtime applies ROCR_VISIBLE_DEVICES, and then counts from 0 in what that has left for
 * HIP_VISIBLE_DEVICES or, without it, CUDA_VISIBLE_DEVICES. */
void gpus_set_variables(enum gpu_vendor vendor, const char *names,
                        void (*set)(void *context, const char *variable, const char *value),
                        void *context)
{
    g_auto(GStrv) each = g_strsplit(names, ",", -1);
    g_autoptr(GString) from_zero = g_string_new("");
    for (int i = 0; each[i]; i++)
        g_string_append_printf(from_zero, "%s%d", i ? "," : "", i);
    bool may_be_amd = vendor != GPU_VENDOR_NVIDIA;
    set(context, "CUDA_VISIBLE_DEVICES", vendor == GPU_VENDOR_AMD ? from_zero->str : names);
    set(context, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    set(context, "ROCR_VISIBLE_DEVICES", may_be_amd ? names : NULL);
    set(context, "HIP_VISIBLE_DEVICES", may_be_amd ? from_zero->str : NULL);
    set(context, "GPU_DEVICE_ORDINAL", NULL);
}
