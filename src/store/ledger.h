/* The ledger on disk. Entries and their postings are only ever added, which triggers enforce.
 * Beside them stand their sums, from which a bank is restored without reading its history. */
#pragma once

#include "bank/order.h"
#include "bank/state.h"
#include "store/store.h"

#define LEDGER_TRIGGER_COUNT 6

void ledger_create_tables(struct store *store);
void ledger_create_subtotals(struct store *store);

/* Fills a new bank, and leaves it in its restoring state: call bank_end_restore once the engine
 * has its running jobs back, before the first tick. */
bool ledger_restore(struct store *store, struct bank *bank, GError **error);
/* What it reads: rows for ledger_posting_at, rows of one name, and a time or TIME_NONE. */
struct rows *ledger_remainders(struct store *store);
struct rows *ledger_opened_accounts(struct store *store);
int64_t ledger_last_entry_s(struct store *store);

/* Inside the transaction that also stores what the entry is about. */
void ledger_append(struct store *store, const struct ledger_entry *entry);
/* The one change that an entry can undergo: those dated after `now_s` move back, in their order. */
void ledger_move_dates_back(struct store *store, int64_t now_s, int64_t by_s);

/* Call it right after ledger_append. The account whose balance this entry took down to a tenth of
 * its latest funding, or down to zero, if there is one. The name is the entry's. */
const char *ledger_low_account(struct store *store, const struct ledger_entry *entry);

/* NULL if there is none, or none that can be read. Ids count from 1, in order of time. */
struct ledger_entry *ledger_read(struct store *store, int64_t id);
/* These give 0 where there is none. */
int64_t ledger_last_id(struct store *store);
int64_t ledger_last_id_before(struct store *store, int64_t time_s);
int64_t ledger_last_id_of_job(struct store *store, int64_t job_id);
int64_t ledger_id_of_refund(struct store *store, int64_t job_id, const char *terms,
                            int64_t from_id);
int64_t ledger_id_of_key(struct store *store, const char *key);

struct ledger_search {
    const char *account; /* whose books the entry touches; NULL: any */
    const char *user;    /* NULL: any */
    int64_t after_id;
    int64_t last_id;
    int32_t most;
};

/* int64_t ids, rising. Unref it. */
GArray *ledger_find(struct store *store, const struct ledger_search *search);

/* The same for deposits, purchases, transfers and refunds. */
GArray *ledger_orders(struct store *store, int64_t after_id, int32_t most);

/* The account's balance once the entry with this id had been made. */
micro_units ledger_balance_after(struct store *store, const char *account, int64_t id);

/* What the account has been charged, less refunds, since `since_s`. */
micro_units ledger_spent_since(struct store *store, const char *account, int64_t since_s);
/* When the account first appears; TIME_NONE if it never does. */
int64_t ledger_first_use_s(struct store *store, const char *account);

/* Gives `cost` the price of the run's charge, if it has one. The currency is interned. */
void ledger_price_run(struct store *store, int64_t job_id, int32_t run_number,
                      struct run_cost *cost);

/* Owns what `history` points to. */
typedef struct stored_history {
    struct job_history history;
    GPtrArray *entries;
    GArray *repayments;
} StoredHistory;

struct stored_history *ledger_job_history(struct store *store, int64_t job_id);
void stored_history_free(struct stored_history *stored);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredHistory, stored_history_free)

/* Reads the columns `account, book, from_s, until_s, amount`, which start at `column`. The name is
 * borrowed from the row. False for an unknown book. */
bool ledger_posting_at(const struct rows *rows, int column, struct posting *posting);
/* The posting with its dates as the sums have them, where all debt is one. */
struct posting ledger_remainder_of(struct posting posting);
