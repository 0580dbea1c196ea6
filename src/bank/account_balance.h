/* One account's units. Every change is written as postings to a draft (a GArray of them), so the
 * account balance always equals the sum of what it has posted. Private to the bank. */
#pragma once

#include "bank/entry.h"

struct deposit {
    int64_t from_s; /* TIME_NONE once it has begun */
    int64_t until_s;
    micro_units left;
};

struct account_balance {
    char *name;
    GArray *credit; /* struct deposit, soonest to expire first; none is empty */
    GArray *future; /* struct deposit, soonest to begin first */
    micro_units credit_total;
    micro_units future_total; /* the two totals together stay within the type's range */
    micro_units debt;         /* not negative */
    wide_units held;
    micro_units credit_limit;
    bool opened;
};

struct account_balance *balance_new(const char *name);
struct account_balance *balance_copy(const struct account_balance *account_balance);
void balance_free(struct account_balance *account_balance);

static inline struct deposit *deposit_at(const GArray *deposits, guint index)
{
    return &g_array_index(deposits, struct deposit, index);
}

/* How much more credit it can take. */
micro_units balance_room(const struct account_balance *account_balance);
/* What may leave for another account: credit that is valid at `now_s` and not held. */
micro_units balance_movable(const struct account_balance *account_balance, int64_t now_s);

/* Changes one of the account balance's own books, with no rule applied. */
void balance_apply(struct account_balance *account_balance, const struct posting *posting);
/* Drafts a posting to any book, and applies it if that is the account balance's own. */
void balance_post(struct account_balance *account_balance, GArray *draft, struct posting posting);
/* The same, for a book whose postings have no dates. */
void balance_post_undated(struct account_balance *account_balance, GArray *draft, enum book book,
                          micro_units amount);

/* Pays off debt first, and keeps the rest as credit. */
void balance_give(struct account_balance *account_balance, GArray *draft, micro_units amount,
                  int64_t until_s);
/* Draws on credit that expires after `valid_at_s`, soonest first. Returns what it fell short by. */
micro_units balance_take(struct account_balance *account_balance, GArray *draft, micro_units amount,
                         int64_t valid_at_s);
