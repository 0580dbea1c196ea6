#include "cli/slurm_compat/steps/portion.h"

#include "base/duration.h"
#include "base/hash.h"
#include "cli/slurm_compat/command.h"
#include "daemon/drivers/direct/local/step_locks.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* The room in the file for one job's CPUs, and again for its GPUs. */
#define STRETCH_BITS 22
#define SHORTEST_PAUSE_US 10000
#define LONGEST_PAUSE_US 500000

/* A step inside a step would wait for that one for ever, so it has a stretch with its siblings. */
static off_t stretch_start(bool of_gpus)
{
    g_autofree char *scope =
        g_strjoin(" ", "", g_getenv("METE_RUN"), g_getenv("SLURM_STEP_ID"), NULL);
    uint64_t hash = 0;
    for (const char *letter = scope; *letter; letter++)
        hash = hash_mix(hash + (guchar)*letter);
    return (off_t)((hash >> (STRETCH_BITS + 3) << 1 | of_gpus) << STRETCH_BITS);
}

/* Where the lock on this byte ends, or the byte itself if it is free. */
static off_t end_of_lock(int file, off_t byte)
{
    struct flock lock = {F_WRLCK, SEEK_SET, byte, 1};
    if (file < 0 || fcntl(file, F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK)
        return byte;
    return MAX(lock.l_start + lock.l_len, byte + 1);
}

/* `among` is NULL for all below `count`. */
static bool find_free(int file, off_t start, const GArray *among, guint count, guint wanted,
                      GArray *found)
{
    off_t taken_until = 0;
    g_array_set_size(found, 0);
    for (guint i = 0; i < count && found->len < wanted; i++) {
        int32_t number = among ? g_array_index(among, int32_t, i) : (int32_t)i;
        off_t byte = start + number;
        if (byte >= taken_until && (taken_until = end_of_lock(file, byte)) == byte)
            g_array_append_val(found, number);
    }
    return found->len == wanted;
}

/* The file may only be read, which allows read locks; flock makes looking and locking one act. */
static bool lock_each(int file, off_t start, const GArray *numbers)
{
    for (guint i = 0; file >= 0 && i < numbers->len; i++) {
        struct flock lock = {F_RDLCK, SEEK_SET, start + g_array_index(numbers, int32_t, i), 1};
        if (fcntl(file, F_OFD_SETLK, &lock) != 0)
            return false;
    }
    return true;
}

static bool try_portion(const struct portion_request *request, struct portion *portion,
                        GError **error)
{
    int file = portion->file;
    off_t cpus = stretch_start(false);
    off_t gpus = stretch_start(true);
    flock(file, LOCK_EX);
    bool is_free = find_free(file, cpus, NULL, request->job_cpus, request->cpus, portion->cpus) &&
                   find_free(file, gpus, request->suitable_gpus, request->suitable_gpus->len,
                             request->gpus, portion->gpus);
    if (is_free && !(lock_each(file, cpus, portion->cpus) && lock_each(file, gpus, portion->gpus)))
        is_free = failure(error, "cannot lock the step's CPUs: %s", g_strerror(errno));
    flock(file, LOCK_UN);
    return is_free;
}

static bool open_locks(struct portion *portion, GError **error)
{
    g_autofree char *path = step_locks_path(g_getenv("METE_STATE"), getuid());
    portion->file = open(path, O_RDONLY | O_CLOEXEC);
    return portion->file >= 0 ||
           failure(error, "cannot open %s, by which steps keep apart: %s; --overlap does without",
                   path, g_strerror(errno));
}

bool portion_take(const struct portion_request *request, struct portion *portion, GError **error)
{
    *portion = (struct portion){g_array_new(FALSE, FALSE, sizeof(int32_t)),
                                g_array_new(FALSE, FALSE, sizeof(int32_t)), -1};
    if (!request->overlaps && !open_locks(portion, error))
        return false;
    int64_t began_us = g_get_monotonic_time();
    int64_t tell_after_s = isatty(STDERR_FILENO) ? 1 : MINUTE_S;
    while (!try_portion(request, portion, error)) {
        int64_t waited_us = g_get_monotonic_time() - began_us;
        if (*error)
            return false;
        if (waited_us / G_USEC_PER_SEC >= request->patience_s)
            return failure(error, "Requested nodes are busy");
        if (waited_us / G_USEC_PER_SEC >= tell_after_s) {
            slurm_say("srun: waiting for other steps to free CPUs or GPUs; --overlap shares them");
            tell_after_s = TIME_NEVER;
        }
        g_usleep(CLAMP(waited_us / 20, SHORTEST_PAUSE_US, LONGEST_PAUSE_US));
    }
    return true;
}

void portion_release(struct portion *portion)
{
    if (!portion->cpus)
        return;
    descriptor_close(portion->file);
    g_clear_pointer(&portion->cpus, g_array_unref);
    g_clear_pointer(&portion->gpus, g_array_unref);
}
