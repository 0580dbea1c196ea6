#include "store/store.h"

#include "formats/json_wire.h"
#include "store/schema.h"

#include <sqlite3.h>
#include <string.h>

#define BUSY_TIMEOUT_MS 2000

struct store {
    sqlite3 *database;
    char *path;
    GHashTable *statements; /* by the address of their SQL */
    GError *failure;
    char *memo_text;
    json_t *memo;
    bool in_transaction;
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
    return failure(&store->failure, "%s: %s", store->path,
                   cause ? g_strerror(cause) : sqlite3_errmsg(store->database));
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

static struct store *connect_to(const char *path, int flags, GError **error)
{
    /* Its tally of memory takes a lock for each allocation. Only the first call counts. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    g_autoptr(Store) store = g_new0(struct store, 1);
    store->path = g_strdup(path);
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement);
    succeeded(store, sqlite3_open_v2(path, &store->database, flags | SQLITE_OPEN_NOMUTEX, NULL));
    if (!store_check(store, error))
        return NULL;
    sqlite3_busy_timeout(store->database, BUSY_TIMEOUT_MS);
    return schema_is_supported(store, path, error) ? g_steal_pointer(&store) : NULL;
}

/* A read-only connection could not remove the write-ahead log's files when it is the last. */
struct store *store_open_to_read(const char *path, GError **error)
{
    struct store *store = connect_to(path, SQLITE_OPEN_READWRITE, error);
    if (store)
        store_script(store, "PRAGMA query_only = ON");
    return store;
}

struct store *store_open(const char *path, GError **error)
{
    g_autoptr(Store) store = connect_to(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, error);
    if (!store)
        return NULL;
    store_script(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                        "PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 8388608");
    store_begin(store);
    schema_upgrade(store);
    return store_commit(store, error) ? g_steal_pointer(&store) : NULL;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    g_hash_table_unref(store->statements);
    sqlite3_close(store->database);
    g_clear_error(&store->failure);
    store_remember_json(store, NULL, NULL);
    g_free(store->path);
    g_free(store);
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
    store_run(store, "COMMIT");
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

bool store_copy(const char *path, const char *copy_path, GError **error)
{
    sqlite3 *source = NULL;
    char *sql = sqlite3_mprintf("VACUUM INTO %Q", copy_path);
    int code = sqlite3_open_v2(path, &source, SQLITE_OPEN_READONLY, NULL);
    if (code == SQLITE_OK) {
        sqlite3_busy_timeout(source, BUSY_TIMEOUT_MS);
        code = sqlite3_exec(source, sql, NULL, NULL, NULL);
    }
    bool copied =
        code == SQLITE_OK || failure(error, "cannot copy %s: %s", path, sqlite3_errmsg(source));
    sqlite3_free(sql);
    sqlite3_close(source);
    return copied;
}
