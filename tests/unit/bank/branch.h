/* A bank with a real store behind it, as the scheduler has. */
#pragma once

#include "store/ledger.h"
#include "support/check.h"

#define UNITS(count) ((micro_units)((count)*MICRO_PER_UNIT))

typedef struct branch {
    struct policy *policy;
    struct store *store;
    struct bank *bank;
    int64_t now_s;
    const char *low_account; /* the last that ledger_low_account gave; interned */
    GError *error;           /* of the last refused order */
} Branch;

/* At time 0. */
struct branch *branch_open(const char *policy_text);
void branch_close(struct branch *branch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Branch, branch_close)

void branch_set_policy(struct branch *branch, const char *policy_text);
/* Stores the entries that wait in the bank. */
void branch_store(struct branch *branch);
void branch_advance(struct branch *branch, int64_t now_s);
/* A new bank from the store. The caller brings back the holds and calls bank_end_restore. */
void branch_restart(struct branch *branch, int64_t now_s);

/* A refused order is checked to have made no entry. */
bool branch_order(struct branch *branch, struct bank_order order);
bool branch_deposit(struct branch *branch, const char *account, micro_units amount, int64_t from_s,
                    int64_t until_s);
bool branch_transfer(struct branch *branch, const char *source, const char *account,
                     micro_units amount);
bool branch_purchase(struct branch *branch, const char *account, const char *product,
                     int64_t count);
/* An amount of 0 refunds the whole charge. */
bool branch_refund(struct branch *branch, int64_t job_id, micro_units amount);
/* Ends a run that began at `start_s`, and records it as the scheduler would. */
micro_units branch_charge(struct branch *branch, int64_t job_id, const char *payer,
                          micro_units amount, int64_t start_s);

/* `5@100 7 3@200..300`: what is left of each deposit, with its dates. A debt is negative. */
void assert_remainders(const struct branch *branch, const char *account, const char *expected);
void assert_audit_passes(const struct branch *branch);

int run_story_tests(void);
int run_property_tests(void);
