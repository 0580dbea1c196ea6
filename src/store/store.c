#include "store/store.h"

#include "formats/json_wire.h"
#include "store/cluster.h"
#include "store/gathered_log.h"
#include "store/schema.h"
#include "store/scripts.h"

#include <sqlite3.h>
#include <string.h>

#define BUSY_TIMEOUT_MS 2000
#define AUTO_VACUUM_INCREMENTAL 2
/* So few would be needed again at once. */
#define SPARE_PAGES 16

struct store {
    sqlite3 *database;
    struct gathered_log *log; /* NULL unless it was opened to write */
    char *path;
    GHashTable *statements; /* by the address of their SQL */
    GError *failure;
    bool was_busy; /* at that failure */
    char *memo_text;
    json_t *memo;
    bool in_transaction;
    bool has_shown_damage;
};

struct rows {
    struct store *store;
    sqlite3_stmt *statement; /* NULL after a failure */
};

static bool succeeded(struct store *store, int code)
{
    if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return true;
    if (store->failure)
        return false;
    int cause = code == SQLITE_IOERR ? sqlite3_system_errno(store->database) : 0;
    store->was_busy = code == SQLITE_BUSY;
    bool is_damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    store->has_shown_damage |= is_damaged;
    return failure(&store->failure, "%s: %s%s", store->path,
                   cause ? g_strerror(cause) : sqlite3_errmsg(store->database),
                   is_damaged ? "; it is damaged, so put a backup in its place" : "");
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

/* The store may have failed. */
static struct store *try_to_connect(const char *path, const char *parameters, int flags)
{
    /* Its tally of memory takes a lock for each allocation. Only the first call counts. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    struct store *store = g_new0(struct store, 1);
    store->log = flags & SQLITE_OPEN_CREATE ? gathered_log_new() : NULL;
    store->path = g_strdup(path);
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement);
    g_autofree char *escaped = g_uri_escape_string(path, NULL, false);
    g_autofree char *uri = g_strconcat("file:", escaped, "?", parameters, NULL);
    flags |= SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI;
    const char *vfs = store->log ? gathered_log_vfs(store->log) : NULL;
    if (!succeeded(store, sqlite3_open_v2(uri, &store->database, flags, vfs)))
        return store;
    sqlite3_busy_timeout(store->database, BUSY_TIMEOUT_MS);
    /* The index of the log is then kept in memory, and not in a file that others share. */
    if (flags & SQLITE_OPEN_READONLY)
        store_script(store, "PRAGMA locking_mode = EXCLUSIVE");
    store_script(store, "PRAGMA user_version");
    return store;
}

static struct store *if_usable(struct store *store, GError **error)
{
    if (schema_is_supported(store, store->path, error))
        return store;
    store_close(store);
    return NULL;
}

static bool has_sibling(const char *path, const char *suffix)
{
    g_autofree char *sibling = g_strconcat(path, suffix, NULL);
    return g_file_test(sibling, G_FILE_TEST_EXISTS);
}

/* A read-only connection could not remove the write-ahead log's files when it is the last. */
struct store *store_open_to_read(const char *path, GError **error)
{
    struct store *store = try_to_connect(path, "", SQLITE_OPEN_READWRITE);
    if (!store->failure || store->was_busy)
        return if_usable(store, error);
    store_close(store);
    /* The files by which connections share the log cannot be made, so no scheduler has it open. */
    const char *parameters = has_sibling(path, "-wal") ? "vfs=unix-none" : "immutable=1";
    return if_usable(try_to_connect(path, parameters, SQLITE_OPEN_READONLY), error);
}

static bool can_shrink(struct store *store)
{
    return rows_take_integer(store_query(store, "PRAGMA auto_vacuum")) == AUTO_VACUUM_INCREMENTAL;
}

/* A database of release 0.1.0 has to be written anew for that. Without the room, it stays as it is
 * until the next start. */
static void allow_shrinking(struct store *store)
{
    if (!can_shrink(store))
        store_script(store, "PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
    store_check(store, NULL);
}

struct store *store_open(const char *path, GError **error)
{
    g_autoptr(Store) store =
        if_usable(try_to_connect(path, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE), error);
    if (!store)
        return NULL;
    /* A short job changes a row in twenty pages, so smaller ones make its commit quicker. */
    if (rows_take_integer(store_query(store, "PRAGMA page_count")) == 0)
        store_script(store, "PRAGMA page_size = 2048; PRAGMA auto_vacuum = INCREMENTAL");
    store_script(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                        "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 8388608");
    store_begin(store);
    schema_upgrade(store);
    if (!store_commit(store, error))
        return NULL;
    allow_shrinking(store);
    store_script(store, "PRAGMA temp_store = MEMORY");
    return store_check(store, error) ? g_steal_pointer(&store) : NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    g_hash_table_unref(store->statements);
    sqlite3_close(store->database);
    g_clear_error(&store->failure);
    gathered_log_free(store->log);
    store_remember_json(store, NULL, NULL);
    g_free(store->path);
    g_free(store);
}

const char *store_path(const struct store *store)
{
    return store->path;
}

void store_begin(struct store *store)
{
    store->in_transaction = true;
    store_run(store, "BEGIN");
}

bool store_has_uncommitted_writes(const struct store *store)
{
    return sqlite3_txn_state(store->database, NULL) == SQLITE_TXN_WRITE;
}

bool store_commit(struct store *store, GError **error)
{
    gathered_log_set_gathering(store->log, true);
    store_run(store, "COMMIT");
    gathered_log_set_gathering(store->log, false);
    if (!sqlite3_get_autocommit(store->database))
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    store->in_transaction = false;
    return store_check(store, error);
}

bool store_check(struct store *store, GError **error)
{
    if (!store->failure)
        return true;
    g_propagate_error(error, g_error_copy(store->failure));
    if (!store->in_transaction)
        g_clear_error(&store->failure);
    return false;
}

bool store_has_shown_damage(const struct store *store)
{
    return store->has_shown_damage;
}

static int bind_value(sqlite3_stmt *statement, int position, const struct sql_value *value)
{
    if (value->type == SQL_IS_TEXT)
        return sqlite3_bind_text(statement, position, value->text, -1, SQLITE_TRANSIENT);
    if (value->type == SQL_IS_REAL)
        return sqlite3_bind_double(statement, position, value->real);
    if (value->type == SQL_IS_TIME && value->integer == TIME_NONE)
        return sqlite3_bind_null(statement, position);
    return sqlite3_bind_int64(statement, position, value->integer);
}

static sqlite3_stmt *prepare(struct store *store, const char *sql, const struct sql_value *values)
{
    if (store->failure)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, sql);
    if (!statement) {
        if (!succeeded(store, sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL)))
            return NULL;
        g_hash_table_insert(store->statements, (void *)sql, statement);
    }
    for (int i = 0; values[i].type != SQL_END; i++)
        if (!succeeded(store, bind_value(statement, i + 1, &values[i])))
            return NULL;
    return statement;
}

void store_run_with(struct store *store, const char *sql, const struct sql_value *values)
{
    sqlite3_stmt *statement = prepare(store, sql, values);
    if (!statement)
        return;
    succeeded(store, sqlite3_step(statement));
    sqlite3_reset(statement);
}

struct rows *store_query_with(struct store *store, const char *sql, const struct sql_value *values)
{
    struct rows *rows = g_new(struct rows, 1);
    *rows = (struct rows){store, prepare(store, sql, values)};
    return rows;
}

void store_script(struct store *store, const char *sql)
{
    if (!store->failure)
        succeeded(store, sqlite3_exec(store->database, sql, NULL, NULL, NULL));
}

int64_t store_last_row_id(const struct store *store)
{
    return sqlite3_last_insert_rowid(store->database);
}

void store_remember_json(struct store *store, const char *text, json_t *json)
{
    g_free(store->memo_text);
    json_decref(store->memo);
    store->memo_text = g_strdup(text);
    store->memo = json_incref(json);
}

const json_t *store_parse_json(struct store *store, const char *text)
{
    if (g_strcmp0(text, store->memo_text) != 0) {
        g_autoptr(Json) json = text ? json_parse(text, strlen(text)) : NULL;
        store_remember_json(store, text, json);
    }
    return store->memo;
}

bool rows_next(struct rows *rows)
{
    if (rows->store->failure || !rows->statement)
        return false;
    int code = sqlite3_step(rows->statement);
    return succeeded(rows->store, code) && code == SQLITE_ROW;
}

void rows_free(struct rows *rows)
{
    if (rows)
        sqlite3_reset(rows->statement);
    g_free(rows);
}

int64_t rows_take_integer(struct rows *rows)
{
    int64_t value = rows_next(rows) ? rows_integer(rows, 0) : 0;
    rows_free(rows);
    return value;
}

GArray *rows_take_integers(struct rows *rows)
{
    GArray *values = g_array_new(false, false, sizeof(int64_t));
    while (rows_next(rows)) {
        int64_t value = rows_integer(rows, 0);
        g_array_append_val(values, value);
    }
    rows_free(rows);
    return values;
}

int64_t rows_integer(const struct rows *rows, int column)
{
    return sqlite3_column_int64(rows->statement, column);
}

int64_t rows_time(const struct rows *rows, int column)
{
    return rows_is_null(rows, column) ? TIME_NONE : rows_integer(rows, column);
}

double rows_real(const struct rows *rows, int column)
{
    return sqlite3_column_double(rows->statement, column);
}

const char *rows_text(const struct rows *rows, int column)
{
    return (const char *)sqlite3_column_text(rows->statement, column);
}

bool rows_is_null(const struct rows *rows, int column)
{
    return sqlite3_column_type(rows->statement, column) == SQLITE_NULL;
}

bool store_shrink(struct store *store, int64_t most_bytes)
{
    int64_t unused = rows_take_integer(store_query(store, "PRAGMA freelist_count"));
    if (unused <= SPARE_PAGES || !can_shrink(store))
        return true;
    int64_t page_bytes = rows_take_integer(store_query(store, "PRAGMA page_size"));
    int64_t pages = MIN(unused, most_bytes / MAX(page_bytes, 1));
    g_autofree char *sql =
        g_strdup_printf("PRAGMA incremental_vacuum(%" G_GINT64_FORMAT ")", pages);
    store_script(store, sql);
    return pages == unused;
}

bool store_empty_log(struct store *store)
{
    sqlite3_busy_timeout(store->database, 0);
    int code =
        sqlite3_wal_checkpoint_v2(store->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(store->database, BUSY_TIMEOUT_MS);
    return code == SQLITE_OK;
}

void store_disown(struct store *store)
{
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
}

/* The copy keeps its schema, as it may be the way back from an upgrade. */
bool store_copy(struct store *store, const char *copy_path, GError **error)
{
    store_run(store, "VACUUM INTO ?", SQL_TEXT(copy_path));
    if (!store_check(store, error)) {
        g_prefix_error(error, "cannot copy ");
        return false;
    }
    g_autoptr(Store) copy = if_usable(try_to_connect(copy_path, "", SQLITE_OPEN_READWRITE), error);
    if (!copy)
        return false;
    store_script(copy, "PRAGMA journal_mode = MEMORY; PRAGMA secure_delete = ON");
    store_begin(copy);
    settings_set_is_backup(copy, true);
    if (schema_is_current(copy)) {
        script_store_purge(copy, ANY_UID, TIME_NEVER, INT64_MAX);
        store_shrink(copy, INT64_MAX);
    }
    return store_commit(copy, error);
}
