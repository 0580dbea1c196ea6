#include "replay/tuning.h"

#include "replay/delivered_shares.h"
#include "replay/periods.h"
#include "replay/search.h"

#include <math.h>

/* Fair-share is as good as off where its part of the weights has shrunk so many times. */
#define WEAKENING 10
#define SHARE_GAP_GROWTH 0.03

struct candidate {
    const uint32_t *point; /* a value for each knob; NULL: the policy as it is */
    struct trial trial;
    json_t *figures;
    struct score score;
};

struct tuning {
    const struct tuning_request *request;
    char *text; /* of the policy as it is */
    struct groups users;
    struct policy *original; /* whose shares are the promise, whatever is varied */
    size_t repeats;
    GPtrArray *candidates; /* the first is the policy as it is */
    struct likeness baseline;
    size_t replays_done;
    size_t replays_due;
};

/* Candidates that are replayed at once. */
struct heat {
    struct tuning *tuning;
    struct candidate **candidates;
    const struct workload *workload;
    struct window judged;
    bool is_test; /* it has repeats, and keeps its outcomes */
};

static void candidate_free(void *data)
{
    struct candidate *candidate = data;
    trial_clear(&candidate->trial);
    json_decref(candidate->figures);
    g_free(candidate);
}

static const struct knob *knob_at(const struct tuning *tuning, size_t index)
{
    return tuning->request->knobs->pdata[index];
}

static struct policy_source *source_at(const struct tuning *tuning, const uint32_t *point,
                                       GError **error)
{
    guint count = point ? tuning->request->knobs->len : 0;
    g_auto(GStrv) overrides = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        overrides[i] = g_strconcat(knob_at(tuning, i)->key, "=",
                                   knob_at(tuning, i)->values->pdata[point[i]], NULL);
    return policy_source_parse(tuning->text, tuning->request->name, (name_list)overrides, error);
}

static bool build_trial(const struct tuning_request *request, const struct policy_source *source,
                        struct trial *trial, GError **error)
{
    return site_trial_init(trial, request->calibration ? request->calibration->site : NULL,
                           request->variation, source, request->workload, error);
}

static bool add_candidate(const struct tuning *tuning, GPtrArray *candidates, const uint32_t *point,
                          GError **error)
{
    const struct tuning_request *request = tuning->request;
    g_autoptr(PolicySource) source = source_at(tuning, point, error);
    struct trial trial;
    if (!source || !build_trial(request, source, &trial, error)) {
        g_prefix_error(error, "--vary leads to a bad policy: ");
        return false;
    }
    g_ptr_array_add(candidates,
                    g_memdup2(&(struct candidate){point, trial}, sizeof(struct candidate)));
    return true;
}

static bool replay_task(void *context, size_t index, GError **error)
{
    const struct heat *heat = context;
    size_t runs = heat->is_test ? 1 + heat->tuning->repeats : 1;
    struct candidate *candidate = heat->candidates[index / runs];
    if (index % runs)
        return trial_repeat(&candidate->trial, heat->workload, index % runs - 1, error);
    candidate->trial.logs_runs = true;
    if (!trial_run(&candidate->trial, heat->workload, error))
        return false;
    candidate->figures =
        tally_whole(candidate->trial.outcomes, heat->judged, groups_view(&heat->tuning->users));
    json_put_figure(candidate->figures, "share_gap",
                    share_gap(heat->workload, candidate->trial.outcomes, heat->judged.time,
                              heat->tuning->original));
    if (!heat->is_test)
        trial_clear(&candidate->trial);
    return true;
}

static void note_progress(void *context, int64_t done G_GNUC_UNUSED, int64_t total G_GNUC_UNUSED)
{
    struct tuning *tuning = context;
    const struct workers *workers = &tuning->request->workers;
    if (workers->progress)
        workers->progress(workers->context, (int64_t)++tuning->replays_done,
                          (int64_t)tuning->replays_due);
}

static bool run_heat(struct heat heat, size_t count, GError **error)
{
    struct workers workers = {heat.tuning->request->workers.count, note_progress, heat.tuning};
    return parallel_run(&workers, count, replay_task, &heat, error);
}

static void judge(const struct tuning *tuning, const GPtrArray *candidates)
{
    const struct candidate *original = candidates->pdata[0];
    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = candidates->pdata[i];
        candidate->score =
            goal_score(&tuning->request->goal, candidate->figures, original->figures);
    }
}

/* Of those from `first` on, or NULL. The earliest of equals, so that nothing changes in vain. */
static const struct candidate *best_of(const GPtrArray *candidates, guint first)
{
    const struct candidate *best = NULL;
    for (guint i = first; i < candidates->len; i++) {
        const struct candidate *candidate = candidates->pdata[i];
        if (!best || score_beats(candidate->score, best->score))
            best = candidate;
    }
    return best;
}

/* Without its figures a search would only seem to have found nothing better. */
static bool check_measured(const struct tuning *tuning, GError **error)
{
    const struct metric *metric = NULL;
    for (guint i = tuning->candidates->len; i-- > 0;) {
        const struct candidate *candidate = tuning->candidates->pdata[i];
        metric = goal_unmeasured(&tuning->request->goal, candidate->figures);
        if (!metric)
            return true;
    }
    g_autofree char *lack = metric_describe_lack(metric);
    return failure(
        error,
        "on the earlier part %s; give a longer history or a larger --fit, or go by another figure",
        lack);
}

static bool search_earlier_part(struct tuning *tuning, struct search *search, struct job_range part,
                                GError **error)
{
    g_auto(WorkloadCopy) earlier = workload_copy(tuning->request->workload, part.end);
    GPtrArray *candidates = tuning->candidates;
    for (guint done = 0;; done = candidates->len) {
        const struct candidate *best = best_of(candidates, 1);
        g_autoptr(GPtrArray) round = search_next_round(search, best ? best->point : NULL);
        if (round->len == 0)
            return true;
        for (guint i = 0; i < round->len; i++)
            if (!add_candidate(tuning, candidates, round->pdata[i], error))
                return false;
        struct heat heat = {
            tuning, (struct candidate **)candidates->pdata + done, &earlier, {part, ALL_TIME}};
        if (!run_heat(heat, candidates->len - done, error) || !check_measured(tuning, error))
            return false;
        judge(tuning, candidates);
    }
}

static json_t *describe_values(const struct tuning *tuning, const uint32_t *point)
{
    json_t *values = json_object();
    for (guint i = 0; point && i < tuning->request->knobs->len; i++)
        json_put_text(values, knob_at(tuning, i)->key, knob_at(tuning, i)->values->pdata[point[i]]);
    return values;
}

static json_t *describe_part(const struct tuning *tuning, struct job_range part,
                             const struct candidate *before, const struct candidate *after)
{
    const struct workload *workload = tuning->request->workload;
    return json_pack("{sI sI sI sO sO sb}", "jobs", (json_int_t)workload_job_count(workload, part),
                     "from", (json_int_t)workload_at(workload, part.first)->submit_s, "until",
                     (json_int_t)workload_at(workload, part.end - 1)->submit_s, "before",
                     before->figures, "after", after->figures, "met", after->score.shortfall == 0);
}

static double fairshare_part(const struct policy *policy)
{
    double all = 0;
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        all += fabs(policy->priority.weights[factor]);
    return all > 0 ? (policy->priority.weights[FACTOR_FAIRSHARE] +
                      policy->priority.weights[FACTOR_USAGE]) /
                         all
                   : 0;
}

/* Most goals gain when nobody has to wait for their share, so a loss of that is told. */
static const char *fate_of_shares(const struct candidate *before, const struct candidate *after)
{
    double part = fairshare_part(before->trial.policy);
    if (part <= 0)
        return NULL;
    if (fairshare_part(after->trial.policy) <= 0)
        return "off";
    if (fairshare_part(after->trial.policy) < part / WEAKENING)
        return "outweighed";
    return json_figure_at(after->figures, "share_gap") >
                   json_figure_at(before->figures, "share_gap") + SHARE_GAP_GROWTH
               ? "weaker"
               : NULL;
}

/* The whole history is replayed, so that the later jobs meet the queue and the usage that the
 * earlier ones leave. */
static json_t *test_later_part(struct tuning *tuning, const uint32_t *point, struct job_range part,
                               GError **error)
{
    const struct tuning_request *request = tuning->request;
    struct window later = {part,
                           {workload_at(request->workload, part.first)->submit_s, TIME_NEVER}};
    g_autoptr(GPtrArray) pair = g_ptr_array_new_with_free_func(candidate_free);
    if (!add_candidate(tuning, pair, NULL, error) || !add_candidate(tuning, pair, point, error) ||
        !run_heat(
            (struct heat){tuning, (struct candidate **)pair->pdata, request->workload, later, true},
            pair->len * (1 + tuning->repeats), error))
        return NULL;
    judge(tuning, pair);
    const struct candidate *before = pair->pdata[0];
    const struct candidate *after = pair->pdata[1];
    g_auto(Periods) periods = periods_of(request->workload, part, request->period_s);
    json_t *test = describe_part(tuning, part, before, after);
    json_put_count(test, "period_s", periods.length_s);
    json_object_set_new(test, "change",
                        periods_compare_whole(&periods, &before->trial, &after->trial));
    json_put_count(test, "repeats", (int64_t)tuning->repeats);
    json_put_text(test, "fairshare", fate_of_shares(before, after));
    const struct metric *unmeasured = goal_unmeasured(&request->goal, after->figures);
    g_autofree char *lack = unmeasured ? metric_describe_lack(unmeasured) : NULL;
    json_put_text(test, "unmeasured", lack);
    if (!request->is_varied)
        tuning->baseline = likeness_of(request->workload, before->trial.outcomes);
    if (likeness_is_off(&tuning->baseline))
        withhold_verdicts(test);
    return test;
}

static json_t *describe_trials(const struct tuning *tuning)
{
    json_t *rows = json_array();
    for (guint i = 1; i < tuning->candidates->len; i++) {
        const struct candidate *candidate = tuning->candidates->pdata[i];
        json_array_append_new(
            rows, json_pack("{so sb sO}", "values", describe_values(tuning, candidate->point),
                            "met", candidate->score.shortfall == 0, "figures", candidate->figures));
    }
    return rows;
}

static struct search *search_for(const struct tuning *tuning)
{
    const struct tuning_request *request = tuning->request;
    g_autofree uint32_t *sizes = g_new(uint32_t, request->knobs->len);
    for (guint i = 0; i < request->knobs->len; i++)
        sizes[i] = knob_at(tuning, i)->values->len;
    return search_new(sizes, request->knobs->len, (size_t)request->budget, (uint32_t)request->seed);
}

static json_t *tune(struct tuning *tuning, GError **error)
{
    const struct tuning_request *request = tuning->request;
    size_t count = request->workload->records->len;
    size_t split = (size_t)(request->fit_fraction * (double)count + 1e-9);
    struct job_range earlier = {0, CLAMP(split, 1, count - 1)};
    g_autoptr(Search) search = search_for(tuning);
    tuning->replays_due = search_length(search) + 3 + 2 * tuning->repeats;
    if (!search_earlier_part(tuning, search, earlier, error))
        return NULL;
    const struct candidate *best = best_of(tuning->candidates, 0);
    g_autoptr(Json) test =
        test_later_part(tuning, best->point, (struct job_range){earlier.end, count}, error);
    g_autoptr(PolicySource) source = test ? source_at(tuning, best->point, error) : NULL;
    if (!source)
        return NULL;
    g_autofree char *text = policy_source_text(source);
    return json_pack("{so ss so so so sO so so so so}", "name", json_text(request->name), "goal",
                     request->goal.metric->key, "variation", variation_to_json(request->variation),
                     "values", describe_values(tuning, best->point), "fit",
                     describe_part(tuning, earlier, tuning->candidates->pdata[0], best), "test",
                     test, "trials", describe_trials(tuning), "policy", json_text(text), "baseline",
                     likeness_to_json(&tuning->baseline), "inferred",
                     calibration_to_json(request->calibration));
}

static bool prepare_workload(const struct tuning_request *request, const struct policy *policy,
                             GError **error)
{
    workload_prepare_replay(request->workload, policy_cpu_count(policy));
    variation_change_jobs(request->variation, request->workload, policy);
    return request->workload->records->len >= 2 ||
           failure(error, "tuning needs jobs to fit on and jobs to test on, but the history has "
                          "fewer than two that can be replayed");
}

json_t *tuning_run(const struct tuning_request *request, bool *lost_hardware, GError **error)
{
    g_auto(Trial) original = {0};
    if (!build_trial(request, request->source, &original, error) ||
        !prepare_workload(request, original.policy, error))
        return NULL;
    g_autofree char *text = policy_source_text(request->source);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new_with_free_func(candidate_free);
    struct tuning tuning = {request, text, groups_of(request->workload, GROUP_USER, NULL),
                            original.policy, .candidates = candidates};
    tuning.repeats =
        (size_t)(request->repeats < 0 ? trial_usual_repeats(request->workload) : request->repeats);
    if (request->calibration)
        tuning.baseline = request->calibration->baseline;
    json_t *result = add_candidate(&tuning, candidates, NULL, error) ? tune(&tuning, error) : NULL;
    *lost_hardware = result && ((struct candidate *)candidates->pdata[0])->trial.lost_hardware;
    groups_clear(&tuning.users);
    return result;
}
