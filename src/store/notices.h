/* What the --notify command has yet to be told. Each notice is in one queue, in order of number. */
#pragma once

#include "model/run.h"
#include "store/store.h"

typedef struct notice {
    int64_t number; /* never used twice */
    char *id;       /* the same in each attempt */
    char *queue;
    char *event;
    struct run_id run; /* zeroed if it is not about a job */
    char *facts;       /* JSON; NULL for a job's end, whose facts no longer change */
    int32_t failures;
    int64_t due_s;
} Notice;

void notice_free(struct notice *notice);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notice, notice_free)

void notice_store_create_table(struct store *store);
/* It gets a new number. */
void notice_store_add(struct store *store, const struct notice *notice);
/* The first in the queue after that number, or NULL. */
struct notice *notice_store_next(struct store *store, const char *queue, int64_t after);
void notice_store_remove_through(struct store *store, const char *queue, int64_t number);
/* For a run that never began. */
void notice_store_remove_start(struct store *store, struct run_id run);
void notice_store_clear(struct store *store);

/* One column of names. */
struct rows *notice_store_queues(struct store *store);
int64_t notice_store_count(struct store *store);
/* Gives these facts to the job's notices that have none. */
void notice_store_fill_end(struct store *store, int64_t job_id, const char *facts);
