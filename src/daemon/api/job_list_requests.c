/* `queue` and `queue_rows`, for the jobs that job_filter.h selects, and `history`, for a {page} of
 * those that `ended` has found. With {details} each job comes with its request and its runs. */
#include "base/ids.h"
#include "base/text.h"
#include "daemon/api/funds.h"
#include "daemon/api/handlers.h"
#include "daemon/api/job_filter.h"
#include "daemon/api/job_ids.h"
#include "daemon/api/pages.h"
#include "daemon/api/queue_rows.h"
#include "daemon/api/turns.h"
#include "daemon/core/job_json.h"
#include "protocol/protocol.h"

static json_t *listed_job(const struct request *request, const struct stored_job *job)
{
    if (!json_flag_at(request->arguments, "details"))
        return job_json(request->scheduler, job, funds_show_charge(request, job));
    json_t *json = job_json_in_full(request->scheduler, job, funds_show_charge(request, job));
    job_json_add_request(request->scheduler, job, job_is_open_to(request, job), json);
    return json;
}

static bool is_named(void *ids, const struct job_view *view)
{
    return ids_have(ids, view->id);
}

static void sort_places(void *list)
{
    *(GArray **)list = job_places_take_ids(*(GArray **)list);
}

static void free_list(void *list)
{
    g_array_unref(*(GArray **)list);
    g_free(list);
}

/* The queue is as it was at its first page, less the jobs that have ended since. NULL on error, or
 * if the call goes on. */
static GArray *queue_ids(struct request *request, GError **error)
{
    const char *states = job_filter_of(request).states;
    if ((!states || text_list_has(states, job_state_name(JOB_PENDING))) &&
        !turn_has_estimates(request))
        return NULL;
    if (turn_state(request))
        return g_array_ref(*(GArray **)turn_state(request));
    GArray *page = page_asked_for(request);
    g_autoptr(GArray) named = NULL;
    if (page || !job_filter_read_ids(request, &named, error))
        return page;
    if (!turn_has_room_aside(request)) {
        turn_wait(request);
        return NULL;
    }
    struct job_filter filter = job_filter_of(request);
    GArray *places = job_filter_places(&filter, request->engine, named ? is_named : NULL, named);
    if (places->len <= PAGE_ROWS)
        return job_places_take_ids(places);
    turn_go_aside(request, sort_places, g_memdup2(&places, sizeof(GArray *)), free_list);
    return NULL;
}

static json_t *queue_reply(const struct request *request)
{
    const GError *store_error = request->scheduler->store_error;
    return json_pack("{sI so}", "now", (json_int_t)request->now_s, "trouble",
                     json_text(store_error ? store_error->message : NULL));
}

/* NULL if it has ended, or the filter does not let it through. */
static struct stored_job *queued_job(const struct request *request, int64_t id)
{
    struct job_filter filter = job_filter_of(request);
    g_autoptr(StoredJob) job = job_store_get(request->store, id);
    return job && job->end_s == TIME_NONE && job_filter_passes(&filter, job) ? g_steal_pointer(&job)
                                                                             : NULL;
}

static void add_queued_job(const struct request *request, int64_t id, void *jobs)
{
    g_autoptr(StoredJob) job = queued_job(request, id);
    if (!job)
        return;
    json_t *json = listed_job(request, job);
    job_json_add_estimate(request->scheduler, json);
    json_array_append_new(jobs, json);
}

static json_t *queue(struct request *request, GError **error)
{
    g_autoptr(GArray) ids = queue_ids(request, error);
    if (!ids)
        return NULL;
    json_t *reply = queue_reply(request);
    json_object_set_new(reply, "jobs", json_array());
    page_fill(request, ids, reply, add_queued_job, json_object_get(reply, "jobs"));
    return reply;
}

static void add_row(const struct request *request, int64_t id, void *rows)
{
    queue_row_append(rows, request->scheduler, id);
}

/* Reading a job from the store costs more than all the rest of its row. */
static void add_tagged_row(const struct request *request, int64_t id, void *rows)
{
    g_autoptr(StoredJob) job = queued_job(request, id);
    if (job)
        add_row(request, id, rows);
}

static json_t *queue_rows(struct request *request, GError **error)
{
    g_autoptr(GArray) ids = queue_ids(request, error);
    if (!ids)
        return NULL;
    json_t *reply = queue_reply(request);
    g_autoptr(GString) rows = g_string_new(NULL);
    page_fill(request, ids, reply, job_filter_of(request).tags ? add_tagged_row : add_row, rows);
    json_object_set_new(reply, PROTOCOL_ATTACHMENT, json_stringn_nocheck(rows->str, rows->len));
    return reply;
}

static void add_ended_job(const struct request *request, int64_t id, void *jobs)
{
    g_autoptr(StoredJob) job = job_store_get(request->store, id);
    if (job && job->end_s != TIME_NONE)
        json_array_append_new(jobs, listed_job(request, job));
}

static json_t *history(struct request *request, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GArray) ids = page_asked_for(request);
    json_t *reply = json_pack("{s[]}", "jobs");
    if (ids)
        page_fill(request, ids, reply, add_ended_job, json_object_get(reply, "jobs"));
    return reply;
}

const struct request_type job_list_requests[] = {
    {"queue", queue},
    {"queue_rows", queue_rows},
    {"history", history},
    {0},
};
