#include "os/process_use.h"

#include <string.h>
#include <unistd.h>

/* Of /proc/PID/stat, counted from the state, which follows the name. */
enum {
    FIELD_PARENT = 1,
    FIELD_FIRST_TIME = 11,
    FIELD_LAST_TIME = 14,
    FIELD_RESIDENT_PAGES = 21,
};

#define DEEPEST 1000
#define SHORT_BELOW_ONE_IN 10

struct sample {
    pid_t parent;
    int64_t ticks;
    int64_t pages;
};

static char *read_file_of(pid_t pid, const char *file)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, file);
    char *text = NULL;
    return pid > 0 && g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

static int64_t number_after(const char *text, const char *key)
{
    const char *line = text ? strstr(text, key) : NULL;
    return line ? g_ascii_strtoll(line + strlen(key), NULL, 10) : 0;
}

int64_t process_peak_kib(pid_t pid)
{
    g_autofree char *status = read_file_of(pid, "status");
    return number_after(status, "\nVmHWM:");
}

static void add_children(GArray *pids, pid_t parent)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task", parent);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);
    for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *file = g_strdup_printf("task/%s/children", thread);
        g_autofree char *list = read_file_of(parent, file);
        char *rest = list;
        for (pid_t child; rest && (child = (pid_t)g_ascii_strtoll(rest, &rest, 10)) > 0;)
            g_array_append_val(pids, child);
    }
}

static int64_t sum_kib(const GArray *pids, const char *file, const char *anonymous,
                       const char *shared)
{
    int64_t kib = 0;
    for (guint i = 0; i < pids->len; i++) {
        g_autofree char *text = read_file_of(g_array_index(pids, pid_t, i), file);
        kib += number_after(text, anonymous) + number_after(text, shared);
    }
    return kib;
}

/* The first sum is cheap, but counts a shared page for each process. */
bool process_tree_exceeds(pid_t root, int64_t memory_kib)
{
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(pid_t));
    add_children(pids, root);
    for (guint i = 0; i < pids->len; i++)
        add_children(pids, g_array_index(pids, pid_t, i));
    return sum_kib(pids, "status", "\nRssAnon:", "\nRssShmem:") > memory_kib &&
           sum_kib(pids, "smaps_rollup", "\nPss_Anon:", "\nPss_Shmem:") > memory_kib;
}

bool memory_is_short(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/meminfo", &text, NULL, NULL);
    return number_after(text, "MemAvailable:") <
           number_after(text, "MemTotal:") / SHORT_BELOW_ONE_IN;
}

static struct sample *sample_of(pid_t pid)
{
    g_autofree char *stat = read_file_of(pid, "stat");
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end && name_end[1] ? name_end + 2 : "", " ", -1);
    if (g_strv_length(fields) <= FIELD_RESIDENT_PAGES)
        return NULL;
    struct sample sample = {(pid_t)g_ascii_strtoll(fields[FIELD_PARENT], NULL, 10), 0,
                            g_ascii_strtoll(fields[FIELD_RESIDENT_PAGES], NULL, 10)};
    for (int i = FIELD_FIRST_TIME; i <= FIELD_LAST_TIME; i++)
        sample.ticks += g_ascii_strtoll(fields[i], NULL, 10);
    return g_memdup2(&sample, sizeof sample);
}

static GHashTable *sample_all(void)
{
    GHashTable *samples = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        pid_t pid = (pid_t)g_ascii_strtoll(name, NULL, 10);
        struct sample *sample = sample_of(pid);
        if (sample)
            g_hash_table_insert(samples, GINT_TO_POINTER(pid), sample);
    }
    return samples;
}

static void count_in(struct tree_use *tree, pid_t pid, const struct sample *sample)
{
    int64_t peak_kib = process_peak_kib(pid);
    tree->cpu_s += (double)sample->ticks / (double)sysconf(_SC_CLK_TCK);
    tree->memory_kib += sample->pages * (sysconf(_SC_PAGESIZE) >> 10);
    tree->peak_kib = MAX(tree->peak_kib, peak_kib);
}

void process_use_measure(GArray *trees)
{
    g_autoptr(GHashTable) roots = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < trees->len; i++) {
        struct tree_use *tree = &g_array_index(trees, struct tree_use, i);
        *tree = (struct tree_use){tree->root};
        if (tree->root > 0)
            g_hash_table_insert(roots, GINT_TO_POINTER(tree->root), tree);
    }
    g_autoptr(GHashTable) samples = sample_all();
    GHashTableIter each;
    g_hash_table_iter_init(&each, samples);
    for (void *pid, *sample; g_hash_table_iter_next(&each, &pid, &sample);) {
        const struct sample *above = sample;
        for (int depth = 0; above && depth < DEEPEST; depth++) {
            struct tree_use *tree = g_hash_table_lookup(roots, GINT_TO_POINTER(above->parent));
            if (tree)
                count_in(tree, GPOINTER_TO_INT(pid), sample);
            above = g_hash_table_lookup(samples, GINT_TO_POINTER(above->parent));
        }
    }
}
