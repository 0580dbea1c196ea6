/* Checks the ledger against everything that it should agree with. */
#pragma once

#include "formats/json.h"
#include "store/ledger.h"

/* `live` is the running scheduler's bank, with all its entries stored, or NULL. Returns a new
 * report: ok, live, the counts of entries, accounts and paid runs, difference_count, and the first
 * `differences` as sentences. The caller checks the store afterwards. */
json_t *ledger_audit(struct store *store, const struct bank *live);
