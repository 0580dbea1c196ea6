#include "daemon/drivers/direct/local/spool.h"

#include "daemon/drivers/direct/local/shepherd_main.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPARE_PREFIX "spare-"

struct spare {
    struct run_id run; /* whose names the files still have; 0 once they are numbered */
    bool has_script;
    uid_t uid; /* who may still have the script open */
};

/* The record is last, as it tells that the others may be there. */
static const char *const kinds[] = {"script", "fifo", "record"};

struct spool {
    GArray *spares; /* struct spare, by number */
    char *directory;
    char *boot_file;
    char *boot_id;
    bool saw_reboot;
    bool names_this_boot;
    bool loss_unrecorded;
};

struct spool *spool_open(const char *state_directory, GError **error)
{
    g_autofree char *directory = g_build_filename(state_directory, "spool", NULL);
    /* Jobs pass through it to their scripts, but cannot list it. */
    if ((mkdir(directory, 0711) != 0 && errno != EEXIST) || chmod(directory, 0711) != 0) {
        (void)failure(error, "cannot create %s: %s", directory, g_strerror(errno));
        return NULL;
    }
    struct spool *spool = g_new0(struct spool, 1);
    spool->boot_file = g_build_filename(directory, "boot", NULL);
    spool->directory = g_steal_pointer(&directory);
    spool->boot_id = boot_id_read();
    spool->spares = g_array_new(FALSE, FALSE, sizeof(struct spare));
    spool_drop_spares(spool);

    g_autofree char *last_boot = NULL;
    g_file_get_contents(spool->boot_file, &last_boot, NULL, NULL);
    spool->names_this_boot = g_strcmp0(last_boot, spool->boot_id) == 0;
    spool->saw_reboot = last_boot && !spool->names_this_boot;
    return spool;
}

void spool_free(struct spool *spool)
{
    spool_drop_spares(spool);
    g_array_unref(spool->spares);
    g_free(spool->directory);
    g_free(spool->boot_file);
    g_free(spool->boot_id);
    g_free(spool);
}

const char *spool_boot_id(const struct spool *spool)
{
    return spool->boot_id;
}

bool spool_saw_reboot(const struct spool *spool)
{
    return spool->saw_reboot;
}

bool spool_is_blank(const struct spool *spool)
{
    return !spool->saw_reboot && !spool->names_this_boot;
}

void spool_settle_boot(struct spool *spool)
{
    if (!spool->names_this_boot && !spool->loss_unrecorded)
        g_file_set_contents_full(spool->boot_file, spool->boot_id, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600,
                                 NULL);
    spool->saw_reboot = false;
}

char *spool_path(const struct spool *spool, struct run_id id, const char *kind)
{
    return g_strdup_printf("%s/%" PRId64 ".%d.%s", spool->directory, id.job_id, id.number, kind);
}

int spool_open_file(const struct spool *spool, struct run_id id, const char *kind, int flags)
{
    g_autofree char *path = spool_path(spool, id, kind);
    return open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

int spool_recover_file(const struct spool *spool, struct run_id id, const char *kind, int flags)
{
    int file = spool_open_file(spool, id, kind, flags);
    if (file >= 0 || errno != ENOENT || spool->saw_reboot)
        return file;
    g_autofree char *directory = realpath(spool->directory, NULL);
    g_autofree char *path = spool_path(spool, id, kind);
    g_autofree char *true_path = g_strconcat(directory, strrchr(path, '/'), NULL);
    return directory ? process_reopen_deleted(SHEPHERD_PROCESS_NAME, true_path, flags) : -1;
}

static char *spare_path(const struct spool *spool, guint number, const char *kind)
{
    struct run_id run = g_array_index(spool->spares, struct spare, number).run;
    return run.job_id ? spool_path(spool, run, kind)
                      : g_strdup_printf("%s/" SPARE_PREFIX "%u.%s", spool->directory, number, kind);
}

static void remove_file(const struct spool *spool, struct run_id id, const char *kind)
{
    g_autofree char *path = spool_path(spool, id, kind);
    unlink(path);
}

void spool_set_aside(struct spool *spool, struct run_id id, const struct run_plan *plan,
                     bool has_nodes)
{
    if (has_nodes)
        remove_file(spool, id, "nodes");
    struct spare spare = {id, plan->has_script, plan->uid};
    g_array_append_val(spool->spares, spare);
}

static void number_spare(struct spool *spool, guint number)
{
    struct spare *spare = &g_array_index(spool->spares, struct spare, number);
    struct run_id run = spare->run;
    spare->run = (struct run_id){0};
    for (size_t i = spare->has_script ? 0 : 1; run.job_id && i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *from = spool_path(spool, run, kinds[i]);
        g_autofree char *to = spare_path(spool, number, kinds[i]);
        if (rename(from, to) != 0)
            unlink(from);
    }
}

void spool_number_spares(struct spool *spool)
{
    for (guint i = 0; i < spool->spares->len; i++)
        number_spare(spool, i);
}

void spool_drop_spares(struct spool *spool)
{
    spool_number_spares(spool);
    g_autoptr(GDir) listing = g_dir_open(spool->directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(spool->directory, name, NULL);
        if (g_str_has_prefix(name, SPARE_PREFIX))
            unlink(path);
    }
    g_array_set_size(spool->spares, 0);
}

/* Its owner may have given the script a second name, and would not expect it to change. */
static bool reopen_script(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_nlink == 1 && chmod(path, 0600) == 0;
}

/* Gives the run whichever of the newest spare's files it can use. True if it has all of them. */
static bool take_spare(struct spool *spool, struct run_id id, const struct run_plan *plan)
{
    bool has_all = true;
    guint number = spool->spares->len - 1;
    struct spare spare = g_array_index(spool->spares, struct spare, number);
    for (size_t i = spare.has_script ? 0 : 1; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *from = spare_path(spool, number, kinds[i]);
        g_autofree char *to = spool_path(spool, id, kinds[i]);
        bool suits = i > 0 || (plan->has_script && plan->uid == spare.uid && reopen_script(from));
        if (suits && rename(from, to) == 0)
            continue;
        unlink(from);
        has_all = false;
    }
    g_array_set_size(spool->spares, number);
    return has_all;
}

static bool add_for_user(const struct spool *spool, struct run_id id, const struct run_plan *plan,
                         const char *kind, const char *text)
{
    g_auto(Descriptor) file = spool_open_file(spool, id, kind, O_WRONLY | O_CREAT);
    return file >= 0 && write_all(file, text, strlen(text)) &&
           ftruncate(file, (off_t)strlen(text)) == 0 && fchmod(file, 0500) == 0 &&
           (plan->uid == geteuid() || fchown(file, plan->uid, plan->gid) == 0);
}

bool spool_add(struct spool *spool, struct run_id id, const struct run_plan *plan,
               const char *script, GError **error)
{
    bool has_spare = spool->spares->len > 0 && take_spare(spool, id, plan);
    if (!has_spare && mkdir(spool->directory, 0711) == 0)
        chmod(spool->directory, 0711);
    g_autofree char *fifo = spool_path(spool, id, "fifo");
    g_auto(Descriptor) record = spool_open_file(spool, id, "record", O_WRONLY | O_CREAT);
    if (record >= 0 && record_create(record, id, plan) &&
        (has_spare || mkfifo(fifo, 0600) == 0 || errno == EEXIST) &&
        (!script || add_for_user(spool, id, plan, "script", script)))
        return true;
    (void)failure(error, "cannot write in %s: %s", spool->directory, g_strerror(errno));
    spool_remove(spool, id);
    return false;
}

bool spool_add_nodes(const struct spool *spool, struct run_id id, const struct run_plan *plan,
                     const char *text, GError **error)
{
    return add_for_user(spool, id, plan, "nodes", text) ||
           failure(error, "cannot write in %s: %s", spool->directory, g_strerror(errno));
}

void spool_add_lost(struct spool *spool, struct run_id id)
{
    struct run_plan plan = {.mark = "", .boot_id = "earlier", .user = "", .grant = {"", ""}};
    g_auto(Descriptor) record = spool_open_file(spool, id, "record", O_WRONLY | O_CREAT | O_TRUNC);
    spool->loss_unrecorded |= record < 0 || !record_create(record, id, &plan) || fsync(record) != 0;
}

void spool_remove(const struct spool *spool, struct run_id id)
{
    remove_file(spool, id, "nodes");
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        remove_file(spool, id, kinds[i]);
}

GArray *spool_list(const struct spool *spool)
{
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(struct run_id));
    g_autoptr(GDir) listing = g_dir_open(spool->directory, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        char *rest = NULL;
        struct run_id id = {g_ascii_strtoll(name, &rest, 10)};
        if (rest == name || *rest != '.')
            continue;
        id.number = (int32_t)g_ascii_strtoll(rest + 1, NULL, 10);
        g_array_append_val(ids, id);
    }
    return ids;
}
