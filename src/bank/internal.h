/* What the bank's own files share. */
#pragma once

#include "bank/account_balance.h"
#include "bank/order.h"
#include "bank/state.h"

struct hold {
    int64_t job_id;
    struct account_balance *account_balance;
    micro_units amount;
    int64_t since_s;
};

struct bank {
    struct policy *policy;       /* NULL until it is set */
    GPtrArray *account_balances; /* owned, in the order in which they were first seen */
    GHashTable *account_balances_by_name;
    GHashTable *holds; /* by job id */
    int64_t now_s;
    int64_t last_entry_s;
    int64_t next_change_s; /* may be early, where the credit has been spent since */
    bool restoring;
    struct bank_counts counts;
    GArray *draft; /* the postings of the entry that is being made */
    GQueue entries;
};

/* NULL for an account that it has never seen. */
struct account_balance *bank_find_account_balance(const struct bank *bank, const char *account);
/* Makes the account balance where there is none. */
struct account_balance *bank_account_balance(struct bank *bank, const char *account);

/* An entry of this kind, at the bank's time and price. */
struct ledger_entry bank_new_entry(const struct bank *bank, enum entry_kind kind,
                                   micro_units amount);
/* Queues a copy of the entry with the draft's postings, and empties the draft. */
void bank_record(struct bank *bank, const struct ledger_entry *entry);

/* Enters the credit that begins or lapses by then, which is not after the bank's time. */
void bank_settle_until(struct bank *bank, int64_t until_s);
/* Of the policy's accounts that have not had theirs. */
void bank_credit_opening_balances(struct bank *bank);

/* Lapses the account balance's expired credit, apart from what runs that began in time still hold.
 */
void bank_lapse_expired(struct bank *bank, struct account_balance *account_balance);

bool bank_check_room(const struct account_balance *account_balance, wide_units amount,
                     GError **error);
/* `entry` says who gave the order. */
bool bank_refund(struct bank *bank, const struct bank_order *order, struct ledger_entry *entry,
                 GError **error);
