/* Checks the ledger against everything that it should agree with. */
#pragma once

#include "store/ledger.h"

#define AUDIT_MOST_DIFFERENCES_TOLD 100

struct ledger_audit {
    int64_t entry_count;
    int64_t account_count;
    int64_t run_count; /* finished runs of paying partitions */
    int64_t difference_count;
    GPtrArray *differences; /* a sentence for each of the first ones; unref it */
};

/* `live` is the running scheduler's bank, with all its entries stored, or NULL. The caller checks
 * the store afterwards. */
struct ledger_audit ledger_audit(struct store *store, const struct bank *live);
