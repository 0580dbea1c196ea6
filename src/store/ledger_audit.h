/* Checks the ledger against everything that it should agree with. */
#pragma once

#include "formats/json.h"
#include "store/ledger.h"

/* An audit has two halves, which fill in one report in this order: ok, live, the counts of entries,
 * accounts and paid runs, difference_count, and the first `differences` as sentences. The report
 * starts as an empty object. The caller checks the store afterwards. */

/* Compares the stored balances with a bank whose entries have all been stored. It is quick. */
void ledger_audit_scheduler(struct store *store, const struct bank *live, json_t *report);
/* Rebuilds the stored balances from the entries, and matches runs with charges. It reads all
 * history, so it is best done on a connection of its own, in one transaction. */
void ledger_audit_history(struct store *store, json_t *report);
/* The same, for the database in a file. It may run on any thread while the scheduler writes. */
bool ledger_audit_file(const char *path, json_t *report, GError **error);
