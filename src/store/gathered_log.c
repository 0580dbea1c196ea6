#include "store/gathered_log.h"

#include <glib.h>
#include <sqlite3.h>
#include <string.h>

/* The most that SQLite itself writes in one call, and so asks of a file system. */
#define GATHERED_BYTES 65536

struct gathered_log {
    sqlite3_io_methods methods; /* first, so that the log's `pMethods` leads here */
    const sqlite3_io_methods *methods_below;
    sqlite3_vfs vfs;
    sqlite3_vfs *vfs_below;
    bool gathers;
    sqlite3_int64 offset;
    int length;
    char bytes[GATHERED_BYTES];
};

static struct gathered_log *log_of(const sqlite3_file *file)
{
    return (struct gathered_log *)file->pMethods;
}

static int flush(sqlite3_file *file)
{
    struct gathered_log *log = log_of(file);
    int length = log->length;
    log->length = 0;
    return length ? log->methods_below->xWrite(file, log->bytes, length, log->offset) : SQLITE_OK;
}

static int write_log(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset)
{
    struct gathered_log *log = log_of(file);
    if (!log->gathers)
        return log->methods_below->xWrite(file, bytes, length, offset);
    g_assert(length <= GATHERED_BYTES);
    bool follows = offset == log->offset + log->length && log->length + length <= GATHERED_BYTES;
    int code = follows ? SQLITE_OK : flush(file);
    if (code != SQLITE_OK)
        return code;
    log->offset = offset - log->length;
    memcpy(log->bytes + log->length, bytes, length);
    log->length += length;
    return SQLITE_OK;
}

static int read_log(sqlite3_file *file, void *bytes, int length, sqlite3_int64 offset)
{
    int code = flush(file);
    return code != SQLITE_OK ? code
                             : log_of(file)->methods_below->xRead(file, bytes, length, offset);
}

/* On some devices SQLite pads the log after a commit's sync. */
static int sync_log(sqlite3_file *file, int flags)
{
    log_of(file)->gathers = false;
    int code = flush(file);
    return code != SQLITE_OK ? code : log_of(file)->methods_below->xSync(file, flags);
}

static int open_file(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags,
                     int *flags_given)
{
    struct gathered_log *log = vfs->pAppData;
    int code = log->vfs_below->xOpen(log->vfs_below, path, file, flags, flags_given);
    if (code != SQLITE_OK || !(flags & SQLITE_OPEN_WAL))
        return code;
    log->methods_below = file->pMethods;
    log->methods = *file->pMethods;
    log->methods.xWrite = write_log;
    log->methods.xRead = read_log;
    log->methods.xSync = sync_log;
    file->pMethods = &log->methods;
    return SQLITE_OK;
}

struct gathered_log *gathered_log_new(void)
{
    struct gathered_log *log = g_new0(struct gathered_log, 1);
    log->vfs_below = sqlite3_vfs_find(NULL);
    log->vfs = *log->vfs_below;
    log->vfs.zName = g_strdup_printf("gathered-%p", (void *)log);
    log->vfs.pAppData = log;
    log->vfs.xOpen = open_file;
    sqlite3_vfs_register(&log->vfs, false);
    return log;
}

const char *gathered_log_vfs(const struct gathered_log *log)
{
    return log->vfs.zName;
}

void gathered_log_set_gathering(struct gathered_log *log, bool gathers)
{
    if (!log)
        return;
    log->gathers = gathers;
    log->length = 0;
}

void gathered_log_free(struct gathered_log *log)
{
    if (!log)
        return;
    sqlite3_vfs_unregister(&log->vfs);
    g_free((char *)log->vfs.zName);
    g_free(log);
}
