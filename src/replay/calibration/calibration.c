#include "replay/calibration/calibration.h"

#include "replay/calibration/holds.h"
#include "replay/calibration/machine.h"

#include <math.h>

/* Where sure holds are less than this part of the wait, the record hides little, and fainter signs
 * are mere chance. A baseline that is still off then has the wrong policy. */
#define UNTIDY_SHARE 0.03
/* A few signs of a hold turn up in any long record, and this part of the wait tells on no figure.
 */
#define STRAY_SHARE 0.0001
/* The fit aims a little short of the recorded mean wait. The last few percent would take holds that
 * pin nearly every job to its recorded start. */
#define FIT_AIM 0.94
#define FIT_TOLERANCE 0.04
#define CHANCE_SHARE 0.08
#define FITS_MAX 3
/* How much of a longer hold shows in the wait; the rest was a wait for CPUs before. */
#define FIRST_SLOPE 0.9
#define SIZE_TOLERANCE 0.1
#define PLAINER_SHARE 0.15
#define FULL_SHARE 0.05

static bool replay_within(const struct inference_request *request, const struct site *site,
                          double most_error_s, struct likeness *likeness, GError **error)
{
    g_auto(Trial) trial = {0};
    if (!site_trial_init(&trial, site, &(struct variation){request->pool_cpus}, request->source,
                         request->workload, error))
        return false;
    trial.skips_near_misses = true;
    trial.most_error_s = most_error_s;
    if (!trial_run(&trial, request->workload, error))
        return false;
    *likeness = likeness_of(request->workload, trial.outcomes);
    steps_advance(request->steps);
    return true;
}

bool calibration_replay(const struct inference_request *request, const struct site *site,
                        struct likeness *likeness, GError **error)
{
    return replay_within(request, site, 0, likeness, error);
}

static struct wait_split sum_of_waits(const struct inference *inference)
{
    struct wait_split sum = {0};
    for (size_t i = 0; i < inference->past->job_count; i++)
        if (!inference->past->jobs[i].is_earlier_run) /* its wait is part of the last one's */
            wait_split_add(&sum, &inference->jobs[i].split);
    return sum;
}

enum belief {
    IN_NOTHING,
    IN_CAPS,
    IN_CAPS_AND_WHOLE_OUTAGES,
};

/* Replays with only some of what was inferred. Fills `outages` with those that it had. With no
 * inferred outage it can only be exact or of no use, so it ends as soon as it has strayed. */
static bool replay_with_less(const struct inference_request *request, const struct site *site,
                             enum belief belief, GArray *outages, struct likeness *likeness,
                             GError **error)
{
    g_autoptr(GArray) no_caps = g_array_new(false, false, sizeof(struct found_cap));
    struct site less = *site;
    less.caps = belief == IN_NOTHING ? no_caps : site->caps;
    less.outages = outages;
    array_foreach (struct found_outage, outage, site->outages)
        if (outage->jobs == 0 || (belief == IN_CAPS_AND_WHOLE_OUTAGES && outage->lost_cpus == 0))
            g_array_append_val(outages, *outage);
    double most_error_s =
        belief == IN_CAPS_AND_WHOLE_OUTAGES ? 0 : likeness_most_exact_error_s(request->workload);
    return replay_within(request, &less, most_error_s, likeness, error);
}

static void take_outages(struct site *site, const GArray *outages)
{
    g_array_append_vals(g_array_set_size(site->outages, 0), outages->data, outages->len);
}

/* The record does not show all that the engine knows, such as where a start was booked. So a policy
 * that gives the recorded schedule by itself, or with the caps, is believed over any other sign. */
static bool try_policy_alone(struct calibration *calibration,
                             const struct inference_request *request, enum belief belief,
                             bool *is_exact, GError **error)
{
    g_autoptr(GArray) told = g_array_new(false, false, sizeof(struct found_outage));
    struct likeness *likeness = &calibration->baseline;
    if (!replay_with_less(request, calibration->site, belief, told, likeness, error))
        return false;
    *is_exact = likeness_is_exact(likeness);
    if (*is_exact && belief == IN_NOTHING)
        g_array_set_size(calibration->site->caps, 0);
    if (*is_exact)
        take_outages(calibration->site, told);
    return true;
}

static bool has_partial_outage(const struct site *site)
{
    array_foreach (struct found_outage, outage, site->outages)
        if (outage->jobs > 0 && outage->lost_cpus > 0)
            return true;
    return false;
}

/* A partial outage may be no more than nodes that a rule kept idle. If the
 * replay's waits are far too long, and are nearer the record without those, they go. */
static bool doubt_partial_outages(struct calibration *calibration,
                                  const struct inference_request *request, GError **error)
{
    const struct likeness *before = &calibration->baseline;
    if (!has_partial_outage(calibration->site) ||
        before->replayed_mean_s < before->recorded_mean_s || !likeness_is_off(before))
        return true;
    g_autoptr(GArray) whole = g_array_new(false, false, sizeof(struct found_outage));
    struct likeness after;
    if (!replay_with_less(request, calibration->site, IN_CAPS_AND_WHOLE_OUTAGES, whole, &after,
                          error))
        return false;
    if (after.mean_error_s < before->mean_error_s) {
        take_outages(calibration->site, whole);
        calibration->baseline = after;
    }
    return true;
}

static double shortfall_s(const struct likeness *likeness)
{
    return (FIT_AIM * likeness->recorded_mean_s - likeness->replayed_mean_s) *
           (double)likeness->jobs;
}

/* Real sites hold jobs back in many ways, of which the signs prove some and suggest more. Where
 * holds are not rare, they start from the surest, and the secant method makes them just so long
 * that the mean wait is near the recorded one. */
static bool fit_holds(struct calibration *calibration, const struct inference_request *request,
                      const struct holds *holds, GError **error)
{
    double held_s = calibration->held_s = holds_apply(holds, holds->likely_s, request->workload);
    bool is_tidy = holds->sure_s < UNTIDY_SHARE * calibration->recorded_s;
    if (is_tidy && request->skips_baseline && !has_partial_outage(calibration->site))
        return true;
    if (!calibration_replay(request, calibration->site, &calibration->baseline, error) ||
        !doubt_partial_outages(calibration, request, error))
        return false;
    double missing_s = shortfall_s(&calibration->baseline);
    double tolerance_s = FIT_TOLERANCE * calibration->recorded_s;
    bool is_too_long = likeness_is_off(&calibration->baseline);
    /* With all sure holds in, a small gap is the chance of a busy schedule, and not worth a fit. */
    double gap_s =
        holds->likely_s >= holds->sure_s ? CHANCE_SHARE * calibration->recorded_s : tolerance_s;
    if (is_tidy || (missing_s < gap_s && !is_too_long))
        return true;
    double least_s = missing_s > 0 ? held_s : 0;
    double slope = FIRST_SLOPE;
    for (int fit = 0; fit < FITS_MAX && fabs(missing_s) > tolerance_s; fit++) {
        double more_s =
            holds_apply(holds, MAX(least_s, held_s + missing_s / slope), request->workload) -
            held_s;
        struct likeness likeness;
        if (more_s == 0)
            break;
        if (!calibration_replay(request, calibration->site, &likeness, error))
            return false;
        slope = CLAMP((missing_s - shortfall_s(&likeness)) / more_s, 0.3, 1.5);
        missing_s = shortfall_s(&likeness);
        held_s += more_s;
        if (fabs(missing_s) < fabs(shortfall_s(&calibration->baseline))) {
            calibration->baseline = likeness;
            calibration->held_s = held_s;
        }
    }
    holds_apply(holds, calibration->held_s, request->workload);
    calibration->fitted_s = MAX(0, calibration->held_s - MAX(holds->sure_s, holds->likely_s));
    return true;
}

/* A time in which the whole cluster was out. */
struct standstill {
    int64_t start_s;
    int64_t end_s;
    int64_t earlier_s; /* the length of those before it */
};

/* The site's outages are in order of their starts. These do not overlap. */
static GArray *find_standstills(const struct site *site)
{
    GArray *all = g_array_new(false, false, sizeof(struct standstill));
    struct standstill last = {TIME_NONE, TIME_NONE};
    g_array_append_val(all, last);
    array_foreach (struct found_outage, found, site->outages) {
        const struct outage *outage = &found->outage;
        if (outage->nodes || outage->cpus || outage->end_s <= last.end_s)
            continue;
        last = (struct standstill){MAX(outage->start_s, last.end_s), outage->end_s,
                                   last.earlier_s + last.end_s - last.start_s};
        g_array_append_val(all, last);
    }
    return all;
}

static int64_t stood_still_by_s(const GArray *standstills, int64_t time_s)
{
    const struct standstill *all = (struct standstill *)standstills->data;
    guint last = 0;
    for (guint step = 1U << g_bit_storage(standstills->len); step > 0; step /= 2)
        if (last + step < standstills->len && all[last + step].start_s <= time_s)
            last += step;
    return all[last].earlier_s + MIN(time_s, all[last].end_s) - all[last].start_s;
}

/* More nodes can make up for a partial outage, so only whole ones count. */
static void count_fixed(struct calibration *calibration, const struct past *past,
                        const struct workload *workload)
{
    g_autoptr(GArray) standstills = find_standstills(calibration->site);
    for (size_t i = 0; i < past->job_count; i++) {
        const struct past_job *job = &past->jobs[i];
        if (!job->class)
            continue;
        int64_t free_s =
            CLAMP(workload_at(workload, job->record)->eligible_s, job->eligible_s, job->start_s);
        int64_t unfree_s = job->can_be_held ? free_s - job->submit_s : 0;
        calibration->held_jobs += job->can_be_held && free_s > job->eligible_s;
        calibration->fixed_s += (double)(unfree_s + stood_still_by_s(standstills, job->start_s) -
                                         stood_still_by_s(standstills, free_s));
    }
}

static bool hides_nothing(const struct calibration *calibration, const struct holds *holds)
{
    array_foreach (struct found_outage, outage, calibration->site->outages)
        if (outage->jobs > 0)
            return false;
    return calibration->site->caps->len == 0 &&
           MAX(holds->sure_s, holds->likely_s) <= STRAY_SHARE * calibration->recorded_s;
}

/* Keeps those of the caps, outages and holds that replays bear out. */
static bool weigh_signs(struct calibration *calibration, const struct inference_request *request,
                        const struct inference *inference, GError **error)
{
    g_auto(Holds) holds = holds_find(inference, true);
    if (hides_nothing(calibration, &holds))
        return request->skips_baseline ||
               calibration_replay(request, calibration->site, &calibration->baseline, error);
    bool is_exact = false;
    bool may_mislead = inference->past->policy->node_count > 1 || request->workload->site.machine;
    if (may_mislead && !try_policy_alone(calibration, request, IN_NOTHING, &is_exact, error))
        return false;
    if (may_mislead && !is_exact && calibration->site->caps->len > 0 &&
        !try_policy_alone(calibration, request, IN_CAPS, &is_exact, error))
        return false;
    return is_exact || fit_holds(calibration, request, &holds, error);
}

struct calibration *calibration_of(const struct inference_request *request,
                                   struct inference *inference, GError **error)
{
    g_autoptr(Calibration) calibration = g_new0(struct calibration, 1);
    struct wait_split waits = sum_of_waits(inference);
    calibration->site = g_steal_pointer(&inference->site);
    calibration->recorded_s = (double)wait_split_total_s(&waits);
    calibration->was_full = (double)waits.seconds[WAIT_CPUS] > FULL_SHARE * calibration->recorded_s;
    holds_stand_in_for_evictions(inference->past, request->workload);
    if (!weigh_signs(calibration, request, inference, error))
        return NULL;
    count_fixed(calibration, inference->past, request->workload);
    return g_steal_pointer(&calibration);
}

struct calibration *calibration_run(const struct inference_request *request, GError **error)
{
    g_autoptr(Inference) inference = inference_run(request, error);
    return inference ? calibration_of(request, inference, error) : NULL;
}

/* The part of the waiting that needs no outage, no hold and no cap on everybody together. */
static double plain_share(const struct inference *inference)
{
    struct wait_split waits = sum_of_waits(inference);
    int64_t odd_s = waits.seconds[WAIT_OUTAGE] + waits.seconds[WAIT_UNEXPLAINED];
    bool has_common_cap = false;
    array_foreach (struct found_cap, cap, inference->site->caps)
        has_common_cap |= cap->per == PER_ALL && !cap->partition && !cap->qos;
    odd_s += has_common_cap ? waits.seconds[WAIT_LIMIT] : 0;
    return 1 - (double)odd_s / (double)MAX(1, wait_split_total_s(&waits));
}

static int64_t recorded_peak_cpus(const struct workload *workload)
{
    g_auto(WorkloadCopy) runs = workload_runs(workload);
    return machine_peak_cpus(&runs);
}

struct calibration *calibration_run_for_size(const struct inference_request *request,
                                             bool *is_resized, GError **error)
{
    *is_resized = false;
    if (!request->pool_cpus)
        return calibration_run(request, error);
    double over_peak = request->pool_cpus / (double)recorded_peak_cpus(request->workload);
    int32_t header = request->workload->pool_cpus;
    struct inference_request own_size = *request;
    own_size.pool_cpus = 0;
    own_size.skips_baseline = false;
    if (policy_source_has_nodes(request->source) || (header && request->pool_cpus > header) ||
        (request->pool_cpus != header && over_peak < 1 - SIZE_TOLERANCE)) {
        *is_resized = true;
        return calibration_run(&own_size, error);
    }
    g_autoptr(Inference) as_given = inference_run(request, error);
    if (!as_given || header || over_peak <= 1 + SIZE_TOLERANCE)
        return as_given ? calibration_of(request, as_given, error) : NULL;
    g_autoptr(Inference) smaller = inference_run(&own_size, error);
    if (!smaller)
        return NULL;
    *is_resized = plain_share(smaller) > plain_share(as_given) + PLAINER_SHARE;
    return *is_resized ? calibration_of(&own_size, smaller, error)
                       : calibration_of(request, as_given, error);
}

void calibration_free(struct calibration *calibration)
{
    if (calibration)
        site_free(calibration->site);
    g_free(calibration);
}

json_t *calibration_to_json(const struct calibration *calibration)
{
    if (!calibration)
        return json_null();
    json_t *result = site_to_json(calibration->site);
    json_put_count(result, "held_jobs", calibration->held_jobs);
    json_put_figure(result, "held_share", calibration->held_s / calibration->recorded_s);
    json_put_figure(result, "fitted_share", calibration->fitted_s / calibration->recorded_s);
    json_put_figure(result, "unchangeable_share", calibration->fixed_s / calibration->recorded_s);
    return result;
}
