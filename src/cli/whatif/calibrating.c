#include "cli/whatif/calibrating.h"

/* More nodes or other caps by --set are part of the question. Taken for the past, they would be
 * inferred away again. */
static struct policy_source *load_as_it_was(const struct study_flags *flags,
                                            const struct study_setting *setting, const char *name,
                                            bool *is_varied, GError **error)
{
    static const struct variation none;
    g_autoptr(PolicySource) bare =
        replay_input_load_policy(&setting->input, &none, name, NULL, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **each = flags->overrides; each && *each; each++) {
        bool asks = g_str_has_prefix(*each, "limits") || g_str_has_prefix(*each, "outages") ||
                    (g_str_has_prefix(*each, "nodes") && bare && policy_source_has_nodes(bare));
        *is_varied |= asks;
        if (!asks)
            g_strv_builder_add(builder, *each);
    }
    g_auto(GStrv) overrides = g_strv_builder_end(builder);
    return replay_input_load_policy(&setting->input, &none, name, (name_list)overrides, error);
}

bool study_calibrate(struct study_basis *basis, const struct study_flags *flags,
                     const struct study_setting *setting, const char *name,
                     struct workload *workload, GError **error)
{
    const struct variation *variation = &setting->variation;
    basis->is_varied = variation_changes_jobs(variation) || variation->machine;
    if (flags->is_raw || !workload_has_starts(workload))
        return true;
    workload_prepare_replay(workload, NODE_CPUS_MAX);
    g_autoptr(PolicySource) source = load_as_it_was(flags, setting, name, &basis->is_varied, error);
    if (!source)
        return false;
    struct progress bar = progress_begin("Calibrating");
    struct steps steps = {progress_show, &bar, .count = CALIBRATION_STEPS};
    struct inference_request request = {source, workload, variation->pool_cpus, .steps = &steps,
                                        .skips_baseline =
                                            basis->judges_own_replay && !basis->is_varied};
    bool is_resized = false;
    basis->calibration = calibration_run_for_size(&request, &is_resized, error);
    progress_end(&bar);
    basis->is_varied |= is_resized;
    if (!basis->calibration)
        return false;
    bool is_given = variation->pool_cpus || variation->machine || workload->pool_cpus;
    return !study_site(basis)->is_size_inferred || basis->calibration->was_full || is_given ||
           failure(error, "the cluster's size is unknown: the policy has no `nodes`, and the "
                          "history names none and never shows it full; give --cpus N");
}

void study_basis_clear(struct study_basis *basis)
{
    calibration_free(basis->calibration);
}

struct comparison_request study_comparison(const struct study_setting *setting,
                                           const struct study_basis *basis,
                                           struct workload *workload, struct progress *bar)
{
    return (struct comparison_request){.workload = workload,
                                       .variation = &setting->variation,
                                       .period_s = setting->period_s,
                                       .workers = {setting->workers.count, progress_show, bar},
                                       .calibration = basis->calibration,
                                       .is_varied = basis->is_varied,
                                       .repeats = setting->repeats,
                                       .from_s = TIME_NONE,
                                       .until_s = TIME_NEVER};
}
