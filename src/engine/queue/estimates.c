#include "engine/queue/estimates.h"

#include "engine/prediction/length.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"
#include "engine/queue/scouts.h"
#include "engine/view.h"

#include <math.h>

/* A plan that most jobs overrun would put off the booked ones again and again. */
#define SHARE_WITHIN_ESTIMATE 0.9
/* With 1 for this, and the mean run time in place of its root, the order would be the best for a
 * machine that ran one job at a time. */
#define WIDTH_EXPONENT 0.75
/* Doublings of cost from urgency 1 to 0: room for a year on a million CPUs. */
#define URGENCY_RANGE 48

struct estimator *estimates_new(const struct policy *policy)
{
    struct estimator *estimates = g_new(struct estimator, 1);
    bool predicts = policy->scheduling.estimates == ESTIMATES_PREDICTED ||
                    policy->priority.weights[FACTOR_URGENCY] != 0;
    *estimates = (struct estimator){.predictor = predictor_new(),
                                    .predicts = predicts,
                                    .learns = predicts || policy->live,
                                    .news = g_ptr_array_new(),
                                    .overdue_after_s = policy->priority.overdue.min_s};
    if (policy->priority.scout_from > 0 && policy->priority.weights[FACTOR_URGENCY] != 0)
        estimates->scouts = scouts_new(policy->priority.scout_from);
    return estimates;
}

void estimates_free(struct estimator *estimates)
{
    scouts_free(estimates->scouts);
    predictor_free(estimates->predictor);
    g_ptr_array_unref(estimates->news);
    g_free(estimates);
}

static void note_longest_wait(struct engine *engine)
{
    struct estimator *estimates = engine->estimates;
    const struct overdue_rule *rule = &engine->policy->priority.overdue;
    int64_t longest_s = predictor_longest_wait_s(estimates->predictor);
    engine->queue_change_count += longest_s != estimates->longest_wait_s; /* slack follows it */
    estimates->longest_wait_s = longest_s;

    double share_s = rule->share * (double)longest_s;
    int64_t after_s = CLAMP((int64_t)share_s, rule->min_s, rule->max_s);
    estimates->overdue_change_count += after_s != estimates->overdue_after_s;
    estimates->overdue_after_s = after_s;
}

static void note_news(struct estimator *estimates, struct user_history *user_history)
{
    if (user_history && user_history->job_classes.count > 0 && !user_history->has_news) {
        user_history->has_news = true;
        g_ptr_array_add(estimates->news, user_history);
    }
}

void estimates_learn(struct engine *engine, const struct run_sample *run_sample)
{
    note_news(engine->estimates, predictor_learn(engine->estimates->predictor, run_sample));
    note_longest_wait(engine);
}

static struct likeness likeness_of_class(const struct job_class *job_class)
{
    const struct class_key *key = &job_class->key;
    return (struct likeness){key->name_family, key->fit->cpus, key->fit->gpus,
                             job_class->demand.access.limit_s};
}

/* Of a job that was seen running, or where nothing is predicted, the class knows neither this nor
 * the user's history. */
static struct likeness likeness_of(const struct job *job)
{
    if (job->job_class->applicant->user_history)
        return likeness_of_class(job->job_class);
    struct job_request request = job_request_of(job);
    return (struct likeness){name_family_of(request.name), request.cpus, request.gpus,
                             job->job_class->demand.access.limit_s};
}

static struct user_history *user_history_of(const struct engine *engine, const struct job *job)
{
    struct user_history *known = job->job_class->applicant->user_history;
    return known ? known : predictor_user_history(engine->estimates->predictor, job_user(job));
}

static struct prediction predict_class(const struct job_class *job_class)
{
    struct likeness like = likeness_of_class(job_class);
    return predict(job_class->applicant->user_history, &like);
}

void estimates_count_eligible(struct engine *engine, const struct job *job, int sign)
{
    struct estimator *estimates = engine->estimates;
    if (!estimates->scouts)
        return;
    struct likeness like = likeness_of_class(job->job_class);
    if (scouts_count_eligible(estimates->scouts, job->job_class, &like, sign))
        note_news(estimates, job->job_class->applicant->user_history);
}

void estimates_count_running(struct engine *engine, const struct job *job, int sign)
{
    struct estimator *estimates = engine->estimates;
    if (!estimates->scouts)
        return;
    struct user_history *user_history = user_history_of(engine, job);
    struct likeness like = likeness_of(job);
    if (scouts_count_running(estimates->scouts, user_history, &like, sign))
        note_news(estimates, user_history);
}

void estimates_note_start(const struct engine *engine, const struct job_class *job_class,
                          struct run *run)
{
    if (engine->policy->scheduling.estimates == ESTIMATES_PREDICTED)
        run->predicted_s = job_class->demand.estimate_s;
    if (engine->policy->priority.weights[FACTOR_URGENCY] == 0)
        return;
    struct likeness like = likeness_of_class(job_class);
    run->is_scout = job_class->is_scout;
    run->predicted_length =
        length_predicted(job_class->applicant->user_history, &like, run->is_scout).doublings;
}

struct run_sample estimates_note_end(struct engine *engine, const struct job *job,
                                     enum job_state state, int64_t end_s)
{
    bool was_interrupted = state == JOB_PREEMPTED || state == JOB_NODE_FAIL;
    if (!engine->estimates->learns || was_interrupted)
        return (struct run_sample){0};
    struct likeness like = likeness_of(job);
    const struct run *run = &job->running->run;
    int64_t eligible_s = job->progress.eligible_s;
    struct run_sample run_sample = {
        .user = job_user(job),
        .name_family = like.name_family,
        .cpus = like.cpus,
        .gpus = like.gpus,
        .state = state,
        .limit_s = like.limit_s,
        .wait_s = eligible_s == TIME_NONE ? 0 : MAX(run->start_s - eligible_s, 0),
        .run_s = run_elapsed_s(run, end_s),
        .end_s = end_s,
        .was_scout = run->is_scout};
    /* A job may requeue itself: when its work is done, to hide the run, or early, to seem short. */
    if (state == JOB_REQUEUED && !length_is_surprising(&run_sample, run->predicted_length))
        return (struct run_sample){0};
    length_tally_surprise(user_history_of(engine, job), &run_sample, run->predicted_length);
    estimates_learn(engine, &run_sample);
    return run_sample;
}

/* In CPUs; a job's share of the GPUs counts as that share of the CPUs, if it is more. */
static double width_of(const struct cluster *cluster, const struct amounts *amounts)
{
    int64_t gpus = 0;
    for (int32_t i = 0; amounts->gpus > 0 && i < cluster->node_type_count; i++)
        gpus += (int64_t)cluster->node_types[i].node_count *
                hardware_gpus(cluster->node_types[i].hardware);
    double by_gpus = (double)amounts->gpus * (double)cluster->cpus / (double)MAX(gpus, 1);
    return fmax(1, fmax((double)amounts->cpus, by_gpus));
}

double estimates_width_cost(const struct engine *engine, const struct amounts *amounts)
{
    return WIDTH_EXPONENT * log2(width_of(engine->planner->cluster, amounts));
}

/* Falls with what the job would take from others, for each unit of slowdown that it is spared. */
void estimates_find_urgency(const struct engine *engine, struct job_class *job_class)
{
    struct likeness like = likeness_of_class(job_class);
    struct length length =
        length_to_rank_by(job_class->applicant->user_history, &like, job_class->is_scout);
    double cost = job_class->fit_group->width_cost + length.doublings;
    job_class->urgency = MAX(0, 1 - cost * (1.0 / URGENCY_RANGE));
    job_class->is_brief = length.usual_s <= (double)engine->policy->scheduling.slack.brief_s;
}

double estimates_usual_run_s(const struct engine *engine, const struct job *job)
{
    struct likeness like = likeness_of(job);
    double run_s = length_to_rank_by(user_history_of(engine, job), &like, false).usual_s;
    return run_s < UNLIMITED_PLAN_S ? round(run_s) : DAY_S;
}

static bool has_scout(const struct scouts *scouts, const struct job_class *job_class)
{
    struct likeness like = likeness_of_class(job_class);
    return scout_is_needed(scouts, job_class, &like);
}

/* Returns whether it has changed. */
static bool renew_estimate(struct job_class *job_class)
{
    struct demand *demand = &job_class->demand;
    int64_t old_estimate_s = demand->estimate_s;
    struct prediction prediction = predict_class(job_class);
    demand->estimate_s = prediction_quantile_s(&prediction, SHARE_WITHIN_ESTIMATE, 0);
    return demand->estimate_s != old_estimate_s;
}

/* Returns whether anything may have changed. */
static inline bool predict_for(const struct engine *engine, struct job_class *job_class)
{
    bool has_urgency = engine->policy->priority.weights[FACTOR_URGENCY] != 0;
    job_class->urgency = has_urgency ? URGENCY_UNKNOWN : 0;
    job_class->is_scout = job_class->has_flood && has_scout(engine->estimates->scouts, job_class);
    bool has_new_estimate =
        engine->policy->scheduling.estimates == ESTIMATES_PREDICTED && renew_estimate(job_class);
    return has_urgency || has_new_estimate;
}

void estimates_follow(struct engine *engine, struct job_class *job_class)
{
    struct user_history *user_history = job_class->applicant->user_history;
    if (!user_history)
        return;
    job_class->user_history_index = pointers_add(&user_history->job_classes, job_class);
    predict_for(engine, job_class);
}

void estimates_inherit(struct engine *successor, const struct engine *engine)
{
    successor->estimates->learns |= engine->estimates->learns;
    predictor_learn_all(successor->estimates->predictor, engine->estimates->predictor);
    note_longest_wait(successor);
    GHashTableIter classes; /* that a handover has given it */
    g_hash_table_iter_init(&classes, successor->job_classes);
    for (void *job_class = NULL;
         successor->estimates->predicts && g_hash_table_iter_next(&classes, &job_class, NULL);)
        predict_for(successor, job_class);
}

void estimates_drop(struct job_class *job_class)
{
    struct user_history *user_history = job_class->applicant->user_history;
    if (!user_history)
        return;
    struct job_class *moved =
        pointers_remove(&user_history->job_classes, job_class->user_history_index);
    moved->user_history_index = job_class->user_history_index;
}

void estimates_refresh(struct engine *engine)
{
    GPtrArray *news = engine->estimates->news;
    while (news->len > 0) {
        struct user_history *user_history = g_ptr_array_steal_index_fast(news, news->len - 1);
        user_history->has_news = false;
        const struct pointers *job_classes = &user_history->job_classes;
        for (guint i = 0; i < job_classes->count; i++)
            if (predict_for(engine, job_classes->items[i]))
                queue_note_change(engine, job_classes->items[i], job_classes->count);
        /* The pass will want them. One after another their long sums overlap. */
        for (guint i = 0; i < job_classes->count; i++)
            if (((struct job_class *)job_classes->items[i])->class_queue_count > 0)
                estimates_urgency(engine, job_classes->items[i]);
    }
}

int64_t estimates_likely_end_s(struct engine *engine, const struct job *job)
{
    const struct running_job *running = job->running;
    if (run_is_stopping(job) || running->allocation.is_suspended ||
        engine->policy->scheduling.estimates == ESTIMATES_EXACT)
        return running->allocation.until_s;
    struct likeness like = likeness_of(job);
    struct prediction prediction = predict(user_history_of(engine, job), &like);
    int64_t run_s =
        prediction_quantile_s(&prediction, 0.5, run_elapsed_s(&running->run, engine->now_s));
    return run_s > 0 ? run_counted_from_s(&running->run) + run_s : running->allocation.until_s;
}

void engine_learn_run_times(struct engine *engine)
{
    engine->estimates->learns = true;
}

GArray *engine_run_samples(const struct engine *engine)
{
    return predictor_run_samples(engine->estimates->predictor);
}

GArray *engine_longest_waits(const struct engine *engine)
{
    return predictor_longest_waits(engine->estimates->predictor);
}

struct precedent estimates_precedent(const struct engine *engine, const struct job_request *request)
{
    struct likeness like = {name_family_of(request->name), request->cpus, request->gpus};
    return user_history_precedent(
        predictor_user_history(engine->estimates->predictor, request->user), &like);
}

struct precedent engine_precedent(struct engine *engine, int64_t job_id)
{
    const struct job *job = engine_job(engine, job_id);
    if (!job || !job->job_class)
        return (struct precedent){0};
    struct job_request request = job_request_of(job);
    struct precedent precedent = estimates_precedent(engine, &request);
    precedent.limit_s = job->job_class->time_limit_s;
    return precedent;
}
