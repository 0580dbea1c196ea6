#include "replay/calibration/learning.h"

#include "base/text.h"
#include "replay/calibration/holds.h"

#include <math.h>

static json_t *describe_orders(const GArray *fits)
{
    json_t *rows = json_array();
    array_foreach (struct order_fit, fit, fits)
        json_array_append_new(rows, json_pack("{ss so so}", "name", fit->name, "typical_factor",
                                              json_figure(fit->likeness.typical_factor), "ratio",
                                              json_figure(fit->likeness.replayed_mean_s /
                                                          fit->likeness.recorded_mean_s)));
    return rows;
}

static struct duration_text brief(double length_s)
{
    return duration_format_brief(llround(length_s));
}

static void write_heading(GString *out, const struct calibration *calibration,
                          const struct likeness *unheld)
{
    const struct likeness *baseline = &calibration->baseline;
    g_string_append_printf(out,
                           "# Calibrated on %s jobs, which waited %s on average. Under this policy "
                           "they wait %s.\n",
                           number_format((double)baseline->jobs, 0).text,
                           brief(baseline->recorded_mean_s).text,
                           brief(unheld->replayed_mean_s).text);
    if (calibration->held_jobs > 0)
        g_string_append_printf(out,
                               "# %s jobs were also held in ways that no policy can state. `mete "
                               "compare` and `mete tune`\n# add those holds, and then get %s.\n",
                               number_format((double)calibration->held_jobs, 0).text,
                               brief(baseline->replayed_mean_s).text);
}

static void write_orders(GString *out, const GArray *fits)
{
    g_string_append(out, "\n# By what factor a job's replayed wait is typically off, under each "
                         "order that was tried:\n");
    array_foreach (struct order_fit, fit, fits)
        g_string_append_printf(out, "#   %.2f  %s\n", fit->likeness.typical_factor, fit->name);
}

/* While the order is not known, what matters most to the inference is whether jobs could pass each
 * other. */
static struct inference *infer_first(const struct inference_request *request, GError **error)
{
    struct inference_request first = *request;
    bool is_strict =
        !source_states_order(request->source) && workload_never_backfilled(request->workload);
    g_autoptr(PolicySource) source = source_with_order(
        request->source, is_strict ? "scheduling: {backfill: none}\n" : NULL, error);
    first.source = source;
    return source ? inference_run(&first, error) : NULL;
}

static bool replay_unheld(struct inference_request request, const struct calibration *calibration,
                          struct workload *as_recorded, struct likeness *likeness, GError **error)
{
    *likeness = calibration->baseline;
    request.workload = as_recorded;
    return calibration->held_jobs == 0 ||
           calibration_replay(&request, calibration->site, likeness, error);
}

json_t *learning_run(const struct inference_request *request, int32_t workers, GError **error)
{
    g_autoptr(Inference) inference = infer_first(request, error);
    g_autoptr(GArray) fits = inference ? orders_rank(request, inference, workers, error) : NULL;
    if (!fits)
        return NULL;
    const struct order_fit *best = (struct order_fit *)fits->data;
    const char *order = source_states_order(request->source) ? NULL : best->sections;
    g_autoptr(PolicySource) source = source_with_order(request->source, order, error);
    if (!source)
        return NULL;
    g_auto(WorkloadCopy) as_recorded =
        workload_copy(request->workload, request->workload->records->len);
    struct inference_request ordered = *request;
    ordered.source = source;
    if (order) {
        inference_free(inference);
        inference = inference_run(&ordered, error);
    }
    g_autoptr(Calibration) calibration =
        inference ? calibration_of(&ordered, inference, error) : NULL;
    g_clear_pointer(&inference, inference_free);
    struct likeness unheld;
    if (!calibration || !replay_unheld(ordered, calibration, &as_recorded, &unheld, error))
        return NULL;
    g_autofree char *sections = calibrated_policy_text(
        calibration->site, request->source, request->workload, request->pool_cpus, error);
    if (!sections)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    write_heading(text, calibration, &unheld);
    write_orders(text, fits);
    g_string_append_printf(text, "%s%s", order ? order : "", sections);
    return json_pack("{sI so so so so so so}", "jobs", (json_int_t)calibration->baseline.jobs,
                     "baseline", likeness_to_json(&calibration->baseline), "without_holds",
                     likeness_to_json(&unheld), "inferred", calibration_to_json(calibration),
                     "order", json_text(order ? best->name : NULL), "orders", describe_orders(fits),
                     "policy", json_text(text->str));
}
