#include "store/redating.h"

#include "bank/bank.h"
#include "bank/order.h"
#include "store/ledger.h"
#include "store/run_samples.h"

/* In all statements here, ?1 is the new time and ?2 how far back that is. */
#define MOVED(column) "CASE WHEN " column " > ?1 THEN " column " - ?2 ELSE " column " END"
#define MOVE(column) column " = " MOVED(column)
/* It does not pass those that stay, of which ?3 is the latest. */
#define MOVED_IN_ORDER(column)                                                                     \
    "CASE WHEN " column " > ?1 THEN max(" column " - ?2, ?3) ELSE " column " END"
#define LATE_JOBS                                                                                  \
    "(SELECT id FROM jobs WHERE end_s IS NULL UNION ALL SELECT id FROM jobs WHERE end_s > ?1)"
#define LATE_RUNS " WHERE job_id IN " LATE_JOBS " AND (end_s IS NULL OR end_s > ?1)"
#define BEGIN "json_extract(request, '$.asked.begin_s')"
#define DEADLINE "json_extract(request, '$.asked.deadline_s')"
#define LATE_REQUESTS " WHERE id IN " LATE_JOBS " AND submit_s > ?1 AND json_valid(request)"

bool redating_finds_due(struct store *store, int64_t after_s, int64_t until_s)
{
    return rows_take_integer(store_query(
        store,
        "SELECT EXISTS (SELECT 1 FROM idle_meters) OR EXISTS (SELECT 1 FROM ledger_remainders"
        "  WHERE from_s BETWEEN ?1 AND ?2 OR until_s BETWEEN ?1 AND ?2)"
        " OR EXISTS (SELECT 1 FROM jobs WHERE end_s IS NULL AND json_valid(request)"
        "  AND (" BEGIN " BETWEEN ?1 AND ?2 OR " DEADLINE " >= ?1))",
        SQL_INTEGER(after_s + 1), SQL_INTEGER(until_s)));
}

// clang-format off
/* In this order, as each finds its rows by dates that a later one moves. */
static const char *const moves[] = {
    "UPDATE steps SET start_s = start_s - ?2, end_s = end_s - ?2"
    " WHERE (job_id, number) IN (SELECT job_id, number FROM runs" LATE_RUNS ")",
    "UPDATE runs SET start_s = start_s - ?2, end_s = end_s - ?2,"
    "  suspended_at_s = suspended_at_s - ?2" LATE_RUNS,
    "UPDATE cron_lines SET due_s = due_s - ?2 WHERE due_s > ?1",
    "UPDATE jobs SET request = json_set(request, '$.asked.begin_s', " BEGIN " - ?2)"
    LATE_REQUESTS " AND " BEGIN " > ?1",
    "UPDATE jobs SET request = json_set(request, '$.asked.deadline_s', " DEADLINE " - ?2)"
    LATE_REQUESTS " AND " DEADLINE " > ?1",
    "UPDATE job_memories SET promised_s = 0, booked_s = 0, booked_cpus = 0, booking = NULL,"
    "  stop_by_s = CASE WHEN stopped_s THEN stop_by_s - ?2 ELSE " MOVED("stop_by_s") " END,"
    "  stopped_s = CASE WHEN stopped_s THEN stopped_s - ?2 ELSE 0 END, "
    MOVE("last_start_s") ", " MOVE("first_in_line_s"),
    "UPDATE usage SET from_s = from_s - ?2, until_s = until_s - ?2 WHERE until_s > ?1",
    "UPDATE cap_changes SET time_s = time_s - ?2 WHERE time_s > ?1",
    "UPDATE idle_meters SET read_s = read_s - ?2 WHERE read_s > ?1",
    "UPDATE unpurged SET ended_s = ended_s - ?2 WHERE ended_s > ?1",
    "UPDATE notices SET due_s = due_s - ?2 WHERE due_s > ?1",
    "DELETE FROM start_samples WHERE ifnull(start_s, ?1 + ?2) > ?1",
};

/* A run has moved whole, and may now begin before its job was submitted. */
#define MOVE_JOBS \
    "UPDATE jobs SET submit_s = min(" MOVED_IN_ORDER("submit_s") ", first_s)," \
    "  eligible_s = min(" MOVED_IN_ORDER("eligible_s") ", last_s), end_s = end_s - ?2" \
    " FROM (SELECT id AS late_id," \
    "  min(ifnull(min(start_s), ?1), ifnull(jobs.end_s - ?2, ?1)) AS first_s," \
    "  CASE WHEN jobs.state = 'PENDING' THEN ?1 + ?2" \
    "    ELSE ifnull(max(start_s), jobs.end_s - ?2) END AS last_s" \
    "  FROM jobs LEFT JOIN runs ON job_id = id WHERE id IN " LATE_JOBS " GROUP BY id)" \
    " WHERE id = late_id"
// clang-format on

static void move_jobs(struct store *store, int64_t now_s, int64_t by_s)
{
    int64_t staying_s = rows_take_integer(
        store_query(store, "SELECT max(submit_s) FROM jobs WHERE end_s IS NULL AND submit_s <= ?",
                    SQL_INTEGER(now_s)));
    store_run(store, MOVE_JOBS, SQL_INTEGER(now_s), SQL_INTEGER(by_s), SQL_INTEGER(staying_s));
}

/* The deposits to make, as struct bank_order. Their texts are in `texts`. */
static GArray *early_lapses(struct store *store, int64_t now_s, GStringChunk *texts)
{
    GArray *orders = g_array_new(false, false, sizeof(struct bank_order));
    g_autoptr(Rows) rows =
        store_query(store,
                    "SELECT 'lapse ' || id, p.account, -p.amount, p.from_s, p.until_s"
                    " FROM ledger_entries e CROSS JOIN ledger_postings p ON entry_id = id"
                    " WHERE time_s > ?1 AND kind = 'lapse' AND p.amount < 0 AND p.until_s > ?1"
                    " AND NOT EXISTS (SELECT 1 FROM ledger_entries WHERE key = 'lapse ' || e.id)",
                    SQL_INTEGER(now_s));
    while (rows_next(rows)) {
        struct bank_order order = bank_order_default(ORDER_DEPOSIT);
        order.key = g_string_chunk_insert(texts, rows_text(rows, 0));
        order.note = "returned, as it lapsed while the clock was wrong";
        order.account = g_string_chunk_insert(texts, rows_text(rows, 1));
        order.amount = rows_integer(rows, 2);
        order.from_s = rows_integer(rows, 3);
        order.until_s = rows_integer(rows, 4);
        g_array_append_val(orders, order);
    }
    return orders;
}

/* A failure of the store stands until the commit. */
static void deposit_again(struct store *store, const GArray *orders, int64_t now_s)
{
    g_autoptr(Bank) bank = bank_new();
    if (!ledger_restore(store, bank, NULL))
        return;
    bank_advance(bank, now_s);
    for (guint i = 0; i < orders->len; i++)
        bank_apply(bank, &g_array_index(orders, struct bank_order, i), NULL);
    for (struct ledger_entry *entry; (entry = bank_take_entry(bank)); ledger_entry_free(entry))
        ledger_append(store, entry);
}

void redating_move_back(struct store *store, int64_t now_s, int64_t by_s)
{
    const struct sql_value values[] = {SQL_INTEGER(now_s), SQL_INTEGER(by_s), {SQL_END}};
    for (size_t i = 0; i < G_N_ELEMENTS(moves); i++)
        store_run_with(store, moves[i], values);
    move_jobs(store, now_s, by_s);
    run_sample_store_move_back(store, now_s, by_s);
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    g_autoptr(GArray) orders = early_lapses(store, now_s, texts);
    ledger_move_dates_back(store, now_s, by_s);
    if (orders->len > 0)
        deposit_again(store, orders, now_s);
}
