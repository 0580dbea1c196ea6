/* Dependencies between stored jobs: from sbatch's text to ids, and what became of the targets. */
#pragma once

#include "store/jobs.h"

/* Saves asking the store about one array for each of the many tasks that wait for it. */
struct past_cache;

struct past_cache *past_cache_new(struct store *store);
void past_cache_free(struct past_cache *cache);
/* When one of the array's tasks has ended. */
void past_cache_forget(struct past_cache *cache, int64_t array_id);
void past_cache_clear(struct past_cache *cache);

/* A stored job's request, with the past as it is now. Free with g_free. */
struct job_request *past_cache_load_request(struct past_cache *cache, int64_t job_id,
                                            GError **error);

/* The dependencies that one submission asks for. */
typedef struct dependency_plan DependencyPlan;

/* `text` may be NULL. An unknown target is an error. */
struct dependency_plan *dependency_plan_new(struct past_cache *pasts, const char *text,
                                            GError **error);
void dependency_plan_free(struct dependency_plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DependencyPlan, dependency_plan_free)

/* Sets the request's dependencies for the task with this index, or NOT_A_TASK. They are borrowed
 * until the next call. */
bool dependency_plan_apply(struct dependency_plan *plan, int32_t task, struct job_request *request,
                           GError **error);
