#include "cli/slurm_compat/steps/binding.h"

#include "base/text.h"

#include <string.h>

#define MASK_BITS 64
#define MOST_MASKS 10000

bool binding_read_cpus(struct binding *binding, const char *text, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text ? text : "", ",", -1);
    for (char **word = words; *word; word++) {
        if (text_list_has("no,none", *word))
            binding->binds_cpus = false;
        else if (text_list_has("rank,thread,threads,core,cores,socket,sockets,ldom,ldoms,rank_ldom",
                               *word))
            binding->binds_cpus = true;
        else if (!text_list_has("q,quiet,v,verbose", *word))
            return failure(error, "--cpu-bind=%s is not supported; write none or cores", *word);
    }
    return true;
}

/* `0,1*3` as numbers, or `0x3,0xc*2` as masks. */
static bool read_masks(struct binding *binding, const char *list, bool are_numbers)
{
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    binding->masks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (char **item = items; *item; item++) {
        char *end = NULL;
        uint64_t mask = g_ascii_strtoull(*item, &end, are_numbers ? 10 : 16);
        int64_t times = 1;
        if (end == *item || (are_numbers && mask >= MASK_BITS) ||
            (*end && (*end != '*' || !text_to_integer(end + 1, 1, MOST_MASKS, &times, NULL))))
            return false;
        mask = are_numbers ? UINT64_C(1) << mask : mask;
        for (; times > 0 && binding->masks->len < MOST_MASKS; times--)
            g_array_append_val(binding->masks, mask);
    }
    return binding->masks->len > 0;
}

bool binding_read_gpus(struct binding *binding, const char *text, GError **error)
{
    if (!text || strcmp(text, "verbose") == 0)
        return true;
    g_auto(GStrv) parts =
        g_strsplit(text + (g_str_has_prefix(text, "verbose,") ? strlen("verbose,") : 0), ":", 2);
    const char *kind = parts[0] ? parts[0] : "";
    bool is_valid = false;
    if (text_list_has("none,closest", kind)) {
        /* All are taken to be equally close, so `closest` leaves --gpus-per-task in force. */
        binding->gpus = *kind == 'n' ? GPUS_OF_NODE : binding->gpus;
        is_valid = !parts[1];
    } else if (text_list_has("per_task,single", kind)) {
        binding->gpus = *kind == 'p' ? GPUS_PER_TASK : TASKS_PER_GPU;
        is_valid = parts[1] && text_to_integer(parts[1], 1, INT32_MAX, &binding->count, NULL);
    } else if (text_list_has("map_gpu,mask_gpu", kind)) {
        binding->gpus = GPUS_BY_MASK;
        is_valid = parts[1] && read_masks(binding, parts[1], strcmp(kind, "map_gpu") == 0);
    }
    return is_valid || failure(error,
                               "--gpu-bind=%s is not valid; write none, closest, per_task:N, "
                               "single:N, map_gpu:LIST or mask_gpu:LIST",
                               text);
}

void binding_release(struct binding *binding)
{
    g_clear_pointer(&binding->masks, g_array_unref);
}

/* GPUs that do not divide among the nodes are seen from all. */
static guint gpus_on_node(guint gpus, int32_t node_count)
{
    return gpus % node_count == 0 ? gpus / node_count : gpus;
}

bool binding_check(const struct binding *binding, guint gpus, int32_t node_count, GError **error)
{
    guint here = gpus_on_node(gpus, node_count);
    for (guint i = 0; binding->masks && here > 0 && here < MASK_BITS && i < binding->masks->len;
         i++)
        if (g_array_index(binding->masks, uint64_t, i) >> here)
            return failure(error, "--gpu-bind names a GPU that the step lacks; it has 0 to %u",
                           here - 1);
    return true;
}

static bool is_bound_to(const struct binding *binding, guint gpus, int32_t node_count,
                        struct task_place task, guint gpu)
{
    if (binding->gpus == GPUS_PER_TASK)
        return (gpu + gpus - task.rank * binding->count % gpus) % gpus < binding->count;
    if (binding->gpus == TASKS_PER_GPU)
        return gpu == task.rank / binding->count % gpus;
    guint here = gpus_on_node(gpus, node_count);
    if (here < gpus && gpu / here != (guint)task.node_rank)
        return false;
    if (binding->gpus == GPUS_OF_NODE)
        return true;
    uint64_t mask = g_array_index(binding->masks, uint64_t, task.local_rank % binding->masks->len);
    return gpu % here < MASK_BITS && mask >> gpu % here & 1;
}

GArray *binding_gpus_of(const struct binding *binding, const GArray *gpus, int32_t node_count,
                        struct task_place task)
{
    GArray *own = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (guint i = 0; i < gpus->len; i++)
        if (is_bound_to(binding, gpus->len, node_count, task, i))
            g_array_append_val(own, g_array_index(gpus, int32_t, i));
    return own;
}
