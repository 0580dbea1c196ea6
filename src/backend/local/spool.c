#include "backend/local/spool.h"

#include "backend/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct spool {
    char *directory;
    char *boot_file;
    char *boot_id;
    bool saw_reboot;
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

    g_autofree char *last_boot = NULL;
    g_file_get_contents(spool->boot_file, &last_boot, NULL, NULL);
    spool->saw_reboot = g_strcmp0(last_boot, spool->boot_id) != 0;
    return spool;
}

void spool_free(struct spool *spool)
{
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

void spool_settle_boot(struct spool *spool)
{
    if (spool->saw_reboot && !spool->loss_unrecorded)
        g_file_set_contents_full(spool->boot_file, spool->boot_id, -1,
                                 G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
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

static bool add_script(const struct spool *spool, struct run_id id, const struct run_plan *plan,
                       const char *script)
{
    g_auto(Descriptor) file = spool_open_file(spool, id, "script", O_WRONLY | O_CREAT | O_EXCL);
    return file >= 0 && write_all(file, script, strlen(script)) && fchmod(file, 0500) == 0 &&
           (plan->uid == geteuid() || fchown(file, plan->uid, plan->gid) == 0);
}

bool spool_add(const struct spool *spool, struct run_id id, const struct run_plan *plan,
               const char *script, GError **error)
{
    g_autofree char *fifo = spool_path(spool, id, "fifo");
    g_auto(Descriptor) record = spool_open_file(spool, id, "record", O_WRONLY | O_CREAT | O_EXCL);
    if (record >= 0 && record_create(record, plan) && mkfifo(fifo, 0600) == 0 &&
        (!script || add_script(spool, id, plan, script)))
        return true;
    (void)failure(error, "cannot write in %s: %s", spool->directory, g_strerror(errno));
    if (record >= 0)
        spool_remove(spool, id);
    return false;
}

void spool_add_lost(struct spool *spool, struct run_id id)
{
    struct run_plan plan = {.mark = "", .boot_id = "earlier", .user = "", .grant = {"", ""}};
    g_auto(Descriptor) record = spool_open_file(spool, id, "record", O_WRONLY | O_CREAT | O_TRUNC);
    spool->loss_unrecorded |= record < 0 || !record_create(record, &plan) || fsync(record) != 0;
}

void spool_remove(const struct spool *spool, struct run_id id)
{
    static const char *const kinds[] = {"script", "fifo", "record"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *path = spool_path(spool, id, kinds[i]);
        unlink(path);
    }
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
