#include "cli/client.h"
#include "cli/command.h"
#include "os/log.h"
#include "os/spawn.h"
#include "os/thread_task.h"
#include "protocol/state_dir.h"
#include "store/cluster.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLLOW_EVERY_US G_USEC_PER_SEC
/* A large database is then being copied for a fifth of the time. */
#define REST_FACTOR 4
#define TRICKLE_EVERY_US 5000

extern const struct command command_backup;

static bool is_same_file(const char *one, const char *other)
{
    struct stat a;
    struct stat b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool check_target(const char *state_dir, const char *target, GError **error)
{
    struct stat status;
    if (lstat(target, &status) == 0 && !S_ISREG(status.st_mode))
        return failure(error, "%s is not a file; name the copy itself", target);
    g_autofree char *directory = g_path_get_dirname(target);
    g_autofree char *name = g_path_get_basename(target);
    bool is_schedulers = g_str_has_prefix(name, STATE_DATABASE) || g_str_equal(name, STATE_LOCK) ||
                         g_str_equal(name, STATE_WITNESS);
    return !is_schedulers || !is_same_file(directory, state_dir) ||
           failure(error, "%s is the scheduler's own file; name another", target);
}

static bool check_source(const char *database, GError **error)
{
    return access(database, R_OK) == 0 ||
           failure(error, "cannot read %s: %s%s", database, g_strerror(errno),
                   errno == EACCES ? "; only the scheduler's owner may back it up" : "");
}

static bool rename_durably(int file, const char *from, const char *to)
{
    g_autofree char *name = g_path_get_dirname(to);
    g_auto(Descriptor) directory = open(name, O_RDONLY | O_CLOEXEC);
    if (fsync(file) != 0 || rename(from, to) != 0)
        return false;
    /* Not every directory can be read or synced. */
    (void)fsync(directory);
    return true;
}

struct trickle {
    int file;
    gint is_over;
};

/* Left in memory, a large copy would reach the disk all at once, ahead of the scheduler's commits.
 */
static void trickle_to_disk(void *data)
{
    struct trickle *trickle = data;
    while (!g_atomic_int_get(&trickle->is_over)) {
        (void)sync_file_range(trickle->file, 0, 0, SYNC_FILE_RANGE_WRITE);
        g_usleep(TRICKLE_EVERY_US);
    }
}

/* An earlier backup is replaced only by a whole one. */
static bool write_copy(struct store *store, const char *target, GError **error)
{
    g_autofree char *draft = g_strconcat(target, ".XXXXXX", NULL);
    g_auto(Descriptor) file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return failure(error, "cannot write %s: %s", target, g_strerror(errno));
    struct trickle trickle = {file};
    struct thread_task *task = thread_task_start(trickle_to_disk, &trickle);
    bool is_done = store_copy(store, draft, error);
    g_atomic_int_set(&trickle.is_over, true);
    thread_task_finish(task);
    if (is_done && !rename_durably(file, draft, target))
        is_done = failure(error, "cannot write %s: %s", target, g_strerror(errno));
    if (!is_done)
        unlink(draft);
    return is_done;
}

static bool back_up(const char *database, const char *target, GError **error)
{
    g_autoptr(Store) store = store_open_to_read(database, error);
    return store && write_copy(store, target, error);
}

/* -1 if there is no whole database. */
static int64_t commits_in(const char *path)
{
    g_autoptr(Store) store = access(path, F_OK) == 0 ? store_open_to_read(path, NULL) : NULL;
    int64_t commits = store ? settings_commits(store) : -1;
    return store && store_check(store, NULL) ? commits : -1;
}

/* *copied is the count of commits that the target is known to have. */
static bool catch_up(const char *database, const char *target, int64_t *copied, GError **error)
{
    g_autoptr(Store) store = store_open_to_read(database, error);
    int64_t commits = store ? settings_commits(store) : 0;
    if (!store || !store_check(store, error))
        return false;
    if (commits < *copied) {
        /* It stays another database, however far it comes. */
        *copied = INT64_MAX;
        return failure(error,
                       "%s is older than the copy, as if it had been lost or restored; to follow "
                       "it all the same, move %s away",
                       database, target);
    }
    if (commits > *copied && !write_copy(store, target, error))
        return false;
    *copied = commits;
    return true;
}

/* Returns only if the first copy fails. It is not to end just because a disk is away a while. */
static bool follow(const char *database, const char *target, GError **error)
{
    int64_t copied = commits_in(target) - 1;
    if (!catch_up(database, target, &copied, error))
        return false;
    g_autofree char *complaint = NULL;
    for (int64_t pause_us = FOLLOW_EVERY_US;;) {
        g_usleep((gulong)pause_us);
        int64_t began_us = g_get_monotonic_time();
        copied = access(target, F_OK) == 0 ? copied : -1;
        g_autoptr(GError) cause = NULL;
        const char *problem = catch_up(database, target, &copied, &cause) ? NULL : cause->message;
        if (g_strcmp0(problem, complaint) != 0)
            log_line("%s", problem ? problem : "the copy is current again");
        g_free(complaint);
        complaint = g_strdup(problem);
        pause_us = MAX(FOLLOW_EVERY_US, REST_FACTOR * (g_get_monotonic_time() - began_us));
    }
}

/* The caller reads and writes with their own rights; the scheduler takes no part. */
static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    gboolean follows = false;
    const GOptionEntry entries[] = {
        {"follow", 'f', 0, G_OPTION_ARG_NONE, &follows,
         "Keep running, and write the copy again whenever the database has changed", NULL},
        STATE_OPTION(&state),
        {0},
    };
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_backup, entries, &argc, &argv, &error))
        return command_report(error);
    if (argc != 2) {
        command_warn("name the file to write, as in `mete backup copy.db`");
        return ERROR_USAGE;
    }
    g_autofree char *state_dir = state_dir_find(state);
    g_autofree char *target = g_canonicalize_filename(argv[1], NULL);
    g_autofree char *database = g_build_filename(state_dir, STATE_DATABASE, NULL);
    bool is_done = check_source(database, &error) && check_target(state_dir, target, &error) &&
                   (follows ? follow : back_up)(database, target, &error);
    return is_done ? 0 : command_report(error);
}

const struct command command_backup = {
    .name = "backup",
    .help_section = FOR_OPERATORS,
    .operands = "FILE",
    .summary = "Copy the database, also while the scheduler runs",
    .example = "mete backup /backups/mete-monday.db\nmete backup --follow /net/backups/mete.db",
    .run = run,
};
