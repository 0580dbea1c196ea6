/* A question must cost the same however much else is stored. The cost is SQLite's count of the
 * instructions that it has run. */
#include "store/history.h"
#include "store/ledger.h"
#include "support/check.h"
#include "support/folder.h"

#include <sqlite3.h>

#define FEW 3000
#define MANY 30000
#define TODAY_S 1000000

static int64_t instructions;

static int count_instruction(void *unused G_GNUC_UNUSED)
{
    instructions++;
    return 0;
}

static int watch_connection(sqlite3 *database, char **error G_GNUC_UNUSED,
                            const void *api G_GNUC_UNUSED)
{
    sqlite3_progress_handler(database, 1, count_instruction, NULL);
    return SQLITE_OK;
}

/* Old tasks of one array, which ended at once and were charged 3 each. Then ten jobs of today. */
static struct store *store_with(const char *folder, int count)
{
    g_autofree char *path = g_strdup_printf("%s/%d.db", folder, count);
    struct store *store = store_open(path, NULL);
    g_autofree char *script = g_strdup_printf(
        "CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n "
        "WHERE i < %d + 10)"
        " SELECT i, i > %d AS new, iif(i > %d, 'new', 'old') AS word FROM n;"
        "INSERT INTO jobs (id, submission_id, task, uid, gid, user, name, tag, account, request, "
        "state, submit_s, end_s, hold)"
        " SELECT i, 0, i, 0, 0, word, word, word, word, '{}', 'COMPLETED', 1, iif(new, %d, 2), 0 "
        "FROM n;"
        "INSERT INTO ledger_entries (id, time_s, kind, amount, job_id, run_number, user)"
        " SELECT i, i, iif(new, 'refund', 'charge'), 3, i, 1, word FROM n;"
        "INSERT INTO ledger_postings SELECT i, 0, 'lab', 'debt', 0, 0, -3 FROM n"
        " UNION ALL SELECT i, 1, 'lab', 'spent', 0, 0, 3 FROM n;"
        "INSERT INTO ledger_remainders SELECT 'lab', 'debt', 0, 0, -3 * count(*) FROM n",
        count, count, count, TODAY_S);
    store_begin(store);
    store_script(store, script);
    assert_true(store_commit(store, NULL));
    return store;
}

static void count_job(void *count, const struct stored_job *job G_GNUC_UNUSED)
{
    ++*(int *)count;
}

static void find_ten(struct store *store, struct history_search search)
{
    int found = 0;
    history_find(store, &search, count_job, &found);
    assert_int_equal(found, 10);
}

static void ask_of_history(struct store *store, int count G_GNUC_UNUSED)
{
    for (enum history_index index = 0; index < HISTORY_OF_ALL; index++)
        find_ten(store, (struct history_search){index, "new", TIME_NONE, TIME_NEVER, .most = MANY});
    find_ten(store,
             (struct history_search){HISTORY_OF_ALL, NULL, TODAY_S, TIME_NEVER, .most = MANY});
    find_ten(store, (struct history_search){HISTORY_OF_ALL, NULL, TIME_NONE, TODAY_S, .most = 10});
    find_ten(store, (struct history_search){HISTORY_BY_USER, "old", TIME_NONE, 2, 11, MANY});
}

static void ask_of_tasks(struct store *store, int count)
{
    assert_int_equal(job_store_find_task(store, 0, count), count);
    g_autoptr(GArray) tasks =
        rows_take_integers(job_store_tasks_between(store, 0, count, count + 1));
    assert_int_equal(tasks->len, 2);
}

static void ask_of_the_ledger(struct store *store, int count)
{
    assert_int_equal(ledger_balance_after(store, "lab", 7), -21);
    assert_int_equal(ledger_balance_after(store, "lab", 1024), -3072);
    assert_int_equal(ledger_spent_since(store, "lab", 1024), 3 * (count + 10 - 1023));
    g_autoptr(GArray) orders = ledger_orders(store, 0, MANY);
    g_autoptr(GArray) own =
        ledger_find(store, &(struct ledger_search){"lab", "new", 0, INT64_MAX, MANY});
    g_autoptr(GArray) page =
        ledger_find(store, &(struct ledger_search){"lab", NULL, count, INT64_MAX, MANY});
    assert_true(orders->len == 10 && own->len == 10 && page->len == 10);
}

static int64_t cost_of(void (*ask)(struct store *, int), struct store *store, int count)
{
    instructions = 0;
    ask(store, count);
    assert_true(store_check(store, NULL));
    return instructions;
}

static void ten_times_the_history_costs_little_more(void **state)
{
    void (*const questions[])(struct store *, int) = {ask_of_history, ask_of_tasks,
                                                      ask_of_the_ledger};
    sqlite3_auto_extension((void (*)(void))watch_connection);
    g_autoptr(Store) small = store_with(*state, FEW);
    g_autoptr(Store) large = store_with(*state, MANY);
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
        int64_t before = cost_of(questions[i], small, FEW);
        assert_in_range(cost_of(questions[i], large, MANY), 1, before * 3 / 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(ten_times_the_history_costs_little_more),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
