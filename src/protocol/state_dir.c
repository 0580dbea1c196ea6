#include "protocol/state_dir.h"

#include "os/spawn.h"
#include "protocol/protocol.h"
#include "protocol/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A child that a dying scheduler has just made shares its lock until it runs its program. */
#define LOCK_TRIES 20
#define LOCK_RETRY_US 50000
/* The byte of SQLite's header that is 2 in a database with a write-ahead log, and else 1. */
#define WRITE_VERSION_OFFSET 18

static bool is_served(const char *state_dir)
{
    int connection = protocol_connect(state_dir);
    if (connection >= 0)
        close(connection);
    return connection >= 0;
}

bool state_dir_has_database(const char *state_dir)
{
    g_autofree char *path = g_build_filename(state_dir, STATE_DATABASE, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static char *own_directory(void)
{
    const char *base = g_getenv("XDG_STATE_HOME");
    if (base && g_path_is_absolute(base))
        return g_build_filename(base, "mete", NULL);
    return g_build_filename(g_get_home_dir(), ".local", "state", "mete", NULL);
}

/* Root's `mete stop` and `mete start` must bring back the scheduler that was stopped. */
static char *default_directory(void)
{
    if (is_served(STATE_SYSTEM_DIR))
        return g_strdup(STATE_SYSTEM_DIR);
    g_autofree char *own = own_directory();
    bool is_system = geteuid() == 0 && state_dir_has_database(STATE_SYSTEM_DIR) && !is_served(own);
    return g_strdup(is_system ? STATE_SYSTEM_DIR : own);
}

char *state_dir_find(const char *option)
{
    /* Chosen once, or a restart would send a command's later requests to another scheduler. */
    static char *by_default;
    const char *given = option ? option : g_getenv("METE_STATE");
    if (given && *given)
        return g_canonicalize_filename(given, NULL);
    if (!by_default)
        by_default = default_directory();
    return g_strdup(by_default);
}

static bool is_empty(const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    return entries && !g_dir_read_name(entries);
}

/* Whoever could plant a database could run anything as the scheduler's owner. */
static bool check_own_files(const char *state_dir, GError **error)
{
    static const char *const names[] = {
        STATE_STANDBY,
        STATE_LOCK,
        STATE_WITNESS,
        STATE_SPOOL,
        STATE_LOG,
        STATE_DATABASE,
        STATE_DATABASE "-wal",
        STATE_DATABASE "-shm",
        STATE_DATABASE "-journal",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(state_dir, names[i], NULL);
        struct stat status;
        if (lstat(path, &status) != 0)
            continue;
        if (status.st_uid != geteuid())
            return failure(error, "%s belongs to another user, so it cannot be trusted", path);
        /* A database that was restored with `cp` may have come out readable. */
        if (S_ISREG(status.st_mode) && (status.st_mode & (S_IRWXG | S_IRWXO)))
            chmod(path, S_IRUSR | S_IWUSR);
    }
    return true;
}

static bool make_directory(const char *state_dir, GError **error)
{
    bool serves_all = geteuid() == 0;
    mode_t old_mask = umask(0);
    bool made = g_mkdir_with_parents(state_dir, serves_all ? 0755 : 0700) == 0;
    umask(old_mask);
    struct stat status;
    if (!made || stat(state_dir, &status) != 0)
        return failure(error, "cannot create the state directory %s: %s", state_dir,
                       g_strerror(errno));
    if (status.st_uid != geteuid())
        return failure(error,
                       "the state directory %s belongs to another user; choose one of your "
                       "own with --state",
                       state_dir);
    /* Everyone must get through to root's socket, and nobody may replace a file. */
    mode_t needed = serves_all && is_empty(state_dir) ? S_IXGRP | S_IXOTH : 0;
    needed |= status.st_mode & (S_IWGRP | S_IWOTH) ? S_ISVTX : 0;
    if ((status.st_mode & needed) != needed && chmod(state_dir, status.st_mode | needed) != 0)
        return failure(error, "cannot set the mode of %s: %s", state_dir, g_strerror(errno));
    return check_own_files(state_dir, error);
}

char *state_dir_access_notice(const char *state_dir)
{
    g_autofree char *path = geteuid() == 0 ? realpath(state_dir, NULL) : NULL;
    for (; path && *path; *strrchr(path, '/') = '\0') {
        struct stat status;
        if (stat(path, &status) == 0 && !(status.st_mode & (S_IXGRP | S_IXOTH)))
            return g_strdup_printf(
                "other users cannot reach this scheduler, as %s is closed to them; "
                "to serve everyone, use --state " STATE_SYSTEM_DIR " or `chmod go+x` it",
                path);
    }
    return NULL;
}

static bool refuse_second(const char *state_dir, pid_t pid, GError **error)
{
    return failure(error, "a scheduler is already running in %s (process %d); `mete stop` ends it",
                   state_dir, (int)pid);
}

static bool take_lock(int descriptor, const char *state_dir, GError **error)
{
    /* Unlike flock, this kind of lock does not pass to children, which outlive the scheduler. */
    struct flock lock = {.l_type = F_WRLCK};
    if (fcntl(descriptor, F_SETLK, &lock) == 0)
        return true;
    if (errno != EAGAIN && errno != EACCES)
        return failure(error, "cannot lock %s: %s", state_dir, g_strerror(errno));
    fcntl(descriptor, F_GETLK, &lock);
    return refuse_second(state_dir, lock.l_pid, error);
}

int state_dir_lock_database(const char *state_dir, GError **error)
{
    g_autofree char *path = g_build_filename(state_dir, STATE_DATABASE, NULL);
    int descriptor = open(path, O_RDWR | O_CLOEXEC);
    if (descriptor < 0) {
        (void)failure(error, "cannot open %s: %s", path, g_strerror(errno));
        return -1;
    }
    /* SQLite locks other bytes, and cannot undo a lock of this kind. */
    for (int tries = 0; tries < LOCK_TRIES; tries++, g_usleep(LOCK_RETRY_US))
        if (fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK, .l_len = 1}) == 0 ||
            (errno != EAGAIN && errno != EACCES))
            return descriptor;
    close(descriptor);
    struct witness witness;
    witness_read(state_dir, &witness);
    refuse_second(state_dir, witness.pid, error);
    return -1;
}

/* -1 if there is no such file. */
static off_t size_of(const char *state_dir, const char *name)
{
    g_autofree char *path = g_build_filename(state_dir, name, NULL);
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

/* Once a file's times have been asked for, the next write must renew them, which costs a commit
 * more than the look itself. */
ino_t state_dir_inode(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, 0, STATX_INO, &status) == 0 ? status.stx_ino : 0;
}

bool state_dir_database_is_live(int database)
{
    char version = 0;
    ssize_t size = pread(database, &version, 1, WRITE_VERSION_OFFSET);
    return size < 0 || version == 2;
}

static bool check_log_is_own(const char *state_dir, int database, GError **error)
{
    if (state_dir_database_is_live(database) || size_of(state_dir, STATE_DATABASE "-wal") <= 0)
        return true;
    return failure(error,
                   "%s/" STATE_DATABASE " has been replaced, and the write-ahead log of the "
                   "earlier database would damage it; delete " STATE_DATABASE
                   "-wal and " STATE_DATABASE "-shm",
                   state_dir);
}

/* It comes before SQLite, which would delete the log of an empty database and start afresh. */
static bool guard_database(const char *state_dir, GError **error)
{
    off_t bytes = size_of(state_dir, STATE_DATABASE);
    if (bytes > 0) {
        int database = state_dir_lock_database(state_dir, error);
        if (database >= 0 && check_log_is_own(state_dir, database, error))
            return true;
        descriptor_close(database);
        return false;
    }
    if (size_of(state_dir, STATE_WITNESS) >= 0 || size_of(state_dir, STATE_SPOOL "/boot") >= 0 ||
        size_of(state_dir, STATE_SLURM) >= 0)
        return failure(error,
                       "%s/" STATE_DATABASE " is %s, though a scheduler has run there. Copy a "
                       "backup to it or, to begin again with no jobs, history or balances, move "
                       "the whole directory away",
                       state_dir, bytes ? "missing" : "empty");
    return bytes < 0 ||
           failure(error,
                   "%s/" STATE_DATABASE " is empty, as a copy that failed leaves it. Copy a backup "
                   "to it or, to begin with no jobs, delete it",
                   state_dir);
}

int state_dir_lock(const char *state_dir, GError **error)
{
    if (!make_directory(state_dir, error))
        return -1;
    g_autofree char *path = g_build_filename(state_dir, STATE_LOCK, NULL);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (descriptor < 0) {
        (void)failure(error, "cannot open %s: %s", path, g_strerror(errno));
    } else if (!take_lock(descriptor, state_dir, error) || !guard_database(state_dir, error)) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

/* The lock that is in the way of one on the file's first byte, if any. */
static struct flock find_lock(const char *state_dir, const char *name)
{
    g_autofree char *path = g_build_filename(state_dir, name, NULL);
    g_auto(Descriptor) file = open(path, O_RDONLY | O_CLOEXEC);
    struct flock lock = {.l_type = F_WRLCK, .l_len = 1};
    return file >= 0 && fcntl(file, F_GETLK, &lock) == 0 ? lock : (struct flock){.l_type = F_UNLCK};
}

bool state_dir_is_locked(const char *state_dir)
{
    return find_lock(state_dir, STATE_LOCK).l_type != F_UNLCK ||
           find_lock(state_dir, STATE_DATABASE).l_type != F_UNLCK;
}

int state_dir_mark_standby(const char *state_dir, GError **error)
{
    if (!make_directory(state_dir, error))
        return -1;
    g_autofree char *path = g_build_filename(state_dir, STATE_STANDBY, NULL);
    int descriptor = open(path, O_RDONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (descriptor >= 0 && fcntl(descriptor, F_SETLK, &(struct flock){.l_type = F_RDLCK}) == 0)
        return descriptor;
    (void)failure(error, "cannot lock %s: %s", path, g_strerror(errno));
    descriptor_close(descriptor);
    return -1;
}

bool state_dir_has_standby(const char *state_dir)
{
    return find_lock(state_dir, STATE_STANDBY).l_type != F_UNLCK;
}

bool state_dir_mark_slurm(const char *state_dir, GError **error)
{
    g_autofree char *path = g_build_filename(state_dir, STATE_SLURM, NULL);
    const char *given = g_getenv("SLURM_CONF");
    g_autofree char *conf = given && *given ? g_canonicalize_filename(given, NULL) : g_strdup("");
    return (g_file_set_contents(path, conf, -1, NULL) && chmod(path, 0644) == 0) ||
           failure(error, "cannot write %s: %s", path, g_strerror(errno));
}

void state_dir_unmark(const char *state_dir)
{
    g_autofree char *path = g_build_filename(state_dir, STATE_SLURM, NULL);
    unlink(path);
}

char *state_dir_slurm_conf(const char *state_dir)
{
    g_autofree char *path = g_build_filename(state_dir, STATE_SLURM, NULL);
    char *conf = NULL;
    return access(path, F_OK) == 0 && g_file_get_contents(path, &conf, NULL, NULL) ? conf : NULL;
}
