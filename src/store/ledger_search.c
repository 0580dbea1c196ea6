/* Reading the ledger. */
#include "store/ledger.h"

#define POSTING_COLUMNS "account, book, from_s, until_s, amount"

/* Frees the rows. */
static int64_t only_integer(struct rows *query)
{
    g_autoptr(Rows) rows = query;
    return rows_next(rows) ? rows_integer(rows, 0) : 0;
}

int64_t ledger_last_id(struct store *store)
{
    return only_integer(store_query(store, "SELECT max(id) FROM ledger_entries"));
}

int64_t ledger_last_id_before(struct store *store, int64_t time_s)
{
    return only_integer(store_query(
        store,
        "SELECT id FROM ledger_entries WHERE time_s < ? ORDER BY time_s DESC, id DESC LIMIT 1",
        SQL_INTEGER(time_s)));
}

int64_t ledger_id_of_key(struct store *store, const char *key)
{
    return only_integer(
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
    GArray *ids = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(Rows) rows = search_rows(store, search);
    while (rows_next(rows)) {
        int64_t id = rows_integer(rows, 0);
        g_array_append_val(ids, id);
    }
    return ids;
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

GArray *ledger_orders(struct store *store)
{
    return rows_take_integers(store_query(
        store, "SELECT id FROM ledger_entries"
               " WHERE kind IN ('deposit', 'purchase', 'transfer', 'refund') ORDER BY id"));
}

micro_units ledger_balance_after(struct store *store, const char *account, int64_t id)
{
    if (id == 0)
        return 0;
    wide_units now = sum_of(store_query(
        store, "SELECT amount FROM ledger_remainders WHERE account = ? AND book != 'future'",
        SQL_TEXT(account)));
    wide_units since = sum_of(store_query(store,
                                          "SELECT amount FROM ledger_postings WHERE account = ?"
                                          " AND entry_id > ? AND book IN ('debt', 'credit')",
                                          SQL_TEXT(account), SQL_INTEGER(id)));
    return units_narrow(now - since);
}

micro_units ledger_spent_since(struct store *store, const char *account, int64_t since_s)
{
    int64_t after_id = ledger_last_id_before(store, since_s);
    return units_narrow(sum_of(store_query(
        store,
        "SELECT amount FROM ledger_postings WHERE account = ? AND entry_id > ? AND book = 'spent'",
        SQL_TEXT(account), SQL_INTEGER(after_id))));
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
