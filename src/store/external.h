/* What the store holds of the manager's jobs, beside the jobs themselves. */
#pragma once

#include "model/reason.h"
#include "store/store.h"

#include <sys/types.h>

/* One for each job that the manager may still have waiting or running. It owns its text. */
struct external_note {
    int64_t job_id;
    bool is_confirmed;  /* The manager has been seen to run the job's present run */
    int32_t restarts;   /* The manager's count then */
    char *pinned_nodes; /* what a start wrote over the job's own node list; or NULL */
    char *asked_nodes;  /* that list */
    enum reason refusal_reason;
    char *refusal;        /* why the policy refuses it; or NULL */
    char *asked_settings; /* `A=1 B=2`, which give back what else a start has narrowed; or NULL */
};

void external_note_release(struct external_note *note);

void external_store_create_tables(struct store *store);
void external_store_put_note(struct store *store, const struct external_note *note);
void external_store_remove_note(struct store *store, int64_t job_id);
/* struct external_note, whose text the caller takes over. Unref the array. */
GArray *external_store_notes(struct store *store);

/* A job's id is Slurm's number plus so many for each lap, that is for each time that the numbers
 * have come back to one in use. Slurm's own are below 2^26. */
#define LAP_IDS INT64_C(100000000)

/* That of new jobs, from 0. */
int64_t external_store_lap(struct store *store);
void external_store_set_lap(struct store *store, int64_t lap);

/* The job that has an id, or all tasks of the array that has it. */
struct external_holder {
    uid_t uid;
    int64_t first_submit_s;
    int64_t last_submit_s;
    int64_t end_s; /* TIME_NONE while any is unfinished */
    bool is_local; /* it dates from before the change to this back end */
};

/* False if the id is free. */
bool external_store_holder(struct store *store, int64_t id, struct external_holder *holder);

/* The number that the manager gave a task when it started. */
void external_store_put_number(struct store *store, int64_t number, int64_t job_id);
/* 0 if no task has it. */
int64_t external_store_find_number(struct store *store, int64_t number);

/* Whether the job has a finished run with this start or this end. */
bool external_store_has_run(struct store *store, int64_t job_id, int64_t start_s, int64_t end_s);
/* The length of all its finished runs that began then or later. */
int64_t external_store_run_time_s(struct store *store, int64_t job_id, int64_t from_s);
/* Of the job's run that ended then, if there is one. */
void external_store_set_usage(struct store *store, int64_t job_id, int64_t end_s, double cpu_s,
                              int64_t peak_memory_kib);
/* Of a job that has ended. */
void external_store_set_ending(struct store *store, int64_t job_id, const char *state,
                               int64_t end_s);
void external_store_set_cause(struct store *store, int64_t job_id, enum reason reason,
                              const char *detail);
