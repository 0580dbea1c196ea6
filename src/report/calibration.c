#include "report/calibration.h"

#include "report/waits.h"

void add_calibration_sentences(GPtrArray *sentences, const json_t *inferred)
{
    if (!json_is_object(inferred))
        return;
    add_inferred_sentences(sentences, inferred);
    g_autofree char *fitted =
        json_number_at(inferred, "fitted_share") > 0
            ? g_strdup_printf(
                  " The record proves all but %s; that much is fitted to the mean wait.",
                  figure_at(inferred, "fitted_share", FIGURE_FRACTION).text)
            : g_strdup("");
    if (json_integer_at(inferred, "held_jobs") > 0)
        g_ptr_array_add(sentences,
                        g_strdup_printf("Inferred: holds on %s job%s, for %s of all waiting.%s",
                                        figure_at(inferred, "held_jobs", FIGURE_NUMBER).text,
                                        json_integer_at(inferred, "held_jobs") == 1 ? "" : "s",
                                        figure_at(inferred, "held_share", FIGURE_FRACTION).text,
                                        fitted));
    if (json_number_at(inferred, "unchangeable_share") > 0)
        g_ptr_array_add(
            sentences,
            g_strdup_printf("Of the recorded wait, %s would stay under any policy, as jobs were "
                            "held or not yet eligible, or the cluster was down.",
                            figure_at(inferred, "unchangeable_share", FIGURE_FRACTION).text));
}

/* `kinds` has a key of `counts` and its words, and ends with NULL. */
static void append_counts(GString *list, const json_t *counts, const char *const (*kinds)[2])
{
    for (; (*kinds)[0]; kinds++)
        if (json_integer_at(counts, (*kinds)[0]) > 0)
            g_string_append_printf(list, "%s%s %s", list->len ? "; " : "",
                                   figure_at(counts, (*kinds)[0], FIGURE_NUMBER).text, (*kinds)[1]);
}

void add_adjustment_sentence(GPtrArray *sentences, const char *name, const json_t *adjustments)
{
    static const char *const dropped[][2] = {
        {"partition", "in the default partition, as their own would not take them"},
        {"qos", "in the default QOS, as their own would not take them"},
        {"partition_or_qos", "in the default partition or QOS, as the policy lacks their own"},
        {"memory", "with the default memory, as their request could not be met"},
        {"node_count", "on any number of nodes, as their count could not be met"},
        {"node_names", "without their list of nodes"},
        {"gpu_type", "on any type of GPU"},
        {"features", "without their constraint on features"},
        {"gres", "without their other resources (gres)"},
        {"licenses", "without their licences"},
        {NULL},
    };
    static const char *const others[][2] = {
        {"reservations", "without a reservation that is gone"},
        {"accounts", "for a user or account that is gone"},
        {"time_limits", "with a shorter time limit"},
        {"continued", "in several runs"},
        {NULL},
    };
    g_autoptr(GString) list = g_string_new(NULL);
    append_counts(list, json_object_get(adjustments, "dropped"), dropped);
    append_counts(list, adjustments, others);
    if (list->len > 0)
        g_ptr_array_add(
            sentences,
            g_strdup_printf("Under %s, jobs that did run were adjusted to run again: %s.", name,
                            list->str));
}

char *baseline_warning(const json_t *holder, const char *name)
{
    const json_t *baseline = json_object_get(holder, "baseline");
    if (!json_flag_at(baseline, "is_off"))
        return NULL;
    return g_strdup_printf(
        "The baseline is over 25%% off the record, so no verdict is given: under %s jobs wait %s "
        "on average, and they did wait %s. %s",
        name, figure_at(baseline, "replayed_mean_wait_s", FIGURE_DURATION).text,
        figure_at(baseline, "recorded_mean_wait_s", FIGURE_DURATION).text,
        json_is_object(json_object_get(holder, "inferred"))
            ? "Start from the policy that the site ran, or from the one that `mete calibrate` "
              "writes."
            : "Leave out --raw to calibrate it.");
}
