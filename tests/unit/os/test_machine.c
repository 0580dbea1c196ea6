/* Hardware and cgroups that the test machine may lack, as trees of plain files. */
#include "formats/policy_file.h"
#include "os/cgroup.h"
#include "os/cgroup_files.h"
#include "os/devices.h"
#include "os/gpus.h"
#include "support/check.h"
#include "support/folder.h"

static void put(const char *root, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *directory = g_path_get_dirname(path);
    g_mkdir_with_parents(directory, 0755);
    assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, NULL));
}

static void assert_file(const char *root, const char *name, const char *expected)
{
    g_autofree char *text = cgroup_read(root, name);
    assert_string_equal(text, expected);
}

static void put_nvidia(const char *root, const char *bus, const char *model)
{
    g_autofree char *name =
        g_strdup_printf("proc/driver/nvidia/gpus/0000:%s:00.0/information", bus);
    g_autofree char *text =
        g_strdup_printf("Model: \t\t %s\nIRQ: 9\nGPU UUID: \t GPU-%sff\n", model, bus);
    put(root, name, text);
}

static void count_gpus(const char *root, char *const *visible, struct hardware *hardware)
{
    g_autoptr(GArray) gpus = gpus_list(root);
    gpus_count(gpus, visible, NULL, hardware);
}

static void nvidia_gpus_are_found_in_bus_order(void **state)
{
    put_nvidia(*state, "b1", "NVIDIA GeForce RTX 3090");
    put_nvidia(*state, "07", "NVIDIA A100-SXM4-40GB");
    put_nvidia(*state, "0a", "NVIDIA A100-SXM4-40GB");
    struct hardware all = {0};
    count_gpus(*state, NULL, &all);
    assert_string_equal(all.slots[0].type, "a100");
    assert_int_equal(all.slots[0].count, 2);
    assert_string_equal(all.slots[1].type, "rtx3090");

    struct hardware some = {0};
    count_gpus(*state, (char *[]){"GPU-b1", "0", "7", "1", NULL}, &some);
    assert_string_equal(some.slots[0].type, "rtx3090");
    assert_int_equal(hardware_gpus(&some), 2);

    struct hardware mixed = {0};
    count_gpus(*state, (char *[]){"0", "2", "1", NULL}, &mixed);
    assert_null(mixed.slots[0].type);
    assert_int_equal(mixed.slots[0].count, 3);
}

static void amd_gpus_are_the_nodes_that_compute(void **state)
{
    put(*state, "sys/class/kfd/kfd/topology/nodes/0/properties",
        "cpu_cores_count 8\nsimd_count 0\n");
    put(*state, "sys/class/kfd/kfd/topology/nodes/1/properties",
        "cpu_cores_count 0\nsimd_count 440\n");
    struct hardware hardware = {0};
    count_gpus(*state, NULL, &hardware);
    assert_int_equal(hardware_gpus(&hardware), 1);
}

static void mount_unified(const char *root, const char *own, const char *members)
{
    g_autofree char *mount =
        g_strdup_printf("3 2 0:2 /box %s/fs rw shared:4 - cgroup2 none rw\n", root);
    put(root, "mountinfo", mount);
    put(root, "cgroup", own);
    put(root, "fs/unit/cgroup.controllers", "cpuset cpu memory\n");
    put(root, "fs/unit/cgroup.procs", members);
}

static void version_2_limits_a_job_beside_the_scheduler(void **state)
{
    static const char *const files[] = {"memory.max", "memory.swap.max", "cpuset.cpus",
                                        "cgroup.procs"};
    g_autofree char *directory = g_build_filename(*state, "fs/unit/job", NULL);
    mount_unified(*state, "0::/box/unit/mete-scheduler\n", "");
    put(*state, "fs/unit/cgroup.subtree_control", "");
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        put(directory, files[i], "");
    put(directory, "memory.events", "oom 1\noom_kill 1\noom_group_kill 0\n");
    put(directory, "memory.stat", "anon 2048\nfile 9999999\nshmem 1024\nanon_thp 0\n");

    struct cgroup parent = {0};
    assert_true(cgroup_prepare(*state, &parent, NULL));
    struct cgroup job = cgroup_child(&parent, "job");
    assert_true(cgroup_create(&job, "2,3", 64, NULL) && cgroup_join(&job));
    assert_file(directory, "memory.max", "67108864");
    assert_file(directory, "memory.swap.max", "0");
    assert_file(directory, "cpuset.cpus", "2,3");
    assert_file(directory, "cgroup.procs", "0");
    assert_int_equal(cgroup_memory_kib(&job), 3);
    assert_true(cgroup_ran_out_of_memory(&job));
    cgroup_release(&job);
    cgroup_release(&parent);
}

static void version_2_leaves_a_shared_cgroup_alone(void **state)
{
    struct cgroup parent = {0};
    GError *error = NULL;
    mount_unified(*state, "0::/box/unit\n", "10\n11\n");
    assert_false(cgroup_prepare(*state, &parent, &error));
    assert_error_says(&error, "other processes share");
}

static void the_tightest_ancestor_limits_the_machine(void **state)
{
    mount_unified(*state, "0::/box/unit\n", "");
    put(*state, "fs/memory.max", "1073741824\n");
    put(*state, "fs/cpu.max", "max 100000\n");
    put(*state, "fs/unit/memory.max", "max\n");
    put(*state, "fs/unit/cpu.max", "250000 100000\n");
    struct cgroup_limits limits = cgroup_limits(*state);
    assert_int_equal(limits.memory_mib, 1024);
    assert_int_equal(limits.cpus, 3);
}

static void any_host_name_gives_a_node_name(G_GNUC_UNUSED void **state)
{
    g_autofree char *usual = machine_name_for("lab-1.example.org");
    g_autofree char *unset = machine_name_for("(none)");
    assert_string_equal(usual, "lab-1");
    assert_string_equal(unset, "localhost");
}

/* Two cores of two threads, numbered as Linux does. */
static struct devices *small_machine(void)
{
    g_setenv("HWLOC_SYNTHETIC", "core:2 pu:2(indexes=0,2,1,3)", TRUE);
    struct machine *machine = machine_discover(NULL);
    assert_int_equal(machine->core_count, 2);
    assert_int_equal(machine->hardware.threads_per_core, 2);
    return devices_new(machine);
}

static void assert_takes(struct devices *devices, const char *policy_text, struct node_share share,
                         const char *cpus, const char *gpus)
{
    g_autoptr(Policy) policy = policy_from_text(policy_text, NULL, NULL);
    struct grant grant = devices_choose(devices, policy, &(struct placement){&share, 1});
    g_autofree char *visible = devices_visible_gpus(devices, &grant, false);
    assert_string_equal(grant.cpus, cpus);
    assert_string_equal(visible, gpus);
    devices_hold(devices, &grant);
    grant_release(&grant);
}

static void jobs_get_whole_cores_where_there_are_enough(G_GNUC_UNUSED void **state)
{
    const char *policy = "nodes: [{names: n, cores: 2, threads_per_core: 2}]";
    struct devices *devices = small_machine();
    assert_takes(devices, policy, (struct node_share){0, 1, {1}}, "0,2", "");
    assert_takes(devices, policy, (struct node_share){0, 1, {1}}, "1,3", "");
    devices_return(devices, &(struct grant){"1,3", ""});
    assert_takes(devices, policy, (struct node_share){0, 1, {1}}, "1,3", "");
    devices_free(devices);
}

static void a_larger_policy_is_spread_evenly(G_GNUC_UNUSED void **state)
{
    const char *policy = "nodes: [{names: 'n[1-2]', cores: 8, gpus: {old: 2, new: 1}}]";
    g_setenv("CUDA_VISIBLE_DEVICES", "4,6", TRUE);
    struct devices *devices = small_machine();
    assert_takes(devices, policy, (struct node_share){0, 1, {3, 0, {1}}}, "0,2,1", "4");
    assert_takes(devices, policy, (struct node_share){0, 1, {2, 0, {1}}}, "3,0", "6");
    assert_takes(devices, policy, (struct node_share){0, 2, {4, 0, {0, 1}}}, "2,1,3,0", "7,10");
    devices_free(devices);
}

int main(void)
{
    g_unsetenv("CUDA_VISIBLE_DEVICES");
    g_unsetenv("ROCR_VISIBLE_DEVICES");
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(nvidia_gpus_are_found_in_bus_order),
        TEST_IN_FOLDER(amd_gpus_are_the_nodes_that_compute),
        TEST_IN_FOLDER(version_2_limits_a_job_beside_the_scheduler),
        TEST_IN_FOLDER(version_2_leaves_a_shared_cgroup_alone),
        TEST_IN_FOLDER(the_tightest_ancestor_limits_the_machine),
        cmocka_unit_test(any_host_name_gives_a_node_name),
        cmocka_unit_test(jobs_get_whole_cores_where_there_are_enough),
        cmocka_unit_test(a_larger_policy_is_spread_evenly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
