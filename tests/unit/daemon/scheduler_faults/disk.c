#include "disk.h"

#include <glib.h>
#include <sqlite3.h>
#include <string.h>

/* Small pages make a commit cheap. */
#define PAGE_SIZE_PRAGMA "PRAGMA page_size = 1024"

enum file_role {
    DATABASE,
    LOG,
    JOURNAL,
    ROLE_COUNT
};

struct stored_file {
    GByteArray *written;
    GByteArray *synced;
    GByteArray *backup;
    size_t changed_from; /* the two agree before this */
};

struct open_file {
    sqlite3_file base;
    struct stored_file *stored;
    GPtrArray *shared_memory; /* the log's index, which ends with the connection */
};

/* SQLite's callbacks carry no context. */
static struct {
    sqlite3_vfs vfs;
    struct disk_faults *faults;
    struct stored_file files[ROLE_COUNT];
    GByteArray *snapshot;
} disk;

/* True at the operation that is to fail. */
static bool runs_out(int32_t *left)
{
    return *left >= 0 && (*left)-- == 0;
}

static void copy_from(GByteArray *to, const GByteArray *from, size_t offset)
{
    g_byte_array_set_size(to, (guint)offset);
    if (offset < from->len)
        g_byte_array_append(to, from->data + offset, from->len - (guint)offset);
}

static struct stored_file *stored_of(sqlite3_file *file)
{
    return ((struct open_file *)file)->stored;
}

static struct stored_file *stored_at(const char *path)
{
    if (g_str_has_suffix(path, "-wal"))
        return &disk.files[LOG];
    return &disk.files[g_str_has_suffix(path, "-journal") ? JOURNAL : DATABASE];
}

static int file_close(sqlite3_file *file)
{
    g_ptr_array_unref(((struct open_file *)file)->shared_memory);
    return SQLITE_OK;
}

static int file_read(sqlite3_file *file, void *buffer, int count, sqlite3_int64 offset)
{
    const GByteArray *bytes = stored_of(file)->written;
    size_t there = (size_t)CLAMP(bytes->len - offset, 0, count);
    if (there > 0)
        memcpy(buffer, bytes->data + offset, there);
    memset((char *)buffer + there, 0, (size_t)count - there);
    return there < (size_t)count ? SQLITE_IOERR_SHORT_READ : SQLITE_OK;
}

static int file_write(sqlite3_file *file, const void *buffer, int count, sqlite3_int64 offset)
{
    struct stored_file *stored = stored_of(file);
    int32_t *writes_left = &disk.faults->writes_left;
    if (*writes_left == 0)
        return SQLITE_FULL;
    bool is_torn = *writes_left > 0 && --*writes_left == 0;
    guint old_length = stored->written->len;
    guint end = (guint)offset + (guint)(is_torn ? count / 2 : count);
    if (end > old_length)
        memset(g_byte_array_set_size(stored->written, end)->data + old_length, 0, end - old_length);
    memcpy(stored->written->data + offset, buffer, end - (size_t)offset);
    stored->changed_from = MIN(stored->changed_from, (size_t)offset);
    return is_torn ? SQLITE_FULL : SQLITE_OK;
}

static int file_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    struct stored_file *stored = stored_of(file);
    g_byte_array_set_size(stored->written, MIN(stored->written->len, (guint)size));
    stored->changed_from = MIN(stored->changed_from, (size_t)size);
    return SQLITE_OK;
}

static int file_sync(sqlite3_file *file, int flags G_GNUC_UNUSED)
{
    struct stored_file *stored = stored_of(file);
    if (runs_out(&disk.faults->syncs_left))
        return SQLITE_IOERR_FSYNC;
    copy_from(stored->synced, stored->written, stored->changed_from);
    stored->changed_from = stored->written->len;
    return SQLITE_OK;
}

static int file_size(sqlite3_file *file, sqlite3_int64 *size)
{
    *size = stored_of(file)->written->len;
    return SQLITE_OK;
}

static int map_shared_memory(sqlite3_file *file, int region, int size, int extends G_GNUC_UNUSED,
                             void volatile **memory)
{
    GPtrArray *regions = ((struct open_file *)file)->shared_memory;
    while (regions->len <= (guint)region)
        g_ptr_array_add(regions, g_malloc0((size_t)size));
    *memory = regions->pdata[region];
    return SQLITE_OK;
}

/* With one connection at a time there is nothing to lock. */
static int do_nothing(sqlite3_file *file G_GNUC_UNUSED, int how G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int lock_shared_memory(sqlite3_file *file, int first G_GNUC_UNUSED, int count G_GNUC_UNUSED,
                              int how)
{
    return do_nothing(file, how);
}

static int is_locked(sqlite3_file *file G_GNUC_UNUSED, int *answer)
{
    *answer = false;
    return SQLITE_OK;
}

static void order_memory(sqlite3_file *file G_GNUC_UNUSED)
{
}

static int control(sqlite3_file *file G_GNUC_UNUSED, int what G_GNUC_UNUSED,
                   void *argument G_GNUC_UNUSED)
{
    return SQLITE_NOTFOUND;
}

static int characteristics(sqlite3_file *file G_GNUC_UNUSED)
{
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE; /* as SQLite takes real disks to be */
}

static const sqlite3_io_methods file_methods = {
    .iVersion = 2,
    .xClose = file_close,
    .xRead = file_read,
    .xWrite = file_write,
    .xTruncate = file_truncate,
    .xSync = file_sync,
    .xFileSize = file_size,
    .xLock = do_nothing,
    .xUnlock = do_nothing,
    .xCheckReservedLock = is_locked,
    .xFileControl = control,
    .xDeviceCharacteristics = characteristics,
    .xShmMap = map_shared_memory,
    .xShmLock = lock_shared_memory,
    .xShmBarrier = order_memory,
    .xShmUnmap = do_nothing,
};

static int open_path(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *path, sqlite3_file *file,
                     int flags, int *flags_granted)
{
    *(struct open_file *)file = (struct open_file){
        {&file_methods}, stored_at(path), g_ptr_array_new_with_free_func(g_free)};
    if (flags_granted)
        *flags_granted = flags;
    return SQLITE_OK;
}

static void erase(struct stored_file *stored)
{
    g_byte_array_set_size(stored->written, 0);
    g_byte_array_set_size(stored->synced, 0);
    stored->changed_from = 0;
}

static int delete_path(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *path, int syncs G_GNUC_UNUSED)
{
    erase(stored_at(path));
    return SQLITE_OK;
}

static int path_exists(sqlite3_vfs *vfs G_GNUC_UNUSED, const char *path, int how G_GNUC_UNUSED,
                       int *answer)
{
    *answer = stored_at(path)->written->len > 0;
    return SQLITE_OK;
}

static int on_statement(unsigned why G_GNUC_UNUSED, void *database, void *statement G_GNUC_UNUSED,
                        void *text G_GNUC_UNUSED)
{
    if (runs_out(&disk.faults->statements_left))
        sqlite3_interrupt(database);
    return 0;
}

static int on_connection(sqlite3 *database, char **message, const void *routines G_GNUC_UNUSED)
{
    int code =
        disk.snapshot ? SQLITE_OK : sqlite3_exec(database, PAGE_SIZE_PRAGMA, NULL, NULL, message);
    sqlite3_trace_v2(database, SQLITE_TRACE_STMT, on_statement, database);
    return code;
}

void disk_install(struct disk_faults *faults)
{
    disk.faults = faults;
    sqlite3_config(SQLITE_CONFIG_SINGLETHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    for (enum file_role role = 0; role < ROLE_COUNT; role++)
        disk.files[role] =
            (struct stored_file){g_byte_array_new(), g_byte_array_new(), g_byte_array_new()};
    disk.vfs = *sqlite3_vfs_find(NULL);
    disk.vfs.zName = "simulated";
    disk.vfs.szOsFile = sizeof(struct open_file);
    disk.vfs.xOpen = open_path;
    disk.vfs.xDelete = delete_path;
    disk.vfs.xAccess = path_exists;
    sqlite3_vfs_register(&disk.vfs, true);
    sqlite3_auto_extension((void (*)(void))on_connection);
}

void disk_uninstall(void)
{
    sqlite3_reset_auto_extension();
    sqlite3_vfs_unregister(&disk.vfs);
    for (enum file_role role = 0; role < ROLE_COUNT; role++) {
        g_byte_array_unref(disk.files[role].written);
        g_byte_array_unref(disk.files[role].synced);
        g_byte_array_unref(disk.files[role].backup);
    }
    g_clear_pointer(&disk.snapshot, g_byte_array_unref);
}

void disk_cut_power(void)
{
    for (struct stored_file *stored = disk.files; stored < disk.files + ROLE_COUNT; stored++) {
        copy_from(stored->written, stored->synced, stored->changed_from);
        stored->changed_from = stored->written->len;
    }
}

void disk_back_up(void)
{
    for (struct stored_file *stored = disk.files; stored < disk.files + ROLE_COUNT; stored++)
        copy_from(stored->backup, stored->written, 0);
}

void disk_put_backup_back(void)
{
    for (struct stored_file *stored = disk.files; stored < disk.files + ROLE_COUNT; stored++) {
        erase(stored);
        copy_from(stored->synced, stored->backup, 0);
    }
    disk_cut_power();
}

void disk_take_snapshot(void)
{
    disk.snapshot = g_byte_array_new();
    copy_from(disk.snapshot, disk.files[DATABASE].written, 0);
}

void disk_return_to_snapshot(void)
{
    for (enum file_role role = 0; role < ROLE_COUNT; role++)
        erase(&disk.files[role]);
    copy_from(disk.files[DATABASE].synced, disk.snapshot, 0);
    disk_cut_power();
}
