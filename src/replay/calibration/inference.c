#include "replay/calibration/inference.h"

#include "replay/calibration/caps.h"
#include "replay/calibration/machine.h"
#include "replay/calibration/outages.h"
#include "replay/calibration/told.h"

/* Nodes from the record stand for a stated size that is so near to theirs. */
#define SIZE_TOLERANCE 0.1
#define OFTEN 0.05
/* Partitions of their own are seldom all full at once, so their sizes add up to more than the
 * cluster's peak. */
#define PEAKS_OVER_PEAK 1.25

bool workload_has_starts(const struct workload *workload)
{
    for (guint i = 0; i < workload->records->len; i++)
        if (workload_at(workload, i)->start_s >= workload_at(workload, i)->submit_s)
            return true;
    return false;
}

static void find_cluster(struct site *site, const struct inference_request *request,
                         const struct policy *stated)
{
    const struct workload *workload = request->workload;
    bool has_nodes = policy_source_has_nodes(request->source);
    int64_t cpus = request->pool_cpus ? request->pool_cpus
                   : has_nodes        ? policy_cpu_count(stated)
                                      : workload->pool_cpus;
    if (!workload->site.machine &&
        !(has_nodes && policy_source_gives(request->source, "partitions")))
        machine_find(site, workload, has_nodes ? stated : NULL);
    if (site->nodes->len > 0 &&
        (!cpus || (double)llabs(site->pool_cpus - cpus) <= SIZE_TOLERANCE * (double)cpus)) {
        site->stated_cpus = cpus;
        return;
    }
    g_array_set_size(site->nodes, 0);
    site->pool_cpus = cpus;
    /* Where jobs shared CPUs, more were often in use than a header says there are. */
    if (!has_nodes && !request->pool_cpus)
        site->pool_cpus =
            cpus ? machine_cpus_reached(workload, OFTEN) : machine_peak_cpus(workload);
    site->is_size_inferred = (double)site->pool_cpus > (1 + SIZE_TOLERANCE) * (double)cpus;
    site->pool_cpus = site->is_size_inferred ? site->pool_cpus : cpus;
}

static bool build_trial(struct trial *trial, const struct site *site,
                        const struct inference_request *request, GError **error)
{
    return site_trial_init(trial, site, &(struct variation){request->pool_cpus}, request->source,
                           request->workload, error);
}

static void sweep(struct inference *inference, const struct inference_request *request)
{
    g_free(inference->jobs);
    inference->jobs = sweep_run(inference->past, &(struct sweep_options){0});
    steps_advance(request->steps);
}

/* Lays the record on the site's cluster. */
static bool lay_out(struct inference *inference, const struct inference_request *request,
                    GError **error)
{
    g_auto(Trial) trial = {0};
    g_auto(WorkloadCopy) flat = {0};
    if (!build_trial(&trial, inference->site, request, error))
        return false;
    past_free(inference->past);
    inference->past = past_new(trial.policy, trial_workload(&trial, request->workload, &flat));
    sweep(inference, request);
    return true;
}

/* For other caps or outages on the same cluster. */
static bool look_again(struct inference *inference, const struct inference_request *request,
                       GError **error)
{
    g_auto(Trial) trial = {0};
    if (!build_trial(&trial, inference->site, request, error))
        return false;
    past_amend(inference->past, trial.policy, request->workload);
    sweep(inference, request);
    return true;
}

static bool divide_cluster(struct inference *inference, const struct inference_request *request,
                           const struct policy *stated)
{
    struct site *site = inference->site;
    bool has_nodes = policy_source_has_nodes(request->source);
    double most_cpus = (double)site->pool_cpus * (site->is_size_inferred ? PEAKS_OVER_PEAK : 1);
    if (site->parts->len > 0 || inference->past->knows_places || request->workload->site.machine ||
        (has_nodes && policy_source_gives(request->source, "partitions")) ||
        !caps_divide_cluster(site, inference->past, (int64_t)most_cpus))
        return false;
    if (site->is_size_inferred) {
        site->pool_cpus = 0;
        array_foreach (struct found_part, part, site->parts)
            site->pool_cpus += part->cpus;
    }
    if (has_nodes && !request->pool_cpus)
        site_name_parts(site, stated);
    g_array_set_size(site->caps, 0);
    return true;
}

/* The policy is taken at its word, as it is where it says that there are no limits. */
static void drop_lifted_caps(struct site *site, const struct policy_source *source)
{
    for (guint i = site->caps->len; i-- > 0;)
        if (site_cap_is_known(&g_array_index(site->caps, struct found_cap, i), source))
            g_array_remove_index(site->caps, i);
}

/* Caps come first, or the jobs at one would pass for witnesses of an outage. */
static bool find_hidden(struct inference *inference, const struct inference_request *request,
                        const struct policy *stated, GError **error)
{
    struct site *site = inference->site;
    caps_find(site, inference->past, inference->jobs);
    if (site->caps->len > 0 && divide_cluster(inference, request, stated)) {
        if (!lay_out(inference, request, error))
            return false;
        caps_find(site, inference->past, inference->jobs);
    }
    if (policy_source_gives(request->source, "limits") && stated->limit_count == 0)
        g_array_set_size(site->caps, 0);
    drop_lifted_caps(site, request->source);
    if (site->caps->len > 0 && !look_again(inference, request, error))
        return false;
    guint known = site->outages->len;
    if (!policy_source_gives(request->source, "outages") || stated->outage_count > 0)
        outages_find(site, inference->past, inference->jobs);
    return site->outages->len == known || look_again(inference, request, error);
}

static struct inference *infer(const struct inference_request *request, GError **error)
{
    struct policy_setting setting = {.default_zone = request->workload->zone};
    g_autoptr(Policy) stated = policy_build(request->source, &setting, error);
    if (!stated)
        return NULL;
    g_autoptr(Inference) inference = g_new0(struct inference, 1);
    struct site *site = inference->site = site_new(request->workload);
    site->has_own_partitions = !policy_source_gives(request->source, "partitions");
    find_cluster(site, request, stated);
    told_add_stated(site, stated);
    if (request->downtime)
        told_add_downtime(site, request->downtime, request->workload);
    g_auto(Trial) trial = {0};
    if (!build_trial(&trial, site, request, error))
        return NULL;
    site->adjustments = adjustments_make(request->workload, trial.policy, trial.is_flat);
    if (!lay_out(inference, request, error) || !find_hidden(inference, request, stated, error))
        return NULL;
    return g_steal_pointer(&inference);
}

struct inference *inference_run(const struct inference_request *request, GError **error)
{
    g_auto(WorkloadCopy) runs = workload_runs(request->workload);
    struct inference_request of_runs = *request;
    of_runs.workload = &runs;
    return infer(&of_runs, error);
}

void inference_free(struct inference *inference)
{
    if (!inference)
        return;
    g_free(inference->jobs);
    past_free(inference->past);
    site_free(inference->site);
    g_free(inference);
}
