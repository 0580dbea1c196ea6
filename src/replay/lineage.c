#include "replay/lineage.h"

#include "formats/dependency.h"

#include <string.h>

/* The jobs with the ids `7_0`, `7_1` and so on are the tasks of array `7`. */
struct task_array {
    int64_t id;                  /* that of its first task; 0 until one arrives */
    struct dependency_past past; /* of the tasks that have ended or were skipped */
};

struct kin {
    struct dependency_past past;
    struct task_array *array; /* NULL unless it is a task */
};

struct lineage {
    const struct workload *workload;
    struct kin *jobs;         /* by job id */
    GHashTable *jobs_by_name; /* the latest arrival of each id */
    GHashTable *arrays;       /* by name */
};

/* `_3` for `7_3`; NULL if the id is not a task's. */
static const char *task_suffix(const char *id)
{
    const char *suffix = strrchr(id, '_');
    return suffix && (g_ascii_isdigit(suffix[1]) || suffix[1] == '[') ? suffix : NULL;
}

static struct task_array *array_of(const struct lineage *lineage, const char *id)
{
    const char *suffix = task_suffix(id);
    if (!suffix)
        return NULL;
    g_autofree char *name = g_strndup(id, (size_t)(suffix - id));
    struct task_array *array = g_hash_table_lookup(lineage->arrays, name);
    if (!array) {
        array = g_new0(struct task_array, 1);
        g_hash_table_insert(lineage->arrays, g_steal_pointer(&name), array);
    }
    return array;
}

static void fail_skipped_task(void *id, void *unused G_GNUC_UNUSED, void *lineage)
{
    struct task_array *array = array_of(lineage, id);
    if (array)
        array->past = (struct dependency_past){.ended = true, .failed = true};
}

static bool has_ties(const struct workload *workload)
{
    for (guint i = 0; i < workload->records->len; i++)
        if (workload_at(workload, i)->dependency || workload_at(workload, i)->follows_run ||
            workload_at(workload, i)->common->request.array_throttle)
            return true;
    return false;
}

struct lineage *lineage_new(const struct workload *workload)
{
    if (!has_ties(workload))
        return NULL;
    struct lineage *lineage = g_new(struct lineage, 1);
    *lineage = (struct lineage){
        .workload = workload,
        .jobs = g_new0(struct kin, (size_t)workload->records->len + 1),
        .jobs_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .arrays = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_hash_table_foreach(workload->dropped_ids, fail_skipped_task, lineage);
    return lineage;
}

void lineage_free(struct lineage *lineage)
{
    if (!lineage)
        return;
    g_hash_table_unref(lineage->jobs_by_name);
    g_hash_table_unref(lineage->arrays);
    g_free(lineage->jobs);
    g_free(lineage);
}

static struct dependency resolve(const struct lineage *lineage, const struct dependency_term *term,
                                 const char *own_id)
{
    struct dependency dependency = {.kind = term->kind, .delay_s = term->delay_s};
    if (!term->target)
        return dependency;
    /* Unless both sides are arrays, `aftercorr` is `afterok`. */
    bool follows_task = term->corresponding && g_hash_table_contains(lineage->arrays, term->target);
    g_autofree char *target =
        g_strconcat(term->target, follows_task ? task_suffix(own_id) : NULL, NULL);
    const struct kin *parent = g_hash_table_lookup(lineage->jobs_by_name, target);
    const struct task_array *array = g_hash_table_lookup(lineage->arrays, target);
    /* No job has the id 0, so the engine refuses it unless it is said to have ended. */
    if (parent) {
        dependency.target_id = parent - lineage->jobs;
        dependency.past = parent->past.ended ? parent->past : dependency.past;
    } else if (array) {
        dependency.target_id = array->id;
        dependency.whole_array = array->id != 0;
        dependency.past = array->past;
    } else if (g_hash_table_contains(lineage->workload->dropped_ids, target)) {
        dependency.past = (struct dependency_past){.ended = true, .failed = true};
    }
    return dependency;
}

static struct dependency *add_dependencies(const struct lineage *lineage,
                                           const struct job_record *record,
                                           struct job_request *request)
{
    g_autoptr(DependencyList) list =
        record->dependency ? dependency_parse(record->dependency, NULL) : NULL;
    if (!list)
        return NULL;
    struct dependency *dependencies = g_new(struct dependency, list->count);
    for (int32_t i = 0; i < list->count; i++) {
        dependencies[i] = resolve(lineage, &list->terms[i], record->id);
        /* It did run, after a job that is not replayed or not yet, so its eligibility stands in. */
        int64_t target_id = dependencies[i].target_id;
        if (list->terms[i].target && (record->from_mete || record->start_s != TIME_NONE) &&
            (!target_id || workload_at(lineage->workload, (size_t)target_id - 1)->ran_again))
            return dependencies;
    }
    request->dependencies = dependencies;
    request->dependency_count = list->count;
    request->any_dependency_suffices = list->any_suffices;
    return dependencies;
}

static struct dependency *follow_earlier_run(const struct lineage *lineage, const char *id,
                                             struct job_request *request)
{
    struct dependency dependency =
        resolve(lineage, &(struct dependency_term){.kind = AFTER_ANY, .target = (char *)id}, id);
    struct dependency *copy = g_memdup2(&dependency, sizeof dependency);
    request->dependencies = copy;
    request->dependency_count = dependency.target_id != 0;
    return copy;
}

struct dependency *lineage_add_job(struct lineage *lineage, int64_t job_id,
                                   const struct job_record *record, struct job_request *request)
{
    struct kin *job = &lineage->jobs[job_id];
    job->array = array_of(lineage, record->id);
    if (job->array)
        request->array_id = job->array->id = job->array->id ? job->array->id : job_id;
    struct dependency *dependencies =
        workload_at(lineage->workload, (size_t)job_id - 1)->follows_run
            ? follow_earlier_run(lineage, record->id, request)
            : add_dependencies(lineage, record, request);
    g_hash_table_insert(lineage->jobs_by_name, (char *)record->id, job);
    return dependencies;
}

void lineage_note_start(struct lineage *lineage, int64_t job_id, int64_t start_s)
{
    lineage->jobs[job_id].past.start_s = start_s;
}

void lineage_note_end(struct lineage *lineage, const struct action *action)
{
    struct kin *job = &lineage->jobs[action->job_id];
    job->past.ended = true;
    job->past.failed = action->kind == ACTION_REFUSE || action->state != JOB_COMPLETED;
    if (!action->run)
        job->past.start_s = action->time_s;
    if (job->array)
        dependency_past_merge(&job->array->past, &job->past);
}
