/* `queue`, `queue_rows` and `history`. All take {user, account, partition, state, tag, name}, each
 * a list of the form `a,b,c`, {mine}, and {jobs}, a list of ids, of which {skip_unknown} lets some
 * name no job. With {details} each job comes with its request and its runs. */
#include "base/text.h"
#include "daemon/api/handlers.h"
#include "daemon/api/job_ids.h"
#include "daemon/api/pages.h"
#include "daemon/api/queue_rows.h"
#include "daemon/core/job_json.h"
#include "protocol/protocol.h"

#define PAGE_ROWS 20000
#define NAMED_JOBS_MAX 200000

static bool lets_through(const struct request *request, const char *filter, const char *value)
{
    const char *list = json_text_at(request->arguments, filter);
    return !list || (value && text_list_has(list, value));
}

static bool matches(const struct request *request, const struct stored_job *job)
{
    return (!json_flag_at(request->arguments, "mine") || job->uid == request->caller->uid) &&
           lets_through(request, "user", job->user) &&
           lets_through(request, "account", job->account) &&
           lets_through(request, "partition", job->partition) &&
           lets_through(request, "state", job_state_name(job->state)) &&
           lets_through(request, "tag", job->tag) && lets_through(request, "name", job->name);
}

/* *wanted stays NULL where no ids are given. */
static bool read_wanted(const struct request *request, GHashTable **wanted, GError **error)
{
    const json_t *texts = json_object_get(request->arguments, "jobs");
    int64_t lookups = 0;
    if (json_array_size(texts))
        *wanted = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < json_array_size(texts); i++) {
        bool may_skip = json_flag_at(request->arguments, "skip_unknown");
        g_autoptr(JobSelection) selection = job_selection_new(
            request->store, json_string_value(json_array_get(texts, i)), may_skip ? NULL : error);
        if (!selection && may_skip)
            continue;
        if (!selection)
            return false;
        lookups += selection->lookups;
        if (lookups > NAMED_JOBS_MAX)
            return usage_failure(error, "the ids name more than %d jobs", NAMED_JOBS_MAX);
        for (unsigned k = 0; k < selection->ids->len; k++)
            g_hash_table_add(*wanted, GSIZE_TO_POINTER(job_selection_id(selection, k)));
    }
    return true;
}

/* Keeps only those that {jobs} names, if it names any. */
static void keep_wanted(GHashTable *wanted, GArray *ids)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < ids->len; i++) {
        int64_t id = g_array_index(ids, int64_t, i);
        if (!wanted || g_hash_table_contains(wanted, GSIZE_TO_POINTER(id)))
            g_array_index(ids, int64_t, kept++) = id;
    }
    g_array_set_size(ids, kept);
}

static json_t *listed_job(const struct request *request, const struct stored_job *job)
{
    if (!json_flag_at(request->arguments, "details"))
        return job_json(request->scheduler, job);
    json_t *json = job_json_in_full(request->scheduler, job);
    job_json_add_request(request->scheduler, job, job_is_open_to(request, job), json);
    return json;
}

static json_t *list_page(const struct request *request, const GArray *ids)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < MIN(ids->len, PAGE_JOBS); i++) {
        g_autoptr(StoredJob) job = job_store_get(request->store, g_array_index(ids, int64_t, i));
        if (job && matches(request, job))
            json_array_append_new(list, listed_job(request, job));
    }
    return list;
}

/* The queue is in the order of the moment of its first page, less the jobs that have ended since.
 */
static GArray *queue_ids(const struct request *request, GError **error)
{
    g_autoptr(GArray) page = page_asked_for(request, PAGE_ROWS);
    g_autoptr(GHashTable) wanted = NULL;
    if (!page && !read_wanted(request, &wanted, error))
        return NULL;
    GArray *ids =
        page ? g_array_new(false, false, sizeof(int64_t)) : engine_job_ids(request->engine);
    for (unsigned i = 0; page && i < page->len; i++) {
        struct job_view view;
        if (engine_view_job(request->engine, g_array_index(page, int64_t, i), &view))
            g_array_append_val(ids, view.id);
    }
    keep_wanted(wanted, ids);
    return ids;
}

/* Takes over `first_page`. */
static json_t *queue_reply(const struct request *request, const GArray *ids, unsigned page_size,
                           const char *key, json_t *first_page)
{
    const GError *store_error = request->scheduler->store_error;
    return json_pack("{so so sI so}", key, first_page, "pages", later_pages(ids, page_size), "now",
                     (json_int_t)request->now_s, "trouble",
                     json_text(store_error ? store_error->message : NULL));
}

static json_t *queue(struct request *request, GError **error)
{
    g_autoptr(GArray) ids = queue_ids(request, error);
    if (!ids)
        return NULL;
    json_t *jobs = list_page(request, ids);
    for (size_t i = 0; i < json_array_size(jobs); i++)
        job_json_add_estimate(request->scheduler, json_array_get(jobs, i));
    return queue_reply(request, ids, PAGE_JOBS, "jobs", jobs);
}

/* Reading a job from the store costs more than all the rest of its row. */
static bool has_filters(const struct request *request)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (request->arguments, name, value)
        if (json_is_string(value) || json_is_true(value))
            return true;
    return false;
}

static json_t *queue_rows(struct request *request, GError **error)
{
    g_autoptr(GArray) ids = queue_ids(request, error);
    if (!ids)
        return NULL;
    bool is_filtered = has_filters(request);
    g_autoptr(GString) rows = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(ids->len, PAGE_ROWS); i++) {
        int64_t id = g_array_index(ids, int64_t, i);
        g_autoptr(StoredJob) job = is_filtered ? job_store_get(request->store, id) : NULL;
        if (!is_filtered || (job && matches(request, job)))
            queue_row_append(rows, request->scheduler, id);
    }
    return queue_reply(request, ids, PAGE_ROWS, PROTOCOL_ATTACHMENT,
                       json_stringn_nocheck(rows->str, rows->len));
}

/* The highest id up to `last_id` that is worth a look, or 0. */
static int64_t last_wanted(GHashTable *wanted, int64_t last_id)
{
    int64_t found = 0;
    GHashTableIter ids;
    g_hash_table_iter_init(&ids, wanted);
    for (void *id = NULL; g_hash_table_iter_next(&ids, &id, NULL);)
        if ((int64_t)GPOINTER_TO_SIZE(id) <= last_id)
            found = MAX(found, (int64_t)GPOINTER_TO_SIZE(id));
    return found;
}

static json_t *history_of_all(const struct request *request, int64_t from_s, int64_t until_s)
{
    int64_t page = json_integer_at(request->arguments, "page");
    g_autoptr(GArray) ids = job_store_ended_before(request->store, MAX(page, 0), PAGE_JOBS + 1);
    json_t *list = json_array();
    for (unsigned i = MIN(ids->len, PAGE_JOBS); i-- > 0;) {
        g_autoptr(StoredJob) job = job_store_get(request->store, g_array_index(ids, int64_t, i));
        if (job && job->end_s >= from_s && job->end_s < until_s && matches(request, job))
            json_array_append_new(list, listed_job(request, job));
    }
    json_int_t next = ids->len > PAGE_JOBS ? g_array_index(ids, int64_t, PAGE_JOBS) : 0;
    return json_pack("{so sI}", "jobs", list, "next", next);
}

/* Also takes {from, until}, and goes back in time: give the reply's `next` as `page` until it is 0.
 */
static json_t *history(struct request *request, GError **error)
{
    g_autoptr(GHashTable) wanted = NULL;
    if (!read_wanted(request, &wanted, error))
        return NULL;
    int64_t from_s = json_seconds_at(request->arguments, "from", TIME_NONE);
    int64_t until_s = json_seconds_at(request->arguments, "until", TIME_NEVER);
    if (!wanted)
        return history_of_all(request, from_s, until_s);
    int64_t last_id = json_integer_at(request->arguments, "page");
    last_id = last_wanted(wanted, last_id > 0 ? last_id : INT64_MAX);
    int64_t first_id = MAX(1, last_id - PAGE_JOBS + 1);
    g_autoptr(GArray) ids = job_store_ended(request->store, first_id, last_id, from_s, until_s);
    keep_wanted(wanted, ids);
    return json_pack("{so sI}", "jobs", list_page(request, ids), "next",
                     (json_int_t)last_wanted(wanted, first_id - 1));
}

const struct request_type job_list_requests[] = {
    {"queue", queue},
    {"queue_rows", queue_rows},
    {"history", history},
    {0},
};
