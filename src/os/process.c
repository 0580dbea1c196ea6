#include "os/process.h"

#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Positions in /proc/PID/stat, counted from the field after the name. */
enum {
    STAT_STATE = 0,
    STAT_PARENT = 1,
    STAT_SESSION = 3,
    STAT_THREADS = 17,
    STAT_START = 19
};

static char *read_entry(pid_t pid, const char *entry, size_t *length)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, entry);
    char *text = NULL;
    return g_file_get_contents(path, &text, length, NULL) ? text : NULL;
}

bool process_read(pid_t pid, struct process *process)
{
    g_autofree char *text = read_entry(pid, "stat", NULL);
    /* The name is the process's own choice, and may hold brackets and spaces. */
    char *name = text ? strchr(text, '(') : NULL;
    char *name_end = name ? strrchr(name, ')') : NULL;
    if (!name_end || !name_end[1])
        return false;
    *name_end = '\0';
    g_auto(GStrv) fields = g_strsplit(name_end + 2, " ", STAT_START + 2);
    if (g_strv_length(fields) <= STAT_START)
        return false;
    *process = (struct process){
        .pid = pid,
        .parent = (pid_t)g_ascii_strtoll(fields[STAT_PARENT], NULL, 10),
        .session = (pid_t)g_ascii_strtoll(fields[STAT_SESSION], NULL, 10),
        .start_ticks = g_ascii_strtoll(fields[STAT_START], NULL, 10),
    };
    g_strlcpy(process->name, name + 1, sizeof process->name);
    /* A process whose first thread has left shows as a zombie while the others run on. */
    return !strchr("ZX", *fields[STAT_STATE]) ||
           g_ascii_strtoll(fields[STAT_THREADS], NULL, 10) > 1;
}

bool process_is_alive(pid_t pid, int64_t start_ticks)
{
    struct process process;
    return process_read(pid, &process) && process.start_ticks == start_ticks;
}

void process_signal(const struct process *process, int signal)
{
    g_auto(Descriptor) handle = (int)syscall(SYS_pidfd_open, process->pid, 0);
    if (!process_is_alive(process->pid, process->start_ticks))
        return;
    if (handle < 0 || (syscall(SYS_pidfd_send_signal, handle, signal, NULL, 0) && errno != ESRCH))
        kill(process->pid, signal);
}

void processes_signal(const GArray *processes, int signal)
{
    for (guint i = 0; i < processes->len; i++)
        process_signal(&g_array_index(processes, struct process, i), signal);
}

static GArray *process_array_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct process));
}

static GArray *all_processes(void)
{
    GArray *all = process_array_new();
    g_autoptr(GDir) directory = g_dir_open("/proc", 0, NULL);
    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        struct process process;
        if (g_ascii_isdigit(*name) &&
            process_read((pid_t)g_ascii_strtoll(name, NULL, 10), &process))
            g_array_append_val(all, process);
    }
    return all;
}

/* The processes whose parent or session leader is in `kin` (a set of pids), which grows by them. */
static GArray *gather_family(GArray *others, GHashTable *kin)
{
    GArray *family = process_array_new();
    guint found = 0;
    do {
        found = family->len;
        guint kept = 0;
        for (guint i = 0; i < others->len; i++) {
            struct process process = g_array_index(others, struct process, i);
            if (g_hash_table_contains(kin, GINT_TO_POINTER(process.parent)) ||
                g_hash_table_contains(kin, GINT_TO_POINTER(process.session))) {
                g_hash_table_add(kin, GINT_TO_POINTER(process.pid));
                g_array_append_val(family, process);
            } else {
                g_array_index(others, struct process, kept++) = process;
            }
        }
        g_array_set_size(others, kept);
    } while (family->len > found);
    return family;
}

GArray *process_descendants(pid_t ancestor)
{
    g_autoptr(GArray) others = all_processes();
    for (guint i = others->len; i-- > 0;)
        if (g_array_index(others, struct process, i).pid == ancestor)
            g_array_remove_index(others, i);
    g_autoptr(GHashTable) kin = g_hash_table_new(NULL, NULL);
    g_hash_table_add(kin, GINT_TO_POINTER(ancestor));
    return gather_family(others, kin);
}

static bool belongs_to(pid_t pid, uid_t uid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", pid);
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == uid;
}

static bool has_variable(pid_t pid, const char *variable)
{
    size_t length = 0;
    g_autofree char *environment = read_entry(pid, "environ", &length);
    return environment && memmem(environment, length, variable, strlen(variable) + 1);
}

GArray *process_strays(uid_t uid, const struct process *first, const char *mark)
{
    g_autoptr(GArray) candidates = all_processes();
    g_autoptr(GHashTable) kin = g_hash_table_new(NULL, NULL);
    for (guint i = candidates->len; i-- > 0;) {
        const struct process *process = &g_array_index(candidates, struct process, i);
        bool is_first = process->pid == first->pid && process->start_ticks == first->start_ticks;
        if (process->start_ticks < first->start_ticks || !belongs_to(process->pid, uid))
            g_array_remove_index(candidates, i);
        else if (process->session > 0 && (is_first || has_variable(process->pid, mark)))
            g_hash_table_add(kin, GINT_TO_POINTER(process->session));
    }
    return gather_family(candidates, kin);
}

static int reopen(pid_t pid, const char *target, int flags)
{
    g_autofree char *directory = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *link = g_build_filename(directory, name, NULL);
        g_autofree char *found = g_file_read_link(link, NULL);
        if (g_strcmp0(found, target) == 0)
            return open(link, flags | O_CLOEXEC);
    }
    return -1;
}

int process_reopen_deleted(const char *name, const char *path, int flags)
{
    g_autofree char *target = g_strconcat(path, " (deleted)", NULL);
    g_autoptr(GArray) processes = all_processes();
    int file = -1;
    for (guint i = 0; i < processes->len && file < 0; i++) {
        const struct process *process = &g_array_index(processes, struct process, i);
        if (g_str_equal(process->name, name) && belongs_to(process->pid, geteuid()))
            file = reopen(process->pid, target, flags);
    }
    return file;
}

char *boot_id_read(void)
{
    char *id = NULL;
    if (!g_file_get_contents("/proc/sys/kernel/random/boot_id", &id, NULL, NULL))
        return g_strdup("unknown");
    return g_strchomp(id);
}
