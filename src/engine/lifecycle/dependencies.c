#include "engine/lifecycle/dependencies.h"

#include "engine/lifecycle/actions.h"

/* Where a job or a whole array stands. */
struct target {
    bool known;
    bool all_started;
    bool all_ended;
    struct dependency_past past;
};

static struct job_array *find_array(const struct engine *engine, int64_t array_id)
{
    return g_hash_table_lookup(engine->arrays, &array_id);
}

static struct target look_at(const struct engine *engine, const struct dependency *term)
{
    struct target target = {term->past.ended, true, true, term->past};
    const struct job *job = term->whole_array ? NULL : engine_job(engine, term->target_id);
    const struct job_array *array = term->whole_array ? find_array(engine, term->target_id) : NULL;
    if (job)
        return (struct target){
            true, job->progress.run_count > 0, false, {.start_s = job->details->last_start_s}};
    if (array) {
        target = (struct target){true, array->unstarted == 0, false, array->past};
        target.past.failed |= term->past.failed;
        if (term->past.ended)
            target.past.start_s = MAX(target.past.start_s, term->past.start_s);
    }
    target.past.failed |= !target.known;
    return target;
}

bool dependencies_check(const struct engine *engine, int64_t job_id,
                        const struct job_request *request, struct refusal *refusal)
{
    for (int32_t i = 0; i < request->dependency_count; i++) {
        const struct dependency *term = &request->dependencies[i];
        if (term->kind == AFTER_NAMESAKES)
            continue;
        bool own_array = term->whole_array && term->target_id == request->array_id;
        if (!look_at(engine, term).known || job_arrival(term->target_id) >= job_arrival(job_id) ||
            own_array)
            return refuse(refusal, REASON_DEPENDENCY,
                          "it depends on a job that is unknown or was not submitted before it");
    }
    return true;
}

void job_array_free(void *array)
{
    g_clear_pointer(&((struct job_array *)array)->waiters, g_array_unref);
    g_free(array);
}

void dependencies_join_array(struct engine *engine, struct job *job, int64_t array_id,
                             int64_t last_start_s)
{
    if (array_id == 0)
        return;
    job->array = find_array(engine, array_id);
    if (!job->array) {
        job->array = g_new(struct job_array, 1);
        *job->array = (struct job_array){array_id, .past = {.start_s = TIME_NONE}};
        g_hash_table_insert(engine->arrays, &job->array->id, job->array);
    }
    job->array->unfinished++;
    job->array->unstarted += job->progress.run_count == 0;
    job->array->past.start_s = MAX(job->array->past.start_s, last_start_s);
}

void dependencies_leave_array(struct engine *engine, struct job *job)
{
    struct job_array *array = g_steal_pointer(&job->array);
    if (!array)
        return;
    array->unstarted--;
    if (--array->unfinished == 0)
        g_hash_table_remove(engine->arrays, &array->id);
}

static char *namesake_key(const struct job_request *request)
{
    return g_strconcat(request->user, "\n", request->name, NULL);
}

static int by_id(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    int64_t a_id = job_arrival(((const struct job *)a)->id);
    int64_t b_id = job_arrival(((const struct job *)b)->id);
    return (a_id > b_id) - (a_id < b_id);
}

/* A balanced tree, as an updated job rejoins in the middle of what may be a whole array. */
static void join_namesakes(struct engine *engine, struct job *job)
{
    struct job_details *details = job_own_details(job);
    g_autofree char *key = namesake_key(details->request);
    GSequence *namesakes = g_hash_table_lookup(engine->namesakes, key);
    if (!namesakes) {
        namesakes = g_sequence_new(NULL);
        g_hash_table_insert(engine->namesakes, g_steal_pointer(&key), namesakes);
    }
    details->namesake_link = g_sequence_insert_sorted(namesakes, job, by_id, NULL);
}

/* Few sites use `singleton`, so names are not followed until a job does. */
static void follow_names(struct engine *engine, const struct job *asker)
{
    g_autoptr(GPtrArray) jobs = job_table_list(&engine->jobs);
    for (guint i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        if (job != asker && job_request_of(job).name)
            join_namesakes(engine, job);
    }
    engine->follows_names = true;
}

static const struct job *first_of(GSequence *namesakes)
{
    return g_sequence_get(g_sequence_get_begin_iter(namesakes));
}

static void add_waiter(GArray **waiters, struct waiter waiter)
{
    if (!*waiters)
        *waiters = g_array_new(FALSE, FALSE, sizeof waiter);
    g_array_append_val(*waiters, waiter);
}

void dependencies_link(struct engine *engine, struct job *job)
{
    bool is_singleton = false;
    for (int32_t i = 0; i < job->details->request->dependency_count; i++) {
        const struct dependency *term = &job->details->request->dependencies[i];
        struct job *target = engine_job(engine, term->target_id);
        struct job_array *array = find_array(engine, term->target_id);
        if (term->kind == AFTER_NAMESAKES)
            is_singleton = true;
        else if (term->whole_array && array)
            add_waiter(&array->waiters, (struct waiter){job->id, i});
        else if (!term->whole_array && target)
            add_waiter(&job_own_details(target)->waiters, (struct waiter){job->id, i});
    }
    if (job->details->open_dependency > 0)
        job_own_details(job)->open_dependency = 0;
    if (is_singleton && !engine->follows_names)
        follow_names(engine, job);
    if (is_singleton || (engine->follows_names && job_request_of(job).name))
        join_namesakes(engine, job);
}

void dependencies_unlink(struct engine *engine, struct job *job)
{
    if (!job->details->namesake_link)
        return;
    g_autofree char *key = namesake_key(job->details->request);
    GSequence *namesakes = g_hash_table_lookup(engine->namesakes, key);
    bool was_first = g_sequence_iter_is_begin(job->details->namesake_link);
    g_sequence_remove(g_steal_pointer(&job_own_details(job)->namesake_link));
    if (g_sequence_is_empty(namesakes))
        g_hash_table_remove(engine->namesakes, key);
    else if (was_first)
        add_waiter(&engine->reviews, (struct waiter){first_of(namesakes)->id, ALL_DEPENDENCIES});
}

const struct job *first_namesake(const struct job *job)
{
    return first_of(g_sequence_iter_get_sequence(job->details->namesake_link));
}

/* Writes the news into the terms that name the target, and has their jobs reviewed. Waiters whose
 * job has since ended or changed its terms are passed over. */
static void tell_waiters(struct engine *engine, const GArray *waiters, int64_t target_id,
                         bool whole_array, const struct dependency_past *news)
{
    for (guint i = 0; waiters && i < waiters->len; i++) {
        struct waiter waiter = g_array_index(waiters, struct waiter, i);
        struct job *job = engine_job(engine, waiter.job_id);
        if (!job || waiter.term >= job->details->request->dependency_count)
            continue;
        struct dependency *term =
            (struct dependency *)&job->details->request->dependencies[waiter.term];
        if (term->target_id != target_id || term->whole_array != whole_array)
            continue;
        dependency_past_merge(&term->past, news);
        add_waiter(&engine->reviews, waiter);
    }
}

static void tell_array_waiters(struct engine *engine, const struct job_array *array)
{
    tell_waiters(engine, array->waiters, array->id, true, &array->past);
}

static void count_first_start(struct engine *engine, struct job_array *array)
{
    if (--array->unstarted == 0)
        tell_array_waiters(engine, array);
}

void dependencies_note_start(struct engine *engine, struct job *job, bool is_first)
{
    tell_waiters(engine, job->details->waiters, job->id, false, &(struct dependency_past){0});
    if (!job->array)
        return;
    job->array->past.start_s = MAX(job->array->past.start_s, job->details->last_start_s);
    if (is_first)
        count_first_start(engine, job->array);
}

void dependencies_note_end(struct engine *engine, struct job *job, enum job_state state)
{
    bool started = job->progress.run_count > 0;
    struct dependency_past past = {true, state != JOB_COMPLETED,
                                   started ? job->details->last_start_s : engine->now_s};
    tell_waiters(engine, job->details->waiters, job->id, false, &past);
    dependencies_unlink(engine, job);

    struct job_array *array = job->array;
    if (!array)
        return;
    bool first_failure = past.failed && !array->past.failed;
    array->past.ended = true;
    dependency_past_merge(&array->past, &past);
    if (!started)
        count_first_start(engine, array);
    if (--array->unfinished == 0 || first_failure)
        tell_array_waiters(engine, array);
    if (array->unfinished == 0)
        g_hash_table_remove(engine->arrays, &array->id);
}

void dependencies_record_past(struct engine *engine)
{
    GHashTableIter arrays;
    void *array = NULL;
    guint review_count = engine->reviews->len;
    g_hash_table_iter_init(&arrays, engine->arrays);
    while (g_hash_table_iter_next(&arrays, NULL, &array))
        tell_array_waiters(engine, array);
    g_array_set_size(engine->reviews, review_count);
}

static uint32_t bit_of(int32_t term)
{
    return term < 32 ? UINT32_C(1) << term : 0;
}

enum outlook term_outlook(const struct engine *engine, const struct job *job, int32_t term,
                          int64_t *due_s)
{
    const struct dependency *dependency = &job->details->request->dependencies[term];
    if (dependency->kind == AFTER_NAMESAKES)
        return g_sequence_iter_is_begin(job->details->namesake_link) ? OUTLOOK_MET : OUTLOOK_OPEN;
    if (job->details->passed_delays & bit_of(term))
        return OUTLOOK_MET;
    struct target target = look_at(engine, dependency);
    if (dependency->kind == AFTER_START) {
        if (!target.all_started)
            return OUTLOOK_OPEN;
        *due_s = target.past.start_s + dependency->delay_s;
        return *due_s <= engine->now_s ? OUTLOOK_MET : OUTLOOK_OPEN;
    }
    if (dependency->kind == AFTER_OK && target.past.failed)
        return OUTLOOK_LOST;
    if (!target.all_ended)
        return OUTLOOK_OPEN;
    return dependency->kind == AFTER_NOT_OK && !target.past.failed ? OUTLOOK_LOST : OUTLOOK_MET;
}

static enum outlook watch_term(struct engine *engine, struct job *job, int32_t term)
{
    int64_t due_s = TIME_NONE;
    enum outlook outlook = term_outlook(engine, job, term, &due_s);
    if (due_s > engine->now_s)
        min_heap_add(&engine->timers, due_s, job->id, NULL);
    if (due_s != TIME_NONE && due_s <= engine->now_s &&
        job->details->request->dependencies[term].delay_s > 0) {
        job_own_details(job)->passed_delays |= bit_of(term);
        engine_act_remember(engine, job);
    }
    return outlook;
}

enum outlook dependencies_outlook(struct engine *engine, struct job *job, int32_t changed_term)
{
    int32_t count = job->details->request->dependency_count;
    if (job->dependencies_met || count == 0)
        return OUTLOOK_MET;
    /* One term settles the matter if it is lost and all are needed, or met and one is enough. */
    bool any = job->details->request->any_dependency_suffices;
    enum outlook decisive = any ? OUTLOOK_MET : OUTLOOK_LOST;
    int32_t end = changed_term == ALL_DEPENDENCIES ? count : MIN(changed_term + 1, count);
    for (int32_t term = MAX(changed_term, 0); term < end; term++)
        if (watch_term(engine, job, term) == decisive)
            return decisive;

    int64_t due_s = 0;
    for (; job->details->open_dependency < count; job_own_details(job)->open_dependency++) {
        enum outlook outlook = term_outlook(engine, job, job->details->open_dependency, &due_s);
        if (outlook == OUTLOOK_OPEN || outlook == decisive)
            return outlook;
    }
    return any ? OUTLOOK_LOST : OUTLOOK_MET;
}

int64_t dependencies_due_s(const struct engine *engine, const struct job *job)
{
    if (job->dependencies_met || job->details->request->dependency_count == 0)
        return TIME_NONE;
    bool any = job->details->request->any_dependency_suffices;
    int64_t met_s = any ? TIME_NEVER : TIME_NONE;
    for (int32_t term = 0; term < job->details->request->dependency_count; term++) {
        int64_t due_s = TIME_NONE;
        if (term_outlook(engine, job, term, &due_s) != OUTLOOK_MET)
            due_s = TIME_NEVER;
        met_s = any ? MIN(met_s, due_s) : MAX(met_s, due_s);
    }
    return met_s;
}
