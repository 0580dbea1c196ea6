#include "replay/calibration/use_curve.h"

#include "base/min_heap.h"

static void add_change(GArray *steps, int64_t time_s, int64_t cpus, bool is_start)
{
    struct use_step *last = &g_array_index(steps, struct use_step, steps->len - 1);
    if (last->from_s < time_s) {
        struct use_step step = {time_s, last->cpus + cpus, is_start};
        g_array_append_val(steps, step);
    } else {
        last->cpus += cpus;
        last->has_start |= is_start;
    }
}

static GArray *find_steps(const struct past *past, uint32_t pool)
{
    struct min_heap edges = {0};
    for (guint i = 0; i < past->closures->len; i++) {
        const struct closure *closure = &g_array_index(past->closures, struct closure, i);
        if (!closure->allow && closure->cpus[pool]) {
            min_heap_add(&edges, closure->start_s, closure->cpus[pool], NULL);
            min_heap_add(&edges, closure->end_s, -closure->cpus[pool], NULL);
        }
    }
    GArray *steps = g_array_new(false, false, sizeof(struct use_step));
    g_array_append_val(steps, ((struct use_step){TIME_NONE}));
    struct past_cursor cursor = {0};
    for (struct past_change change; past_take(past, &cursor, TIME_NEVER, &change);) {
        for (struct min_heap_entry edge; min_heap_take(&edges, change.time_s, &edge);)
            add_change(steps, edge.time_s, edge.tie, false);
        int64_t cpus = past_cpus_in_pool(past, &past->jobs[change.job], pool);
        if (cpus > 0)
            add_change(steps, change.time_s, change.sign * cpus, change.sign > 0);
    }
    min_heap_release(&edges);
    g_array_append_val(steps, ((struct use_step){TIME_NEVER}));
    return steps;
}

struct use_curve use_curve_of(const struct past *past, uint32_t pool)
{
    GArray *steps = find_steps(past, pool);
    struct use_curve curve = {.count = steps->len - 1, .leaves = 1U << g_bit_storage(steps->len)};
    curve.steps = (struct use_step *)g_array_free(steps, false);
    curve.peaks = g_new0(int64_t, 2 * (size_t)curve.leaves);
    for (uint32_t i = 0; i < curve.count; i++)
        curve.peaks[curve.leaves + i] = curve.steps[i].cpus;
    for (size_t i = curve.leaves - 1; i > 0; i--)
        curve.peaks[i] = MAX(curve.peaks[2 * i], curve.peaks[2 * i + 1]);
    return curve;
}

void use_curve_clear(struct use_curve *curve)
{
    g_free(curve->steps);
    g_free(curve->peaks);
}

uint32_t use_curve_step_at(const struct use_curve *curve, int64_t time_s)
{
    uint32_t step = 0;
    for (uint32_t jump = curve->leaves / 2; jump > 0; jump /= 2)
        if (step + jump < curve->count && curve->steps[step + jump].from_s <= time_s)
            step += jump;
    return step;
}

int64_t use_curve_peak(const struct use_curve *curve, uint32_t first, uint32_t end)
{
    int64_t peak = 0;
    for (first += curve->leaves, end += curve->leaves; first < end; first /= 2, end /= 2) {
        if (first % 2) {
            peak = MAX(peak, curve->peaks[first]);
            first++;
        }
        if (end % 2) {
            end--;
            peak = MAX(peak, curve->peaks[end]);
        }
    }
    return peak;
}

/* The nearest step to one side that has more in use, or -1. `side` is 1 for later, 0 for earlier.
 */
static int64_t nearest_above(const struct use_curve *curve, uint32_t step, int64_t cpus,
                             size_t side)
{
    size_t node = curve->leaves + step;
    while (node > 1 && (node % 2 == side || curve->peaks[node ^ 1] <= cpus))
        node /= 2;
    if (node == 1)
        return -1;
    for (node ^= 1; node < curve->leaves;) {
        node = 2 * node + 1 - side;
        node ^= curve->peaks[node] <= cpus;
    }
    return (int64_t)(node - curve->leaves);
}

struct lull use_curve_lull(const struct use_curve *curve, uint32_t step, int64_t cpus)
{
    int64_t after = nearest_above(curve, step, cpus, 1);
    struct lull lull = {(uint32_t)(nearest_above(curve, step, cpus, 0) + 1),
                        after < 0 ? curve->count : (uint32_t)after};
    lull.level = use_curve_peak(curve, lull.first, lull.end);
    return lull;
}
