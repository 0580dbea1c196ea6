#include "os/devices.h"

#include "model/shards.h"

#include <string.h>
#include <sys/sysmacros.h>

struct devices {
    struct machine *machine;
    /* From a device's number to how many runs hold it. */
    GHashTable *cpu_holders;
    GHashTable *gpu_holders;
    GHashTable *berths; /* from a shared GPU's number to its berth, as in a grant */
};

/* What is handed out whole, a core or a thread, as a range of machine->cpus. */
struct unit {
    int32_t first;
    int32_t end;
    int32_t holders;
};

struct devices *devices_new(struct machine *machine)
{
    struct devices *devices = g_new(struct devices, 1);
    *devices = (struct devices){machine, g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL),
                                g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return devices;
}

void devices_free(struct devices *devices)
{
    machine_free(devices->machine);
    g_hash_table_unref(devices->cpu_holders);
    g_hash_table_unref(devices->gpu_holders);
    g_hash_table_unref(devices->berths);
    g_free(devices);
}

bool number_list_next(const char **cursor, int32_t *number)
{
    char *end = NULL;
    *number = (int32_t)g_ascii_strtoll(*cursor, &end, 10);
    bool found = end > *cursor;
    *cursor = end + (*end == ',');
    return found;
}

static void append_number(GString *list, int32_t number)
{
    g_string_append_printf(list, "%s%d", list->len ? "," : "", number);
}

static int32_t holders_of(GHashTable *holders, int32_t device)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(holders, GINT_TO_POINTER(device)));
}

static int compare_units(const void *a, const void *b)
{
    const struct unit *left = a;
    const struct unit *right = b;
    return left->holders != right->holders ? left->holders - right->holders
                                           : left->first - right->first;
}

static GArray *units_by_use(const struct devices *devices, bool whole_cores)
{
    const struct machine *machine = devices->machine;
    int32_t count = whole_cores ? machine->core_count : machine->core_starts[machine->core_count];
    GArray *units = g_array_sized_new(FALSE, FALSE, sizeof(struct unit), count);
    for (int32_t i = 0; i < count; i++) {
        struct unit unit = {i, i + 1};
        if (whole_cores)
            unit = (struct unit){machine->core_starts[i], machine->core_starts[i + 1]};
        for (int32_t at = unit.first; at < unit.end; at++)
            unit.holders = MAX(unit.holders, holders_of(devices->cpu_holders, machine->cpus[at]));
        g_array_append_val(units, unit);
    }
    g_array_sort(units, compare_units);
    return units;
}

static bool has_real_cores(const struct machine *machine, const struct policy *policy)
{
    int64_t cores = 0;
    for (int32_t i = 0; i < policy->node_count; i++) {
        const struct hardware *hardware = policy->nodes[i].hardware;
        cores += hardware->cores;
        if (cores > machine->core_count ||
            hardware->threads_per_core > machine->hardware.threads_per_core)
            return false;
    }
    return true;
}

static char *choose_cpus(const struct devices *devices, const struct policy *policy,
                         const struct placement *placement)
{
    bool whole_cores = has_real_cores(devices->machine, policy);
    int64_t wanted = 0;
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        int32_t threads = policy->nodes[share->first_node].hardware->threads_per_core;
        wanted += (int64_t)share->node_count * share->each.cores * (whole_cores ? 1 : threads);
    }
    g_autoptr(GArray) units = units_by_use(devices, whole_cores);
    GString *list = g_string_new("");
    for (guint i = 0; i < units->len && i < wanted; i++) {
        const struct unit *unit = &g_array_index(units, struct unit, i);
        for (int32_t at = unit->first; at < unit->end; at++)
            append_number(list, devices->machine->cpus[at]);
    }
    return g_string_free(list, FALSE);
}

/* The number or name by which programs know a grant's GPU, outside any fence. Free with g_free. */
static char *outer_name(const struct machine *machine, int32_t index)
{
    char **visible = machine->visible_gpus;
    int32_t visible_count = visible ? (int32_t)g_strv_length(visible) : 0;
    if (visible && index < visible_count)
        return g_strdup(visible[index]);
    /* Indices past the scheduler's own list start above it, so that they too stay distinct. */
    int32_t beyond = 0;
    for (int32_t i = 0; i < visible_count; i++)
        beyond = MAX(beyond, (int32_t)g_ascii_strtoll(visible[i], NULL, 10) + 1);
    return g_strdup_printf("%d", beyond + index - visible_count);
}

/* NULL for one that is only declared. */
static const struct gpu *real_gpu(const struct machine *machine, int32_t index)
{
    g_autofree char *name = outer_name(machine, index);
    return gpu_named(machine->gpus, name);
}

static bool is_excluded(const struct machine *machine, const struct policy *policy, int32_t index)
{
    name_list excluded = policy->local.exclude_gpus;
    if (!excluded)
        return false;
    g_autofree char *name = outer_name(machine, index);
    const struct gpu *gpu = gpu_named(machine->gpus, name);
    return gpu ? gpu_is_among(machine->gpus, gpu, excluded) : g_strv_contains(excluded, name);
}

/* A reload can renumber the GPUs under running jobs, so the search may leave the group's range. */
static void choose_from_group(const struct devices *devices, const struct policy *policy,
                              GArray *chosen, int32_t first, int32_t wanted)
{
    int32_t index = first;
    for (int32_t i = 0; wanted > 0 && policy->local.exclude_gpus && i <= index; i++)
        index += is_excluded(devices->machine, policy, i);
    if (chosen->len > 0)
        index = MAX(index, g_array_index(chosen, int32_t, chosen->len - 1) + 1);
    for (; wanted > 0; index++) {
        if (holders_of(devices->gpu_holders, index) == 0 &&
            !is_excluded(devices->machine, policy, index)) {
            g_array_append_val(chosen, index);
            wanted--;
        }
    }
}

/* The card that the berth's other runs have, unless the policy has left it out since. */
static bool join_berth(const struct devices *devices, const struct policy *policy, GArray *chosen,
                       const char *berth)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, devices->berths);
    for (void *card, *held_as; g_hash_table_iter_next(&iterator, &card, &held_as);) {
        int32_t index = GPOINTER_TO_INT(card);
        if (g_str_equal(held_as, berth) && !is_excluded(devices->machine, policy, index)) {
            g_array_append_val(chosen, index);
            return true;
        }
    }
    return false;
}

struct gpu_choice {
    GArray *chosen;
    GString *berths;
    int32_t first; /* the number of the next slot's first GPU */
};

static void choose_on_node(const struct devices *devices, const struct policy *policy,
                           const struct node *node, const struct resources *each,
                           struct gpu_choice *choice)
{
    const struct resource_slot *slots = node->hardware->slots;
    struct berths berths = berths_of(node->hardware);
    for (int slot = 0;
         slot < RESOURCE_SLOTS && slots[slot].count > 0 && slots[slot].family == RESOURCE_GPU;
         slot++) {
        choose_from_group(devices, policy, choice->chosen, choice->first, each->counts[slot]);
        berths_foreach (berth, &berths) {
            if (each->counts[berth] == 0 || berths.gpu_slots[berth] != slot)
                continue;
            g_autofree char *name = g_strdup_printf("%s/%d", node->name, berth);
            g_string_append_printf(choice->berths, "%s%s", choice->berths->len ? "," : "", name);
            if (!join_berth(devices, policy, choice->chosen, name))
                choose_from_group(devices, policy, choice->chosen, choice->first, 1);
        }
        choice->first += slots[slot].count;
    }
}

struct grant devices_choose(const struct devices *devices, const struct policy *policy,
                            const struct placement *placement)
{
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(int32_t));
    struct gpu_choice choice = {chosen, g_string_new("")};
    int32_t node = 0;
    for (int32_t i = 0; i < placement->count; i++) {
        const struct node_share *share = &placement->shares[i];
        for (; node < share->first_node; node++)
            choice.first += hardware_gpus(policy->nodes[node].hardware);
        for (; node < share_end_node(share); node++)
            choose_on_node(devices, policy, &policy->nodes[node], &share->each, &choice);
    }
    GString *gpus = g_string_new("");
    for (guint i = 0; i < chosen->len; i++)
        append_number(gpus, g_array_index(chosen, int32_t, i));
    return (struct grant){choose_cpus(devices, policy, placement), g_string_free(gpus, FALSE),
                          g_string_free(choice.berths, choice.berths->len == 0)};
}

static void count_holders(GHashTable *holders, const char *list, int32_t change)
{
    for (int32_t device; number_list_next(&list, &device);)
        g_hash_table_insert(holders, GINT_TO_POINTER(device),
                            GINT_TO_POINTER(holders_of(holders, device) + change));
}

void devices_hold(struct devices *devices, const struct grant *grant)
{
    count_holders(devices->cpu_holders, grant->cpus, 1);
    count_holders(devices->gpu_holders, grant->gpus, 1);
    g_auto(GStrv) berths = grant->berths ? g_strsplit(grant->berths, ",", -1) : NULL;
    const char *cursor = grant->gpus;
    for (int32_t card, i = 0; berths && berths[i] && number_list_next(&cursor, &card); i++)
        g_hash_table_insert(devices->berths, GINT_TO_POINTER(card), g_strdup(berths[i]));
}

void devices_return(struct devices *devices, const struct grant *grant)
{
    count_holders(devices->cpu_holders, grant->cpus, -1);
    count_holders(devices->gpu_holders, grant->gpus, -1);
    const char *cursor = grant->gpus;
    for (int32_t card; number_list_next(&cursor, &card);)
        if (holders_of(devices->gpu_holders, card) == 0)
            g_hash_table_remove(devices->berths, GINT_TO_POINTER(card));
}

void grant_release(struct grant *grant)
{
    g_clear_pointer(&grant->cpus, g_free);
    g_clear_pointer(&grant->gpus, g_free);
    g_clear_pointer(&grant->berths, g_free);
}

char *devices_visible_gpus(const struct devices *devices, const struct grant *grant, bool is_fenced)
{
    GString *list = g_string_new("");
    const char *cursor = grant->gpus;
    for (int32_t index, count = 0; number_list_next(&cursor, &index); count++) {
        const struct gpu *gpu = real_gpu(devices->machine, index);
        g_autofree char *name =
            is_fenced ? g_strdup_printf("%d", count) : outer_name(devices->machine, index);
        g_string_append_printf(list, "%s%s", count ? "," : "", gpu && gpu->name ? gpu->name : name);
    }
    return g_string_free(list, FALSE);
}

enum gpu_vendor devices_gpu_vendor(const struct devices *devices)
{
    const GArray *gpus = devices->machine->gpus;
    return gpus->len ? g_array_index(gpus, struct gpu, 0).vendor : GPU_VENDOR_UNKNOWN;
}

static bool needs_file(const struct machine *machine, const struct grant *grant, dev_t file)
{
    const char *cursor = grant->gpus;
    for (int32_t index; number_list_next(&cursor, &index);) {
        const struct gpu *gpu = real_gpu(machine, index);
        for (int i = 0; gpu && i < GPU_FILES_MAX; i++)
            if (gpu->files[i] == file)
                return true;
    }
    return false;
}

char *devices_barred(const struct devices *devices, const struct grant *grant)
{
    const GArray *gpus = devices->machine->gpus;
    GString *list = g_string_new("");
    for (guint i = 0; i < gpus->len; i++) {
        const dev_t *files = g_array_index(gpus, struct gpu, i).files;
        for (int at = 0; at < GPU_FILES_MAX && files[at]; at++)
            if (!needs_file(devices->machine, grant, files[at]))
                g_string_append_printf(list, "%s%u:%u", list->len ? "," : "", major(files[at]),
                                       minor(files[at]));
    }
    return g_string_free(list, FALSE);
}
