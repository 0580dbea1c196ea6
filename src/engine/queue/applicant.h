/* Whoever asks for something in one partition and QOS, and all that follows from that alone. Job
 * classes that differ in size or length share one. */
#pragma once

#include "engine/admission/admission.h"

struct engine;

/* What fair-share makes of it, as of one version of the factors. */
struct standing_in_shares {
    int64_t version;
    double fairshare_factor;
    double usage_factor;
};

struct applicant {
    const struct partition *partition; /* NULL for a run in one that has gone */
    const struct qos *qos;
    const struct qos *overdraft_qos; /* NULL, or what applies while the account is below zero */
    struct job_request *request;     /* its applicant_key */
    struct identity who;
    const char *payer;
    double charge_factor;
    GPtrArray *counters;
    struct standing_in_shares shares;
    int32_t share_holder;
    int32_t nice;
    int32_t partition_index;
    int32_t pool;                      /* 0 is `scheduling.bookings` */
    struct user_history *user_history; /* NULL unless the policy uses predictions */
    struct line *line;                 /* NULL until lines.c has needed it */
    const struct qos *shown_qos; /* its own or the overdraft QOS, at this count of the bank's */
    int64_t sign_changes;
    int64_t references;
    char account[];
};

GHashTable *applicant_table_new(void);
/* Each gives a new reference. A run has an applicant of its own, which its names must outlive. */
struct applicant *applicant_of(struct engine *engine, const struct job_request *request,
                               const struct admitted_request *admitted);
struct applicant *applicant_of_run(struct engine *engine, const struct job_request *request,
                                   const struct admitted_request *admitted);
void applicant_unref(struct engine *engine, struct applicant *applicant);
