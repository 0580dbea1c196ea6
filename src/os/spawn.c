#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_DESCRIPTORS 8

static int close_from(posix_spawn_file_actions_t *actions, int first)
{
#if __GLIBC_PREREQ(2, 34)
    return posix_spawn_file_actions_addclosefrom_np(actions, first);
#else
    g_autoptr(GDir) listing = g_dir_open("/proc/self/fd", 0, NULL);
    int cause = listing ? 0 : errno;
    for (const char *name; !cause && (name = g_dir_read_name(listing));) {
        int descriptor = (int)g_ascii_strtoll(name, NULL, 10);
        if (descriptor >= first && fcntl(descriptor, F_GETFD) == 0)
            cause = posix_spawn_file_actions_addclose(actions, descriptor);
    }
    return cause;
#endif
}

/* Each source is first copied above the targets, so that no move overwrites a later source. */
static int arrange_descriptors(posix_spawn_file_actions_t *actions, const int *descriptors,
                               int count, int *copies)
{
    for (int i = 0; i < count; i++) {
        if (descriptors[i] < 0) {
            posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
            continue;
        }
        copies[i] = fcntl(descriptors[i], F_DUPFD_CLOEXEC, count);
        if (copies[i] < 0)
            return errno;
        posix_spawn_file_actions_adddup2(actions, copies[i], i);
    }
    return close_from(actions, count);
}

static void start_afresh(posix_spawnattr_t *attributes)
{
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

pid_t spawn_helper(const char *program, const char *const *arguments,
                   const char *const *environment, const int *descriptors, int count,
                   GError **error)
{
    g_assert(count <= MAX_DESCRIPTORS);
    int copies[MAX_DESCRIPTORS] = {0};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    start_afresh(&attributes);

    pid_t pid = -1;
    int cause = arrange_descriptors(&actions, descriptors, count, copies);
    if (!cause)
        cause = posix_spawn(&pid, program, &actions, &attributes, (char *const *)arguments,
                            (char *const *)environment);
    for (int i = 0; i < count; i++)
        if (copies[i] > 0)
            close(copies[i]);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (!cause)
        return pid;
    (void)failure(error, "cannot start a process: %s", g_strerror(cause));
    return -1;
}

/* True at the end of the input. */
static bool read_until(int input, int64_t deadline_us, GString *text)
{
    char chunk[16384];
    for (int64_t left_us; (left_us = deadline_us - g_get_monotonic_time()) > 0;) {
        if (poll(&(struct pollfd){input, POLLIN}, 1, (int)(left_us / 1000) + 1) <= 0)
            continue;
        ssize_t size = TEMP_FAILURE_RETRY(read(input, chunk, sizeof chunk));
        if (size <= 0)
            return true;
        g_string_append_len(text, chunk, size);
    }
    return false;
}

static void *reap(void *pid)
{
    TEMP_FAILURE_RETRY(waitpid(GPOINTER_TO_INT(pid), NULL, 0));
    return NULL;
}

char *helper_output(const char *program, const char *const *arguments, int most_ms, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        (void)failure(error, "cannot make a pipe: %s", g_strerror(errno));
        return NULL;
    }
    g_auto(Descriptor) input = ends[0];
    pid_t pid = spawn_helper(program, arguments, (const char *[]){NULL}, (int[]){-1, ends[1], -1},
                             3, error);
    close(ends[1]);
    if (pid < 0)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    bool has_ended =
        read_until(input, g_get_monotonic_time() + G_TIME_SPAN_MILLISECOND * most_ms, text);
    kill(pid, SIGKILL);
    if (has_ended) {
        reap(GINT_TO_POINTER(pid));
        return g_strdup(text->str);
    }
    /* One that hangs on a file server may not even die. */
    GThread *reaper = g_thread_try_new("reaper", reap, GINT_TO_POINTER(pid), NULL);
    if (reaper)
        g_thread_unref(reaper);
    (void)failure(error, "it took more than %d s", most_ms / 1000);
    return NULL;
}

int memory_file_of_bytes(const char *bytes, size_t length, GError **error)
{
    int file = memfd_create("mete", MFD_CLOEXEC);
    if (file >= 0 && write_all(file, bytes, length) && lseek(file, 0, SEEK_SET) == 0)
        return file;
    (void)failure(error, "cannot make a file in memory: %s", g_strerror(errno));
    descriptor_close(file);
    return -1;
}

int memory_file_new(const char *text, GError **error)
{
    return memory_file_of_bytes(text, strlen(text), error);
}

bool write_all(int descriptor, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t written = write(descriptor, bytes, length);
        if (written < 0 && errno != EINTR)
            return false;
        bytes += MAX(written, 0);
        length -= MAX(written, 0);
    }
    return true;
}

void descriptor_close(int descriptor)
{
    int cause = errno;
    if (descriptor >= 0)
        close(descriptor);
    errno = cause;
}
