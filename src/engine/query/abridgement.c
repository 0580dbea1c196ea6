#include "engine/query/abridgement.h"

#include "engine/lifecycle/dependencies.h"
#include "engine/queue/priority.h"
#include "engine/queue/queue.h"
#include "engine/step/rebuild.h"

struct choice {
    struct engine *engine;
    guint most;
    GHashTable *jobs;     /* struct job */
    GHashTable *arrays;   /* by id, how many of its tasks are among them */
    struct min_heap next; /* ineligible jobs that might be chosen, by arrival */
};

static gsize tasks_chosen(const struct choice *choice, int64_t array_id)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(choice->arrays, GSIZE_TO_POINTER(array_id)));
}

/* The first jobs of the `most` best class queues. Unref the array. */
static GPtrArray *best_firsts(struct engine *engine, guint most)
{
    struct min_heap best = {0};
    for (guint i = 0; i < engine->class_queues.count; i++) {
        struct job *job = ((struct class_queue *)engine->class_queues.items[i])->first;
        bool goes_first = job->booking || rank_of_job(job) != RANK_ORDINARY;
        min_heap_add(&best, goes_first ? INT64_MIN : priority_key(engine, job), job->arrival, job);
    }
    GPtrArray *firsts = g_ptr_array_new();
    for (struct min_heap_entry entry;
         firsts->len < most && min_heap_take(&best, INT64_MAX, &entry);)
        g_ptr_array_add(firsts, entry.item);
    min_heap_release(&best);
    return firsts;
}

static bool has_target(const struct choice *choice, const struct job *job,
                       const struct dependency *term)
{
    const struct job *target = NULL;
    if (term->kind == AFTER_NAMESAKES) {
        if (!g_sequence_iter_is_begin(job->details->namesake_link))
            target = g_sequence_get(g_sequence_iter_prev(job->details->namesake_link));
    } else if (term->whole_array) {
        const struct job_array *array =
            g_hash_table_lookup(choice->engine->arrays, &term->target_id);
        return !array || array->unfinished == (int64_t)tasks_chosen(choice, array->id);
    } else {
        target = engine_job(choice->engine, term->target_id);
    }
    return !target || g_hash_table_contains(choice->jobs, target);
}

/* A copy would take a target that it lacks for one that has ended. */
static bool has_targets(const struct choice *choice, const struct job *job)
{
    for (int32_t i = 0; i < job->details->request->dependency_count; i++)
        if (!has_target(choice, job, &job->details->request->dependencies[i]))
            return false;
    return true;
}

static void consider(struct choice *choice, struct job *job)
{
    if (job && !job->running && !job->class_queue && !job->progress.held && job->job_class)
        min_heap_add(&choice->next, job_arrival(job->id), 0, job);
}

static void consider_waiters(struct choice *choice, const GArray *waiters)
{
    for (guint i = 0; waiters && i < waiters->len && choice->next.count < choice->most; i++)
        consider(choice,
                 engine_job(choice->engine, g_array_index(waiters, struct waiter, i).job_id));
}

/* The jobs that may wait for this one, which has been chosen. */
static void consider_followers(struct choice *choice, const struct job *job)
{
    consider_waiters(choice, job->details->waiters);
    if (job->array && job->array->unfinished == (int64_t)tasks_chosen(choice, job->array->id))
        consider_waiters(choice, job->array->waiters);
    GSequenceIter *namesake =
        job->details->namesake_link ? g_sequence_iter_next(job->details->namesake_link) : NULL;
    if (namesake && !g_sequence_iter_is_end(namesake))
        consider(choice, g_sequence_get(namesake));
}

static void choose(struct choice *choice, const struct job *job)
{
    if (!g_hash_table_add(choice->jobs, (void *)job))
        return;
    if (job->array)
        g_hash_table_insert(choice->arrays, GSIZE_TO_POINTER(job->array->id),
                            GSIZE_TO_POINTER(tasks_chosen(choice, job->array->id) + 1));
    consider_followers(choice, job);
}

/* Equally deep into every class queue, since usage will change their order. */
static void choose_eligible(struct choice *choice, GHashTable *cuts)
{
    g_autoptr(GPtrArray) jobs = best_firsts(choice->engine, choice->most);
    for (guint i = 0; i < jobs->len; i++) {
        const struct job *job = jobs->pdata[i];
        choose(choice, job);
        if (job->next && jobs->len < choice->most)
            g_ptr_array_add(jobs, job->next);
        else if (job->next)
            g_hash_table_add(cuts, GSIZE_TO_POINTER(job->id));
    }
}

/* Of those that wait for a time or for chosen jobs, the oldest. */
static void choose_ineligible(struct choice *choice)
{
    const struct min_heap *timers = &choice->engine->timers;
    for (size_t i = 0; i < MIN(timers->count, choice->most); i++)
        consider(choice, engine_job(choice->engine, timers->entries[i].tie));
    struct min_heap_entry entry;
    for (guint i = 0; i < choice->most && min_heap_take(&choice->next, INT64_MAX, &entry); i++)
        if (has_targets(choice, entry.item))
            choose(choice, entry.item);
}

struct abridgement abridge(struct engine *engine, guint most, const struct job *wanted)
{
    GHashTable *cuts = g_hash_table_new(NULL, NULL);
    if (engine->jobs.count - engine->running.count <= most)
        return (struct abridgement){engine_jobs_by_id(engine), cuts};

    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) arrays = g_hash_table_new(NULL, NULL);
    struct choice choice = {engine, most, chosen, arrays};
    for (guint i = 0; i < engine->running.count; i++)
        choose(&choice, engine->running.items[i]);
    if (wanted)
        choose(&choice, wanted);
    choose_eligible(&choice, cuts);
    choose_ineligible(&choice);
    min_heap_release(&choice.next);

    GPtrArray *jobs = g_ptr_array_sized_new(g_hash_table_size(chosen));
    GHashTableIter each;
    g_hash_table_iter_init(&each, chosen);
    for (void *job = NULL; g_hash_table_iter_next(&each, &job, NULL);)
        g_ptr_array_add(jobs, job);
    g_ptr_array_sort(jobs, compare_job_ids);
    return (struct abridgement){jobs, cuts};
}

void abridgement_release(struct abridgement *abridgement)
{
    g_clear_pointer(&abridgement->jobs, g_ptr_array_unref);
    g_clear_pointer(&abridgement->cuts, g_hash_table_unref);
}
