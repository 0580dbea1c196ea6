/* The scheduler's SQLite database: statements and transactions.
 *
 * Failures are sticky. After the first one, statements do nothing and queries give no rows, until
 * store_commit or store_check reports it. So a transaction is checked once, at its end. */
#pragma once

#include "base/duration.h"
#include "formats/json.h"

typedef struct store Store;
typedef struct rows Rows;

/* Opens the file, creating it if need be, and brings its schema up to date. */
struct store *store_open(const char *path, GError **error);
/* Opens a database that exists, as it is, also beside a running scheduler or on a disk that cannot
 * be written. */
struct store *store_open_to_read(const char *path, GError **error);
void store_close(struct store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

const char *store_path(const struct store *store);

void store_begin(struct store *store);
bool store_has_uncommitted_writes(const struct store *store);
/* True once the transaction is on disk. Otherwise it has been rolled back. */
bool store_commit(struct store *store, GError **error);
/* Reports a failure since the last report. Inside a transaction it stands until the commit. */
bool store_check(struct store *store, GError **error);

struct sql_value {
    enum {
        SQL_END,
        SQL_IS_INTEGER,
        SQL_IS_TIME,
        SQL_IS_REAL,
        SQL_IS_TEXT,
    } type;
    union {
        int64_t integer;
        double real;
        const char *text;
    };
};

/* Values for a statement's `?`s. NULL text and TIME_NONE are stored as NULL. */
#define SQL_INTEGER(value) ((struct sql_value){SQL_IS_INTEGER, .integer = (value)})
#define SQL_TIME(value) ((struct sql_value){SQL_IS_TIME, .integer = (value)})
#define SQL_REAL(value) ((struct sql_value){SQL_IS_REAL, .real = (value)})
#define SQL_TEXT(value) ((struct sql_value){SQL_IS_TEXT, .text = (value)})

/* `store_run(store, "UPDATE t SET a = ? WHERE b = ?", SQL_TEXT(a), SQL_INTEGER(b))`. The SQL must
 * be a constant: it is prepared once. */
#define store_run(store, ...) STORE_CALL(store_run_with, store, __VA_ARGS__, {SQL_END})
#define store_query(store, ...) STORE_CALL(store_query_with, store, __VA_ARGS__, {SQL_END})
#define STORE_CALL(function, store, sql, ...)                                                      \
    function(store, "" sql, (const struct sql_value[]){__VA_ARGS__})

void store_run_with(struct store *store, const char *sql, const struct sql_value *values);
/* Never NULL. Free the rows before the same statement is used again. */
struct rows *store_query_with(struct store *store, const char *sql, const struct sql_value *values);
/* Several statements with no values. */
void store_script(struct store *store, const char *sql);
int64_t store_last_row_id(const struct store *store);

/* Parses a long text unless it is the one last parsed or remembered, as a job's environment mostly
 * is. The result, NULL if it is not JSON, is borrowed until the next of these calls. */
const json_t *store_parse_json(struct store *store, const char *text);
void store_remember_json(struct store *store, const char *text, json_t *json);

bool rows_next(struct rows *rows);
void rows_free(struct rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

/* These free the rows, and give the first column of the first row (or 0), or of all as int64_t. */
int64_t rows_take_integer(struct rows *rows);
GArray *rows_take_integers(struct rows *rows);

/* Columns count from 0. NULL reads as 0, TIME_NONE or NULL. Text is borrowed until the next row. */
int64_t rows_integer(const struct rows *rows, int column);
int64_t rows_time(const struct rows *rows, int column);
double rows_real(const struct rows *rows, int column);
const char *rows_text(const struct rows *rows, int column);
bool rows_is_null(const struct rows *rows, int column);

/* True once any statement has found the file to be corrupt. */
bool store_has_shown_damage(const struct store *store);

/* Gives up to so many unused bytes back to the file system. False if more are left. */
bool store_shrink(struct store *store, int64_t most_bytes);
/* Outside a transaction: empties the write-ahead log, which still has what was deleted. False if
 * somebody is reading it. */
bool store_empty_log(struct store *store);
/* For a file that somebody has overwritten: closing it will then write nothing into it. */
void store_disown(struct store *store);

/* Writes a consistent copy to a file that is empty or new, also while a scheduler writes. The copy
 * is marked as a backup, and has no script or environment of a job that has ended. */
bool store_copy(struct store *store, const char *copy_path, GError **error);
