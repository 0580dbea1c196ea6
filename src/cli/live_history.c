#include "cli/live_history.h"

#include "cli/cells.h"
#include "cli/client.h"
#include "cli/job_pages.h"
#include "formats/record_json.h"

/* Of the jobs that a selection leaves out, so many are read for each `most_jobs`. */
#define LANDMARKS 20

struct reading {
    live_record_sink *sink;
    void *context;
    bool is_damaged;
};

static void take_records(void *context, json_t *reply)
{
    struct reading *reading = context;
    const json_t *records = json_object_get(reply, "records");
    for (size_t i = 0; i < json_array_size(records) && !reading->is_damaged; i++) {
        const json_t *json = json_array_get(records, i);
        struct job_record record = record_from_json(json);
        reading->is_damaged = !record.id || !record.request.user;
        struct run_cost cost = {json_figure_at(json, "charge"),
                                json_figure_at(json, "money_per_unit"),
                                json_text_at(json, "currency")};
        if (!reading->is_damaged)
            reading->sink(reading->context, &record, &cost);
    }
}

static bool check_reading(const struct reading *reading, GError **error)
{
    return !reading->is_damaged || failure(error, "the scheduler sent a job with no id or no user");
}

bool live_history_read(const char *state, live_record_sink *sink, void *context, GError **error)
{
    g_autoptr(Json) arguments = json_pack("{sb}", "unfinished", true);
    struct reading reading = {sink, context};
    struct pager pager = {state, "records", arguments, take_records, &reading};
    json_int_t from_id = 0;
    do {
        g_autoptr(Json) reply =
            client_call(state, "arrivals", json_pack("{sI}", "from_id", from_id), error);
        if (!reply || !pager_read_listed(&pager, json_object_get(reply, "ids"), error))
            return false;
        from_id = json_integer_at(reply, "next");
    } while (from_id);
    return check_reading(&reading, error);
}

static int compare_arrivals(const void *left, const void *right)
{
    int64_t a = job_arrival(*(const int64_t *)left);
    int64_t b = job_arrival(*(const int64_t *)right);
    return (a > b) - (a < b);
}

static void sort_without_repeats(GArray *ids)
{
    g_array_sort(ids, compare_arrivals);
    int64_t *id = (int64_t *)ids->data;
    unsigned kept = 0;
    for (unsigned i = 0; i < ids->len; i++)
        if (kept == 0 || id[i] != id[kept - 1])
            id[kept++] = id[i];
    g_array_set_size(ids, kept);
}

/* `filters` is an object for job_filter.h, or NULL. */
static GArray *ids_of_period(const char *state, int64_t from_s, int64_t until_s, json_t *filters,
                             GError **error)
{
    g_autoptr(Json) since = json_pack("{so}", "from", json_seconds(from_s));
    json_object_update(since, filters);
    g_autoptr(Json) before = json_pack("{sI sb}", "until", (json_int_t)from_s, "latest", true);
    /* First, so that a job which ends meanwhile is found twice, and not never. */
    g_autoptr(Json) unfinished = client_call(state, "unfinished", json_incref(filters), error);
    g_autoptr(GArray) keys = unfinished ? ended_keys_fetch(state, since, 0, error) : NULL;
    if (!keys)
        return NULL;
    GArray *ids = from_s == TIME_NONE ? g_array_new(false, false, sizeof(int64_t))
                                      : job_keys_to_ids(ended_keys_fetch(state, before, 0, error));
    if (!ids)
        return NULL;
    bool is_past = false;
    for (unsigned i = 0; i < keys->len && !is_past; i++) {
        const struct job_key *key = &g_array_index(keys, struct job_key, i);
        g_array_append_val(ids, key->id);
        is_past = key->submit_s >= until_s;
    }
    for (size_t i = 0; i < json_array_size(unfinished); i++) {
        int64_t id = json_integer_value(json_array_get(unfinished, i));
        g_array_append_val(ids, id);
    }
    return ids;
}

static bool read_jobs(const char *state, GArray *ids, struct reading reading, GError **error)
{
    sort_without_repeats(ids);
    g_autoptr(Json) arguments = json_pack("{sb}", "unfinished", true);
    return pager_read(&(struct pager){state, "records", arguments, take_records, &reading}, ids,
                      error) &&
           check_reading(&reading, error);
}

bool live_history_read_period(const char *state, int64_t from_s, int64_t until_s,
                              live_record_sink *sink, void *context, GError **error)
{
    if (from_s == TIME_NONE && until_s == TIME_NEVER)
        return live_history_read(state, sink, context, error);
    g_autoptr(GArray) ids = ids_of_period(state, from_s, until_s, NULL, error);
    return ids && read_jobs(state, ids, (struct reading){sink, context}, error);
}

bool live_history_measure(const char *state, struct live_selection *selection, size_t most_jobs,
                          GError **error)
{
    g_autoptr(Json) search = json_pack("{so so}", "from", json_seconds(selection->from_s), "until",
                                       json_seconds(selection->until_s));
    size_t count = 0;
    int64_t last_s = TIME_NONE;
    do {
        g_autoptr(Json) reply = client_call(state, "ended", json_incref(search), error);
        if (!reply)
            return false;
        const json_t *keys = json_object_get(reply, "keys");
        int64_t submit_s = json_integer_value(json_array_get(keys, 0));
        last_s = count == 0 ? submit_s : last_s;
        count += json_array_size(keys) / JOB_KEY_NUMBERS;
        selection->landmark_every_s =
            count > most_jobs ? MAX(ABS(last_s - submit_s) / LANDMARKS, HOUR_S) : 0;
        json_object_set(search, "after", json_object_get(reply, "after"));
    } while (count <= most_jobs && json_is_array(json_object_get(search, "after")));
    return true;
}

/* Jobs of anybody, from the last to the first, which show what time the history covers. */
static bool add_landmarks(const char *state, const struct live_selection *selection, GArray *ids,
                          GError **error)
{
    int64_t found_by_s = selection->until_s;
    for (int64_t until_s = found_by_s; until_s > selection->from_s;) {
        g_autoptr(Json) search =
            json_pack("{so sb}", "until", json_seconds(until_s), "latest", true);
        g_autoptr(GArray) keys = ended_keys_fetch(state, search, 0, error);
        if (!keys)
            return false;
        if (keys->len == 0)
            break;
        const struct job_key *key = &g_array_index(keys, struct job_key, 0);
        g_array_append_val(ids, key->id);
        found_by_s = until_s;
        until_s = MIN(until_s, key->submit_s) - selection->landmark_every_s;
    }
    g_autoptr(Json) rest = json_pack("{so so}", "from", json_seconds(selection->from_s), "until",
                                     json_seconds(found_by_s));
    g_autoptr(GArray) earliest = job_keys_to_ids(ended_keys_fetch(state, rest, 0, error));
    if (earliest)
        g_array_append_vals(ids, earliest->data, MIN(earliest->len, 1));
    return earliest != NULL;
}

bool live_history_read_selection(const char *state, const struct live_selection *selection,
                                 live_record_sink *sink, void *context, GError **error)
{
    g_autoptr(GArray) ids =
        ids_of_period(state, selection->from_s, selection->until_s, selection->filters, error);
    return ids && add_landmarks(state, selection, ids, error) &&
           read_jobs(state, ids, (struct reading){sink, context}, error);
}

bool live_history_facts(const char *state, struct job_file_facts *facts, GError **error)
{
    g_autoptr(Json) policy = client_call(state, "policy", NULL, error);
    if (!policy) {
        g_prefix_error(error, "with no job file named, this reads the scheduler's history: ");
        return false;
    }
    facts->pool_cpus = (int32_t)json_integer_at(policy, "cpus");
    facts->zone = zone_field(policy);
    return true;
}

bool live_history_check_usage(name_list paths, const struct job_file_flags *flags,
                              const char *state, GError **error)
{
    if (!*paths && job_file_flags_given(flags))
        return usage_failure(error, "those options are for job files: name some, or `-`");
    return !*paths || !state ||
           usage_failure(error, "--state is for the scheduler's own history: name no job file");
}
