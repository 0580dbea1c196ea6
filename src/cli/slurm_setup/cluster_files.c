#include "cli/slurm_setup/cluster_files.h"

#include "base/hostlist.h"
#include "daemon/drivers/slurm/client/gate.h"
#include "model/gres.h"

#include <inttypes.h>
#include <string.h>

#define HEADING "# Written by `mete slurm-setup --new-cluster`.\n"

/* The end of the stretch of like nodes that begins at `first`. */
static int32_t end_of_like_nodes(const struct policy *policy, int32_t first)
{
    int32_t end = first;
    while (end < policy->node_count && policy->nodes[end].hardware == policy->nodes[first].hardware)
        end++;
    return end;
}

static void append_node_names(GString *out, const struct policy *policy, int32_t first)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int32_t i = first, end = end_of_like_nodes(policy, first); i < end; i++)
        g_ptr_array_add(names, (char *)policy->nodes[i].name);
    g_string_append(out, "NodeName=");
    hostlist_append(out, (const char *const *)names->pdata, names->len);
}

static bool is_tmp(const struct resource_type *type)
{
    return strcmp(type->name, RESOURCE_TMP_NAME) == 0;
}

#define slots_foreach(slot, hardware)                                                              \
    for (const struct resource_slot *(slot) = (hardware)->slots;                                   \
         (slot) < (hardware)->slots + RESOURCE_SLOTS && (slot)->count > 0; (slot)++)

static void append_hardware(GString *out, const struct policy *policy,
                            const struct hardware *hardware)
{
    g_string_append_printf(out, " CPUs=%d Sockets=1 CoresPerSocket=%d ThreadsPerCore=%d",
                           hardware_cpus(hardware), hardware->cores, hardware->threads_per_core);
    if (hardware->memory_mib)
        g_string_append_printf(out, " RealMemory=%d", hardware->memory_mib);
    g_autoptr(GString) gres = g_string_new(NULL);
    slots_foreach(slot, hardware)
    {
        const struct resource_type *type = &policy->resource_types[slot->resource];
        if (is_tmp(type))
            g_string_append_printf(out, " TmpDisk=%d", slot->count);
        else
            gres_append(gres, type->name, resource_count_written(type, slot->count));
    }
    if (gres->len)
        g_string_append_printf(out, " Gres=%s", gres->str);
    for (name_list feature = hardware->features; feature && *feature; feature++)
        g_string_append_printf(out, "%s%s", feature == hardware->features ? " Features=" : ",",
                               *feature);
    g_string_append_printf(out, " Weight=%" PRId64 "\n", hardware->weight);
}

static bool states_all_memory(const struct policy *policy)
{
    for (int32_t i = 0; i < policy->node_count; i++)
        if (policy->nodes[i].hardware->memory_mib == 0)
            return false;
    return true;
}

/* Without a default, Slurm gives a job that names no memory all of its node's. */
static int64_t default_memory_per_cpu_mib(const struct policy *policy,
                                          const struct partition *partition)
{
    if (partition->default_memory_per_cpu_mib)
        return partition->default_memory_per_cpu_mib;
    int64_t least_mib = INT32_MAX;
    g_autofree struct bitset *nodes = policy_node_set(policy, partition->nodes, NULL);
    bitset_foreach (index, nodes) {
        const struct hardware *hardware = policy->nodes[index].hardware;
        least_mib = MIN(least_mib, hardware->memory_mib / hardware_cpus(hardware));
    }
    return MAX(least_mib, 1);
}

/* Limits stay in the policy alone, so that Slurm never undoes a start. */
static void append_partition(GString *out, const struct policy *policy, int32_t index)
{
    const struct partition *partition = &policy->partitions[index];
    g_string_append_printf(out, "PartitionName=%s Nodes=%s", partition->name,
                           partition->nodes ? partition->nodes : "ALL");
    if (index == policy->default_partition)
        g_string_append(out, " Default=YES");
    if (states_all_memory(policy))
        g_string_append_printf(out, " DefMemPerCPU=%" PRId64,
                               default_memory_per_cpu_mib(policy, partition));
    if (partition->whole_nodes)
        g_string_append(out, " OverSubscribe=EXCLUSIVE");
    g_string_append_c(out, '\n');
}

static void append_resource_types(GString *out, const struct policy *policy)
{
    g_string_append(out, "GresTypes=" RESOURCE_GPU_NAME);
    for (int32_t i = RESOURCE_GPU + 1; i < policy->resource_type_count; i++) {
        const struct resource_type *type = &policy->resource_types[i];
        if (type->scope == PER_NODE && type->family == i && !is_tmp(type))
            g_string_append_printf(out, ",%s", type->name);
    }
    g_string_append(out, "\nLicenses=");
    for (int32_t i = 0; i < policy->license_count; i++)
        g_string_append_printf(out, "%s:%d,", policy->licenses[i].name, policy->licenses[i].count);
    g_string_append(out, GATE_LICENSE_SETTING "\n");
}

void cluster_slurm_conf(GString *out, const struct new_cluster *cluster)
{
    const struct policy *policy = cluster->policy;
    g_string_append_printf(out,
                           HEADING
                           "ClusterName=" NEW_CLUSTER_NAME "\n"
                           "SlurmctldHost=%s\n"
                           "SlurmUser=slurm\n"
                           "StateSaveLocation=/var/lib/slurm/slurmctld\n"
                           "SlurmdSpoolDir=/var/lib/slurm/slurmd\n"
                           "ReturnToService=2\n"
                           "\n# Slurm's job numbers go on from those in mete's history.\n"
                           "FirstJobId=%" PRId64 "\n"
                           "\n# Jobs are confined and measured.\n"
                           "ProctrackType=proctrack/cgroup\n"
                           "TaskPlugin=task/cgroup,task/affinity\n"
                           "JobAcctGatherType=jobacct_gather/cgroup\n"
                           "AccountingStorageType=accounting_storage/slurmdbd\n"
                           "AccountingStorageHost=%s\n"
                           "AccountingStorageTRES=gres/gpu\n"
                           "AccountingStoreFlags=job_comment\n"
                           "\n# mete decides, and Slurm's backfill takes over while it is away.\n"
                           "JobSubmitPlugins=lua\n"
                           "SchedulerParameters=batch_sched_delay=0\n"
                           "PriorityType=priority/multifactor\n"
                           "PriorityWeightAge=1000\n"
                           "SelectType=select/cons_tres\n"
                           "SelectTypeParameters=%s\n"
                           "\n# The policy's figures stand, whatever sockets a node reports.\n"
                           "SlurmdParameters=config_overrides\n",
                           cluster->controller, cluster->first_job_id, cluster->controller,
                           states_all_memory(policy) ? "CR_Core_Memory" : "CR_Core");
    append_resource_types(out, policy);
    for (int32_t first = 0; first < policy->node_count; first = end_of_like_nodes(policy, first)) {
        append_node_names(out, policy, first);
        append_hardware(out, policy, policy->nodes[first].hardware);
    }
    for (int32_t i = 0; i < policy->partition_count; i++)
        append_partition(out, policy, i);
}

void cluster_gres_conf(GString *out, const struct new_cluster *cluster)
{
    const struct policy *policy = cluster->policy;
    g_string_append(out, HEADING
                    "# The devices are NVIDIA's. For AMD's, name /dev/dri/renderD128 and on.\n");
    for (int32_t first = 0; first < policy->node_count; first = end_of_like_nodes(policy, first)) {
        int32_t device = 0;
        slots_foreach(slot, policy->nodes[first].hardware)
        {
            const struct resource_type *family = &policy->resource_types[slot->family];
            if (is_tmp(family))
                continue;
            append_node_names(out, policy, first);
            g_string_append_printf(out, " Name=%s%s%s", family->name, slot->type ? " Type=" : "",
                                   slot->type ? slot->type : "");
            if (slot->family == RESOURCE_GPU)
                g_string_append_printf(out, " File=/dev/nvidia[%d-%d]\n", device,
                                       device + slot->count - 1);
            else
                g_string_append_printf(
                    out, " Count=%s Flags=CountOnly\n",
                    gres_count_format(resource_count_written(
                                          &policy->resource_types[slot->resource], slot->count))
                        .text);
            device += slot->count;
        }
    }
}

void cluster_cgroup_conf(GString *out, const struct new_cluster *cluster)
{
    g_string_append_printf(
        out, HEADING "ConstrainCores=yes\nConstrainDevices=yes\nConstrainRAMSpace=%s\n",
        states_all_memory(cluster->policy) ? "yes" : "no");
}

void cluster_slurmdbd_conf(GString *out, const struct new_cluster *cluster)
{
    g_string_append_printf(out,
                           HEADING
                           "DbdHost=%s\n"
                           "SlurmUser=slurm\n"
                           "StorageType=accounting_storage/mysql\n"
                           "# MariaDB knows the user by its socket, so there is no password.\n"
                           "StorageHost=localhost\n"
                           "StorageUser=slurm\n",
                           cluster->controller);
}

void cluster_gate_script(GString *out, const struct new_cluster *cluster G_GNUC_UNUSED)
{
    g_autofree char *script = gate_script(NULL);
    g_string_append(out, script);
}

void cluster_steps(GString *out, const struct new_cluster *cluster)
{
    g_string_append_printf(
        out,
        "Run these as root, from this folder. The commands are Debian's and Ubuntu's.\n"
        "Every machine needs the same users and ids, the same home folders, clocks that agree,\n"
        "and to reach the others by the names in slurm.conf.\n\n"
        "1. On %s, install the controller and its accounts:\n"
        "     apt-get install munge slurmctld slurmdbd slurm-client slurm-wlm-mysql-plugin "
        "mariadb-server\n"
        "     mariadb -e \"CREATE USER slurm@localhost IDENTIFIED VIA unix_socket;\n"
        "                 GRANT ALL ON slurm_acct_db.* TO slurm@localhost\"\n"
        "     install -m 644 slurm.conf gres.conf cgroup.conf " GATE_SCRIPT_NAME " /etc/slurm\n"
        "     install -m 600 -o slurm slurmdbd.conf /etc/slurm\n"
        "     systemctl restart slurmdbd slurmctld\n",
        cluster->controller);
    for (int32_t i = 0; i < cluster->policy->qos_count; i++)
        if (strcmp(cluster->policy->qos[i].name, "normal") != 0)
            g_string_append_printf(out, "     sacctmgr -i add qos %s\n",
                                   cluster->policy->qos[i].name);
    g_string_append_printf(
        out,
        "2. Wait until `mete queue` is empty, and run `mete stop`.\n"
        "3. On each node, with a copy of the controller's munge.key if it is another machine:\n"
        "     apt-get install munge slurmd slurm-client\n"
        "     install -m 400 -o munge munge.key /etc/munge\n"
        "     install -m 644 slurm.conf gres.conf cgroup.conf /etc/slurm\n"
        "     systemctl restart munge slurmd\n"
        "4. On %s, once `sinfo` shows the nodes as idle:\n"
        "     mete slurm-setup --check --probe\n"
        "     mete start --backend slurm --mode control%s\n"
        "The bank, the shares and the history carry on.\n",
        cluster->controller, cluster->start_options);
}
