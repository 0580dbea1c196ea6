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

int64_t process_peak_kib(pid_t pid)
{
    g_autofree char *status = read_file_of(pid, "status");
    const char *line = status ? strstr(status, "\nVmHWM:") : NULL;
    return line ? g_ascii_strtoll(line + strlen("\nVmHWM:"), NULL, 10) : 0;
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
