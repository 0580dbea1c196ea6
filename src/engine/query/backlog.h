/* Rough starts for the eligible jobs that a projection did not reach: from where it stopped, the
 * work ahead of a job drains at the rate at which such work is now being done. */
#pragma once

#include "engine/query/projection.h"
#include "engine/query/standing.h"

/* What decides a job's place in the backlog. It borrows the user's name. */
struct backlog_place {
    struct standing standing;
    int32_t partition_index;
    const char *user;
    int64_t cpus;
    enum blocker_kind blocker;
};

/* Of an eligible job. */
struct backlog_place backlog_place_of(struct engine *engine, const struct job *job);

/* What the rough starts of all jobs need, which any thread may then work out. */
struct backlog *backlog_copy(struct engine *engine);
void backlog_free(struct backlog *backlog);
/* Frees the copy. `starts` has those that a projection reached by `reached_s`. */
GHashTable *backlog_take_starts(struct backlog *backlog, GHashTable *starts, int64_t reached_s);
/* The same for one job, which the engine need not have. TIME_NONE if there is no telling. */
int64_t backlog_start_s(struct engine *engine, GHashTable *starts, int64_t reached_s,
                        const struct backlog_place *place);
