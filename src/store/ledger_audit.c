#include "store/ledger_audit.h"

#include <inttypes.h>
#include <string.h>

#define MOST_DIFFERENCES_TOLD 100

struct audit {
    json_int_t entry_count;
    json_int_t account_count;
    json_int_t run_count;
    json_int_t difference_count;
    json_t *differences;
};

/* Who says how much is left of a deposit or a debt. */
enum witness {
    BY_STORE,
    BY_OTHER, /* the entries, or the scheduler */
    WITNESS_COUNT,
};

struct tally {
    struct posting of; /* owns its name; its amount is not used */
    wide_units sums[WITNESS_COUNT];
};

struct entry_sums {
    int64_t id;
    micro_units amount;
    wide_units given;
    wide_units taken;
};

static void differ(struct audit *audit, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void differ(struct audit *audit, const char *format, ...)
{
    if (audit->difference_count++ >= MOST_DIFFERENCES_TOLD)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_array_append_new(audit->differences, json_text(sentence));
}

static struct units_text wide_text(wide_units amount)
{
    return units_format(units_narrow(amount));
}

static int compare_remainders(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const struct posting *a = left;
    const struct posting *b = right;
    int by_name = strcmp(a->account, b->account);
    if (by_name != 0 || a->book != b->book)
        return by_name ? by_name : (int)a->book - (int)b->book;
    if (a->from_s != b->from_s)
        return a->from_s < b->from_s ? -1 : 1;
    return (a->until_s > b->until_s) - (a->until_s < b->until_s);
}

static void tally_free(void *item)
{
    struct tally *tally = item;
    g_free((char *)tally->of.account);
    g_free(tally);
}

static void testify(GTree *tallies, enum witness witness, struct posting posting)
{
    posting = ledger_remainder_of(posting);
    struct tally *tally = g_tree_lookup(tallies, &posting);
    if (!tally) {
        tally = g_new0(struct tally, 1);
        tally->of = posting;
        tally->of.account = g_strdup(posting.account);
        g_tree_insert(tallies, &tally->of, tally);
    }
    tally->sums[witness] += posting.amount;
}

static void check_entry(struct audit *audit, const struct entry_sums *sums)
{
    if (sums->given != sums->amount || sums->taken != sums->amount)
        differ(audit, "entry %" PRId64 " is for %s units, but its postings take %s and give %s",
               sums->id, units_format(sums->amount).text, wide_text(sums->taken).text,
               wide_text(sums->given).text);
}

static void begin_entry(struct audit *audit, struct entry_sums *sums, const struct rows *row)
{
    check_entry(audit, sums);
    int64_t id = rows_integer(row, 0);
    enum entry_kind kind;
    if (id - 1 != sums->id)
        differ(audit, "entries are missing before entry %" PRId64, id);
    if (!entry_kind_parse(rows_text(row, 1), &kind))
        differ(audit, "entry %" PRId64 " is of no known kind", id);
    *sums = (struct entry_sums){.id = id, .amount = rows_integer(row, 2)};
    audit->entry_count++;
}

static void rebuild_from_entries(struct store *store, struct audit *audit, GTree *tallies)
{
    g_autoptr(Rows) rows = store_query(
        store, "SELECT id, kind, e.amount, p.account, book, from_s, until_s, p.amount"
               " FROM ledger_entries e LEFT JOIN ledger_postings p ON entry_id = id ORDER BY id");
    struct entry_sums sums = {0};
    while (rows_next(rows)) {
        if (rows_integer(rows, 0) != sums.id)
            begin_entry(audit, &sums, rows);
        struct posting posting;
        if (!ledger_posting_at(rows, 3, &posting)) {
            differ(audit, "entry %" PRId64 " has a posting that is missing or unreadable", sums.id);
            continue;
        }
        if (posting.amount > 0)
            sums.given += posting.amount;
        else
            sums.taken -= posting.amount;
        if (book_is_an_accounts(posting.book))
            testify(tallies, BY_OTHER, posting);
    }
    check_entry(audit, &sums);
}

static void hear_store(struct store *store, struct audit *audit, GTree *tallies)
{
    g_autoptr(Rows) rows = ledger_remainders(store);
    struct posting remainder;
    while (rows_next(rows))
        if (ledger_posting_at(rows, 0, &remainder))
            testify(tallies, BY_STORE, remainder);
        else
            differ(audit, "a stored balance is in no known book");
}

static void hear_scheduler(const struct bank *live, GTree *tallies)
{
    g_autoptr(GPtrArray) accounts = bank_accounts(live);
    for (guint i = 0; i < accounts->len; i++) {
        g_autoptr(GArray) remainders = bank_remainders(live, accounts->pdata[i]);
        for (guint j = 0; j < remainders->len; j++)
            testify(tallies, BY_OTHER, g_array_index(remainders, struct posting, j));
    }
}

static void compare_with_store(struct store *store, struct audit *audit, GTree *tallies,
                               const char *other)
{
    hear_store(store, audit, tallies);
    const char *account = NULL;
    for (GTreeNode *node = g_tree_node_first(tallies); node; node = g_tree_node_next(node)) {
        const struct tally *tally = g_tree_node_value(node);
        audit->account_count += g_strcmp0(account, tally->of.account) != 0;
        account = tally->of.account;
        if (tally->sums[BY_STORE] != tally->sums[BY_OTHER])
            differ(audit, "account %s has %s units of %s as stored, but %s %s", account,
                   wide_text(tally->sums[BY_STORE]).text, book_name(tally->of.book),
                   wide_text(tally->sums[BY_OTHER]).text, other);
    }
}

static void check_runs(struct store *store, struct audit *audit)
{
    g_autoptr(Rows) rows = store_query(
        store,
        "SELECT r.job_id, r.number, r.state = 'NODE_FAIL', r.charge, count(e.id),"
        " max(e.amount), r.payer, (SELECT account FROM ledger_postings WHERE entry_id = e.id)"
        " FROM runs r LEFT JOIN ledger_entries e"
        " ON e.job_id = r.job_id AND e.run_number = r.number AND e.kind = 'charge'"
        " WHERE r.end_s IS NOT NULL AND r.payment != 'none' GROUP BY r.job_id, r.number");
    while (rows_next(rows)) {
        g_autofree char *run = g_strdup_printf("run %" PRId64 " of job %" PRId64,
                                               rows_integer(rows, 1), rows_integer(rows, 0));
        bool is_free = rows_integer(rows, 2);
        micro_units cost = is_free ? 0 : rows_integer(rows, 3);
        int64_t charge_count = rows_integer(rows, 4);
        micro_units charged = rows_integer(rows, 5);
        audit->run_count++;
        if (charge_count > 1 || (charge_count == 0 && !is_free))
            differ(audit, "%s has %" PRId64 " charges instead of one", run, charge_count);
        else if (charged != cost)
            differ(audit, "%s cost %s units, but was charged %s", run, units_format(cost).text,
                   units_format(charged).text);
        else if (charge_count == 1 && g_strcmp0(rows_text(rows, 6), rows_text(rows, 7)) != 0)
            differ(audit, "%s was not charged to its payer", run);
    }
}

/* Tells of each row, whose one column is a sentence. Frees the rows. */
static void report_rows(struct audit *audit, struct rows *query)
{
    g_autoptr(Rows) rows = query;
    while (rows_next(rows))
        differ(audit, "%s", rows_text(rows, 0));
}

static void check_strays(struct store *store, struct audit *audit)
{
    report_rows(audit,
                store_query(store, "SELECT DISTINCT 'entry ' || entry_id || ' is gone, but"
                                   " its postings are left' FROM ledger_postings"
                                   " WHERE entry_id NOT IN (SELECT id FROM ledger_entries)"));
    report_rows(
        audit,
        store_query(store, "SELECT 'entry ' || id || ' charges job ' || job_id || ' for no finished"
                           " run of a paying partition' FROM ledger_entries e WHERE kind = 'charge'"
                           " AND NOT EXISTS (SELECT 1 FROM runs r WHERE r.job_id = e.job_id AND"
                           " number = run_number AND r.end_s IS NOT NULL AND payment != 'none')"));
    report_rows(audit,
                store_query(store, "SELECT 'job ' || job_id || ' was refunded more than it was"
                                   " charged' FROM ledger_entries WHERE job_id IN"
                                   " (SELECT job_id FROM ledger_entries WHERE kind = 'refund')"
                                   " GROUP BY job_id HAVING total(amount * (kind = 'refund'))"
                                   " > total(amount * (kind = 'charge'))"));
    report_rows(audit, store_query(store,
                                   "SELECT 'a trigger that keeps the ledger append-only is gone'"
                                   " WHERE ? > (SELECT count(*) FROM sqlite_master"
                                   " WHERE type = 'trigger' AND name GLOB 'ledger_*_no_*')",
                                   SQL_INTEGER(LEDGER_TRIGGER_COUNT)));
}

static struct audit resume_report(json_t *report)
{
    if (!json_is_array(json_object_get(report, "differences")))
        json_object_set_new(report, "differences", json_array());
    return (struct audit){.difference_count = json_integer_at(report, "difference_count"),
                          .differences = json_object_get(report, "differences")};
}

static void conclude_report(json_t *report, const struct audit *audit, bool is_live)
{
    json_object_update_new(
        report, json_pack("{sb sb sI sI sI sI}", "ok", audit->difference_count == 0, "live",
                          is_live, "entries", audit->entry_count, "accounts", audit->account_count,
                          "runs", audit->run_count, "difference_count", audit->difference_count));
}

void ledger_audit_scheduler(struct store *store, const struct bank *live, json_t *report)
{
    struct audit audit = resume_report(report);
    g_autoptr(GTree) tallies = g_tree_new_full(compare_remainders, NULL, NULL, tally_free);
    hear_scheduler(live, tallies);
    compare_with_store(store, &audit, tallies, "in the scheduler");
    conclude_report(report, &audit, true);
}

void ledger_audit_history(struct store *store, json_t *report)
{
    struct audit audit = resume_report(report);
    g_autoptr(GTree) tallies = g_tree_new_full(compare_remainders, NULL, NULL, tally_free);
    rebuild_from_entries(store, &audit, tallies);
    compare_with_store(store, &audit, tallies, "by its entries");
    check_runs(store, &audit);
    check_strays(store, &audit);
    conclude_report(report, &audit, json_flag_at(report, "live"));
}

bool ledger_audit_file(const char *path, json_t *report, GError **error)
{
    g_autoptr(Store) store = store_open_to_read(path, error);
    if (!store)
        return false;
    store_begin(store);
    ledger_audit_history(store, report);
    return store_commit(store, error);
}
