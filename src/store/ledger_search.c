/* Reading the ledger. */
#include "store/ledger.h"

#define POSTING_COLUMNS "account, book, from_s, until_s, amount"

/* Entries are subtotalled in blocks of 1,024, so a sum over a long time reads one row a block. An
 * amount is split at bit 32, as SQLite's integers could overflow. */
#define BLOCK_BITS "10"
#define BLOCK(id) "(" id " >> " BLOCK_BITS ")"
#define HIGH(amount) "(" amount " >> 32)"
#define LOW(amount) "(" amount " & 0xffffffff)"
#define IS_AN_ORDER "kind IN ('deposit', 'purchase', 'transfer', 'refund')"

// clang-format off
void ledger_create_subtotals(struct store *store)
{
    store_script(store,
        "CREATE INDEX ledger_orders ON ledger_entries (id) WHERE " IS_AN_ORDER ";"
        "CREATE TABLE ledger_subtotals (account TEXT, book TEXT, block INTEGER,"
        "  high INTEGER NOT NULL, low INTEGER NOT NULL,"
        "  PRIMARY KEY (account, book, block)) WITHOUT ROWID;"
        "INSERT INTO ledger_subtotals SELECT account, book, " BLOCK("entry_id") ","
        "  sum(" HIGH("amount") "), sum(" LOW("amount") ") FROM ledger_postings GROUP BY 1, 2, 3;"
        "CREATE TRIGGER ledger_subtotal AFTER INSERT ON ledger_postings BEGIN"
        "  INSERT INTO ledger_subtotals VALUES (NEW.account, NEW.book, " BLOCK("NEW.entry_id") ","
        "    " HIGH("NEW.amount") ", " LOW("NEW.amount") ")"
        "  ON CONFLICT (account, book, block)"
        "  DO UPDATE SET high = high + excluded.high, low = low + excluded.low; END");
}

/* What the entries after this one have posted to a book. */
static wide_units posted_after(struct store *store, const char *account, enum book book, int64_t id)
{
    g_autoptr(Rows) rows = store_query(store,
        "SELECT " HIGH("amount") ", " LOW("amount") " FROM ledger_postings"
        " WHERE account = ?1 AND book = ?2"
        " AND entry_id > ?3 AND entry_id < (" BLOCK("?3") " + 1) << " BLOCK_BITS
        " UNION ALL SELECT high, low FROM ledger_subtotals"
        " WHERE account = ?1 AND book = ?2 AND block > " BLOCK("?3"),
        SQL_TEXT(account), SQL_TEXT(book_name(book)), SQL_INTEGER(id));
    wide_units sum = 0;
    while (rows_next(rows))
        sum += (wide_units)rows_integer(rows, 0) * (INT64_C(1) << 32) + rows_integer(rows, 1);
    return sum;
}
// clang-format on

int64_t ledger_last_id(struct store *store)
{
    return rows_take_integer(store_query(store, "SELECT max(id) FROM ledger_entries"));
}

int64_t ledger_last_id_before(struct store *store, int64_t time_s)
{
    return rows_take_integer(store_query(
        store,
        "SELECT id FROM ledger_entries WHERE time_s < ? ORDER BY time_s DESC, id DESC LIMIT 1",
        SQL_INTEGER(time_s)));
}

int64_t ledger_last_id_of_job(struct store *store, int64_t job_id)
{
    return rows_take_integer(store_query(
        store, "SELECT max(id) FROM ledger_entries INDEXED BY ledger_by_job WHERE job_id = ?",
        SQL_INTEGER(job_id)));
}

int64_t ledger_id_of_refund(struct store *store, int64_t job_id, const char *terms, int64_t from_id)
{
    return rows_take_integer(
        store_query(store,
                    "SELECT min(id) FROM ledger_entries INDEXED BY ledger_by_job"
                    " WHERE job_id = ? AND terms = ? AND id >= ?",
                    SQL_INTEGER(job_id), SQL_TEXT(terms), SQL_INTEGER(from_id)));
}

int64_t ledger_id_of_key(struct store *store, const char *key)
{
    return rows_take_integer(
        store_query(store, "SELECT id FROM ledger_entries WHERE key = ?", SQL_TEXT(key)));
}

static GArray *read_postings(struct store *store, int64_t id, GStringChunk *names)
{
    GArray *postings = g_array_new(FALSE, FALSE, sizeof(struct posting));
    g_autoptr(Rows) rows = store_query(store,
                                       "SELECT " POSTING_COLUMNS
                                       " FROM ledger_postings WHERE entry_id = ? ORDER BY position",
                                       SQL_INTEGER(id));
    struct posting posting;
    while (rows_next(rows) && ledger_posting_at(rows, 0, &posting)) {
        posting.account = g_string_chunk_insert(names, posting.account);
        g_array_append_val(postings, posting);
    }
    return postings;
}

struct ledger_entry *ledger_read(struct store *store, int64_t id)
{
    g_autoptr(GStringChunk) names = g_string_chunk_new(128);
    g_autoptr(GArray) postings = read_postings(store, id, names);
    g_autoptr(Rows) row = store_query(
        store,
        "SELECT kind, time_s, amount, actor, key, terms, note, currency, money_per_unit, job_id,"
        " run_number, user, account, subject, start_s, end_s FROM ledger_entries WHERE id = ?",
        SQL_INTEGER(id));
    enum entry_kind kind;
    if (postings->len == 0 || !rows_next(row) || !entry_kind_parse(rows_text(row, 0), &kind))
        return NULL;
    return ledger_entry_copy(&(struct ledger_entry){
        .kind = kind,
        .time_s = rows_integer(row, 1),
        .amount = rows_integer(row, 2),
        .actor = rows_text(row, 3),
        .key = rows_text(row, 4),
        .terms = rows_text(row, 5),
        .note = rows_text(row, 6),
        .currency = rows_text(row, 7),
        .money_per_unit = rows_real(row, 8),
        .job_id = rows_integer(row, 9),
        .run_number = (int32_t)rows_integer(row, 10),
        .user = rows_text(row, 11),
        .account = rows_text(row, 12),
        .subject = rows_text(row, 13),
        .start_s = rows_integer(row, 14),
        .end_s = rows_integer(row, 15),
        .postings = (const struct posting *)postings->data,
        .posting_count = (int32_t)postings->len,
    });
}

static struct rows *search_rows(struct store *store, const struct ledger_search *search)
{
    const struct sql_value values[] = {SQL_INTEGER(search->after_id), SQL_INTEGER(search->last_id),
                                       SQL_TEXT(search->account),     SQL_TEXT(search->user),
                                       SQL_INTEGER(search->most),     {SQL_END}};
    const char *sql = "SELECT id FROM ledger_entries WHERE id > ?1 AND id <= ?2"
                      " ORDER BY id LIMIT ?5";
    if (search->user)
        sql = "SELECT id FROM ledger_entries WHERE user = ?4 AND id > ?1 AND id <= ?2"
              " AND (?3 IS NULL OR EXISTS"
              "  (SELECT 1 FROM ledger_postings WHERE entry_id = id AND account = ?3))"
              " ORDER BY id LIMIT ?5";
    else if (search->account)
        sql = "SELECT DISTINCT entry_id FROM ledger_postings"
              " WHERE account = ?3 AND entry_id > ?1 AND entry_id <= ?2 ORDER BY entry_id LIMIT ?5";
    return store_query_with(store, sql, values);
}

GArray *ledger_find(struct store *store, const struct ledger_search *search)
{
    return rows_take_integers(search_rows(store, search));
}

/* SQLite's own sum fails where a partial sum overflows. Frees the rows. */
static wide_units sum_of(struct rows *query)
{
    g_autoptr(Rows) rows = query;
    wide_units sum = 0;
    while (rows_next(rows))
        sum += rows_integer(rows, 0);
    return sum;
}

GArray *ledger_orders(struct store *store, int64_t after_id, int32_t most)
{
    return rows_take_integers(store_query(
        store,
        "SELECT id FROM ledger_entries INDEXED BY ledger_orders WHERE id > ? AND " IS_AN_ORDER
        " ORDER BY id LIMIT ?",
        SQL_INTEGER(after_id), SQL_INTEGER(most)));
}

micro_units ledger_balance_after(struct store *store, const char *account, int64_t id)
{
    if (id == 0)
        return 0;
    wide_units now = sum_of(store_query(
        store, "SELECT amount FROM ledger_remainders WHERE account = ? AND book != 'future'",
        SQL_TEXT(account)));
    return units_narrow(now - posted_after(store, account, BOOK_DEBT, id) -
                        posted_after(store, account, BOOK_CREDIT, id));
}

micro_units ledger_spent_since(struct store *store, const char *account, int64_t since_s)
{
    int64_t after_id = ledger_last_id_before(store, since_s);
    return units_narrow(posted_after(store, account, BOOK_SPENT, after_id));
}

int64_t ledger_first_use_s(struct store *store, const char *account)
{
    g_autoptr(Rows) rows =
        store_query(store,
                    "SELECT time_s FROM ledger_entries"
                    " WHERE id = (SELECT min(entry_id) FROM ledger_postings WHERE account = ?)",
                    SQL_TEXT(account));
    return rows_next(rows) ? rows_integer(rows, 0) : TIME_NONE;
}

void ledger_price_run(struct store *store, int64_t job_id, int32_t run_number,
                      struct run_cost *cost)
{
    g_autoptr(Rows) row = store_query(store,
                                      "SELECT money_per_unit, currency FROM ledger_entries"
                                      " WHERE job_id = ? AND run_number = ? AND kind = 'charge'",
                                      SQL_INTEGER(job_id), SQL_INTEGER(run_number));
    if (!rows_next(row))
        return;
    cost->money_per_unit = rows_real(row, 0);
    cost->currency = g_intern_string(rows_text(row, 1));
}

static bool has_repayments_of(const GArray *repayments, const char *payer)
{
    for (guint i = 0; i < repayments->len; i++)
        if (g_str_equal(g_array_index(repayments, struct posting, i).account, payer))
            return true;
    return false;
}

static void add_repayments(struct store *store, const char *payer, int64_t after_id,
                           GArray *repayments)
{
    if (has_repayments_of(repayments, payer))
        return;
    g_autoptr(Rows) rows = store_query(
        store,
        "SELECT " POSTING_COLUMNS " FROM ledger_postings INDEXED BY ledger_income WHERE account = ?"
        " AND entry_id > ? AND amount > 0 AND book IN ('credit', 'debt') AND book != 'credit' "
        "ORDER BY entry_id, position",
        SQL_TEXT(payer), SQL_INTEGER(after_id));
    struct posting repayment;
    while (rows_next(rows) && ledger_posting_at(rows, 0, &repayment)) {
        repayment.account = payer;
        g_array_append_val(repayments, repayment);
    }
}

struct stored_history *ledger_job_history(struct store *store, int64_t job_id)
{
    struct stored_history *stored = g_new(struct stored_history, 1);
    stored->entries = g_ptr_array_new_with_free_func((GDestroyNotify)ledger_entry_free);
    stored->repayments = g_array_new(FALSE, FALSE, sizeof(struct posting));
    g_autoptr(Rows) rows =
        store_query(store, "SELECT id FROM ledger_entries WHERE job_id = ?1 AND ?1 > 0 ORDER BY id",
                    SQL_INTEGER(job_id));
    while (rows_next(rows)) {
        int64_t id = rows_integer(rows, 0);
        struct ledger_entry *entry = ledger_read(store, id);
        if (!entry)
            continue;
        g_ptr_array_add(stored->entries, entry);
        add_repayments(store, entry->postings[0].account, id, stored->repayments);
    }
    stored->history = (struct job_history){
        .entries = (const struct ledger_entry *const *)stored->entries->pdata,
        .entry_count = (int32_t)stored->entries->len,
        .repayments = (const struct posting *)stored->repayments->data,
        .repayment_count = (int32_t)stored->repayments->len,
    };
    return stored;
}

void stored_history_free(struct stored_history *stored)
{
    if (!stored)
        return;
    g_ptr_array_unref(stored->entries);
    g_array_unref(stored->repayments);
    g_free(stored);
}
