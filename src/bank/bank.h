/* The ledger of service units, as the engine uses it. Pure: time comes in as an argument, and new
 * entries wait here until they are taken. */
#pragma once

#include "bank/entry.h"
#include "model/policy.h"

typedef struct bank Bank;
struct bank_order; /* a deposit, purchase, transfer or refund: bank/order.h */

struct bank *bank_new(void);
void bank_free(struct bank *bank);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bank, bank_free)
/* Balances, dates and holds, to try the future on; no waiting entries. */
struct bank *bank_copy(const struct bank *bank);

/* Takes the accounts, credit limits and products, and credits each opening balance once ever. */
void bank_set_policy(struct bank *bank, struct policy *policy, int64_t now_s);

/* Lets credit begin and lapse up to `now_s`, which never goes back. Cheap when nothing is due. */
void bank_advance(struct bank *bank, int64_t now_s);
/* When credit next begins or lapses, or TIME_NEVER. */
int64_t bank_next_change_s(const struct bank *bank);

/* A refused order changes nothing. The caller has checked who may give it. */
bool bank_apply(struct bank *bank, const struct bank_order *order, GError **error);

struct funds {
    micro_units balance;
    micro_units held;
    micro_units credit_limit;
    micro_units available; /* balance + credit_limit - held, kept within the type's range */
};

/* All zero for an account that the bank has never seen. */
struct funds bank_funds(const struct bank *bank, const char *account);

/* These only grow, so that what follows from the funds need be worked out again only when they do.
 */
struct bank_counts {
    int64_t entries;
    int64_t sign_changes; /* of any balance; it may count some that were none */
};

struct bank_counts bank_counts(const struct bank *bank);

/* Sets units aside for a run. It asks no questions: the engine has checked the funds, or is taking
 * back a run that is already under way. The hold keeps credit from lapsing that expires after the
 * run's start. A second hold for the job replaces the first. */
void bank_hold(struct bank *bank, int64_t job_id, const char *account, micro_units amount,
               int64_t start_s);
/* Does nothing for a job with no hold. */
void bank_release(struct bank *bank, int64_t job_id);

struct bank_charge {
    const char *payer;
    micro_units amount; /* may be 0: every paying run has exactly one charge */
    int64_t start_s;
    int64_t end_s;
    /* For a run: */
    int64_t job_id;
    int32_t run_number;
    const char *user;
    const char *account; /* the job's, which may not be the payer */
    /* Or, with job_id 0, for reserved time that was left idle: */
    const char *reservation;
};

/* Releases the job's hold and charges, even below zero. The entry is dated at `end_s`, or as the
 * last one if that is later, so give charges in the order of their ends. Returns what was charged,
 * which is less than was asked only where the ledger could not hold the sum. */
micro_units bank_charge(struct bank *bank, const struct bank_charge *charge);

/* The next new entry, oldest first, or NULL. The caller owns it. */
struct ledger_entry *bank_take_entry(struct bank *bank);
