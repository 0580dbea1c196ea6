#include "replay/time_cuts.h"

static void add_bound(GArray *bounds_s, int64_t bound_s)
{
    guint place = 0;
    while (place < bounds_s->len && g_array_index(bounds_s, int64_t, place) > bound_s)
        place++;
    bool is_known = place < bounds_s->len && g_array_index(bounds_s, int64_t, place) == bound_s;
    if (!is_known && bound_s > 0 && bound_s < TIME_NEVER)
        g_array_insert_val(bounds_s, place, bound_s);
}

GArray *time_bounds_of(const struct policy *policy)
{
    GArray *bounds_s = g_array_new(false, false, sizeof(int64_t));
    for (int32_t i = 0; i < policy->partition_count; i++)
        add_bound(bounds_s, policy->partitions[i].max_time_s);
    for (int32_t i = 0; i < policy->limit_count; i++) {
        const struct cap *cap = &policy->limits[i].caps[MEASURE_TIME];
        if (cap->given && cap->max < (double)TIME_NEVER)
            add_bound(bounds_s, (int64_t)cap->max);
    }
    return bounds_s;
}

int64_t time_cut_s(const GArray *bounds_s, struct engine *engine, struct job_request request)
{
    int64_t own_s = request.time_limit_s ? request.time_limit_s : TIME_NEVER;
    struct quote quote;
    if (bounds_s->len == 0 || own_s <= g_array_index(bounds_s, int64_t, bounds_s->len - 1) ||
        engine_quote(engine, &request, &quote, NULL))
        return 0;
    for (guint i = 0; i < bounds_s->len; i++) {
        request.time_limit_s = g_array_index(bounds_s, int64_t, i);
        if (request.time_limit_s < own_s && engine_quote(engine, &request, &quote, NULL))
            return request.time_limit_s;
    }
    return 0;
}

int64_t time_piece_s(int64_t work_s, int64_t limit_s)
{
    return work_s / ((work_s + limit_s - 1) / limit_s);
}
