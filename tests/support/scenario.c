#include "support/scenario.h"

#include "support/dice.h"

#include <inttypes.h>
#include <string.h>

#define SCRIPT_MINUTES 180

int64_t some_duration_s(struct dice *dice, int32_t most_minutes)
{
    int64_t round_s = between(dice, 1, most_minutes / 5) * (5 * MINUTE_S);
    return one_in(dice, 5) ? round_s + between(dice, -1, 1) : round_s;
}

const char *some_node(struct dice *dice)
{
    g_autofree char *name = g_strdup_printf("n%d", between(dice, 0, dice->node_count - 1) + 1);
    return g_intern_string(name);
}

static void choose_owner(struct dice *dice, struct job_request *request)
{
    request->user = pick(dice, "ada", "bob", "cy", "dan");
    request->groups = strchr("ac", request->user[0]) ? "users,staff" : "users";
    if (sometimes(dice, THEME_ACCESS, 3))
        request->account = pick(dice, "science", "physics", "arts", "arts");
    if (dice->themes[THEME_PARTITIONS])
        request->partition = pick(dice, NULL, "p1", "p2", "p2", "p3", "door", "p2,p1");
    request->qos = pick(dice, NULL, NULL, NULL, "high", "low", "odd");
    if (sometimes(dice, THEME_ACCESS, 10))
        request->qos = pick(dice, "automatic", "overdrawn", "normal");
    if (sometimes(dice, THEME_PRIORITY, 6))
        request->nice = between(dice, 1, 300);
}

static void choose_size(struct dice *dice, struct job_request *request)
{
    request->cpus = between(dice, 1, one_in(dice, 3) ? dice->cpu_count : MIN(3, dice->cpu_count));
    if (one_in(dice, 2)) {
        request->nodes = one_in(dice, 2) ? 1 : between(dice, 1, dice->node_count);
        request->cpus = request->nodes * between(dice, 1, 3);
        request->cpus -= request->cpus > request->nodes && one_in(dice, 6);
    }
    request->cpu_per_core = sometimes(dice, THEME_THREADS, 5);
    request->exclusive = one_in(dice, 15);
    if (sometimes(dice, THEME_MEMORY, 2)) {
        request->memory_basis = one_in(dice, 2) ? MEMORY_TOTAL : MEMORY_PER_NODE;
        request->memory_mib = INT64_C(512) * between(dice, 1, 8);
    } else if (sometimes(dice, THEME_MEMORY, 12)) {
        request->memory_basis = MEMORY_WHOLE_NODE;
    }
    if (sometimes(dice, THEME_GPUS, 3)) {
        request->gpus = MAX(request->nodes, 1) * between(dice, 1, 2);
        request->gpu_type = pick(dice, NULL, NULL, NULL, "big", "small");
    }
    if (sometimes(dice, THEME_LICENSES, 2))
        request->licenses = pick(dice, "solver", "solver:2");
    if (sometimes(dice, THEME_MANY_NODES, 12))
        request->features = "new";
    if (sometimes(dice, THEME_MANY_NODES, 12))
        request->excluded_nodes = pick(dice, "n1", "n2");
}

static void choose_dependencies(struct dice *dice, struct job_script *job, int32_t id)
{
    job->request.dependency_count = between(dice, 1, 2);
    job->request.any_dependency_suffices = one_in(dice, 3);
    for (int32_t i = 0; i < job->request.dependency_count; i++) {
        struct dependency *dependency = &job->dependencies[i];
        dependency->kind = between(dice, AFTER_START, AFTER_NAMESAKES);
        if (dependency->kind != AFTER_NAMESAKES)
            dependency->target_id = between(dice, MAX(1, id - 4), id - 1);
        if (dependency->kind == AFTER_START && one_in(dice, 2))
            dependency->delay_s = some_duration_s(dice, 20);
    }
}

static void choose_job(struct dice *dice, struct job_script *job, int32_t id, int64_t submit_s)
{
    struct job_request *request = &job->request;
    request->name = "job";
    if (sometimes(dice, THEME_PARTITIONS, 15))
        request->partition = one_in(dice, 4) ? NULL : "copy";
    else
        choose_size(dice, request);
    const char *partition = request->partition;
    choose_owner(dice, request);
    if (request->cpus == 0)
        request->partition = partition;

    job->runtime_s = some_duration_s(dice, 60);
    if (!one_in(dice, 10))
        request->time_limit_s = one_in(dice, 3) ? job->runtime_s : some_duration_s(dice, 120);
    request->known_runtime_s = job->runtime_s;
    if (one_in(dice, 10))
        request->begin_s = submit_s + some_duration_s(dice, 120);
    request->no_requeue = one_in(dice, 10);
    if (id > 1 && sometimes(dice, THEME_DEPENDENCIES, 3))
        choose_dependencies(dice, job, id);
    job->linger_s = sometimes(dice, THEME_LINGERING, 2) ? between(dice, 1, 200) : 0;
    job->outcome = one_in(dice, 6) ? JOB_FAILED : JOB_COMPLETED;
    if (sometimes(dice, THEME_MEDDLING, 12))
        job->outcome = JOB_NODE_FAIL;
}

/* The first job again, with a limit that is far too long. */
static void repeat_first_job(struct job_script *jobs, int32_t id)
{
    if (jobs[1].request.time_limit_s)
        jobs[1].request.time_limit_s = 2 * HOUR_S;
    jobs[id].request = jobs[1].request;
    jobs[id].request.known_runtime_s = jobs[id].runtime_s;
}

void scenario_add_step(struct scenario *scenario, struct step step)
{
    g_assert(scenario->step_count < LARGE_STEPS);
    int32_t index = scenario->step_count++;
    for (; index > 0 && scenario->steps[index - 1].time_s > step.time_s; index--)
        scenario->steps[index] = scenario->steps[index - 1];
    scenario->steps[index] = step;
}

static void add_jobs(struct scenario *scenario, struct dice *dice)
{
    int64_t time_s = ORIGIN_S;
    int32_t count = scenario->job_count = between(dice, 8, dice->is_large ? LARGE_JOBS : MOST_JOBS);
    int32_t most_steps = dice->is_large ? LARGE_STEPS - LARGE_JOBS / 2 : MOST_STEPS;
    for (int32_t id = 1; id <= count; id++) {
        time_s += one_in(dice, 3) ? some_duration_s(dice, 20) : 0;
        choose_job(dice, &scenario->jobs[id], id, time_s);
        if (sometimes(dice, THEME_HABITS, 2))
            repeat_first_job(scenario->jobs, id);
        scenario_add_step(scenario, (struct step){time_s, STEP_SUBMIT, id});
        if (scenario->step_count + count - id > most_steps - 16 ||
            !sometimes(dice, THEME_MEDDLING, 4))
            continue;
        struct step step = {time_s + some_duration_s(dice, 40) - 4 * MINUTE_S, .subject = id};
        step.kind = between(dice, STEP_CANCEL, STEP_REQUEUE);
        step.kind = step.kind == STEP_RELEASE ? STEP_HOLD : step.kind;
        scenario_add_step(scenario, step);
        if (step.kind == STEP_HOLD && !one_in(dice, 5))
            scenario_add_step(
                scenario, (struct step){step.time_s + some_duration_s(dice, 90), STEP_RELEASE, id});
    }
}

static void add_operators_steps(struct scenario *scenario, struct dice *dice)
{
    for (int32_t round = 1; round <= 2; round++) {
        struct step step = {ORIGIN_S + some_duration_s(dice, SCRIPT_MINUTES), STEP_DRAIN};
        step.name = some_node(dice);
        if (dice->themes[THEME_DRAINS])
            scenario_add_step(scenario, step);
        step.time_s += some_duration_s(dice, 120);
        step.kind = STEP_RESUME;
        if (dice->themes[THEME_DRAINS] && !one_in(dice, 5))
            scenario_add_step(scenario, step);

        step = (struct step){ORIGIN_S + round * HOUR_S, STEP_RELOAD, round % POLICY_COUNT};
        step.time_s -= some_duration_s(dice, 50);
        if (dice->themes[THEME_RELOADS])
            scenario_add_step(scenario, step);

        step = (struct step){ORIGIN_S + some_duration_s(dice, SCRIPT_MINUTES), STEP_DEPOSIT};
        step.subject = between(dice, 1, 12);
        step.name = pick(dice, "science", "physics", "arts");
        step.from_s = step.time_s + (one_in(dice, 2) ? some_duration_s(dice, 300) : 0);
        step.until_s = one_in(dice, 2) ? step.from_s + some_duration_s(dice, 120) : TIME_NEVER;
        if (dice->themes[THEME_PAYMENT])
            scenario_add_step(scenario, step);
    }
}

static void generate(struct scenario *scenario, uint32_t seed, bool is_large)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct dice dice = {random, .is_large = is_large};
    int32_t rarity = between(&dice, 2, 5);
    for (int theme = 0; theme < THEME_HABITS; theme++)
        dice.themes[theme] = one_in(&dice, theme == THEME_MANY_NODES ? 2 : rarity);
    dice.themes[THEME_HABITS] = seed % 4 == 0;
    dice.themes[THEME_MANY_NODES] |= is_large && seed % 8 != 0;

    *scenario = (struct scenario){.seed = seed};
    g_autofree char *nodes = random_nodes(&dice);
    for (int i = 0; i < POLICY_COUNT; i++)
        scenario->policies[i] = random_policy(&dice, nodes);
    add_jobs(scenario, &dice);
    add_operators_steps(scenario, &dice);
    scenario->node_count = dice.node_count;
    scenario->cpu_count = dice.cpu_count;
}

void scenario_generate(struct scenario *scenario, uint32_t seed)
{
    generate(scenario, seed, false);
}

void scenario_generate_large(struct scenario *scenario, uint32_t seed)
{
    generate(scenario, seed, true);
}

void scenario_release(struct scenario *scenario)
{
    for (int i = 0; i < POLICY_COUNT; i++)
        g_free(scenario->policies[i]);
}

static void append_fields(GString *text, const struct job_script *job)
{
    const struct job_request *request = &job->request;
    const struct {
        const char *label;
        const char *name;
        int64_t number;
    } fields[] = {
        {"user", request->user},
        {"account", request->account},
        {"partition", request->partition},
        {"qos", request->qos},
        {"cpus", .number = request->cpus},
        {"nodes", .number = request->nodes},
        {"gpus", .number = request->gpus},
        {"gpu_type", request->gpu_type},
        {request->memory_basis == MEMORY_TOTAL ? "memory" : "memory_per_node",
         .number = request->memory_mib},
        {"all_memory", .number = request->memory_basis == MEMORY_WHOLE_NODE},
        {"licenses", request->licenses},
        {"features", request->features},
        {"exclude", request->excluded_nodes},
        {"nomultithread", .number = request->cpu_per_core},
        {"exclusive", .number = request->exclusive},
        {"nice", .number = request->nice},
        {"array_throttle", .number = request->array_throttle},
        {"no_requeue", .number = request->no_requeue},
        {"begin", .number = request->begin_s ? request->begin_s - ORIGIN_S : 0},
        {"time_limit", .number = request->time_limit_s},
        {"runtime", .number = job->runtime_s},
        {"linger", .number = job->linger_s},
        {"state", job->outcome == JOB_COMPLETED ? NULL : job_state_name(job->outcome)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (fields[i].name)
            g_string_append_printf(text, " %s=%s", fields[i].label, fields[i].name);
        else if (fields[i].number)
            g_string_append_printf(text, " %s=%" PRId64, fields[i].label, fields[i].number);
}

static void append_dependencies(GString *text, const struct job_script *job)
{
    static const char *const kinds[] = {"after", "afterany", "afterok", "afternotok", "singleton"};
    const char *joint = job->request.any_dependency_suffices ? "?" : ",";
    for (int32_t i = 0; i < job->request.dependency_count; i++) {
        const struct dependency *each = &job->dependencies[i];
        g_string_append_printf(text, "%s%s:%" PRId64 "+%" PRId64 "s",
                               i ? joint : " dependency=", kinds[each->kind], each->target_id,
                               each->delay_s);
    }
}

char *scenario_describe(const struct scenario *scenario)
{
    static const char *const kinds[STEP_KIND_COUNT] = {
        "submit",  "cancel",    "hold",         "release",     "requeue",           "drain",
        "resume",  "reload",    "deposit",      "update",      "fail the start of", "see running",
        "reserve", "unreserve", "lose control", "take control"};
    GString *text = g_string_new(NULL);
    g_string_printf(text, "--- policy 0\n%s--- script, from %" PRId64 " (a Monday, 22:00)\n",
                    scenario->policies[0], ORIGIN_S);
    bool reloads = false;
    for (const struct step *step = scenario->steps; step < scenario->steps + scenario->step_count;
         step++) {
        g_string_append_printf(text, "%" PRId64 " %s", step->time_s - ORIGIN_S, kinds[step->kind]);
        if (step->name)
            g_string_append_printf(text, " %s", step->name);
        if (!step->name || step->kind == STEP_DEPOSIT)
            g_string_append_printf(text, " %d", step->subject);
        if (step->cpus || step->time_limit_s)
            g_string_append_printf(text, " cpus=%d time_limit=%" PRId64, step->cpus,
                                   step->time_limit_s);
        if (step->kind == STEP_DEPOSIT || step->kind == STEP_RESERVE)
            g_string_append_printf(text, " from=%" PRId64 " until=%" PRId64,
                                   step->from_s - ORIGIN_S, step->until_s - ORIGIN_S);
        if (step->kind == STEP_SUBMIT) {
            append_fields(text, &scenario->jobs[step->subject]);
            append_dependencies(text, &scenario->jobs[step->subject]);
        }
        g_string_append_c(text, '\n');
        reloads = reloads || (step->kind == STEP_RELOAD && step->subject == 1);
    }
    if (reloads)
        g_string_append_printf(text, "--- policy 1\n%s", scenario->policies[1]);
    return g_string_free(text, FALSE);
}

void placement_spread(const struct placement *placement, struct resources *on)
{
    memset(on, 0, MOST_NODES * sizeof *on);
    for (int32_t i = 0; placement && i < placement->count; i++)
        for (int32_t j = 0; j < placement->shares[i].node_count; j++)
            on[placement->shares[i].first_node + j] = placement->shares[i].each;
}
