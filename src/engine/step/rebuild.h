/* A new engine that carries on from another, as a restart would. A new policy, a new reservation
 * and a start estimate are all made this way, so nothing else has to know how to change one in
 * place. */
#pragma once

#include "engine/queue/state.h"

/* A copy is made in two steps. The second admits its jobs, which is most of the work, and no longer
 * needs the original. */
struct engine_copy {
    struct engine *engine;
    struct carried_job *jobs;
    guint job_count;
    int64_t last_job_event_s;
};

/* With only these (struct job, by rising id), among which are all that run. */
struct engine_copy engine_copy_begin(struct engine *engine, const GPtrArray *jobs,
                                     struct bank *bank);
struct engine *engine_copy_finish(struct engine_copy *copy);
/* Whether it has been finished or not. */
void engine_copy_release(struct engine_copy *copy);

/* For a new policy or a change of reservations: replaces the engine's insides with a successor's.
 */
bool rebuild_for(struct engine *engine, const struct event *event, GError **error);

/* For g_ptr_array_sort. */
int compare_job_ids(const void *left, const void *right);
/* Every struct job by rising id. Unref the array. */
GPtrArray *engine_jobs_by_id(const struct engine *engine);
