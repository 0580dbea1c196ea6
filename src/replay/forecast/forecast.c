#include "replay/forecast/forecast.h"

#include "analysis/ranks.h"
#include "analysis/site_facts.h"
#include "analysis/slices.h"
#include "replay/forecast/builtin.h"
#include "replay/forecast/mixture.h"
#include "replay/replay.h"
#include "replay/tally.h"

#include <math.h>

/* A turn is one seed's replay: turn 0 with everyone, turn N without community N - 1. */
struct replays {
    const struct scenario *scenario;
    size_t seeds;
    size_t turns;
    json_t **results; /* by turn, then by seed: the replay's summary, with `communities` added */
};

static uint32_t community_of(const struct scenario *scenario, const struct job_record *record)
{
    uint32_t index = 0;
    while (!g_str_equal(scenario_community(scenario, index)->name, record->tag))
        index++;
    return index;
}

static json_t *tally_communities(const struct scenario *scenario, const struct workload *workload,
                                 const struct outcomes *outcomes)
{
    uint32_t count = scenario->communities->len;
    g_autofree uint32_t *groups = g_new(uint32_t, outcomes->count + 1);
    for (size_t i = 0; i < outcomes->count; i++)
        groups[i] = community_of(scenario, workload_at(workload, i)->common);
    json_t *rows = tally_groups(outcomes, all_jobs(outcomes), (struct grouping){groups, count});

    for (size_t i = 0; i < outcomes->count; i++)
        groups[i] = workload_at(workload, i)->common->interactive ? groups[i] : count;
    g_autoptr(Json) interactive =
        tally_groups(outcomes, all_jobs(outcomes), (struct grouping){groups, count + 1});
    for (uint32_t i = 0; i < count; i++)
        json_put_figure(json_array_get(rows, i), "interactive_mean_wait_s",
                        json_figure_at(json_array_get(interactive, i), "mean_wait_s"));
    return rows;
}

/* The share of each resource that was held within the scenario's days. */
static void put_use(json_t *summary, const struct scenario *scenario,
                    const struct outcomes *outcomes)
{
    GTimeZone *zone = scenario->policy->zone;
    struct span days = {calendar_instant(scenario->first_day, 0, zone),
                        calendar_instant(scenario->first_day + scenario->days, 0, zone)};
    double held_s[HELD_COUNT] = {0};
    for (const struct outcome *job = outcomes->jobs; job < outcomes->jobs + outcomes->count;
         job++) {
        int64_t start_s = job->submit_s + job->wait_s;
        double run_s = (double)span_length_s(
            span_overlap((struct span){start_s, start_s + job->runtime_s}, days));
        held_s[HELD_CPUS] += run_s * job->cpus;
        held_s[HELD_MEMORY] += run_s * (double)job->memory_mib;
        held_s[HELD_GPUS] += run_s * job->gpus;
    }
    struct site_facts site;
    site_facts_init(&site);
    site_facts_add_nodes_of(&site, scenario->policy);
    for (enum held held = 0; held < HELD_COUNT; held++)
        json_put_figure(summary, held_keys[held].in_use,
                        held_s[held] / site.capacity[held] / (double)span_length_s(days));
    site_facts_clear(&site);
}

static bool replay_turn(void *context, size_t index, GError **error)
{
    const struct replays *replays = context;
    const struct scenario *scenario = replays->scenario;
    size_t turn = index / replays->seeds;
    g_autoptr(Workload) workload =
        mixture_generate(scenario, scenario->first_seed + (int64_t)(index % replays->seeds),
                         turn ? scenario_community(scenario, turn - 1) : NULL, error);
    if (!workload)
        return false;
    g_autoptr(Outcomes) outcomes = outcomes_new(workload, policy_cpu_count(scenario->policy));
    g_autoptr(Feedback) feedback = scenario->feedback ? feedback_new(workload) : NULL;
    struct replay_options options = {.outcomes = outcomes, .feedback = feedback};
    g_autoptr(Summary) summary = replay_run(scenario->policy, workload, &options, error);
    if (!summary)
        return false;
    replays->results[index] = summary_to_json(summary);
    put_use(replays->results[index], scenario, outcomes);
    json_object_set_new(replays->results[index], "communities",
                        tally_communities(scenario, workload, outcomes));
    return true;
}

/* One figure of every seed's replay. */
struct series {
    size_t turn;
    size_t community; /* WHOLE_MACHINE: the figure is the summary's */
    const char *key;
};

#define WHOLE_MACHINE SIZE_MAX

static double figure_of(const struct replays *replays, struct series series, size_t seed)
{
    const json_t *figures = replays->results[series.turn * replays->seeds + seed];
    if (series.community != WHOLE_MACHINE)
        figures = json_array_get(json_object_get(figures, "communities"), series.community);
    return json_figure_at(figures, series.key);
}

/* Of the series, less the other seed by seed if there is one. */
static json_t *range_of(const struct replays *replays, struct series series,
                        const struct series *less)
{
    g_autofree double *values = g_new(double, replays->seeds);
    for (size_t seed = 0; seed < replays->seeds; seed++)
        values[seed] =
            figure_of(replays, series, seed) - (less ? figure_of(replays, *less, seed) : 0);
    struct spread spread = spread_of(values, replays->seeds);
    return json_pack("{so so so}", "mean", json_figure(spread.mean), "min", json_figure(spread.min),
                     "max", json_figure(spread.max));
}

static json_t *describe_community(const struct replays *replays, size_t index)
{
    static const char *const keys[] = {"finished",
                                       "unfinished",
                                       "cpu_hours",
                                       "mean_wait_s",
                                       "median_wait_s",
                                       "p95_wait_s",
                                       "max_wait_s",
                                       "mean_bounded_slowdown",
                                       "interactive_mean_wait_s"};
    const struct community *community = scenario_community(replays->scenario, index);
    struct demand demand = habits_demand(community->habits);
    double rate = community->growth / (double)community->habits->span_s;
    json_t *out = json_pack("{so}", "name", json_text(community->name));
    json_put_figure(out, "mean_cpus", demand.cpu_s * rate);
    json_put_figure(out, "mean_gpus", replays->scenario->is_flat ? 0 : demand.gpu_s * rate);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set_new(out, keys[i],
                            range_of(replays, (struct series){0, index, keys[i]}, NULL));
    return out;
}

static json_t *describe_cost(const struct replays *replays, size_t cause, size_t bearer)
{
    static const char *const keys[] = {"mean_wait_s", "p95_wait_s", "mean_bounded_slowdown"};
    json_t *without = json_object();
    json_t *added = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        struct series apart = {cause + 1, bearer, keys[i]};
        json_object_set_new(without, keys[i], range_of(replays, apart, NULL));
        json_object_set_new(added, keys[i],
                            range_of(replays, (struct series){0, bearer, keys[i]}, &apart));
    }
    return json_pack("{so so so so}", "of",
                     json_text(scenario_community(replays->scenario, cause)->name), "to",
                     json_text(scenario_community(replays->scenario, bearer)->name), "without",
                     without, "added", added);
}

static json_t *describe(const struct replays *replays)
{
    const struct scenario *scenario = replays->scenario;
    struct ground machine = {scenario->policy, &(struct partition){0}, scenario->is_flat};
    json_t *out = json_object();
    json_put_count(out, "days", scenario->days);
    json_put_count(out, "seeds", scenario->seeds);
    json_object_set_new(out, "feedback", json_boolean(scenario->feedback));
    json_put_count(out, "cpus", policy_cpu_count(scenario->policy));
    json_put_count(out, "gpus", llround(ground_capacity(&machine, true)));
    json_object_set_new(out, "utilization",
                        range_of(replays, (struct series){0, WHOLE_MACHINE, "utilization"}, NULL));
    json_t *use = json_object();
    for (enum held held = 0; held < HELD_COUNT; held++)
        json_object_set_new(
            use, held_keys[held].name,
            range_of(replays, (struct series){0, WHOLE_MACHINE, held_keys[held].in_use}, NULL));
    json_object_set_new(out, "use", use);
    json_put_text(out, "timezone", g_time_zone_get_identifier(scenario->policy->zone));
    json_t *communities = json_array();
    json_t *costs = json_array();
    for (size_t index = 0; index < scenario->communities->len; index++) {
        json_array_append_new(communities, describe_community(replays, index));
        for (size_t bearer = 0; bearer < scenario->communities->len; bearer++)
            if (bearer != index && replays->turns > 1)
                json_array_append_new(costs, describe_cost(replays, index, bearer));
    }
    json_object_set_new(out, "communities", communities);
    json_object_set_new(out, "costs", costs);
    json_object_set(out, "refusals", json_object_get(replays->results[0], "refusals"));
    return out;
}

static json_t *forecast(const struct scenario *scenario, size_t turns,
                        const struct workers *workers, GError **error)
{
    struct replays replays = {scenario, (size_t)scenario->seeds, turns};
    size_t count = replays.seeds * replays.turns;
    replays.results = g_new0(json_t *, count);
    json_t *figures =
        parallel_run(workers, count, replay_turn, &replays, error) ? describe(&replays) : NULL;
    for (size_t i = 0; i < count; i++)
        json_decref(replays.results[i]);
    g_free(replays.results);
    return figures;
}

json_t *forecast_scenario(const struct scenario *scenario, const struct workers *workers,
                          GError **error)
{
    guint communities = scenario->communities->len;
    return forecast(scenario, communities > 1 ? communities + 1 : 1, workers, error);
}

json_t *forecast_without_costs(const struct scenario *scenario, const struct workers *workers,
                               GError **error)
{
    return forecast(scenario, 1, workers, error);
}
