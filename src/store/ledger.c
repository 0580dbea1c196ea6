/* Writing the ledger, and restoring a bank from it. */
#include "store/ledger.h"

#define LOW_BALANCE_DIVISOR 10

/* INSERT OR REPLACE deletes without firing a DELETE trigger, so it has one of its own. */
#define APPEND_ONLY(table, same_row)                                                               \
    NO_UPDATE(table)                                                                               \
    "CREATE TRIGGER " table "_no_delete BEFORE DELETE ON " table REFUSAL "CREATE TRIGGER " table   \
    "_no_replace BEFORE INSERT ON " table " WHEN EXISTS (SELECT 1 FROM " table " WHERE " same_row  \
    ")" REFUSAL
#define NO_UPDATE(table) "CREATE TRIGGER " table "_no_update BEFORE UPDATE ON " table REFUSAL
#define REFUSAL " BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END;"

void ledger_create_tables(struct store *store)
{
    store_script(store,
                 "CREATE TABLE ledger_entries (id INTEGER PRIMARY KEY, time_s INTEGER NOT NULL,"
                 "  kind TEXT NOT NULL, amount INTEGER NOT NULL, actor TEXT, key TEXT, terms TEXT,"
                 "  note TEXT, currency TEXT, money_per_unit REAL, job_id INTEGER NOT NULL,"
                 "  run_number INTEGER NOT NULL, user TEXT, account TEXT, subject TEXT,"
                 "  start_s INTEGER, end_s INTEGER);"
                 "CREATE UNIQUE INDEX ledger_keys ON ledger_entries (key) WHERE key IS NOT NULL;"
                 "CREATE INDEX ledger_by_time ON ledger_entries (time_s);"
                 "CREATE INDEX ledger_by_job ON ledger_entries (job_id, run_number);"
                 "CREATE INDEX ledger_by_user ON ledger_entries (user) WHERE user IS NOT NULL;"
                 "CREATE INDEX ledger_openings ON ledger_entries (account) WHERE kind = 'opening'");
    store_script(store,
                 "CREATE TABLE ledger_postings (entry_id INTEGER NOT NULL,"
                 "  position INTEGER NOT NULL, account TEXT NOT NULL, book TEXT NOT NULL,"
                 "  from_s INTEGER NOT NULL, until_s INTEGER NOT NULL, amount INTEGER NOT NULL,"
                 "  PRIMARY KEY (entry_id, position)) WITHOUT ROWID;"
                 "CREATE INDEX ledger_by_account"
                 "  ON ledger_postings (account, entry_id, book, amount);"
                 "CREATE INDEX ledger_income ON ledger_postings (account, entry_id)"
                 "  WHERE amount > 0 AND book IN ('credit', 'debt')");
    store_script(store, "CREATE TABLE ledger_remainders (account TEXT, book TEXT, from_s INTEGER,"
                        "  until_s INTEGER, amount INTEGER NOT NULL,"
                        "  PRIMARY KEY (account, book, from_s, until_s)) WITHOUT ROWID");
    store_script(store, APPEND_ONLY("ledger_entries", "id = NEW.id OR key = NEW.key"));
    store_script(store, APPEND_ONLY("ledger_postings",
                                    "entry_id = NEW.entry_id AND position = NEW.position"));
}

bool ledger_posting_at(const struct rows *rows, int column, struct posting *posting)
{
    posting->account = rows_text(rows, column);
    posting->from_s = rows_integer(rows, column + 2);
    posting->until_s = rows_integer(rows, column + 3);
    posting->amount = rows_integer(rows, column + 4);
    return book_parse(rows_text(rows, column + 1), &posting->book) && posting->account;
}

struct posting ledger_remainder_of(struct posting posting)
{
    if (posting.book == BOOK_DEBT)
        posting.until_s = TIME_NEVER;
    return posting;
}

struct rows *ledger_remainders(struct store *store)
{
    return store_query(store,
                       "SELECT account, book, from_s, until_s, amount FROM ledger_remainders");
}

struct rows *ledger_opened_accounts(struct store *store)
{
    return store_query(
        store, "SELECT account FROM ledger_entries WHERE kind = 'opening' AND account IS NOT NULL");
}

int64_t ledger_last_entry_s(struct store *store)
{
    g_autoptr(Rows) last = store_query(store, "SELECT max(time_s) FROM ledger_entries");
    return rows_next(last) ? rows_time(last, 0) : TIME_NONE;
}

static bool restore_remainders(struct store *store, struct bank *bank, GError **error)
{
    g_autoptr(Rows) rows = ledger_remainders(store);
    while (rows_next(rows)) {
        struct posting remainder;
        if (!ledger_posting_at(rows, 0, &remainder))
            return failure(error, "a balance is in no known book");
        if (!bank_restore_remainder(bank, &remainder, error))
            return false;
    }
    return true;
}

bool ledger_restore(struct store *store, struct bank *bank, GError **error)
{
    bank_begin_restore(bank, ledger_last_entry_s(store));
    if (!restore_remainders(store, bank, error)) {
        g_prefix_error(error, "the ledger is damaged (see `mete bank audit`): ");
        return false;
    }
    g_autoptr(Rows) opened = ledger_opened_accounts(store);
    while (rows_next(opened))
        bank_restore_opened(bank, rows_text(opened, 0));
    return store_check(store, error);
}

static void add_to_remainder(struct store *store, struct posting change)
{
    store_run(store,
              "INSERT INTO ledger_remainders VALUES (?, ?, ?, ?, ?)"
              " ON CONFLICT (account, book, from_s, until_s)"
              " DO UPDATE SET amount = amount + excluded.amount",
              SQL_TEXT(change.account), SQL_TEXT(book_name(change.book)),
              SQL_INTEGER(change.from_s), SQL_INTEGER(change.until_s), SQL_INTEGER(change.amount));
    store_run(store, "DELETE FROM ledger_remainders WHERE account = ? AND amount = 0",
              SQL_TEXT(change.account));
}

void ledger_append(struct store *store, const struct ledger_entry *entry)
{
    store_run(store,
              "INSERT INTO ledger_entries"
              " VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
              SQL_INTEGER(entry->time_s), SQL_TEXT(entry_kind_name(entry->kind)),
              SQL_INTEGER(entry->amount), SQL_TEXT(entry->actor), SQL_TEXT(entry->key),
              SQL_TEXT(entry->terms), SQL_TEXT(entry->note), SQL_TEXT(entry->currency),
              SQL_REAL(entry->money_per_unit), SQL_INTEGER(entry->job_id),
              SQL_INTEGER(entry->run_number), SQL_TEXT(entry->user), SQL_TEXT(entry->account),
              SQL_TEXT(entry->subject), SQL_INTEGER(entry->start_s), SQL_INTEGER(entry->end_s));
    int64_t id = store_last_row_id(store);
    for (int32_t i = 0; i < entry->posting_count; i++) {
        const struct posting *posting = &entry->postings[i];
        store_run(store, "INSERT INTO ledger_postings VALUES (?, ?, ?, ?, ?, ?, ?)",
                  SQL_INTEGER(id), SQL_INTEGER(i), SQL_TEXT(posting->account),
                  SQL_TEXT(book_name(posting->book)), SQL_INTEGER(posting->from_s),
                  SQL_INTEGER(posting->until_s), SQL_INTEGER(posting->amount));
        if (book_is_an_accounts(posting->book))
            add_to_remainder(store, ledger_remainder_of(*posting));
    }
}

void ledger_move_dates_back(struct store *store, int64_t now_s, int64_t by_s)
{
    int64_t staying_s = rows_take_integer(store_query(
        store, "SELECT max(time_s) FROM ledger_entries WHERE time_s <= ?", SQL_INTEGER(now_s)));
    store_script(store, "DROP TRIGGER IF EXISTS ledger_entries_no_update");
    store_run(store,
              "UPDATE ledger_entries SET time_s = max(time_s - ?2, ?3),"
              "  start_s = start_s - ?2 * (end_s > ?1), end_s = end_s - ?2 * (end_s > ?1)"
              " WHERE time_s > ?1",
              SQL_INTEGER(now_s), SQL_INTEGER(by_s), SQL_INTEGER(staying_s));
    store_script(store, NO_UPDATE("ledger_entries"));
}

static micro_units latest_funding(struct store *store, const char *account)
{
    g_autoptr(Rows) rows =
        store_query(store,
                    "SELECT e.amount FROM ledger_postings p INDEXED BY ledger_income"
                    " CROSS JOIN ledger_entries e ON e.id = p.entry_id"
                    " WHERE p.account = ? AND p.amount > 0 AND p.book IN ('credit', 'debt')"
                    " AND e.kind != 'refund' ORDER BY p.entry_id DESC LIMIT 1",
                    SQL_TEXT(account));
    return rows_next(rows) ? rows_integer(rows, 0) : 0;
}

const char *ledger_low_account(struct store *store, const struct ledger_entry *entry)
{
    /* An entry lowers one balance at most, and starts with that account's postings. */
    const char *account = entry->postings[0].account;
    micro_units change = ledger_entry_change(entry, account);
    if (change >= 0)
        return NULL;
    micro_units after = ledger_balance_after(store, account, ledger_last_id(store));
    wide_units before = (wide_units)after - change;
    micro_units low = latest_funding(store, account) / LOW_BALANCE_DIVISOR;
    return (before > low && after <= low) || (before > 0 && after <= 0) ? account : NULL;
}
