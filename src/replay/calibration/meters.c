#include "replay/calibration/meters.h"

const char *cap_subject(enum limit_scope per, const struct identity *who)
{
    return per == PER_USER ? who->user : per == PER_ACCOUNT ? who->account : "";
}

static void *keep(struct cap_meters *meters, const void *block, size_t size)
{
    g_ptr_array_add(meters->blocks, g_memdup2(block, size));
    return meters->blocks->pdata[meters->blocks->len - 1];
}

/* A soft or an elastic cap counts wherever it may have held a job back. */
static void add_uses(struct cap_meters *meters, GHashTable *known, const struct limit *limit,
                     const struct past_class *class, GArray *uses)
{
    for (enum measure measure = 0; measure <= MEASURE_RUNNING_JOBS; measure++) {
        const struct cap *cap = &limit->caps[measure];
        if (!cap->given)
            continue;
        char *key = g_strdup_printf("%p %d %s", (const void *)limit, measure,
                                    cap_subject(limit->per, &class->who));
        struct cap_use use = {g_hash_table_lookup(known, key),
                              measure_of(measure, &class->need, class->limit_s)};
        if (!use.meter)
            use.meter = keep(
                meters, &(struct cap_meter){limit, measure, cap->elastic ? cap->min : cap->max},
                sizeof *use.meter);
        g_hash_table_insert(known, key, use.meter);
        if (use.amount > 0)
            g_array_append_val(uses, use);
    }
}

struct cap_meters cap_meters_new(const struct past *past)
{
    const struct policy *policy = past->policy;
    struct cap_meters meters = {g_new(struct cap_use *, past->classes->len),
                                g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) uses = g_array_new(true, true, sizeof(struct cap_use));
    for (guint i = 0; i < past->classes->len; i++) {
        const struct past_class *class = past->classes->pdata[i];
        g_array_set_size(uses, 0);
        g_autoptr(GPtrArray) binding = limits_binding(policy, &class->who);
        for (guint at = 0; binding && at < binding->len; at++) {
            const struct limit *limit = binding->pdata[at];
            if (limit->per != PER_JOB && limit->per != PER_JOB_NODE)
                add_uses(&meters, known, limit, class, uses);
        }
        meters.of_class[i] = keep(&meters, uses->data, (uses->len + 1) * sizeof(struct cap_use));
    }
    return meters;
}

void cap_meters_release(struct cap_meters *meters)
{
    g_ptr_array_unref(meters->blocks);
    g_free(meters->of_class);
}
