/* What people ask of the bank. Give an order to bank_apply, or to the engine as EVENT_BANK. */
#pragma once

#include "bank/entry.h"
#include "model/policy.h"

enum order_kind {
    ORDER_DEPOSIT,  /* account, amount, from_s, until_s */
    ORDER_PURCHASE, /* account, product, count */
    ORDER_TRANSFER, /* source, account, amount */
    ORDER_REFUND,   /* job_id, history; amount or `whole` */
};

/* The bank keeps no past entries, so whoever stores them looks these up for a refund. */
struct job_history {
    const struct ledger_entry *const *entries; /* the job's charges and refunds, oldest first */
    int32_t entry_count;
    /* Postings that paid off the payers' debts since the first of those, oldest first. */
    const struct posting *repayments;
    int32_t repayment_count;
};

struct bank_order {
    enum order_kind kind;
    const char *actor;
    const char *key; /* only recorded: the store finds repeats, and compares their terms */
    const char *note;
    const char *account; /* which receives */
    const char *source;
    micro_units amount;
    int64_t from_s;  /* TIME_NONE: at once */
    int64_t until_s; /* TIME_NEVER: for good */
    const char *product;
    int64_t count;
    int64_t job_id;
    const char *job_label; /* for messages; NULL: the id */
    const char *tasks;     /* as they were named, where the job is one of several to refund */
    bool whole;
    struct job_history history;
};

/* What the job has been charged since its last refund. */
micro_units job_history_refundable(const struct job_history *history);

/* An order of this kind with no dates, a count of 1, and nothing else. */
struct bank_order bank_order_default(enum order_kind kind);

/* What was asked, whoever asked and whenever: equal for an order and its retry. Stored, so its
 * form must not change. Free with g_free. */
char *bank_order_terms(const struct bank_order *order);

/* NULL, with an error that lists the products, where the policy has none of this name. */
const struct product *bank_find_product(const struct policy *policy, const char *name,
                                        GError **error);
