#include "replay/comparison.h"

#include "analysis/ranks.h"
#include "replay/delivered_shares.h"
#include "replay/groups.h"
#include "replay/periods.h"

#include <math.h>

struct comparison {
    const struct comparison_request *request;
    const struct workload *workload; /* with the variation applied */
    struct window judged;            /* in that */
    GPtrArray *by_effort;            /* the trials, the slowest first */
    struct outcomes *recorded;       /* NULL if the history has no starts */
    size_t repeats;
    struct periods periods;
    struct groups users;

    /* Each of these is made by one task. */
    json_t *groups[GROUP_KIND_COUNT];
    json_t *shares;
    json_t *period_rows;
    json_t *recorded_figures;
    json_t *fidelity;
};

static const struct outcomes *outcomes_of(const struct comparison *comparison, size_t policy)
{
    return comparison->request->trials[policy].outcomes;
}

/* The replays, and last what needs none: being short, it fills the wait for the slowest. */
static bool replay_task(void *context, size_t index, GError **error)
{
    struct comparison *comparison = context;
    const struct comparison_request *request = comparison->request;
    size_t runs = 1 + comparison->repeats;
    if (index < request->count * runs) {
        /* Repeats are quicker, so they come last and fill the gaps. */
        struct trial *trial = comparison->by_effort->pdata[index % request->count];
        size_t run = index / request->count;
        return run ? trial_repeat(trial, comparison->workload, run - 1, error)
                   : trial_run(trial, comparison->workload, error);
    }
    int64_t cpus =
        request->calibration ? request->calibration->site->pool_cpus : request->workload->pool_cpus;
    if (!cpus || !(request->variation->pool_cpus || request->variation->machine))
        cpus = policy_cpu_count(request->trials[0].policy);
    comparison->recorded = outcomes_recorded(request->workload, cpus);
    comparison->users = groups_of(comparison->workload, GROUP_USER, NULL);
    comparison->periods =
        periods_of(comparison->workload, comparison->judged.jobs, request->period_s);
    return true;
}

/* For each group, {jobs, recorded, policies: [...]}. */
static json_t *side_by_side(const struct comparison *comparison, struct job_range range,
                            struct grouping groups)
{
    g_autoptr(Json) recorded =
        comparison->recorded ? tally_groups(comparison->recorded, range, groups) : NULL;
    json_t *rows = json_array();
    for (uint32_t group = 0; group < groups.count; group++)
        json_array_append_new(rows, json_pack("{sn si sO? s[]}", "name", "jobs", 0, "recorded",
                                              json_array_get(recorded, group), "policies"));
    for (size_t policy = 0; policy < comparison->request->count; policy++) {
        g_autoptr(Json) tallies = tally_groups(outcomes_of(comparison, policy), range, groups);
        for (uint32_t group = 0; group < groups.count; group++) {
            json_t *row = json_array_get(rows, group);
            json_t *tally = json_array_get(tallies, group);
            json_put_count(row, "jobs",
                           json_integer_at(tally, "finished") +
                               json_integer_at(tally, "unfinished"));
            json_array_append(json_object_get(row, "policies"), tally);
        }
    }
    return rows;
}

static void add_changes(const struct comparison *comparison, size_t policy, struct grouping groups,
                        json_t *rows)
{
    g_autoptr(Json) changes = periods_compare(&comparison->periods, &comparison->request->trials[0],
                                              &comparison->request->trials[policy], groups);
    for (uint32_t group = 0; group < groups.count; group++) {
        json_t *policies = json_object_get(json_array_get(rows, group), "policies");
        json_object_set(json_array_get(policies, policy), "change", json_array_get(changes, group));
    }
}

/* A job is in the same group under every policy, or groups would change for want of members. */
static const struct outcomes *naming_outcomes(const struct comparison *comparison,
                                              enum group_kind kind)
{
    for (size_t policy = 0; policy < comparison->request->count; policy++)
        if (policy_divides(comparison->request->trials[policy].policy, kind))
            return outcomes_of(comparison, policy);
    return NULL;
}

static json_t *describe_groups(const struct comparison *comparison, enum group_kind kind)
{
    g_auto(Groups) groups =
        groups_of(comparison->workload, kind, naming_outcomes(comparison, kind));
    struct grouping view = groups_view(&groups);
    g_autoptr(Json) rows = side_by_side(comparison, comparison->judged.jobs, view);
    for (size_t policy = 1; policy < comparison->request->count; policy++)
        add_changes(comparison, policy, view, rows);
    json_t *used = json_array();
    for (uint32_t group = 0; group < view.count; group++) {
        json_t *row = json_array_get(rows, group);
        json_put_text(row, "name", names_text(&groups.names, group));
        if (json_integer_at(row, "jobs") > 0)
            json_array_append(used, row);
    }
    if (kind != GROUP_SIZE)
        json_sort(used, json_compare_texts, "name");
    return used;
}

/* A policy without accounts is held to those of the first that has some. */
static const struct policy *promiser_for(const struct comparison_request *request, size_t policy)
{
    const struct policy *promiser = request->trials[policy].policy;
    for (size_t other = 0; promiser->account_count == 0 && other < request->count; other++)
        promiser = request->trials[other].policy;
    return promiser;
}

/* Adds to each group's row, with `stake` for the most that any policy owed or gave it. */
static void add_shares(const struct comparison *comparison, size_t policy,
                       const struct groups *groups, json_t *rows)
{
    g_autofree struct delivered_share *shares =
        delivered_shares(outcomes_of(comparison, policy)->log, comparison->judged.time, groups,
                         promiser_for(comparison->request, policy));
    for (size_t group = 0; group < json_array_size(rows); group++) {
        json_t *row = json_array_get(rows, group);
        struct delivered_share share = shares[group];
        json_array_append_new(json_object_get(row, "policies"),
                              json_pack("{so so}", "promised_share", json_figure(share.promised),
                                        "delivered_share", json_figure(share.delivered)));
        json_put_figure(row, "stake",
                        fmax(json_number_at(row, "stake"), fmax(share.promised, share.delivered)));
    }
}

/* Where no policy has accounts, it is users that have shares. */
static json_t *describe_shares(const struct comparison *comparison)
{
    const struct outcomes *naming = naming_outcomes(comparison, GROUP_ACCOUNT);
    enum group_kind kind = naming ? GROUP_ACCOUNT : GROUP_USER;
    g_auto(Groups) groups = groups_of(comparison->workload, kind, naming);
    g_autoptr(Json) rows = json_array();
    for (uint32_t group = 0; group < groups_view(&groups).count; group++)
        json_array_append_new(
            rows,
            json_pack("{so s[]}", "name", json_text(names_text(&groups.names, group)), "policies"));
    for (size_t policy = 0; policy < comparison->request->count; policy++)
        add_shares(comparison, policy, &groups, rows);
    json_sort(rows, json_compare_falling, "stake");
    json_t *competitors = json_array();
    for (size_t i = 0; json_number_at(json_array_get(rows, i), "stake") > 0; i++) {
        json_object_del(json_array_get(rows, i), "stake");
        json_array_append(competitors, json_array_get(rows, i));
    }
    return json_pack("{ss so}", "by", group_kind_name(kind), "groups", competitors);
}

static json_t *describe_periods(const struct comparison *comparison)
{
    const struct periods *periods = &comparison->periods;
    json_t *rows = json_array();
    for (uint32_t i = 0; i < periods->count; i++) {
        g_autoptr(Json) one =
            side_by_side(comparison, periods->jobs[i], (struct grouping){NULL, 1});
        json_t *row = json_array_get(one, 0);
        json_object_del(row, "name");
        json_put_count(row, "from", periods->first_s + i * periods->length_s);
        json_array_append(rows, row);
    }
    return rows;
}

/* Over the jobs that finished in both. */
static json_t *describe_fidelity(const struct outcomes *recorded, const struct outcomes *replayed,
                                 struct job_range range)
{
    g_autofree double *errors_s = g_new(double, range.end - range.first);
    size_t count = 0;
    double recorded_s = 0;
    double replayed_s = 0;
    for (size_t i = range.first; i < range.end; i++) {
        if (!outcome_has_wait(&recorded->jobs[i]) || !outcome_has_wait(&replayed->jobs[i]))
            continue;
        recorded_s += (double)recorded->jobs[i].wait_s;
        replayed_s += (double)replayed->jobs[i].wait_s;
        errors_s[count++] = fabs((double)(replayed->jobs[i].wait_s - recorded->jobs[i].wait_s));
    }
    struct spread errors = spread_of(errors_s, count);
    json_t *fidelity = json_object();
    json_put_count(fidelity, "jobs", errors.count);
    json_put_figure(fidelity, "recorded_mean_wait_s",
                    mean_value((struct mean){recorded_s, (double)count}));
    json_put_figure(fidelity, "replayed_mean_wait_s",
                    mean_value((struct mean){replayed_s, (double)count}));
    json_put_figure(fidelity, "mean_error_s", errors.mean);
    json_put_figure(fidelity, "median_error_s", errors.median);
    json_put_figure(fidelity, "p95_error_s", errors.p95);
    return fidelity;
}

static void describe_history(struct comparison *comparison)
{
    const struct outcomes *recorded = comparison->recorded;
    if (!recorded)
        return;
    comparison->fidelity =
        describe_fidelity(recorded, outcomes_of(comparison, 0), comparison->judged.jobs);
    struct window as_it_was = {comparison->judged.jobs,
                               {comparison->request->from_s, comparison->request->until_s}};
    json_t *figures = tally_whole(recorded, as_it_was, groups_view(&comparison->users));
    json_put_count(figures, "cpus", recorded->cluster_cpus);
    comparison->recorded_figures = figures;
}

/* Adds to the replay's own summary. */
static void describe_policy(const struct comparison *comparison, size_t policy)
{
    const struct outcomes *outcomes = outcomes_of(comparison, policy);
    json_t *summary = comparison->request->trials[policy].summary;
    json_put_text(summary, "name", comparison->request->names[policy]);
    json_object_set_new(summary, "flat_pool",
                        json_boolean(comparison->request->trials[policy].is_flat));
    json_object_update_missing_new(
        summary, tally_whole(outcomes, comparison->judged, groups_view(&comparison->users)));
    if (policy > 0)
        json_object_set_new(summary, "change",
                            periods_compare_whole(&comparison->periods,
                                                  &comparison->request->trials[0],
                                                  &comparison->request->trials[policy]));
}

enum {
    TASK_PERIODS = GROUP_KIND_COUNT,
    TASK_HISTORY,
    TASK_SHARES,
    TASK_FIRST_POLICY
};

static bool describe_task(void *context, size_t index, GError **error G_GNUC_UNUSED)
{
    struct comparison *comparison = context;
    if (index < GROUP_KIND_COUNT)
        comparison->groups[index] = describe_groups(comparison, (enum group_kind)index);
    else if (index == TASK_PERIODS)
        comparison->period_rows = describe_periods(comparison);
    else if (index == TASK_HISTORY)
        describe_history(comparison);
    else if (index == TASK_SHARES)
        comparison->shares = describe_shares(comparison);
    else
        describe_policy(comparison, index - TASK_FIRST_POLICY);
    return true;
}

/* Takes over what the tasks have made. */
static json_t *assemble(const struct comparison *comparison)
{
    const struct comparison_request *request = comparison->request;
    json_t *policies = json_array();
    for (size_t policy = 0; policy < request->count; policy++)
        json_array_append(policies, request->trials[policy].summary);
    json_t *by = json_object();
    for (enum group_kind kind = 0; kind < GROUP_KIND_COUNT; kind++)
        json_object_set_new(by, group_kind_name(kind), comparison->groups[kind]);
    return json_pack("{sI sI so so so so? so? sI so so so}", "jobs",
                     (json_int_t)workload_job_count(comparison->workload, comparison->judged.jobs),
                     "skipped", (json_int_t)comparison->workload->skipped, "timezone",
                     json_text(g_time_zone_get_identifier(request->trials[0].policy->zone)),
                     "variation", variation_to_json(request->variation), "policies", policies,
                     "recorded", comparison->recorded_figures, "fidelity", comparison->fidelity,
                     "period_s", (json_int_t)comparison->periods.length_s, "periods",
                     comparison->period_rows, "by", by, "shares", comparison->shares);
}

/* Whether the first policy, on the site as it was, gives the recorded waits. */
static void judge_baseline(const struct comparison *comparison, json_t *result)
{
    const struct comparison_request *request = comparison->request;
    struct likeness baseline = {0};
    if (!request->is_varied && !request->has_feedback)
        baseline =
            likeness_within(request->workload, outcomes_of(comparison, 0), comparison->judged.jobs);
    else if (request->calibration)
        baseline = request->calibration->baseline;
    json_object_set_new(result, "baseline", likeness_to_json(&baseline));
    json_object_set_new(result, "inferred", calibration_to_json(request->calibration));
    json_put_count(result, "repeats", (int64_t)comparison->repeats);
    json_object_set_new(json_object_get(result, "variation"), "feedback",
                        json_boolean(request->has_feedback));
    json_object_set_new(result, "from", json_seconds(request->from_s));
    json_object_set_new(result, "until", json_seconds(request->until_s));
    if (likeness_is_off(&baseline))
        withhold_verdicts(result);
}

static int by_falling_effort(const void *a, const void *b)
{
    double a_effort = trial_effort(*(const struct trial *const *)a);
    double b_effort = trial_effort(*(const struct trial *const *)b);
    return (a_effort < b_effort) - (a_effort > b_effort);
}

static bool choose_jobs(const struct comparison_request *request, struct job_range *judged,
                        GError **error)
{
    int64_t most_cpus = 0;
    for (size_t i = 0; i < request->count; i++)
        most_cpus = MAX(most_cpus, policy_cpu_count(request->trials[i].policy));
    workload_prepare_replay(request->workload, most_cpus);
    if (request->workload->records->len == 0)
        return failure(error,
                       "no job can be replayed: all never ran, or are too wide for the pool");
    for (guint i = 0; i < request->workload->records->len; i++) {
        judged->first += workload_at(request->workload, i)->submit_s < request->from_s;
        judged->end += workload_at(request->workload, i)->submit_s < request->until_s;
    }
    return judged->first < judged->end ||
           failure(error, "no job was submitted between --from and --until");
}

static json_t *compare(struct comparison comparison, GError **error)
{
    const struct comparison_request *request = comparison.request;
    struct workers quiet = {request->workers.count};
    bool ok =
        parallel_run(&request->workers, request->count * (1 + comparison.repeats) + 1, replay_task,
                     &comparison, error) &&
        parallel_run(&quiet, TASK_FIRST_POLICY + request->count, describe_task, &comparison, error);
    json_t *result = ok ? assemble(&comparison) : NULL;
    if (result)
        judge_baseline(&comparison, result);
    outcomes_free(comparison.recorded);
    periods_clear(&comparison.periods);
    groups_clear(&comparison.users);
    return result;
}

json_t *comparison_run(const struct comparison_request *request, GError **error)
{
    struct window judged = {0};
    if (!choose_jobs(request, &judged.jobs, error))
        return NULL;
    const struct workload *all = request->workload;
    judged.time = (struct span){variation_instant_s(request->variation, all, request->from_s),
                                variation_instant_s(request->variation, all, request->until_s)};
    bool is_part = request->from_s != TIME_NONE || request->until_s != TIME_NEVER;
    g_autoptr(GPtrArray) by_effort = g_ptr_array_new();
    for (struct trial *trial = request->trials; trial < request->trials + request->count; trial++) {
        trial->judged = is_part ? &judged : NULL;
        trial->has_feedback = request->has_feedback;
        trial->tells_causes = trial->logs_runs = true;
        g_ptr_array_add(by_effort, trial);
    }
    g_ptr_array_sort(by_effort, by_falling_effort);
    g_auto(WorkloadCopy) varied = {0};
    if (variation_changes_jobs(request->variation)) {
        varied = workload_copy(all, all->records->len);
        variation_change_jobs(request->variation, &varied, request->trials[0].policy);
    }
    int32_t repeats = request->repeats < 0 ? trial_usual_repeats(all) : request->repeats;
    return compare((struct comparison){request, varied.records ? &varied : all, judged, by_effort,
                                       .repeats = request->count > 1 ? (size_t)repeats : 0},
                   error);
}
