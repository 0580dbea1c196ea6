#include "replay/expansion.h"

#include <string.h>

/* A mix that saves less than this part of the waiting does not help, however sure that is. */
#define HELPFUL_SHARE 0.02

struct expansion {
    const struct expansion_request *request;
    const struct site *site;      /* or NULL */
    struct policy_source *source; /* today's, with its site and its nodes written out */
    struct policy *policy;
};

static bool write_out_today(struct expansion *expansion, GError **error)
{
    const struct expansion_request *request = expansion->request;
    const struct workload *workload = request->comparison.workload;
    const struct variation *variation = request->comparison.variation;
    g_autoptr(Site) bare = expansion->site ? NULL : site_new(workload);
    if (bare) {
        g_autoptr(Policy) policy =
            variation_build_policy(variation, request->source, workload, error);
        if (!policy)
            return false;
        bare->pool_cpus = policy_cpu_count(policy);
    }
    g_autofree char *text = calibrated_policy_text(bare ? bare : expansion->site, request->source,
                                                   workload, variation->pool_cpus, error);
    expansion->source = text ? policy_source_parse(text, request->name, NULL, error) : NULL;
    if (!expansion->source)
        return false;
    if (!policy_source_has_nodes(expansion->source) ||
        (variation->pool_cpus && policy_source_has_nodes(request->source)))
        return failure(error, "new nodes cannot join a cluster whose own are not named; give a "
                              "policy with `nodes`, and no --cpus");
    expansion->policy = policy_build(expansion->source, NULL, error);
    return expansion->policy != NULL;
}

/* A flat pool grows, since several nodes would be booked in another way than one. */
static bool init_trial(const struct expansion *expansion, const struct mix *mix,
                       struct trial *trial, GError **error)
{
    const struct workload *workload = expansion->request->comparison.workload;
    g_autoptr(PolicySource) source =
        mix_add_nodes(mix, expansion->request->offers, expansion->source, expansion->policy, error);
    if (!source || !trial_init(trial, &(struct variation){0}, source, workload, error))
        return false;
    if (expansion->policy->node_count == 1 && policy_has_only_pools(expansion->policy)) {
        struct variation grown = {(int32_t)policy_cpu_count(trial->policy)};
        trial_clear(trial);
        if (!trial_init(trial, &grown, source, workload, error))
            return false;
    }
    trial->is_flat |= policy_has_only_pools(expansion->policy);
    if (expansion->site)
        site_adjust_trial(expansion->site, trial);
    return true;
}

/* Also those that the budget does not buy. */
static bool check_offers(const struct expansion *expansion, GError **error)
{
    struct mix one_of_each = {0};
    for (guint i = 0; i < expansion->request->offers->len; i++)
        one_of_each.counts[i] = 1;
    g_auto(Trial) trial = {0};
    return init_trial(expansion, &one_of_each, &trial, error);
}

static json_t *describe_mix(const struct mix *mix, const GArray *offers, const json_t *today,
                            const json_t *figures)
{
    json_t *nodes = json_object();
    for (guint i = 0; i < offers->len; i++)
        json_put_count(nodes, g_array_index(offers, struct offer, i).name, mix->counts[i]);
    json_t *change = json_object_get(json_object_get(figures, "change"), "mean_wait_s");
    double saved_s = -json_number_at(change, "difference");
    json_t *row =
        json_pack("{sO so sf sO sO}", "name", json_object_get(figures, "name"), "nodes", nodes,
                  "price", mix->price, "cpus", json_object_get(figures, "cpus"), "change", change);
    json_put_figure(row, "mean_wait_s", json_number_at(figures, "mean_wait_s"));
    json_put_figure(row, "saved_wait_s", saved_s * json_number_at(today, "finished"));
    json_put_count(row, "more_finished",
                   json_integer_at(figures, "finished") - json_integer_at(today, "finished"));
    json_object_set_new(
        row, "helps",
        json_boolean(saved_s > HELPFUL_SHARE * json_number_at(today, "mean_wait_s") ||
                     json_integer_at(row, "more_finished") > 0));
    return row;
}

static json_t *describe(const struct expansion_request *request, const GArray *mixes,
                        json_t *comparison)
{
    const json_t *policies = json_object_get(comparison, "policies");
    json_t *today = json_array_get(policies, 0);
    json_t *rows = json_array();
    bool helps = false;
    for (guint i = 0; i < mixes->len; i++) {
        json_t *row = describe_mix(&g_array_index(mixes, struct mix, i), request->offers, today,
                                   json_array_get(policies, i + 1));
        helps |= json_flag_at(row, "helps");
        json_array_append_new(rows, row);
    }
    json_sort(rows, json_compare_rising, "price");
    json_sort(rows, json_compare_falling, "saved_wait_s");
    json_sort(rows, json_compare_falling, "more_finished");
    json_t *result = json_pack("{sf sb so sO}", "budget", request->budget, "helps", helps, "mixes",
                               rows, "today", today);
    static const char *const shared[] = {"jobs", "baseline", "inferred", "period_s", "repeats"};
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
        json_object_set(result, shared[i], json_object_get(comparison, shared[i]));
    return result;
}

static json_t *compare_mixes(const struct expansion *expansion, const GArray *mixes, GError **error)
{
    const struct expansion_request *request = expansion->request;
    g_autoptr(GArray) array = trials_new(mixes->len + 1);
    g_auto(GStrv) names = g_new0(char *, mixes->len + 2);
    struct comparison_request comparison = request->comparison;
    comparison.names = (name_list)names;
    comparison.trials = (struct trial *)array->data;
    comparison.count = array->len;
    for (guint i = 0; i < array->len; i++) {
        const struct mix *mix = i ? &g_array_index(mixes, struct mix, i - 1) : &(struct mix){0};
        names[i] = i ? mix_name(mix, request->offers) : g_strdup(request->name);
        if (!init_trial(expansion, mix, &comparison.trials[i], error))
            return NULL;
    }
    g_autoptr(Json) figures = comparison_run(&comparison, error);
    return figures ? describe(request, mixes, figures) : NULL;
}

json_t *expansion_run(const struct expansion_request *request, GError **error)
{
    const struct calibration *calibration = request->comparison.calibration;
    struct expansion expansion = {request, calibration ? calibration->site : NULL};
    g_autoptr(GArray) mixes =
        offers_mix(request->offers, request->budget, (size_t)request->most_mixes);
    json_t *result = write_out_today(&expansion, error) && check_offers(&expansion, error)
                         ? compare_mixes(&expansion, mixes, error)
                         : NULL;
    g_clear_pointer(&expansion.policy, policy_unref);
    policy_source_free(expansion.source);
    return result;
}
