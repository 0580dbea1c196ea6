/* Changes to a job, waiting or yet to be submitted, that a projection has shown to help. */
#include "engine/explain.h"

#include "base/text.h"
#include "engine/query/cuts.h"
#include "engine/query/projection.h"
#include "engine/query/start_estimate.h"
#include "engine/queue/estimates.h"
#include "engine/step/rebuild.h"
#include "engine/view.h"

/* Each try copies the engine, while somebody waits. So the copies are small,
 * and each kind of change gets as many tries as it takes to copy so many parts. */
#define MOST_JOBS_COPIED 500
#define PARTS_PER_SEARCH 6000
#define FEWEST_TRIES 2
#define WORK_PER_TRY (PROJECTION_WORK / 8)
#define MOST_OTHER_PLACES 6
/* A start that is sooner by less than this is not worth a change. */
#define LEAST_GAIN_S (5 * MINUTE_S)
#define TIME_TO_ACT_S 30

struct adviser {
    int64_t job_id;
    struct job_request *asked; /* NULL if there is nothing to advise on */
    struct job_size size;
    int32_t array_tasks; /* of a job that is yet to be submitted */
    bool needs_estimate;
    struct new_job_estimate *estimate; /* under way */
    int64_t expected_s;                /* as it is; TIME_NONE if that is not known */
    int64_t soonest_s;

    struct engine_copy copy;
    struct engine *engine; /* the copy that each try copies again */
    struct bank *bank;
    struct job_request request;
    struct quote terms; /* as it is */
    struct abridgement abridgement;
    int64_t tries_per_search;
    struct min_heap advice; /* sentences by start, and then in the order of their finding */
};

/* Beside the cuts. Its steps are the round limits. */
#define SHORTER_LIMIT CUT_COUNT

/* Round limits are easier to take in. */
static const int64_t round_limits_min[] = {0,    1,    2,    5,    10,   15,    20,    30,   45,
                                           60,   90,   120,  180,  240,  360,   480,   720,  960,
                                           1440, 2160, 2880, 4320, 7200, 10080, 20160, 43200};

static struct sized_job job_of(const struct adviser *adviser)
{
    return sized_job_of(&adviser->request, adviser->size, adviser->terms.amounts.memory_mib);
}

static struct job_request request_after(const struct adviser *adviser, enum cut cut, int64_t steps)
{
    struct sized_job job = job_of(adviser);
    if (cut != SHORTER_LIMIT)
        return cut_to(&job, cut, steps).request;
    job.request.time_limit_s = round_limits_min[steps] * MINUTE_S;
    return job.request;
}

/* TIME_NONE if it would be refused, or was not seen to start by then. */
static int64_t start_with_s(const struct adviser *adviser, const struct job_request *request,
                            int64_t before_s)
{
    g_auto(Projection) projection = projection_new(adviser->engine, &adviser->abridgement);
    if (projection_suppose(&projection, adviser->job_id, request, adviser->array_tasks))
        projection_run(&projection, adviser->job_id, before_s, WORK_PER_TRY);
    return starts_get_s(projection.starts, adviser->job_id);
}

static int64_t sooner_start_s(const struct adviser *adviser, const struct job_request *request)
{
    int64_t before_s =
        adviser->expected_s == TIME_NONE ? TIME_NEVER : adviser->expected_s - LEAST_GAIN_S;
    return start_with_s(adviser, request, MAX(before_s, adviser->engine->now_s + 1));
}

static bool starts_now(const struct adviser *adviser, const struct job_request *request)
{
    return start_with_s(adviser, request, adviser->engine->now_s + 1) != TIME_NONE;
}

/* The most steps, from 1 to below `too_much`, with which the job starts now; or 0. */
static int64_t most_that_starts_now(const struct adviser *adviser, enum cut cut, int64_t too_much)
{
    int64_t enough = 0;
    int64_t tries = 0;
    for (int64_t count = 1; too_much - enough > 1; count = (enough + too_much) / 2) {
        struct job_request request = request_after(adviser, cut, count);
        if (starts_now(adviser, &request))
            enough = count;
        else if (count == 1)
            break;
        else
            too_much = count;
        /* Close is good enough. */
        if (too_much - enough <= enough / 16 || ++tries == adviser->tries_per_search)
            break;
    }
    return enough;
}

/* Does nothing, and is false, for TIME_NONE. */
static bool add(struct adviser *adviser, const char *change, int64_t start_s)
{
    if (start_s == TIME_NONE)
        return false;
    int64_t wait_s = start_s - adviser->engine->now_s;
    char *sentence = wait_s <= 0 ? g_strdup_printf("%s it would start now.", change)
                                 : g_strdup_printf("%s it would start in about %s.", change,
                                                   duration_format_brief(wait_s).text);
    min_heap_add(&adviser->advice, start_s, (int64_t)adviser->advice.count, sentence);
    return true;
}

static bool add_limit(struct adviser *adviser, int64_t index, int64_t start_s)
{
    g_autofree char *change = g_strdup_printf(
        "With a limit of %s", duration_format(round_limits_min[index] * MINUTE_S).text);
    return add(adviser, change, start_s);
}

static bool starts_now_with_limit(const struct adviser *adviser, int64_t limit_s)
{
    struct job_request request = adviser->request;
    request.time_limit_s = limit_s;
    return starts_now(adviser, &request);
}

/* The index of the first round limit that is at least so long, or the count of them. */
static int64_t round_limit_from(int64_t limit_s)
{
    int64_t index = 1;
    while (index < (int64_t)G_N_ELEMENTS(round_limits_min) &&
           round_limits_min[index] * MINUTE_S < limit_s)
        index++;
    return index;
}

/* Where no cut lets it start now, a half or a quarter may still let it start sooner. */
static const int64_t divisors[] = {2, 4};

static void try_part_of_limit(struct adviser *adviser, int64_t least_index)
{
    for (size_t i = 0; i < G_N_ELEMENTS(divisors); i++) {
        int64_t index = round_limit_from(adviser->request.time_limit_s / divisors[i] + 1) - 1;
        struct job_request request = request_after(adviser, SHORTER_LIMIT, index);
        if (index < least_index || add_limit(adviser, index, sooner_start_s(adviser, &request)))
            return;
    }
}

/* No limit is advised that the user's like jobs have outlasted. */
static void try_shorter_limit(struct adviser *adviser)
{
    struct precedent past = estimates_precedent(adviser->engine, &adviser->request);
    int64_t least = round_limit_from(past.jobs >= FEWEST_PRECEDENTS ? past.longest_s : 0);
    int64_t best = most_that_starts_now(adviser, SHORTER_LIMIT,
                                        round_limit_from(adviser->request.time_limit_s));
    g_assert(least > 0);
    if (best < least) {
        try_part_of_limit(adviser, least);
        return;
    }
    int64_t best_s = round_limits_min[best] * MINUTE_S;
    int64_t next_best_s = round_limits_min[best - 1] * MINUTE_S;
    /* A limit that only just fits a gap no longer does by the time that the user has set it. */
    if (best > least && !starts_now_with_limit(adviser, best_s + TIME_TO_ACT_S) &&
        starts_now_with_limit(adviser, next_best_s))
        best--;
    add_limit(adviser, best, adviser->engine->now_s);
}

static bool add_cut(struct adviser *adviser, enum cut cut, int64_t steps, int64_t start_s)
{
    struct sized_job job = job_of(adviser);
    g_autofree char *change =
        cut_describe(&job, cut, steps, adviser->engine->policy->node_count > 1);
    return add(adviser, change, start_s);
}

/* Less memory is only advised if it starts the job now, as few jobs can do with half. */
static void try_cut(struct adviser *adviser, enum cut cut)
{
    struct sized_job job = job_of(adviser);
    int64_t steps = cut_steps(&job, cut);
    int64_t best = most_that_starts_now(adviser, cut, steps);
    if (best > 0)
        add_cut(adviser, cut, best, adviser->engine->now_s);
    if (best > 0 || cut == CUT_MEMORY)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(divisors) && steps >= divisors[i]; i++) {
        struct job_request request = request_after(adviser, cut, steps / divisors[i]);
        if (add_cut(adviser, cut, steps / divisors[i], sooner_start_s(adviser, &request)))
            return;
    }
}

static double paid_per_hour(const struct quote *terms)
{
    return terms->payment == PAYMENT_NONE ? 0 : terms->units_per_hour;
}

/* Empty unless the bank would take more on these terms. */
static char *describe_dearer(const struct quote *terms, const struct quote *before)
{
    if (paid_per_hour(terms) <= paid_per_hour(before))
        return g_strdup("");
    return g_strdup_printf(", for %s units an hour in place of %s,",
                           number_format(paid_per_hour(terms), 2).text,
                           number_format(paid_per_hour(before), 2).text);
}

static void try_elsewhere(struct adviser *adviser, const struct job_request *request,
                          const char *what, const char *name, int64_t *tries_left)
{
    struct quote terms;
    if (*tries_left == 0 || !engine_quote(adviser->engine, request, &terms, NULL))
        return;
    --*tries_left;
    g_autofree char *price = describe_dearer(&terms, &adviser->terms);
    g_autofree char *change = g_strdup_printf("%s `%s`%s", what, name, price);
    add(adviser, change, sooner_start_s(adviser, request));
}

static void try_other_partitions(struct adviser *adviser)
{
    const struct policy *policy = adviser->engine->policy;
    struct job_request request = adviser->request;
    int64_t tries_left = MIN(adviser->tries_per_search, MOST_OTHER_PLACES);
    for (int32_t i = 0; i < policy->partition_count; i++) {
        request.partition = policy->partitions[i].name;
        if (!g_str_equal(request.partition, adviser->terms.partition) &&
            !policy->partitions[i].route)
            try_elsewhere(adviser, &request, "In partition", request.partition, &tries_left);
    }
}

static void try_other_qos(struct adviser *adviser)
{
    const struct policy *policy = adviser->engine->policy;
    struct job_request request = adviser->request;
    int64_t tries_left = MIN(adviser->tries_per_search, MOST_OTHER_PLACES);
    for (int32_t i = 0; i < policy->qos_count; i++) {
        request.qos = policy->qos[i].name;
        if (!g_str_equal(request.qos, adviser->terms.qos) && !policy->qos[i].automatic.given)
            try_elsewhere(adviser, &request, "With QOS", request.qos, &tries_left);
    }
}

static void try_changes(struct adviser *adviser)
{
    struct engine *engine = adviser->engine;
    adviser->request.time_limit_s = adviser->terms.time_limit_s;
    int64_t parts = (int64_t)adviser->abridgement.jobs->len + engine->fairshare->tree.nodes->len;
    adviser->tries_per_search = MAX(PARTS_PER_SEARCH / parts, FEWEST_TRIES);

    try_shorter_limit(adviser);
    for (enum cut cut = 0; cut < CUT_COUNT; cut++)
        try_cut(adviser, cut);
    try_other_partitions(adviser);
    try_other_qos(adviser);
}

struct adviser *adviser_of_job(struct engine *engine, int64_t job_id, struct job_size size)
{
    const struct job *job = engine_job(engine, job_id);
    struct adviser adviser = {job_id, .size = size, .expected_s = TIME_NONE};
    if (job && job->class_queue) {
        struct job_request request = job_request_of(job);
        adviser.asked = job_request_copy(&request);
        adviser.asked->dependency_count = 0; /* they are met */
        adviser.expected_s = engine_estimated_start_s(engine, job_id);
    }
    return g_memdup2(&adviser, sizeof adviser);
}

/* One that arrives after every job that the engine or the request knows. */
static int64_t unused_job_id(const struct engine *engine, const struct job_request *request)
{
    int64_t last = engine->jobs.last_number;
    for (int32_t i = 0; i < request->dependency_count; i++)
        last = MAX(last, job_id_number(request->dependencies[i].target_id));
    return last + 1;
}

struct adviser *adviser_of_new_job(struct engine *engine, const struct new_job *job)
{
    struct adviser adviser = {unused_job_id(engine, &job->request), job_request_copy(&job->request),
                              job->size, job->array_tasks, true};
    return g_memdup2(&adviser, sizeof adviser);
}

static void copy_engine(struct adviser *adviser, struct engine *engine)
{
    adviser->abridgement = abridge(engine, MOST_JOBS_COPIED, engine_job(engine, adviser->job_id));
    adviser->bank = bank_copy(engine->bank);
    adviser->copy = engine_copy_begin(engine, adviser->abridgement.jobs, adviser->bank);
}

bool adviser_prepare(struct adviser *adviser, struct engine *engine)
{
    if (!adviser->asked)
        return false;
    if (adviser->needs_estimate) {
        adviser->needs_estimate = false;
        adviser->estimate =
            new_job_estimate_begin(engine, adviser->job_id, adviser->asked, adviser->array_tasks);
        return true;
    }
    if (adviser->estimate) {
        adviser->soonest_s = new_job_estimate_soonest_s(adviser->estimate);
        adviser->expected_s = new_job_estimate_end_s(g_steal_pointer(&adviser->estimate), engine);
        /* A real job may have taken its id meanwhile. */
        adviser->job_id = unused_job_id(engine, adviser->asked);
    }
    if (adviser->expected_s != TIME_NONE &&
        adviser->expected_s <= MAX(engine->now_s, adviser->asked->begin_s))
        return false;
    copy_engine(adviser, engine);
    return true;
}

void adviser_run(void *data)
{
    struct adviser *adviser = data;
    if (adviser->estimate) {
        new_job_estimate_run(adviser->estimate);
        return;
    }
    g_assert(adviser->asked);
    adviser->engine = engine_copy_finish(&adviser->copy);
    g_ptr_array_unref(adviser->abridgement.jobs);
    adviser->abridgement.jobs = engine_jobs_by_id(adviser->engine);
    adviser->request = *adviser->asked;
    if (engine_quote(adviser->engine, &adviser->request, &adviser->terms, NULL))
        try_changes(adviser);
    abridgement_release(&adviser->abridgement);
    g_clear_pointer(&adviser->engine, engine_free);
    g_clear_pointer(&adviser->bank, bank_free);
    g_clear_pointer(&adviser->asked, g_free);
}

struct prospect adviser_take_prospect(struct adviser *adviser)
{
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    for (struct min_heap_entry entry; min_heap_take(&adviser->advice, TIME_NEVER, &entry);)
        g_ptr_array_add(sentences, entry.item);
    return (struct prospect){adviser->expected_s, sentences, adviser->soonest_s};
}

void adviser_free(void *data)
{
    struct adviser *adviser = data;
    if (adviser->estimate)
        new_job_estimate_end_s(adviser->estimate, NULL);
    g_ptr_array_unref(adviser_take_prospect(adviser).advice);
    min_heap_release(&adviser->advice);
    g_free(adviser->asked);
    g_free(adviser);
}

/* Frees the adviser. */
static struct prospect advise(struct adviser *adviser, struct engine *engine)
{
    while (adviser_prepare(adviser, engine))
        adviser_run(adviser);
    struct prospect prospect = adviser_take_prospect(adviser);
    adviser_free(adviser);
    return prospect;
}

GPtrArray *engine_advise(struct engine *engine, int64_t job_id)
{
    return advise(adviser_of_job(engine, job_id, (struct job_size){0}), engine).advice;
}

struct prospect engine_prospect(struct engine *engine, const struct new_job *job)
{
    return advise(adviser_of_new_job(engine, job), engine);
}
