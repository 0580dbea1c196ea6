/* The time limits that one user should have asked for, by job name and the limit that they gave. */
#include "analysis/parts.h"
#include "analysis/ranks.h"

#include <math.h>

#define KINDS_LISTED 20
#define MARGIN 1.2
/* A job that was stopped would have needed more; nobody knows how much. */
#define MARGIN_PAST_LIMIT 1.5

struct kind {
    const struct row *first;
    int64_t overstayers;
};

/* A no-stayer failed at once, which says nothing of how long the work takes. */
static double telling_runtime_s(const struct row *row)
{
    return row->accuracy == ACCURACY_UNKNOWN || row->accuracy == ACCURACY_NO_STAYER
               ? NAN
               : (double)row->runtime_s;
}

static int64_t round_up_limit_s(double limit_s)
{
    int64_t step_s = limit_s <= 4 * HOUR_S ? 15 * MINUTE_S : HOUR_S;
    if (limit_s <= HOUR_S)
        step_s = limit_s <= 5 * MINUTE_S ? MINUTE_S : 5 * MINUTE_S;
    return MAX(1, (int64_t)ceil(limit_s / (double)step_s)) * step_s;
}

static int64_t suggested_limit_s(int64_t asked_s, const struct spread *runtimes_s)
{
    if (runtimes_s->p95 >= (double)asked_s)
        return round_up_limit_s((double)asked_s * MARGIN_PAST_LIMIT);
    return MIN(asked_s, round_up_limit_s(runtimes_s->p95 * MARGIN));
}

static json_t *describe(const struct job_frame *job_frame, const struct kind *kind,
                        const struct spread *runtimes_s)
{
    json_t *out = json_object();
    json_put_text(out, "name", names_text(&job_frame->families, kind->first->family));
    json_put_count(out, "jobs", runtimes_s->count);
    json_put_count(out, "overstayers", kind->overstayers);
    json_put_count(out, "time_limit_s", kind->first->limit_s);
    json_put_figure(out, "median_runtime_s", runtimes_s->median);
    json_put_figure(out, "p95_runtime_s", runtimes_s->p95);
    json_put_count(out, "suggested_limit_s", suggested_limit_s(kind->first->limit_s, runtimes_s));
    return out;
}

void add_limit_advice(const struct job_frame *job_frame, json_t *out)
{
    g_autofree double *runtimes_s = job_frame_measure(job_frame, telling_runtime_s);
    g_autofree uint32_t *groups = g_new0(uint32_t, job_frame->count);
    g_autoptr(GArray) kinds = g_array_new(false, true, sizeof(struct kind));
    g_array_set_size(kinds, 1); /* group 0 is for the rows that tell nothing */
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < job_frame->count; i++) {
        const struct row *row = &job_frame->rows[i];
        if (isnan(runtimes_s[i]))
            continue;
        g_autofree char *key = g_strdup_printf("%u %d", row->family, row->limit_s);
        groups[i] = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
        if (groups[i] == 0) {
            groups[i] = kinds->len;
            g_hash_table_insert(numbers, g_steal_pointer(&key), GUINT_TO_POINTER(groups[i]));
            g_array_append_vals(kinds, &(struct kind){row}, 1);
        }
        g_array_index(kinds, struct kind, groups[i]).overstayers +=
            row->accuracy == ACCURACY_OVERSTAYER;
    }
    g_autofree struct spread *spreads =
        spreads_by_group(runtimes_s, groups, job_frame->count, kinds->len);
    json_t *list = json_array();
    for (guint i = 1; i < kinds->len; i++)
        if (spreads[i].count >= ADVICE_JOBS_MIN)
            json_array_append_new(
                list, describe(job_frame, &g_array_index(kinds, struct kind, i), &spreads[i]));
    keep_largest(list, "jobs", KINDS_LISTED);
    json_object_set_new(out, "limit_advice", list);
}
