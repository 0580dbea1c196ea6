/* `jobs`: {count} of the jobs that job_filter.h selects and that have every word of {search} in
 * their names, after the first {skip}. Those that wait or run come first, in the queue's order, and
 * then the others from the last to end. */
#include "base/text.h"
#include "daemon/api/funds.h"
#include "daemon/api/handlers.h"
#include "daemon/api/job_filter.h"
#include "daemon/api/job_ids.h"
#include "daemon/api/turns.h"
#include "daemon/core/job_json.h"
#include "store/history.h"

#include <string.h>

#define USUAL_COUNT 50
#define MOST_COUNT 200
#define MOST_WORDS 8
#define JOBS_SEARCHED_IN_A_TURN 3000

struct search {
    struct job_filter filter;
    GStrv words;
    int64_t ids_named[MOST_WORDS]; /* by each word; 0 if it is no id */
    int64_t to_skip;
    guint count;
    GArray *found; /* ids; one more than `count` tells that there are more */
    int64_t unfinished;
    struct history_search history;
    bool is_over;
};

static void search_free(void *state)
{
    struct search *search = state;
    g_strfreev(search->words);
    g_array_unref(search->found);
    g_free(search);
}

/* `names` has NULLs. */
static bool has_words(const struct search *search, int64_t id, int64_t array_id,
                      const char *const names[4])
{
    for (size_t i = 0; search->words[i]; i++) {
        int64_t named = search->ids_named[i];
        bool has_word = !*search->words[i] || (named && (named == id || named == array_id));
        for (size_t j = 0; j < 4 && !has_word; j++)
            has_word = names[j] && strcasestr(names[j], search->words[i]);
        if (!has_word)
            return false;
    }
    return true;
}

static bool is_wanted(void *context, const struct job_view *job)
{
    const struct search *search = context;
    const struct job_request *asked = &job->request;
    return has_words(search, job->id, asked->array_id,
                     (const char *[]){asked->name, asked->user, job->account, job->partition});
}

static void note_found(struct search *search, int64_t id)
{
    if (search->to_skip > 0)
        search->to_skip--;
    else if (search->found->len <= search->count)
        g_array_append_val(search->found, id);
}

static void look_at_ended(void *context, const struct stored_job *job)
{
    struct search *search = context;
    if (job_filter_passes(&search->filter, job) &&
        has_words(search, job->id, job->submission_id,
                  (const char *[]){job->name, job->user, job->account, job->partition}))
        note_found(search, job->id);
}

static bool wants_ended(const char *states)
{
    for (enum job_state state = JOB_RUNNING + 1; states && state <= JOB_REFUSED; state++)
        if (text_list_has(states, job_state_name(state)))
            return true;
    return !states;
}

static struct history_search history_of(const struct job_filter *filter)
{
    struct history_search history = {
        .index = HISTORY_OF_ALL, .from_s = TIME_NONE, .end_s = TIME_NEVER};
    const char *user = filter->caller ? filter->caller : filter->users;
    if (user && !strchr(user, ',')) {
        history.index = HISTORY_BY_USER;
        history.value = user;
    } else if (filter->accounts && !strchr(filter->accounts, ',')) {
        history.index = HISTORY_BY_ACCOUNT;
        history.value = filter->accounts;
    }
    history.most = JOBS_SEARCHED_IN_A_TURN;
    return history;
}

static struct search *search_new(const struct request *request)
{
    const char *text = json_text_at(request->arguments, "search");
    int64_t count = json_integer_at(request->arguments, "count");
    struct search search = {
        .filter = job_filter_of(request),
        .words = g_strsplit(text ? text : "", " ", MOST_WORDS),
        .to_skip = json_integer_at(request->arguments, "skip"),
        .count = count > 0 ? (guint)MIN(count, MOST_COUNT) : USUAL_COUNT,
        .found = g_array_new(false, false, sizeof(int64_t)),
    };
    for (size_t i = 0; search.words[i]; i++)
        search.ids_named[i] = job_id_find(request->store, search.words[i], &(bool){false}, NULL);
    g_autoptr(GArray) ids =
        job_places_take_ids(job_filter_places(&search.filter, request->engine, is_wanted, &search));
    for (guint i = 0; i < ids->len; i++)
        note_found(&search, g_array_index(ids, int64_t, i));
    search.unfinished = ids->len;
    search.history = history_of(&search.filter);
    search.is_over = !wants_ended(search.filter.states);
    return g_memdup2(&search, sizeof search);
}

static json_t *row_of(const struct request *request, const struct stored_job *job)
{
    json_t *row = job_json(request->scheduler, job, funds_show_charge(request, job));
    job_json_add_estimate(request->scheduler, row);
    struct job_view view;
    bool is_booked =
        engine_view_terms(request->engine, job->id, &view) && !view.run && view.placement;
    g_autofree char *nodes = is_booked && view.placement->count > 0
                                 ? placement_node_list(request->policy, view.placement)
                                 : NULL;
    json_put_text(row, "booked_nodes", nodes);
    return row;
}

static bool needs_estimates(const struct request *request, const GArray *ids)
{
    struct job_view view;
    for (guint i = 0; i < ids->len; i++)
        if (engine_view_terms(request->engine, g_array_index(ids, int64_t, i), &view) &&
            !view.run && !view.progress.held)
            return true;
    return false;
}

static json_t *jobs(struct request *request, GError **error)
{
    if (job_filter_of(request).tags) {
        (void)usage_failure(error, "`jobs` cannot select by tag; `queue` and `ended` can");
        return NULL;
    }
    struct search *search = turn_state(request);
    bool is_new = !search;
    search = is_new ? search_new(request) : search;
    if (!search->is_over)
        search->is_over = search->found->len > search->count ||
                          !history_find(request->store, &search->history, look_at_ended, search);
    if (is_new || !search->is_over)
        return turn_go_on(request, search, search_free);
    if (needs_estimates(request, search->found) && !turn_has_estimates(request))
        return NULL;
    json_t *rows = json_array();
    for (guint i = 0; i < MIN(search->found->len, search->count); i++) {
        g_autoptr(StoredJob) job =
            job_store_get(request->store, g_array_index(search->found, int64_t, i));
        if (job)
            json_array_append_new(rows, row_of(request, job));
    }
    return json_pack("{so sI sb}", "jobs", rows, "unfinished", (json_int_t)search->unfinished,
                     "has_more", search->found->len > search->count);
}

const struct request_type search_requests[] = {
    {"jobs", jobs},
    {0},
};
