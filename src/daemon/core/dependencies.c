#include "daemon/core/dependencies.h"

#include "formats/dependency.h"
#include "store/job_ids.h"

#define CACHED_ARRAYS_MAX 10000

struct past_cache {
    struct store *store;
    GHashTable *arrays;
};

struct past_cache *past_cache_new(struct store *store)
{
    struct past_cache cache = {store, g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&cache, sizeof cache);
}

void past_cache_forget(struct past_cache *cache, int64_t array_id)
{
    g_hash_table_remove(cache->arrays, GSIZE_TO_POINTER(array_id));
}

void past_cache_clear(struct past_cache *cache)
{
    g_hash_table_remove_all(cache->arrays);
}

void past_cache_free(struct past_cache *cache)
{
    if (cache)
        g_hash_table_unref(cache->arrays);
    g_free(cache);
}

static struct dependency_past past_of(struct past_cache *cache, const struct dependency *dependency)
{
    void *key = GSIZE_TO_POINTER(dependency->target_id);
    const struct dependency_past *known = g_hash_table_lookup(cache->arrays, key);
    if (known)
        return *known;
    struct dependency_past past =
        job_store_past(cache->store, dependency->target_id, dependency->whole_array);
    if (g_hash_table_size(cache->arrays) >= CACHED_ARRAYS_MAX)
        past_cache_clear(cache);
    if (dependency->whole_array)
        g_hash_table_insert(cache->arrays, key, g_memdup2(&past, sizeof past));
    return past;
}

struct job_request *past_cache_load_request(struct past_cache *cache, int64_t job_id,
                                            GError **error)
{
    struct job_request *request = job_store_request(cache->store, job_id, error);
    for (int32_t i = 0; request && i < request->dependency_count; i++) {
        struct dependency *dependency = (struct dependency *)&request->dependencies[i];
        dependency->past = past_of(cache, dependency);
    }
    return request;
}

struct dependency_plan {
    struct store *store;
    struct dependency_list *list;
    struct dependency *as_written;
    struct dependency *for_task;
};

static bool resolve(struct past_cache *pasts, const struct dependency_term *term,
                    struct dependency *dependency, GError **error)
{
    *dependency = (struct dependency){term->kind, .delay_s = term->delay_s};
    if (!term->target)
        return true;
    dependency->target_id =
        job_id_find(pasts->store, term->target, &dependency->whole_array, error);
    dependency->past = past_of(pasts, dependency);
    return dependency->target_id != 0;
}

struct dependency_plan *dependency_plan_new(struct past_cache *pasts, const char *text,
                                            GError **error)
{
    struct dependency_list *list = dependency_parse(text ? text : "", error);
    if (!list)
        return NULL;
    g_autoptr(DependencyPlan) plan = g_new(struct dependency_plan, 1);
    *plan = (struct dependency_plan){pasts->store, list, g_new(struct dependency, list->count),
                                     g_new(struct dependency, list->count)};
    for (int32_t i = 0; i < list->count; i++) {
        if (!resolve(pasts, &list->terms[i], &plan->as_written[i], error)) {
            g_prefix_error(error, "--dependency: ");
            return NULL;
        }
    }
    return g_steal_pointer(&plan);
}

void dependency_plan_free(struct dependency_plan *plan)
{
    if (!plan)
        return;
    dependency_list_free(plan->list);
    g_free(plan->as_written);
    g_free(plan->for_task);
    g_free(plan);
}

bool dependency_plan_apply(struct dependency_plan *plan, int32_t task, struct job_request *request,
                           GError **error)
{
    for (int32_t i = 0; i < plan->list->count; i++) {
        const struct dependency_term *term = &plan->list->terms[i];
        struct dependency *dependency = &plan->for_task[i];
        *dependency = plan->as_written[i];
        /* Unless both sides are arrays, `aftercorr` is `afterok`. */
        if (!term->corresponding || !dependency->whole_array || task == NOT_A_TASK)
            continue;
        dependency->whole_array = false;
        dependency->target_id = job_store_find_task(plan->store, dependency->target_id, task);
        if (!dependency->target_id)
            return failure(error, "--dependency: array %s has no task %d for `aftercorr` to follow",
                           term->target, task);
        dependency->past = job_store_past(plan->store, dependency->target_id, false);
    }
    request->dependencies = plan->for_task;
    request->dependency_count = plan->list->count;
    request->any_dependency_suffices = plan->list->any_suffices;
    return true;
}
