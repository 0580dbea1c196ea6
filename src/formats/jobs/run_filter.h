/* Lets each run through once, however many dumps tell of it and in whatever order. It remembers 16
 * bytes of a finished run, and holds back unfinished ones, which a later row may finish. */
#pragma once

#include "model/record.h"

/* Where a record was read. */
struct row_origin {
    const char *file_name;
    int64_t line;
    int dump; /* counts files, and headers within them */
    /* Elsewhere the tasks of an array may share one, and then each row of a dump is a run. */
    bool ids_are_unique;
};

struct run_filter;

struct run_filter *run_filter_new(void);
void run_filter_free(struct run_filter *filter);

enum verdict {
    RUN_IS_NEW,
    RUN_IS_REPEATED,
    RUN_IS_HELD, /* a copy is kept */
};

enum verdict run_filter_offer(struct run_filter *filter, const struct job_record *record,
                              const struct row_origin *origin);
/* The rows that were let through though an earlier one had the same id and dates. */
int64_t run_filter_twins(const struct run_filter *filter);
/* Whether a finished run of the record's job was offered. */
bool run_filter_knows_job(struct run_filter *filter, const struct job_record *record);
/* After the last offer: the next run that no row finished. Its text is the filter's. */
bool run_filter_take_held(struct run_filter *filter, struct job_record *record,
                          struct row_origin *origin);
