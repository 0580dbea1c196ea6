/* Runs in the store: one row from the moment that a start is decided. */
#pragma once

#include "engine/engine.h"
#include "store/store.h"

typedef struct stored_run {
    struct run run;
    const char *placement;
    const char *node_list;

    /* Once it is over; until then end_s is TIME_NONE and the state JOB_RUNNING. */
    int64_t end_s;
    enum job_state state;
    micro_units charge;
    double money;
    int32_t exit_code;
    int32_t signal;
    int64_t peak_memory_kib;
    double cpu_s;
    double system_cpu_s; /* NOT_MEASURED if it was not */
    int64_t step_count;
    const char *detail;

    GStringChunk *texts;
} StoredRun;

void stored_run_free(struct stored_run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoredRun, stored_run_free)

void run_store_add(struct store *store, const struct policy *policy, const struct action *start);
/* For a run that never began. */
void run_store_remove(struct store *store, struct run_id id);
/* Of the commit that stored it, as protocol/witness.h counts. */
int64_t run_store_generation(struct store *store, struct run_id id);
/* Of all runs that are under way. */
void run_store_move_starts(struct store *store, int64_t by_s);
void run_store_set_limit(struct store *store, struct run_id id, int64_t limit_s);
void run_store_set_suspension(struct store *store, int64_t job_id, const struct run *run);
/* A run's end has two halves: what its processes did, and what the engine made of that. */
void run_store_set_exit(struct store *store, struct run_id id, const struct run_end *end);
void run_store_end(struct store *store, const struct action *end);

/* NULL if there is no such run. */
struct stored_run *run_store_get(struct store *store, struct run_id id);

struct run_totals {
    int32_t count; /* less than the last number, if a start failed */
    double charge; /* in service units */
    double money;
    int32_t near_misses;
};

/* Of all runs that there have been. */
int64_t run_store_near_misses(struct store *store);
/* Over all of a job's runs. */
struct run_totals run_store_totals(struct store *store, int64_t job_id);
