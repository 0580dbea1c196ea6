#include "daemon/api/cluster/limits_json.h"

#include "analysis/goal_meter.h"
#include "daemon/api/turns.h"
#include "store/cluster.h"

#define CAP_CHANGES_SHOWN 100

static json_t *elastic_json(const struct request *request, const struct limit_row *row)
{
    const struct cap *cap = &row->limit->caps[row->measure];
    struct goal_meter meter = {0};
    json_t *history = json_array();
    g_autoptr(Rows) changes = cluster_store_cap_changes(request->store, row->limit, row->measure);
    while (rows_next(changes)) {
        goal_meter_move(&meter, rows_integer(changes, 0), rows_real(changes, 1),
                        rows_real(changes, 2));
        json_array_append_new(history, json_pack("{sI so}", "time", (json_int_t)meter.last_s, "cap",
                                                 json_figure(meter.value)));
        if (json_array_size(history) > CAP_CHANGES_SHOWN)
            json_array_remove(history, 0);
    }
    return json_pack("{so so so so sI sI so}", "min", json_figure(cap->min), "goal",
                     json_figure(cap->goal), "max", json_figure(cap->max), "since",
                     json_seconds(meter.moves ? meter.first_s : TIME_NONE), "under_goal_s",
                     (json_int_t)goal_meter_under_s(&meter, request->now_s), "changes",
                     (json_int_t)meter.moves, "history", history);
}

static json_t *elastic_or_null(const struct request *request, const struct limit_row *row)
{
    return row->limit->caps[row->measure].elastic ? elastic_json(request, row) : json_null();
}

static json_t *row_json(const struct limit_row *row, json_t *elastic)
{
    bool is_size = row->measure == MEASURE_MEMORY ||
                   (row->measure == MEASURE_RESOURCE && row->limit->resource.is_size);
    return json_pack("{so ss so so sb so so so sb sO}", "name", json_text(row->limit->name), "per",
                     limit_scope_name(row->limit->per), "subject", json_text(row->subject),
                     "measure", json_text(limit_measure_name(row->limit, row->measure)), "is_size",
                     is_size, "used", json_figure(row->used), "waiting", json_figure(row->waiting),
                     "cap", json_figure(row->cap), "soft", row->limit->soft, "elastic", elastic);
}

/* Where the rows of the cap that begins at `first` end. */
static const struct limit_row *end_of_cap(const GArray *rows, const struct limit_row *first)
{
    const struct limit_row *row = first;
    while (row < (const struct limit_row *)rows->data + rows->len && row->limit == first->limit &&
           row->measure == first->measure)
        row++;
    return row;
}

struct limits_copy {
    struct policy *policy; /* has the rows' limits */
    GArray *rows;
    GStringChunk *subjects;
    json_t *elastics; /* one for each cap */
};

static void *copy_limits(struct request *request, size_t *count, GError **error G_GNUC_UNUSED)
{
    struct limits_copy copy = {policy_ref(request->policy), engine_limits(request->engine),
                               g_string_chunk_new(1024), json_array()};
    *count = copy.rows->len;
    const struct limit_row *end = (struct limit_row *)copy.rows->data;
    for (guint i = 0; i < copy.rows->len; i++) {
        struct limit_row *row = &g_array_index(copy.rows, struct limit_row, i);
        row->subject = row->subject ? g_string_chunk_insert(copy.subjects, row->subject) : NULL;
        if (row < end)
            continue;
        json_array_append_new(copy.elastics, elastic_or_null(request, row));
        end = end_of_cap(copy.rows, row);
    }
    return g_memdup2(&copy, sizeof copy);
}

static json_t *limits_json(void *data)
{
    g_autofree struct limits_copy *copy = data;
    json_t *list = json_array();
    const struct limit_row *row = (const struct limit_row *)copy->rows->data;
    for (size_t cap = 0; cap < json_array_size(copy->elastics); cap++)
        for (const struct limit_row *end = end_of_cap(copy->rows, row); row < end; row++)
            json_array_append_new(list, row_json(row, json_array_get(copy->elastics, cap)));
    json_decref(copy->elastics);
    g_string_chunk_free(copy->subjects);
    g_array_unref(copy->rows);
    policy_unref(copy->policy);
    return list;
}

json_t *limits_request(struct request *request, GError **error)
{
    return turn_answer_from_copy(request, copy_limits, limits_json, error);
}

json_t *limits_in_all_json(const struct request *request)
{
    g_autoptr(GArray) rows = engine_limits(request->engine);
    json_t *list = json_array();
    for (unsigned i = 0; i < rows->len;) {
        const struct limit_row *row = &g_array_index(rows, struct limit_row, i);
        struct limit_row most = {row->limit, row->measure, .cap = row->cap};
        for (const struct limit_row *end = end_of_cap(rows, row); row < end; row++, i++) {
            most.used = MAX(most.used, row->used);
            most.waiting = MAX(most.waiting, row->waiting);
        }
        g_autoptr(Json) elastic = elastic_or_null(request, &most);
        json_t *json = row_json(&most, elastic);
        json_object_update_missing(json, elastic);
        json_object_set_new(json, "rule",
                            json_sprintf("%td", most.limit - request->policy->limits + 1));
        json_array_append_new(list, json);
    }
    return list;
}
