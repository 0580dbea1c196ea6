/* Changes to a waiting job that a projection has shown to help. */
#include "engine/explain.h"

#include "base/size.h"
#include "engine/query/start_estimate.h"

/* Each try copies the engine, while the scheduler's other clients wait. */
#define MOST_JOBS 10000
#define MOST_OTHER_PLACES 6
/* A start that is sooner by less than this is not worth a change. */
#define LEAST_GAIN_S (5 * MINUTE_S)
#define TIME_TO_ACT_S 30

struct adviser {
    struct engine *engine;
    const struct job *job;
    struct job_request request; /* with the time limit that it was given */
    int64_t expected_s;         /* as it is; TIME_NEVER if that is not known */
    GPtrArray *advice;
};

/* Sets one thing in a request. */
typedef void setter(struct job_request *request, int64_t value);

/* Round limits are easier to take in. */
static const int64_t round_limits_min[] = {0,    1,    2,    5,    10,   15,    20,    30,   45,
                                           60,   90,   120,  180,  240,  360,   480,   720,  960,
                                           1440, 2160, 2880, 4320, 7200, 10080, 20160, 43200};

static void set_round_limit(struct job_request *request, int64_t index)
{
    request->time_limit_s = round_limits_min[index] * MINUTE_S;
}

static void set_cpus(struct job_request *request, int64_t value)
{
    request->cpus = (int32_t)value;
}

static void set_memory(struct job_request *request, int64_t value)
{
    request->memory_basis = MEMORY_TOTAL;
    request->memory_mib = value;
}

static bool starts_now(const struct adviser *adviser, const struct job_request *request)
{
    return start_estimate_if_s(adviser->engine, adviser->job->id, request,
                               adviser->engine->now_s + 1) != TIME_NONE;
}

/* The largest count of `unit`, from 1 to below `too_much`, with which the job starts now; or 0. */
static int64_t most_that_starts_now(const struct adviser *adviser, setter *set, int64_t unit,
                                    int64_t too_much)
{
    struct job_request request = adviser->request;
    int64_t enough = 0;
    for (int64_t count = 1; too_much - enough > 1; count = (enough + too_much) / 2) {
        set(&request, count * unit);
        if (starts_now(adviser, &request))
            enough = count;
        else if (count == 1)
            break;
        else
            too_much = count;
        /* Close is good enough, and every try copies the engine. */
        if (too_much - enough <= enough / 16)
            break;
    }
    return enough * unit;
}

static void add(const struct adviser *adviser, const char *change, int64_t start_s)
{
    if (start_s <= adviser->engine->now_s)
        g_ptr_array_add(adviser->advice, g_strdup_printf("%s it would start now.", change));
    else
        g_ptr_array_add(
            adviser->advice,
            g_strdup_printf("%s it would start in about %s.", change,
                            duration_format_brief(start_s - adviser->engine->now_s).text));
}

static bool starts_now_with_limit(const struct adviser *adviser, int64_t limit_s)
{
    struct job_request request = adviser->request;
    request.time_limit_s = limit_s;
    return starts_now(adviser, &request);
}

static void try_shorter_limit(const struct adviser *adviser)
{
    int64_t too_long = 1;
    while (too_long < (int64_t)G_N_ELEMENTS(round_limits_min) &&
           round_limits_min[too_long] * MINUTE_S < adviser->request.time_limit_s)
        too_long++;
    int64_t best = most_that_starts_now(adviser, set_round_limit, 1, too_long);
    if (best == 0)
        return;
    int64_t best_s = round_limits_min[best] * MINUTE_S;
    int64_t next_best_s = round_limits_min[best - 1] * MINUTE_S;
    /* A limit that only just fits a gap no longer does by the time that the user has set it. */
    if (next_best_s && !starts_now_with_limit(adviser, best_s + TIME_TO_ACT_S) &&
        starts_now_with_limit(adviser, next_best_s))
        best_s = next_best_s;
    g_autofree char *change = g_strdup_printf("With a limit of %s", duration_format(best_s).text);
    add(adviser, change, adviser->engine->now_s);
}

static void try_less(const struct adviser *adviser, enum measure measure, setter *set, int64_t unit,
                     int64_t amount)
{
    int64_t best = most_that_starts_now(adviser, set, unit, (amount + unit - 1) / unit);
    if (best == 0)
        return;
    g_autofree char *less = measure_describe(measure, (double)best);
    g_autofree char *change = g_strconcat("With ", less, NULL);
    add(adviser, change, adviser->engine->now_s);
}

static void try_elsewhere(const struct adviser *adviser, const struct job_request *request,
                          const char *what, const char *name)
{
    int64_t before_s = MAX(adviser->expected_s - LEAST_GAIN_S, adviser->engine->now_s + 1);
    int64_t start_s = start_estimate_if_s(adviser->engine, adviser->job->id, request, before_s);
    if (start_s == TIME_NONE)
        return;
    g_autofree char *change = g_strdup_printf("%s `%s`", what, name);
    add(adviser, change, start_s);
}

static void try_other_partitions_and_qos(const struct adviser *adviser)
{
    const struct policy *policy = adviser->engine->policy;
    const struct admitted_request *admitted = &adviser->job->job_class->admitted;
    for (int32_t i = 0; i < MIN(policy->partition_count, MOST_OTHER_PLACES); i++) {
        struct job_request request = adviser->request;
        request.partition = policy->partitions[i].name;
        if (&policy->partitions[i] != admitted->partition && !policy->partitions[i].route)
            try_elsewhere(adviser, &request, "In partition", request.partition);
    }
    for (int32_t i = 0; i < MIN(policy->qos_count, MOST_OTHER_PLACES); i++) {
        struct job_request request = adviser->request;
        request.qos = policy->qos[i].name;
        if (&policy->qos[i] != admitted->qos && !policy->qos[i].automatic.given)
            try_elsewhere(adviser, &request, "With QOS", request.qos);
    }
}

GPtrArray *engine_advise(struct engine *engine, int64_t job_id)
{
    const struct job *job = engine_job(engine, job_id);
    GPtrArray *advice = g_ptr_array_new_with_free_func(g_free);
    if (!job || !job->class_queue || engine->jobs.count > MOST_JOBS)
        return advice;
    const struct admitted_request *admitted = &job->job_class->admitted;
    int64_t expected_s = engine_estimated_start_s(engine, job_id);
    struct adviser adviser = {engine, job, *job->request,
                              expected_s == TIME_NONE ? TIME_NEVER : expected_s, advice};
    adviser.request.time_limit_s = admitted->time_limit_s;
    adviser.request.dependency_count = 0; /* they are met */
    if (expected_s == engine->now_s)
        return advice;

    try_shorter_limit(&adviser);
    try_less(&adviser, MEASURE_CPUS, set_cpus, 1, job->request->cpus);
    int64_t memory_mib = admitted->amounts.memory_mib;
    try_less(&adviser, MEASURE_MEMORY, set_memory,
             memory_mib > INT64_C(16) * MIB_PER_GIB ? MIB_PER_GIB : MIB_PER_GIB / 8, memory_mib);
    try_other_partitions_and_qos(&adviser);
    return advice;
}
