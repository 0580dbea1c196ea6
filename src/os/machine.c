#include "os/machine.h"

#include "os/cgroup.h"
#include "os/gpus.h"
#include "os/hwloc_library.h"

#include <errno.h>
#include <string.h>

static void keep_to_affinity(const struct hwloc *hwloc, hwloc_topology_t topology)
{
    hwloc_bitmap_t allowed = hwloc->bitmap_alloc();
    if (hwloc->topology_is_thissystem(topology) &&
        hwloc->get_cpubind(topology, allowed, HWLOC_CPUBIND_PROCESS) == 0)
        hwloc->topology_restrict(topology, allowed, 0);
    hwloc->bitmap_free(allowed);
}

static void read_cores(struct machine *machine, const struct hwloc *hwloc,
                       hwloc_topology_t topology)
{
    int thread_depth = hwloc->get_type_depth(topology, HWLOC_OBJ_PU);
    int depth = hwloc->get_type_depth(topology, HWLOC_OBJ_CORE);
    if (depth < 0)
        depth = thread_depth;
    machine->core_count = (int32_t)hwloc->get_nbobjs_by_depth(topology, depth);
    machine->cpus = g_new(int32_t, hwloc->get_nbobjs_by_depth(topology, thread_depth));
    machine->core_starts = g_new0(int32_t, machine->core_count + 1);

    /* Where cores differ, every one can give as many threads as the smallest has. */
    int32_t fewest_threads = INT32_MAX;
    int32_t count = 0;
    for (int32_t core = 0; core < machine->core_count; core++) {
        hwloc_const_cpuset_t set = hwloc->get_obj_by_depth(topology, depth, core)->cpuset;
        for (int cpu = -1; (cpu = hwloc->bitmap_next(set, cpu)) >= 0;)
            machine->cpus[count++] = cpu;
        machine->core_starts[core + 1] = count;
        fewest_threads = MIN(fewest_threads, count - machine->core_starts[core]);
    }
    machine->hardware.threads_per_core = MAX(fewest_threads, 1);
}

static void read_hardware(struct machine *machine, const struct hwloc *hwloc,
                          hwloc_topology_t topology)
{
    struct hardware *hardware = &machine->hardware;
    struct cgroup_limits limits = cgroup_limits("/proc/self");
    read_cores(machine, hwloc, topology);
    hardware->cores =
        (int32_t)CLAMP(limits.cpus / hardware->threads_per_core, 1, machine->core_count);
    int64_t memory_mib = (int64_t)(hwloc->get_obj_by_depth(topology, 0, 0)->total_memory >> 20);
    hardware->memory_mib = (int32_t)MIN(MIN(memory_mib, limits.memory_mib), NODE_MEMORY_MAX_MIB);

    const char *visible = g_getenv("CUDA_VISIBLE_DEVICES");
    if (!visible)
        visible = g_getenv("ROCR_VISIBLE_DEVICES");
    machine->visible_gpus = visible ? g_strsplit(visible, ",", -1) : NULL;
    const char *root = g_getenv("METE_DEVICE_ROOT");
    machine->gpus = gpus_list(root ? root : "/");
    gpus_count(machine->gpus, machine->visible_gpus, NULL, hardware);
}

char *machine_name_for(const char *host)
{
    size_t length = strspn(host, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_");
    return length > 0 ? g_strndup(host, length) : g_strdup("localhost");
}

struct machine *machine_discover(GError **error)
{
    struct hwloc hwloc;
    if (!hwloc_library_load(&hwloc, error))
        return NULL;
    hwloc_topology_t topology = NULL;
    struct machine *machine = NULL;
    if (hwloc.topology_init(&topology) == 0 && hwloc.topology_load(topology) == 0) {
        machine = g_new0(struct machine, 1);
        machine->name = machine_name_for(g_get_host_name());
        keep_to_affinity(&hwloc, topology);
        read_hardware(machine, &hwloc, topology);
    } else {
        (void)failure(error, "cannot find this machine's cores: %s", g_strerror(errno));
    }
    if (topology)
        hwloc.topology_destroy(topology);
    return machine;
}

void machine_free(struct machine *machine)
{
    if (!machine)
        return;
    g_free(machine->name);
    g_free(machine->cpus);
    g_free(machine->core_starts);
    g_array_unref(machine->gpus);
    g_strfreev(machine->visible_gpus);
    g_free(machine);
}
