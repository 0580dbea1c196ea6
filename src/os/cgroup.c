#include "os/cgroup.h"

#include "base/text.h"
#include "os/affinity.h"
#include "os/cgroup_files.h"
#include "os/process.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Version 2 lets a cgroup hold either processes or controlled children, so the scheduler and its
 * shepherds live in a leaf beside the jobs. */
#define SCHEDULER_LEAF "mete-scheduler"

/* Open to all whatever the umask, as Java, Go and others size themselves by their cgroup's limits.
 */
static bool make_directory(const char *directory, GError **error)
{
    return (mkdir(directory, 0755) == 0 && chmod(directory, 0755) == 0) || errno == EEXIST ||
           failure(error, "cannot create %s: %s", directory, g_strerror(errno));
}

static bool is_writable(const char *directory, GError **error)
{
    return access(directory, W_OK) == 0 ||
           failure(error, "cannot write in %s: %s", directory, g_strerror(errno));
}

static bool offers(const char *directory, const char *controller)
{
    g_autofree char *offered = cgroup_read(directory, "cgroup.controllers");
    return offered && text_list_has(g_strdelimit(offered, " ", ','), controller);
}

static bool enable_memory(const char *directory, GError **error)
{
    if (cgroup_write(directory, "cgroup.subtree_control", "+memory", NULL))
        return true;
    if (cgroup_is_shared(directory))
        return failure(error, "other processes share %s", directory);
    g_autofree char *leaf = g_build_filename(directory, SCHEDULER_LEAF, NULL);
    return make_directory(leaf, error) && cgroup_write(leaf, "cgroup.procs", "0", error) &&
           cgroup_write(directory, "cgroup.subtree_control", "+memory", error);
}

static bool prepare_unified(char *directory, struct cgroup *parent, GError **error)
{
    if (g_str_has_suffix(directory, "/" SCHEDULER_LEAF))
        *strrchr(directory, '/') = '\0';
    if (!offers(directory, "memory"))
        return failure(error, "%s has no memory controller", directory);
    struct affinity affinity = affinity_get();
    if (!is_writable(directory, error) || !enable_memory(directory, error))
        return false;
    bool pins = offers(directory, "cpuset") &&
                cgroup_write(directory, "cgroup.subtree_control", "+cpuset", NULL);
    affinity_set(&affinity);
    *parent = (struct cgroup){g_strdup(directory), pins ? g_strdup(directory) : NULL, true};
    return true;
}

bool cgroup_prepare(const char *proc_directory, struct cgroup *parent, GError **error)
{
    bool unified = false;
    g_autofree char *memory = cgroup_directory(proc_directory, "memory", &unified);
    if (!memory)
        return failure(error, "no memory cgroup is mounted");
    if (unified)
        return prepare_unified(memory, parent, error);
    if (!is_writable(memory, error))
        return false;
    g_autofree char *cpuset = cgroup_directory(proc_directory, "cpuset", &unified);
    bool pins = !unified && is_writable(cpuset, NULL);
    *parent = (struct cgroup){g_strdup(memory), pins ? g_strdup(cpuset) : NULL, false};
    return true;
}

struct cgroup cgroup_child(const struct cgroup *parent, const char *name)
{
    return (struct cgroup){
        .memory = parent->memory ? g_build_filename(parent->memory, name, NULL) : NULL,
        .cpuset = parent->cpuset ? g_build_filename(parent->cpuset, name, NULL) : NULL,
        .unified = parent->unified,
        .devices = parent->devices ? g_build_filename(parent->devices, name, NULL) : NULL,
    };
}

void cgroup_release(struct cgroup *cgroup)
{
    g_clear_pointer(&cgroup->memory, g_free);
    g_clear_pointer(&cgroup->cpuset, g_free);
    g_clear_pointer(&cgroup->devices, g_free);
}

static bool limit_memory(const struct cgroup *cgroup, int64_t memory_mib, GError **error)
{
    g_autofree char *bytes = g_strdup_printf("%" PRId64, memory_mib << 20);
    const char *file = cgroup->unified ? "memory.max" : "memory.limit_in_bytes";
    if (!cgroup_write(cgroup->memory, file, bytes, error))
        return false;
    /* Swap is no way round the limit. A kernel that does not count it lacks these files. */
    if (cgroup->unified)
        cgroup_write(cgroup->memory, "memory.swap.max", "0", NULL);
    else if (!cgroup_write(cgroup->memory, "memory.memsw.limit_in_bytes", bytes, NULL))
        cgroup_write(cgroup->memory, "memory.swappiness", "0", NULL);
    return true;
}

static bool inherit(const char *directory, const char *file, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(directory);
    g_autofree char *value = cgroup_read(parent, file);
    return cgroup_write(directory, file, value ? value : "", error);
}

/* CPUs that have been taken from the scheduler since it started must not fail the job. */
static bool limit_cpus(const struct cgroup *cgroup, const char *cpus, GError **error)
{
    bool pinned = *cpus && cgroup_write(cgroup->cpuset, "cpuset.cpus", cpus, NULL);
    return cgroup->unified || ((pinned || inherit(cgroup->cpuset, "cpuset.cpus", error)) &&
                               inherit(cgroup->cpuset, "cpuset.mems", error));
}

bool cgroup_create(const struct cgroup *cgroup, const char *cpus, int64_t memory_mib,
                   GError **error)
{
    if (cgroup->devices && !make_directory(cgroup->devices, error))
        return false;
    if (!cgroup->memory)
        return true;
    if (!make_directory(cgroup->memory, error) ||
        (memory_mib > 0 && !limit_memory(cgroup, memory_mib, error)))
        return false;
    return !cgroup->cpuset ||
           (make_directory(cgroup->cpuset, error) && limit_cpus(cgroup, cpus, error));
}

bool cgroup_join(const struct cgroup *cgroup)
{
    if (cgroup->unified && cgroup_home(cgroup))
        return cgroup_write(cgroup_home(cgroup), "cgroup.procs", "0", NULL);
    /* Moving one's own thread spares a machine-wide lock that takes milliseconds to get. */
    return (!cgroup->memory || cgroup_write(cgroup->memory, "tasks", "0", NULL)) &&
           (!cgroup->cpuset || cgroup_write(cgroup->cpuset, "tasks", "0", NULL)) &&
           (!cgroup->devices || cgroup_write(cgroup->devices, "tasks", "0", NULL));
}

/* The directory and all below it, parents first. */
static GPtrArray *subtree(const char *top)
{
    GPtrArray *directories = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(directories, g_strdup(top));
    for (guint i = 0; i < directories->len; i++) {
        g_autoptr(GDir) listing = g_dir_open(directories->pdata[i], 0, NULL);
        for (const char *name; listing && (name = g_dir_read_name(listing));) {
            g_autofree char *path = g_build_filename(directories->pdata[i], name, NULL);
            if (g_file_test(path, G_FILE_TEST_IS_DIR))
                g_ptr_array_add(directories, g_steal_pointer(&path));
        }
    }
    return directories;
}

static bool remove_tree(const char *top)
{
    if (!top || rmdir(top) == 0 || errno != EBUSY)
        return true;
    g_autoptr(GPtrArray) directories = subtree(top);
    for (guint i = directories->len; i-- > 0;)
        if (rmdir(directories->pdata[i]) != 0 && errno == EBUSY)
            return false;
    return true;
}

bool cgroup_remove(const struct cgroup *cgroup)
{
    return remove_tree(cgroup->memory) && remove_tree(cgroup->cpuset) &&
           remove_tree(cgroup->devices);
}

static void add_processes(GArray *processes, const char *directory)
{
    g_autofree char *text = cgroup_read(directory, "cgroup.procs");
    for (char *cursor = text; cursor && *cursor;) {
        struct process process;
        pid_t pid = (pid_t)g_ascii_strtoll(cursor, NULL, 10);
        if (process_read(pid, &process))
            g_array_append_val(processes, process);
        cursor = strchr(cursor + 1, '\n');
    }
}

GArray *cgroup_processes(const struct cgroup *cgroup)
{
    GArray *processes = g_array_new(FALSE, FALSE, sizeof(struct process));
    const char *home = cgroup_home(cgroup);
    g_autoptr(GPtrArray) directories = home ? subtree(home) : NULL;
    for (guint i = 0; directories && i < directories->len; i++)
        add_processes(processes, directories->pdata[i]);
    return processes;
}

void cgroup_kill(const struct cgroup *cgroup)
{
    const char *home = cgroup_home(cgroup);
    if (home && cgroup->unified && cgroup_write(home, "cgroup.kill", "1", NULL))
        return;
    g_autoptr(GArray) processes = cgroup_processes(cgroup);
    processes_signal(processes, SIGKILL);
}

int64_t cgroup_memory_kib(const struct cgroup *cgroup)
{
    static const char *const keys[][2] = {{"total_rss", "total_shmem"}, {"anon", "shmem"}};
    int64_t bytes = 0;
    for (int i = 0; cgroup->memory && i < 2; i++) {
        int64_t part = cgroup_read_number(cgroup->memory, "memory.stat", keys[cgroup->unified][i]);
        bytes += MAX(part, 0);
    }
    return bytes >> 10;
}

bool cgroup_ran_out_of_memory(const struct cgroup *cgroup)
{
    const char *file = cgroup->unified ? "memory.events" : "memory.oom_control";
    return cgroup->memory && cgroup_read_number(cgroup->memory, file, "oom_kill") > 0;
}

static int64_t memory_limit_mib(const char *directory, bool unified)
{
    const char *file = unified ? "memory.max" : "memory.limit_in_bytes";
    int64_t bytes = cgroup_read_number(directory, file, NULL);
    return bytes > 0 ? bytes >> 20 : INT64_MAX;
}

static int64_t cpu_limit(const char *directory, bool unified)
{
    int64_t quota = cgroup_read_number(directory, unified ? "cpu.max" : "cpu.cfs_quota_us", NULL);
    g_autofree char *quota_text = g_strdup_printf("%" PRId64, quota);
    int64_t period = unified ? cgroup_read_number(directory, "cpu.max", quota_text)
                             : cgroup_read_number(directory, "cpu.cfs_period_us", NULL);
    return quota > 0 && period > 0 ? (quota + period - 1) / period : INT64_MAX;
}

static int64_t tightest(const char *proc_directory, const char *controller,
                        int64_t (*limit_of)(const char *directory, bool unified))
{
    bool unified = false;
    g_autofree char *directory = cgroup_directory(proc_directory, controller, &unified);
    int64_t least = INT64_MAX;
    for (char *slash; directory && (slash = strrchr(directory, '/')); *slash = '\0') {
        int64_t limit = limit_of(directory, unified);
        least = MIN(least, limit);
    }
    return least;
}

struct cgroup_limits cgroup_limits(const char *proc_directory)
{
    return (struct cgroup_limits){tightest(proc_directory, "memory", memory_limit_mib),
                                  tightest(proc_directory, "cpu", cpu_limit)};
}
