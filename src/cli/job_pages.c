#include "cli/job_pages.h"

#include "cli/client.h"
#include "cli/output.h"

#define IDS_OFFERED_AT_FIRST 1000

bool pager_read(const struct pager *pager, const GArray *ids, GError **error)
{
    g_autoptr(Json) arguments = json_copy(pager->arguments);
    json_object_del(arguments, "jobs");
    size_t offered = IDS_OFFERED_AT_FIRST;
    for (size_t at = 0; at < ids->len;) {
        json_t *page = json_array();
        for (size_t i = at; i < MIN(at + offered, ids->len); i++)
            json_array_append_new(page, json_integer(g_array_index(ids, int64_t, i)));
        json_object_set_new(arguments, "page", page);
        g_autoptr(Json) reply =
            client_call(pager->state, pager->request, json_incref(arguments), error);
        if (!reply)
            return false;
        int64_t done = json_integer_at(reply, "done");
        if (done <= 0)
            return failure(error, "the scheduler sent an empty page; is it older than this mete?");
        pager->take(pager->context, reply);
        at += (size_t)done;
        offered = 2 * (size_t)done;
    }
    return true;
}

bool pager_read_listed(const struct pager *pager, const json_t *ids, GError **error)
{
    g_autoptr(GArray) numbers = g_array_new(false, false, sizeof(int64_t));
    for (size_t i = 0; i < json_array_size(ids); i++) {
        int64_t id = json_integer_value(json_array_get(ids, i));
        g_array_append_val(numbers, id);
    }
    return pager_read(pager, numbers, error);
}

bool pager_read_all(const struct pager *pager, GError **error)
{
    g_autoptr(Json) first =
        client_call(pager->state, pager->request, json_incref(pager->arguments), error);
    if (!first)
        return false;
    g_autoptr(Json) rest = json_incref(json_object_get(first, "rest"));
    json_object_del(first, "rest");
    pager->take(pager->context, first);
    return pager_read_listed(pager, rest, error);
}

static int compare_keys(const void *left, const void *right)
{
    const struct job_key *a = left;
    const struct job_key *b = right;
    if (a->submit_s != b->submit_s)
        return a->submit_s < b->submit_s ? -1 : 1;
    if (a->submission_id != b->submission_id)
        return a->submission_id < b->submission_id ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void add_keys(GArray *keys, const json_t *numbers)
{
    for (size_t i = 0; i < json_array_size(numbers); i += JOB_KEY_NUMBERS) {
        struct job_key key = {json_integer_value(json_array_get(numbers, i)),
                              json_integer_value(json_array_get(numbers, i + 1)),
                              json_integer_value(json_array_get(numbers, i + 2))};
        g_array_append_val(keys, key);
    }
}

/* A filter may name a value twice, and so find a job twice. */
static void sort_and_keep_last(GArray *keys, size_t last)
{
    g_array_sort(keys, compare_keys);
    struct job_key *key = (struct job_key *)keys->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < keys->len; i++)
        if (kept == 0 || key[i].id != key[kept - 1].id)
            key[kept++] = key[i];
    g_array_set_size(keys, kept);
    if (last && kept > last)
        g_array_remove_range(keys, 0, kept - last);
}

GArray *ended_keys_fetch(const char *state, json_t *arguments, size_t last, GError **error)
{
    g_autoptr(Json) search = json_copy(arguments);
    g_autoptr(GArray) keys = g_array_new(false, false, sizeof(struct job_key));
    do {
        g_autoptr(Json) reply = client_call(state, "ended", json_incref(search), error);
        if (!reply)
            return NULL;
        add_keys(keys, json_object_get(reply, "keys"));
        json_object_set(search, "after", json_object_get(reply, "after"));
        if (!last || keys->len < 2 * last)
            continue;
        sort_and_keep_last(keys, last);
        /* A job that ended before all of these were submitted is not among the last. */
        int64_t submit_s = g_array_index(keys, struct job_key, 0).submit_s;
        if (keys->len == last && submit_s > json_seconds_at(search, "from", TIME_NONE))
            json_put_count(search, "from", submit_s);
    } while (json_is_array(json_object_get(search, "after")));
    sort_and_keep_last(keys, last);
    return g_steal_pointer(&keys);
}

GArray *job_keys_to_ids(GArray *keys)
{
    if (!keys)
        return NULL;
    GArray *ids = g_array_sized_new(false, false, sizeof(int64_t), keys->len);
    for (unsigned i = 0; i < keys->len; i++)
        g_array_append_val(ids, g_array_index(keys, struct job_key, i).id);
    g_array_unref(keys);
    return ids;
}

void print_jobs_as_json(void *list, json_t *reply)
{
    const json_t *jobs = json_object_get(reply, "jobs");
    for (size_t i = 0; i < json_array_size(jobs); i++)
        json_stream_add(list, NULL, json_array_get(jobs, i));
}
