/* The bank's whole state, which is small: what is left of each open deposit, and each debt. */
#pragma once

#include "bank/bank.h"
#include "bank/entry.h"

/* To restore a new bank: bank_begin_restore, then every remainder and every opened account, then
 * the engine's own restoring (which brings back the holds, and charges runs that ended meanwhile),
 * then bank_end_restore. In between no credit lapses, as a run may still be charged to it, and
 * nothing is entered that is dated after the end of such a run. */
void bank_begin_restore(struct bank *bank, int64_t last_entry_s);
/* The sum of all postings to one of an account's books with these dates; all debt is one sum. */
bool bank_restore_remainder(struct bank *bank, const struct posting *remainder, GError **error);
/* The account has had its opening balance. */
void bank_restore_opened(struct bank *bank, const char *account);
void bank_end_restore(struct bank *bank);

/* struct posting: an account's debt or credit, soonest to expire first, then its future credit.
 * The names in it live as long as the bank. Unref it. */
GArray *bank_remainders(const struct bank *bank, const char *account);

/* Every account that the policy names or that the bank has dealt with, sorted. The names live as
 * long as the bank. Unref it. */
GPtrArray *bank_accounts(const struct bank *bank);

/* Whether units may be given to this name: any sound name, if the policy has no accounts. */
bool bank_check_account(const struct bank *bank, const char *account, GError **error);
