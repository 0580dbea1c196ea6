/* `ended`: which jobs that job_filter.h selects have ended in {from, until}. The reply has `keys`,
 * each job's time of submission, submission and id in a row, for the client to sort. Give its
 * `after` back until that is null; {from} may rise meanwhile. With {latest} it gives only the job
 * that an unfiltered search finds first. */
#include "daemon/api/handlers.h"
#include "daemon/api/job_filter.h"
#include "store/history.h"

#define JOBS_SEARCHED 3000
/* What one more search costs, in jobs. */
#define SEARCH_COST 5

struct finder {
    struct job_filter filter;
    json_t *keys;
    int64_t left; /* of JOBS_SEARCHED */
};

static void look_at(void *context, const struct stored_job *job)
{
    struct finder *finder = context;
    finder->left--;
    if (!job_filter_passes(&finder->filter, job))
        return;
    json_array_append_new(finder->keys, json_integer(job->progress.submit_s));
    json_array_append_new(finder->keys, json_integer(job->submission_id));
    json_array_append_new(finder->keys, json_integer(job->id));
}

static int64_t after_at(const struct request *request, size_t index)
{
    return json_integer_value(json_array_get(json_object_get(request->arguments, "after"), index));
}

static json_t *search_named(const struct request *request, const GArray *ids,
                            struct history_search period, struct finder *finder)
{
    size_t at = (size_t)after_at(request, 0);
    for (size_t end = at + JOBS_SEARCHED; at < MIN(end, ids->len); at++) {
        g_autoptr(StoredJob) job = job_store_get(request->store, g_array_index(ids, int64_t, at));
        if (job && job->end_s != TIME_NONE && job->end_s >= period.from_s &&
            job->end_s < period.end_s)
            look_at(finder, job);
    }
    return at < ids->len ? json_pack("[I]", (json_int_t)at) : json_null();
}

/* Returns the values to look up in it. */
static GStrv choose_index(const struct job_filter *filter, enum history_index *index)
{
    const char *lists[] = {
        [HISTORY_BY_NAME] = filter->names,
        [HISTORY_BY_TAG] = filter->tags,
        [HISTORY_BY_USER] = filter->caller ? filter->caller : filter->users,
        [HISTORY_BY_ACCOUNT] = filter->accounts,
        [HISTORY_OF_ALL] = "all",
    };
    for (*index = 0; !lists[*index];)
        ++*index;
    return g_strsplit(lists[*index], ",", -1);
}

/* `after` is a value's position, and then the end and the id of the last job found for it. */
static json_t *search_index(const struct request *request, struct history_search period,
                            struct finder *finder)
{
    g_auto(GStrv) values = choose_index(&finder->filter, &period.index);
    size_t count = g_strv_length(values);
    size_t first = (size_t)after_at(request, 0);
    for (size_t at = first; at < count; at++) {
        struct history_search search = period;
        search.value = values[at];
        search.most = MAX(finder->left, 1);
        if (at == first && json_array_size(json_object_get(request->arguments, "after"))) {
            search.end_s = after_at(request, 1);
            search.id = after_at(request, 2);
        }
        if (finder->left <= 0 || history_find(request->store, &search, look_at, finder))
            return json_pack("[III]", (json_int_t)at, (json_int_t)search.end_s,
                             (json_int_t)search.id);
        finder->left -= SEARCH_COST;
    }
    return json_null();
}

static json_t *ended(struct request *request, GError **error)
{
    g_autoptr(GArray) named = NULL;
    if (!job_filter_read_ids(request, &named, error))
        return NULL;
    struct history_search period = {
        .from_s = json_seconds_at(request->arguments, "from", TIME_NONE),
        .end_s = json_seconds_at(request->arguments, "until", TIME_NEVER),
    };
    bool wants_one = json_flag_at(request->arguments, "latest");
    struct finder finder = {job_filter_of(request), json_array(), wants_one ? 1 : JOBS_SEARCHED};
    g_autoptr(Json) after = named ? search_named(request, named, period, &finder)
                                  : search_index(request, period, &finder);
    return json_pack("{so sO}", "keys", finder.keys, "after", wants_one ? json_null() : after);
}

const struct request_type ended_requests[] = {
    {"ended", ended},
    {0},
};
