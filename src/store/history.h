/* Finding jobs that have ended, at a cost that goes by those found rather than by all. */
#pragma once

#include "store/jobs.h"

/* What there is an index for, besides the time of the end; the most telling first. */
enum history_index {
    HISTORY_BY_NAME,
    HISTORY_BY_TAG,
    HISTORY_BY_USER,
    HISTORY_BY_ACCOUNT,
    HISTORY_OF_ALL,
};

void history_create_indexes(struct store *store);

/* Jobs are found from the latest end back to `from_s`. The first is the one before (end_s, id). */
struct history_search {
    enum history_index index;
    const char *value; /* that the index's column must have */
    int64_t from_s;
    int64_t end_s;
    int64_t id;
    int64_t most;
};

/* The job is borrowed, and has only its ids, names, state and times of submission and end. */
typedef void history_visitor(void *context, const struct stored_job *job);

/* Moves the search on past what it has found, and returns whether there may be more. */
bool history_find(struct store *store, struct history_search *search, history_visitor *visit,
                  void *context);
