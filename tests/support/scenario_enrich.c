#include "support/dice.h"
#include "support/scenario.h"

#include <string.h>

#define ARRAY_ID 9000
#define MOST_DRIVER_STEPS 100

static void replace_once(char **policy, const char *old, const char *new)
{
    GString *text = g_string_new(*policy);
    g_string_replace(text, old, new, 1);
    g_free(*policy);
    *policy = g_string_free(text, FALSE);
}

/* Leaves the order and the backfill to a preset. */
static void extend_preset(struct dice *dice, char **policy)
{
    const char *reservations = strstr(*policy, "\nreservations:");
    g_autofree char *old = *policy;
    *policy = g_strdup_printf("%.*s\nextends: %s%s", (int)(strstr(old, "\nscheduling:") - old), old,
                              pick(dice, "fair", "fair", "smart", "smart", "fcfs", "easy",
                                   "easy-sjbf", "easy-exact", "conservative"),
                              reservations ? reservations : "\n");
}

static void enrich_policy(struct dice *dice, char **policy)
{
    if (one_in(dice, 5))
        extend_preset(dice, policy);
    if (strstr(*policy, "    preempts: [low") && one_in(dice, 3))
        replace_once(policy, "  low:\n", "  low:\n    preempts: [high, odd]\n");
    if (strstr(*policy, "    preempts: [") && one_in(dice, 2))
        replace_once(policy, "\nqos:\n", "\nqos:\n  normal: {grace: 3m}\n");
    if (one_in(dice, 3)) {
        g_autofree char *old = *policy;
        *policy = g_strconcat(old, "fairshare: ",
                              pick(dice, "{algorithm: classic}", "{half_life: 1h, every: 7m}",
                                   "{window: 40m}", "{half_life: 0, every: 1h}"),
                              "\n", NULL);
    }
}

static void add_fairness(struct dice *dice, char **policy)
{
    if (one_in(dice, 2))
        replace_once(policy, "  overdue_after:", "  overdue_jobs: first_in_line\n  overdue_after:");
    if (one_in(dice, 3))
        replace_once(policy, "  weights:\n", "  weights:\n    usage: 1000\n");
    if (one_in(dice, 4))
        replace_once(policy, "\nscheduling:\n", "\nscheduling:\n  catch_up_bookings: 3\n");
    if (one_in(dice, 2))
        replace_once(policy, "\nextends: fair", "\npriority: {overdue_after: 10m}\nextends: fair");
}

static void add_slack(struct dice *dice, char **policy)
{
    if (!strstr(*policy, "urgency") || one_in(dice, 3))
        return;
    g_autofree char *scheduling = g_strconcat(
        "\nscheduling:\n  slack: ", pick(dice, "5m", "2h", "{of_limit: 50%, min: 10m, max: 40m}"),
        "\n", NULL);
    replace_once(policy, "\nscheduling:\n", scheduling);
}

static void widen_slack(struct dice *dice, char **policy)
{
    if (!strstr(*policy, "slack:") || one_in(dice, 4))
        return;
    replace_once(policy, "slack: 5m", "slack: {min: 30m, max: 30m, brief: 1d}");
    replace_once(policy, "slack: 2h", "slack: {min: 20m, max: 20m, brief: 1h}");
    replace_once(
        policy, "of_limit: 50%",
        pick(dice, "of_limit: 50%, of_spare_wait: 50%, brief: 2h", "of_limit: 50%, brief: 2h"));
    replace_once(policy, "overdue_after: 1d", "overdue_after: 1m");
    replace_once(policy, "overdue_after: 10m", "overdue_after: 2m");
}

static void add_decoys(struct scenario *scenario, struct dice *dice)
{
    for (int32_t id = 1; id <= scenario->job_count; id++)
        if (!one_in(dice, 4))
            scenario->jobs[id].runtime_s = 1;
}

static void make_an_array(struct scenario *scenario, struct dice *dice)
{
    int32_t throttle = between(dice, 1, 2);
    for (int32_t id = 2; id <= scenario->job_count; id += 3) {
        scenario->jobs[id].request.array_id = ARRAY_ID;
        scenario->jobs[id].request.array_throttle = throttle;
    }
}

static int64_t submit_s(const struct scenario *scenario, int32_t id)
{
    const struct step *step = scenario->steps;
    while (step->kind != STEP_SUBMIT || step->subject != id)
        step++;
    return step->time_s;
}

static void add_step_of_a_job(struct scenario *scenario, struct dice *dice)
{
    struct step step = {.subject = between(dice, 1, scenario->job_count)};
    step.kind = between(dice, STEP_UPDATE, STEP_SEE_RUNNING);
    step.time_s = submit_s(scenario, step.subject) + some_duration_s(dice, 30) - 4 * MINUTE_S;
    step.time_limit_s =
        step.kind == STEP_FAIL_START || one_in(dice, 3) ? 0 : some_duration_s(dice, 120);
    step.cpus = step.kind == STEP_UPDATE ? between(dice, 0, MIN(4, scenario->cpu_count)) : 0;
    scenario_add_step(scenario, step);
}

static void add_reservation(struct scenario *scenario, struct dice *dice)
{
    struct step step = {ORIGIN_S + some_duration_s(dice, 90), STEP_RESERVE};
    step.from_s = step.time_s + some_duration_s(dice, 60) - 5 * MINUTE_S;
    step.until_s = step.from_s + some_duration_s(dice, 90);
    if (one_in(dice, 2))
        step.name = some_node(dice);
    else
        step.cpus = between(dice, 1, MAX(1, scenario->cpu_count / 2));
    scenario_add_step(scenario, step);
    if (one_in(dice, 2))
        scenario_add_step(scenario,
                          (struct step){step.time_s + some_duration_s(dice, 60), STEP_UNRESERVE});
}

void scenario_enrich(struct scenario *scenario)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(~scenario->seed);
    struct dice dice = {random, .node_count = scenario->node_count};
    for (int i = 0; i < POLICY_COUNT; i++)
        enrich_policy(&dice, &scenario->policies[i]);
    if (one_in(&dice, 8))
        make_an_array(scenario, &dice);
    int32_t step_count = one_in(&dice, 3) ? MIN(scenario->job_count / 2, MOST_DRIVER_STEPS) : 0;
    while (step_count-- > 0)
        add_step_of_a_job(scenario, &dice);
    if (one_in(&dice, 6))
        add_reservation(scenario, &dice);
    if (one_in(&dice, 6)) {
        int64_t lost_s = ORIGIN_S + some_duration_s(&dice, 90);
        scenario_add_step(scenario, (struct step){lost_s, STEP_LOSE_CONTROL});
        scenario_add_step(scenario,
                          (struct step){lost_s + some_duration_s(&dice, 60), STEP_TAKE_CONTROL});
    }
    for (int i = 0; i < POLICY_COUNT; i++)
        add_fairness(&dice, &scenario->policies[i]);
    if (strstr(scenario->policies[0], "urgency") && one_in(&dice, 3))
        add_decoys(scenario, &dice);
    for (int i = 0; i < POLICY_COUNT; i++)
        add_slack(&dice, &scenario->policies[i]);
    for (int i = 0; i < POLICY_COUNT; i++)
        widen_slack(&dice, &scenario->policies[i]);
}

static void add_scouts(struct dice *dice, char **policy)
{
    g_autofree char *scouts =
        g_strdup_printf("  scout_from: %d\n  overdue_after:", MAX(between(dice, 0, 3), 1));
    replace_once(policy, "  overdue_after:", scouts);
    if (!strstr(*policy, "scout_from") || one_in(dice, 3))
        return;
    /* A scout counts as brief, so give it overdue jobs to pass. */
    if (!strstr(*policy, "slack:"))
        replace_once(policy, "\nscheduling:\n", "\nscheduling:\n  slack: 5m\n");
    replace_once(policy, "slack: 5m", "slack: {min: 30m, max: 30m, brief: 1h}");
    replace_once(policy, "of_limit: 50%, min", "of_limit: 50%, brief: 1h, min");
    replace_once(policy, "after: {min: 5m", "after: {min: 1m");
    replace_once(policy, "overdue_after: 1d", "overdue_after: 1m");
}

void scenario_add_scouts(struct scenario *scenario)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(scenario->seed + 1);
    struct dice dice = {random};
    for (int i = 0; i < POLICY_COUNT; i++)
        if (!one_in(&dice, 4))
            add_scouts(&dice, &scenario->policies[i]);
}

static void add_competition(struct dice *dice, char **policy, int32_t cpu_count)
{
    if (!strstr(*policy, "first_in_line"))
        replace_once(policy, "  overdue_after:", "  overdue_jobs: first_in_line\n  overdue_after:");
    replace_once(policy, "overdue_after: 1d", "overdue_after: 1m");
    g_autofree char *old = *policy;
    g_autofree char *cap =
        g_strdup_printf("limits: [{per: %s, cpus: %d}]\n", pick(dice, "user", "account", "all"),
                        between(dice, (cpu_count + 1) / 2, cpu_count));
    *policy = g_strconcat(old, strstr(old, "\nfairshare:") ? "" : "fairshare: {half_life: 30m}\n",
                          strstr(old, "\nlimits:") ? "" : cap, NULL);
}

void scenario_add_competition(struct scenario *scenario)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(scenario->seed + 2);
    struct dice dice = {random};
    if (!strstr(scenario->policies[0], "overdue_after:") || !one_in(&dice, 2))
        return;
    for (int i = 0; i < POLICY_COUNT; i++)
        add_competition(&dice, &scenario->policies[i], scenario->cpu_count);
}

void scenario_fill_with_overdue_jobs(struct scenario *scenario)
{
    static const char *const users[] = {"ada", "bob", "cy", "ed", "flo", "dan", "dan"};
    g_autoptr(GRand) random = g_rand_new_with_seed(scenario->seed + 3);
    struct dice dice = {random};
    if (scenario->job_count < 20 || !one_in(&dice, 8))
        return;
    for (int i = 0; i < POLICY_COUNT; i++) {
        g_free(scenario->policies[i]);
        scenario->policies[i] =
            g_strdup_printf("timezone: UTC\nnodes: [{names: \"n[1-%d]\", cores: %d}]\n"
                            "priority: {overdue_after: %dm}\nextends: fair\n",
                            scenario->node_count, scenario->cpu_count, between(&dice, 2, 20));
    }
    scenario->cpu_count *= scenario->node_count;
    for (int32_t id = 1; id <= scenario->job_count; id++) {
        const char *user = users[(id - 1) % G_N_ELEMENTS(users)];
        bool is_small = g_str_equal(user, "dan");
        struct job_script *job = &scenario->jobs[id];
        job->runtime_s = is_small ? between(&dice, 30, 300) : between(&dice, 3000, 4000);
        job->request = (struct job_request){.user = user,
                                            .cpus = is_small ? 1 : scenario->cpu_count,
                                            .time_limit_s = job->runtime_s,
                                            .known_runtime_s = job->runtime_s};
    }
}

/* Jobs of few sizes and many lengths, so that one's failed fit speaks for others. */
static void make_sizes_alike(struct scenario *scenario, struct dice *dice)
{
    for (int32_t id = 1; id <= scenario->job_count; id++) {
        struct job_script *job = &scenario->jobs[id];
        job->runtime_s = some_duration_s(dice, 30);
        job->request = (struct job_request){
            .user = job->request.user,
            .groups = job->request.groups,
            .account = job->request.account,
            .cpus = one_in(dice, 4) ? between(dice, 1, scenario->cpu_count) : 1,
            .time_limit_s = job->runtime_s + (one_in(dice, 2) ? some_duration_s(dice, 120) : 0),
            .known_runtime_s = job->runtime_s};
    }
}

void scenario_crowd_before_reservation(struct scenario *scenario)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(scenario->seed + 2);
    struct dice dice = {random};
    for (int i = 0; i < POLICY_COUNT; i++) {
        char **policy = &scenario->policies[i];
        replace_once(policy, "  bookings: 1\n", "  bookings: all\n");
        if (!strstr(*policy, "  estimates:"))
            replace_once(policy, "\nscheduling:\n", "\nscheduling:\n  estimates: exact\n");
    }
    make_sizes_alike(scenario, &dice);
    struct step step = {ORIGIN_S, STEP_RESERVE, .cpus = scenario->cpu_count};
    step.from_s = ORIGIN_S + HOUR_S + some_duration_s(&dice, 60);
    step.until_s = step.from_s + some_duration_s(&dice, 90);
    scenario_add_step(scenario, step);
}
