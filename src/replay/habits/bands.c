#include "replay/habits/bands.h"

#include "analysis/measures.h"

#include <math.h>

#define BAND_SHARE_MAX 0.04 /* of a history's jobs that may lie within the range of one band */
#define BAND_RATIO_MAX 2    /* of its longest run time to its shortest */
#define BLUR 0.1            /* the least spread, where there is room for it */

struct crowding {
    GArray *runtimes_s; /* double, rising */
    GArray *accuracies;
};

static int by_value(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

struct crowding *crowding_new(const struct workload *workload)
{
    struct crowding *crowding = g_new(struct crowding, 1);
    crowding->runtimes_s = g_array_new(false, false, sizeof(double));
    crowding->accuracies = g_array_new(false, false, sizeof(double));
    each_in (const struct workload_job, record, workload->records) {
        double runtime_s = (double)record->runtime_s;
        g_array_append_val(crowding->runtimes_s, runtime_s);
        if (record->time_limit_s) {
            double accuracy = runtime_s / (double)record->time_limit_s;
            g_array_append_val(crowding->accuracies, accuracy);
        }
    }
    g_array_sort(crowding->runtimes_s, by_value);
    g_array_sort(crowding->accuracies, by_value);
    return crowding;
}

void crowding_free(struct crowding *crowding)
{
    if (!crowding)
        return;
    g_array_unref(crowding->runtimes_s);
    g_array_unref(crowding->accuracies);
    g_free(crowding);
}

static guint count_below(const GArray *values, double bound)
{
    guint low = 0;
    for (guint high = values->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(values, double, middle) < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_sparse(const GArray *values, double low, double high)
{
    guint within = count_below(values, nextafter(high, INFINITY)) - count_below(values, low);
    return within <= BAND_SHARE_MAX * values->len;
}

static bool may_be_one_band(const struct crowding *crowding, int64_t low_s, int64_t high_s,
                            int64_t limit_s)
{
    if (low_s == high_s)
        return true;
    if (high_s > low_s * BAND_RATIO_MAX ||
        !is_sparse(crowding->runtimes_s, (double)low_s, (double)high_s))
        return false;
    const struct accuracy_rules rules = DEFAULT_ACCURACY_RULES;
    return !limit_s || (accuracy_classify(&rules, low_s, limit_s, false) ==
                            accuracy_classify(&rules, high_s, limit_s, false) &&
                        is_sparse(crowding->accuracies, (double)low_s / (double)limit_s,
                                  (double)high_s / (double)limit_s));
}

/* A run time that was seen once stands for its neighbours too. */
static void blur(struct band *band, const struct crowding *crowding, int64_t limit_s)
{
    int64_t spread_s = (int64_t)((double)band->runtime_s * BLUR / (double)band->jobs);
    while (spread_s > band->spread_s && !may_be_one_band(crowding, band->runtime_s - spread_s,
                                                         band->runtime_s + spread_s, limit_s))
        spread_s /= 2;
    band->spread_s = MAX(band->spread_s, spread_s);
}

void bands_add(struct routine *routine, const struct crowding *crowding, const GArray *runtimes_s,
               enum job_state state)
{
    const int64_t *times_s = &g_array_index(runtimes_s, int64_t, 0);
    int64_t limit_s = routine->job.request.time_limit_s;
    for (guint first = 0, next = 0; first < runtimes_s->len; first = next) {
        double total_s = 0;
        while (next < runtimes_s->len &&
               may_be_one_band(crowding, times_s[first], times_s[next], limit_s))
            total_s += (double)times_s[next++];
        struct band band = {.jobs = next - first, .state = state};
        band.runtime_s = llround(total_s / (double)band.jobs);
        band.spread_s = MIN(band.runtime_s - times_s[first], times_s[next - 1] - band.runtime_s);
        blur(&band, crowding, limit_s);
        g_array_append_val(routine->bands, band);
    }
}
