#include "daemon/api/job_filter.h"

#include "base/ids.h"
#include "base/text.h"
#include "daemon/api/job_ids.h"

#define NAMED_JOBS_MAX 200000

struct job_filter job_filter_of(const struct request *request)
{
    const json_t *arguments = request->arguments;
    return (struct job_filter){
        json_flag_at(arguments, "mine") ? request->caller->user : NULL,
        json_text_at(arguments, "user"),
        json_text_at(arguments, "account"),
        json_text_at(arguments, "partition"),
        json_text_at(arguments, "state"),
        json_text_at(arguments, "tag"),
        json_text_at(arguments, "name"),
    };
}

enum facet {
    FACET_CALLER,
    FACET_USER,
    FACET_ACCOUNT,
    FACET_PARTITION,
    FACET_STATE,
    FACET_NAME,
    FACET_TAG, /* last, as the engine does not know it */
    FACET_COUNT,
};

/* What a filter lists, or what a job has. */
struct facets {
    const char *texts[FACET_COUNT];
};

static struct facets lists_of(const struct job_filter *filter)
{
    return (struct facets){{filter->caller, filter->users, filter->accounts, filter->partitions,
                            filter->states, filter->names, filter->tags}};
}

static struct facets facets_of(const char *user, const char *account, const char *partition,
                               enum job_state state, const char *name, const char *tag)
{
    return (struct facets){{user, user, account, partition, job_state_name(state), name, tag}};
}

bool job_filter_passes(const struct job_filter *filter, const struct stored_job *job)
{
    struct facets lists = lists_of(filter);
    struct facets has =
        facets_of(job->user, job->account, job->partition, job->state, job->name, job->tag);
    for (enum facet i = 0; i < FACET_COUNT; i++)
        if (lists.texts[i] && !(has.texts[i] && text_list_has(lists.texts[i], has.texts[i])))
            return false;
    return true;
}

/* A long list is not read again for each job of a deep queue. */
struct sieve {
    GHashTable *sets[FACET_TAG]; /* NULL lets anything through */
    job_view_test *test;
    void *context;
};

static GHashTable *set_of(const char *list)
{
    if (!list)
        return NULL;
    GHashTable *set = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char **items = g_strsplit(list, ",", -1);
    for (char **item = items; *item; item++)
        g_hash_table_add(set, *item);
    return set;
}

static bool passes_sieve(void *context, const struct job_view *view)
{
    const struct sieve *sieve = context;
    struct facets has = facets_of(view->request.user, view->account, view->partition, view->state,
                                  view->request.name, NULL);
    for (enum facet i = 0; i < FACET_TAG; i++)
        if (sieve->sets[i] &&
            !(has.texts[i] && g_hash_table_contains(sieve->sets[i], has.texts[i])))
            return false;
    return !sieve->test || sieve->test(sieve->context, view);
}

GArray *job_filter_places(const struct job_filter *filter, struct engine *engine,
                          job_view_test *test, void *context)
{
    struct facets lists = lists_of(filter);
    struct sieve sieve = {.test = test, .context = context};
    for (enum facet i = 0; i < FACET_TAG; i++)
        sieve.sets[i] = set_of(lists.texts[i]);
    GArray *places = engine_job_places_where(engine, passes_sieve, &sieve);
    for (enum facet i = 0; i < FACET_TAG; i++)
        g_clear_pointer(&sieve.sets[i], g_hash_table_unref);
    return places;
}

bool job_filter_read_ids(const struct request *request, GArray **ids, GError **error)
{
    const json_t *texts = json_object_get(request->arguments, "jobs");
    bool may_skip = json_flag_at(request->arguments, "skip_unknown");
    int64_t lookups = 0;
    if (json_array_size(texts) == 0)
        return true;
    *ids = g_array_new(false, false, sizeof(int64_t));
    for (size_t i = 0; i < json_array_size(texts); i++) {
        g_autoptr(JobSelection) selection = job_selection_new(
            request->store, json_string_value(json_array_get(texts, i)), may_skip ? NULL : error);
        if (!selection && may_skip)
            continue;
        if (!selection)
            return false;
        lookups += selection->lookups;
        if (lookups > NAMED_JOBS_MAX)
            return usage_failure(error, "the ids name more than %d jobs", NAMED_JOBS_MAX);
        g_array_append_vals(*ids, selection->ids->data, selection->ids->len);
    }
    ids_sort(*ids);
    return true;
}
