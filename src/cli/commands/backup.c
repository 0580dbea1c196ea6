#include "cli/client.h"
#include "cli/command.h"
#include "protocol/state_dir.h"
#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* The caller reads and writes with their own rights; the scheduler takes no part. */
static bool back_up(const char *state_dir, const char *target, GError **error)
{
    g_autofree char *database = g_build_filename(state_dir, STATE_DATABASE, NULL);
    if (access(database, R_OK) != 0)
        return failure(error, "cannot read %s: %s%s", database, g_strerror(errno),
                       errno == EACCES ? "; only the scheduler's owner may back it up" : "");
    if (!check_target(state_dir, target, error))
        return false;
    /* An earlier backup is replaced only by a whole one. */
    g_autofree char *draft = g_strconcat(target, ".XXXXXX", NULL);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return failure(error, "cannot write %s: %s", target, g_strerror(errno));
    g_autoptr(Store) store = store_open_to_read(database, error);
    bool is_done = store && store_copy(store, draft, error);
    if (is_done && (fsync(file) != 0 || rename(draft, target) != 0))
        is_done = failure(error, "cannot write %s: %s", target, g_strerror(errno));
    close(file);
    if (!is_done)
        unlink(draft);
    return is_done;
}

static int run(int argc, char **argv)
{
    g_autofree char *state = NULL;
    const GOptionEntry entries[] = {STATE_OPTION(&state), {0}};
    g_autoptr(GError) error = NULL;
    if (!command_parse(&command_backup, entries, &argc, &argv, &error))
        return command_report(error);
    if (argc != 2) {
        command_warn("name the file to write, as in `mete backup copy.db`");
        return ERROR_USAGE;
    }
    g_autofree char *state_dir = state_dir_find(state);
    g_autofree char *target = g_canonicalize_filename(argv[1], NULL);
    return back_up(state_dir, target, &error) ? 0 : command_report(error);
}

const struct command command_backup = {
    .name = "backup",
    .help_section = FOR_OPERATORS,
    .operands = "FILE",
    .summary = "Copy the database, also while the scheduler runs",
    .example = "mete backup /backups/mete-monday.db",
    .run = run,
};
