/* The future on a copy of the engine: nothing new arrives, and every job takes its likely time.
 *
 * The work is bounded by counts, never by a clock, so that the same state gives the same answer. */
#pragma once

#include "engine/query/abridgement.h"
#include "engine/step/rebuild.h"

/* Times by job id. */
GHashTable *starts_new(void);
void starts_put(GHashTable *starts, int64_t job_id, int64_t start_s);
/* TIME_NONE if it has none. */
int64_t starts_get_s(GHashTable *starts, int64_t job_id);

typedef struct projection {
    struct bank *bank;
    struct engine_copy unfinished;
    struct engine *engine; /* the copy, once it is finished */
    const struct abridgement *abridgement;
    struct min_heap ends; /* the tie is the job's id */
    GHashTable *starts;   /* of the jobs that have started on it */
    /* It stopped for want of work or of the jobs that it lacks, so others may yet start. */
    bool is_cut_short;
} Projection;

/* Borrows the abridgement. */
struct projection projection_new(struct engine *engine, const struct abridgement *abridgement);
/* The same in two steps, of which the second does not need the engine. */
struct projection projection_begin(struct engine *engine, const struct abridgement *abridgement);
void projection_finish(struct projection *projection);
void projection_release(struct projection *projection);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Projection, projection_release)

/* Submits the job, or updates it if the copy has it. False if that is refused. The first task of a
 * new array comes with as many of the others as could move its start. */
bool projection_suppose(struct projection *projection, int64_t job_id,
                        const struct job_request *request, int32_t array_tasks);

/* In class queues and running jobs looked at, over all passes. */
#define PROJECTION_WORK 400000

/* Runs until nothing waits, or `job_id` (if not 0) has started, or time or work runs out. */
void projection_run(struct projection *projection, int64_t job_id, int64_t before_s,
                    int64_t most_work);
