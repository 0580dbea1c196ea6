#include "daemon/state_watch.h"

#include "os/spawn.h"
#include "protocol/state_dir.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOG_MAX_BYTES (16 << 20)

struct watched_file {
    char *path;
    ino_t inode;
};

struct state_watch {
    struct watched_file database;
    struct watched_file write_ahead_log;
    int contents; /* of the database */
    char *socket_path;
    char *log_path;
};

static struct watched_file watched(const char *state_dir, const char *name)
{
    char *path = g_build_filename(state_dir, name, NULL);
    return (struct watched_file){path, state_dir_inode(path)};
}

static bool is_in_place(const struct watched_file *file)
{
    return state_dir_inode(file->path) == file->inode;
}

struct state_watch *state_watch_new(const char *state_dir)
{
    struct state_watch watch = {
        .database = watched(state_dir, STATE_DATABASE),
        .write_ahead_log = watched(state_dir, STATE_DATABASE "-wal"),
        .socket_path = g_build_filename(state_dir, STATE_SOCKET, NULL),
        .log_path = g_build_filename(state_dir, STATE_LOG, NULL),
    };
    watch.contents = open(watch.database.path, O_RDONLY | O_CLOEXEC);
    return g_memdup2(&watch, sizeof watch);
}

void state_watch_free(struct state_watch *watch)
{
    if (!watch)
        return;
    descriptor_close(watch->contents);
    g_free(watch->database.path);
    g_free(watch->write_ahead_log.path);
    g_free(watch->socket_path);
    g_free(watch->log_path);
    g_free(watch);
}

static bool give_up(const char *path, const char *what, const char *rest, GError **error)
{
    return failure(error, "%s was %s, so the scheduler stops, and running jobs go on; %s", path,
                   what, rest);
}

static bool rescue(const char *path, struct store *store, GError **error)
{
    g_autofree char *copy = g_strconcat(path, ".rescued", NULL);
    g_autofree char *whereabouts = g_strconcat("what it had is in ", copy, NULL);
    unlink(copy);
    return give_up(path, "removed or replaced",
                   store_copy(store, copy, NULL) ? whereabouts : "put a backup there", error);
}

bool state_watch_check_database(const struct state_watch *watch, struct store *store,
                                GError **error)
{
    if (!is_in_place(&watch->database))
        return rescue(watch->database.path, store, error);
    if (watch->contents >= 0 && !state_dir_database_is_live(watch->contents)) {
        store_disown(store);
        return give_up(watch->database.path, "overwritten", "start it again on a backup", error);
    }
    if (is_in_place(&watch->write_ahead_log))
        return true;
    return give_up(watch->write_ahead_log.path, "removed",
                   store_empty_log(store) ? "nothing is lost, so start it again"
                                          : "its last changes may be lost",
                   error);
}

bool state_watch_has_socket(const struct state_watch *watch)
{
    return state_dir_inode(watch->socket_path) != 0;
}

void state_watch_turn_log(struct state_watch *watch)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) != 0 || status.st_size < LOG_MAX_BYTES ||
        status.st_ino != state_dir_inode(watch->log_path))
        return;
    g_autofree char *earlier = g_strconcat(watch->log_path, ".1", NULL);
    if (rename(watch->log_path, earlier) != 0)
        return;
    g_auto(Descriptor) log =
        open(watch->log_path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0 || dup2(log, STDERR_FILENO) < 0)
        (void)rename(earlier, watch->log_path);
}
