/* One line of the ledger: postings to several books that add up to zero. */
#pragma once

#include "base/duration.h"
#include "model/units.h"

/* For totals over history, which no single account's bound holds in. */
typedef __int128 wide_units;

enum entry_kind {
    ENTRY_OPENING,
    ENTRY_DEPOSIT,
    ENTRY_PURCHASE,
    ENTRY_TRANSFER,
    ENTRY_CHARGE,
    ENTRY_IDLE, /* a charge for reserved time */
    ENTRY_REFUND,
    ENTRY_BEGIN, /* future credit becomes valid */
    ENTRY_LAPSE,
    ENTRY_KIND_COUNT,
};

enum book {
    /* An account's own. Its balance is credit plus debt, and one of the two is always zero. */
    BOOK_CREDIT,
    BOOK_DEBT, /* never above zero */
    BOOK_FUTURE,
    /* The bank's: where units come from, and where they end. */
    BOOK_ISSUED,
    BOOK_SPENT,
    BOOK_LAPSED,
    BOOK_COUNT,
};

/* Deposits with the same dates are one, so a book and its dates say which deposit is meant. */
struct posting {
    const char *account; /* in the bank's own books: on whose behalf */
    enum book book;
    int64_t from_s;  /* BOOK_FUTURE; else TIME_NONE */
    int64_t until_s; /* of the credit, also where it pays off debt; else TIME_NEVER */
    micro_units amount;
};

typedef struct ledger_entry {
    enum entry_kind kind;
    int64_t time_s;
    micro_units amount; /* never negative */
    const char *actor;  /* NULL: the scheduler itself */
    const char *key;    /* of an order that may be retried */
    const char *terms;  /* of an order: see bank_order_terms */
    const char *note;
    const char *currency; /* the price at the time; NULL: there was none */
    double money_per_unit;

    int64_t job_id; /* of a charge or a refund, with the job's user and account */
    int32_t run_number;
    const char *user;
    const char *account;
    const char *subject; /* the product or the reservation */
    int64_t start_s;     /* the time that a charge is for */
    int64_t end_s;

    const struct posting *postings;
    int32_t posting_count; /* at least one; those of the account that gives come first */
} LedgerEntry;

/* A deep copy in one block. */
struct ledger_entry *ledger_entry_copy(const struct ledger_entry *entry);
void ledger_entry_free(struct ledger_entry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LedgerEntry, ledger_entry_free)

/* By how much the entry changes this account's balance. */
micro_units ledger_entry_change(const struct ledger_entry *entry, const char *account);

/* These spellings are stored. Parsing is false for any other. */
const char *entry_kind_name(enum entry_kind kind);
bool entry_kind_parse(const char *name, enum entry_kind *kind);
const char *book_name(enum book book);
bool book_parse(const char *name, enum book *book);

static inline bool book_is_in_balance(enum book book)
{
    return book == BOOK_CREDIT || book == BOOK_DEBT;
}

static inline bool book_is_an_accounts(enum book book)
{
    return book_is_in_balance(book) || book == BOOK_FUTURE;
}

/* The nearest amount that micro_units can hold. */
static inline micro_units units_narrow(wide_units amount)
{
    return (micro_units)CLAMP(amount, -MICRO_UNITS_MAX, MICRO_UNITS_MAX);
}
