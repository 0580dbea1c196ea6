#include "replay/calibration/holds.h"

/* If more than this part of the jobs that waited were passed with no other sign of a hold, the
 * order was not that of arrival. */
#define PASSED_SHARE_MAX 0.2
#define RARE_SHARE 0.3 /* of the jobs */
#define SURE_GRADE 2
/* A held job may seem to have booked a start, and so hide another. Each further sweep leaves out
 * those found so far. */
#define JOBS_SWEPT_AGAIN_MAX 300000
#define FURTHER_SWEEPS_MAX 4

static bool orders_by_arrival(const struct policy *policy)
{
    for (enum factor factor = 0; factor < FACTOR_COUNT; factor++)
        if (factor != FACTOR_AGE && policy->priority.weights[factor] != 0)
            return false;
    for (int32_t i = 0; i < policy->qos_count; i++)
        if (policy->qos[i].boost != 0 || policy->qos[i].flags)
            return false;
    return policy->scheduling.bookings > 0 && policy->scheduling.estimates == ESTIMATES_REQUESTED;
}

static bool kept_to_arrival(const struct inference *inference)
{
    const struct past *past = inference->past;
    int64_t waited = 0;
    int64_t passed = 0;
    for (size_t i = 0; i < past->job_count; i++) {
        const struct past_job *job = &past->jobs[i];
        const struct swept_job *swept = &inference->jobs[i];
        if (!job->class || job->start_s - job->eligible_s < SCHEDULER_LAG_S ||
            swept_last_room_s(past, swept) >= job->eligible_s)
            continue;
        waited++;
        passed += swept->held_until_s[SIGN_PASSED] > job->eligible_s;
    }
    return (double)passed <= PASSED_SHARE_MAX * (double)waited;
}

/* Returns whether the sure holds have grown. */
static bool grade(struct holds *holds, const struct swept_job *swept, unsigned sure)
{
    const struct past *past = holds->past;
    const unsigned added[HOLD_GRADES] = {0,
                                         sure & 1U << SIGN_HOLE,
                                         [SURE_GRADE] = sure,
                                         1U << SIGN_QUARTER,
                                         1U << SIGN_SIXTEENTH,
                                         1U << SIGN_GLIMPSE};
    unsigned signs = 0;
    for (int grade = 0; grade < HOLD_GRADES; grade++) {
        signs |= added[grade];
        holds->sum_s[grade] = 0;
        for (size_t i = 0; i < past->job_count; i++) {
            const struct past_job *job = &past->jobs[i];
            if (!job->class)
                continue;
            int64_t until_s = job->can_be_held ? swept_held_until_s(&swept[i], signs) : TIME_NONE;
            holds->until_s[grade][i] = CLAMP(until_s, job->eligible_s, job->start_s);
            holds->sum_s[grade] += (double)(holds->until_s[grade][i] - job->eligible_s);
        }
    }
    bool has_grown = holds->sum_s[SURE_GRADE] > holds->sure_s;
    holds->sure_s = holds->sum_s[SURE_GRADE];
    return has_grown;
}

/* A hold ended some time between its last sign and the job's start. It is taken to have gone on for
 * half of that, but no longer than holds usually are. */
static void add_unseen_time(struct holds *holds)
{
    const struct past *past = holds->past;
    double held = 0;
    for (size_t i = 0; i < past->job_count; i++)
        held += past->jobs[i].class && holds->until_s[SURE_GRADE][i] > past->jobs[i].eligible_s;
    int64_t usual_s = (int64_t)(holds->sure_s / MAX(held, 1));
    for (size_t i = 0; i < past->job_count; i++) {
        const struct past_job *job = &past->jobs[i];
        int64_t until_s = holds->until_s[SURE_GRADE][i];
        if (!job->class || until_s == job->eligible_s)
            continue;
        until_s += MIN(usual_s, (job->start_s - until_s) / 2);
        for (int grade = SURE_GRADE; grade < HOLD_GRADES; grade++) {
            int64_t more_s = MAX(0, until_s - holds->until_s[grade][i]);
            holds->until_s[grade][i] += more_s;
            holds->sum_s[grade] += (double)more_s;
        }
    }
}

struct holds holds_find(const struct inference *inference, bool knows_order)
{
    const struct past *past = inference->past;
    struct holds holds = {past};
    for (int grade = 0; grade < HOLD_GRADES; grade++)
        holds.until_s[grade] = g_new0(int64_t, past->job_count);
    size_t held = 0;
    g_free(sweep_held_jobs(past, inference->jobs, &held));
    /* The scheduler then went by the book, and all sure holds are real. On other sites they would
     * pin most jobs to their recorded starts, and leave nothing to predict. */
    bool are_rare = (double)held <= RARE_SHARE * (double)past->started_count;
    bool is_by_arrival = orders_by_arrival(past->policy) && kept_to_arrival(inference);
    unsigned signs = sure_signs(past->policy);
    if (knows_order && are_rare && is_by_arrival)
        signs |= 1U << SIGN_PASSED;
    bool has_grown = grade(&holds, inference->jobs, signs);
    for (size_t sweeps = MIN(FURTHER_SWEEPS_MAX, JOBS_SWEPT_AGAIN_MAX / past->job_count);
         has_grown && are_rare && sweeps > 0; sweeps--) {
        g_autofree struct swept_job *swept =
            sweep_run(past, &(struct sweep_options){holds.until_s[SURE_GRADE]});
        has_grown = grade(&holds, swept, signs);
    }
    if (are_rare)
        add_unseen_time(&holds);
    holds.likely_s = holds.sum_s[are_rare ? SURE_GRADE : SURE_GRADE - 1];
    return holds;
}

void holds_clear(struct holds *holds)
{
    for (int grade = 0; grade < HOLD_GRADES; grade++)
        g_free(holds->until_s[grade]);
}

static void hold_until(struct workload *workload, const struct past_job *run, int64_t until_s)
{
    if (!run->class || !run->can_be_held)
        return;
    struct workload_job *job = workload_at(workload, run->record);
    if (job->eligible_s != TIME_NONE || until_s > job->submit_s)
        job->eligible_s = until_s;
}

void holds_stand_in_for_evictions(const struct past *past, struct workload *workload)
{
    for (size_t i = 1; i < past->job_count; i++)
        if (past->jobs[i - 1].is_earlier_run)
            hold_until(workload, &past->jobs[i], past->jobs[i].eligible_s);
}

double holds_apply(const struct holds *holds, double sum_s, struct workload *workload)
{
    sum_s = CLAMP(sum_s, holds->sum_s[0], holds->sum_s[HOLD_GRADES - 1]);
    int grade = 1;
    while (holds->sum_s[grade] < sum_s)
        grade++;
    double step_s = holds->sum_s[grade] - holds->sum_s[grade - 1];
    double part = step_s > 0 ? (sum_s - holds->sum_s[grade - 1]) / step_s : 0;
    for (size_t i = 0; i < holds->past->job_count; i++) {
        int64_t least_s = holds->until_s[grade - 1][i];
        hold_until(workload, &holds->past->jobs[i],
                   least_s + (int64_t)(part * (double)(holds->until_s[grade][i] - least_s)));
    }
    return sum_s;
}

void holds_lift(const struct holds *holds, struct workload *workload)
{
    for (size_t i = 0; i < holds->past->job_count; i++)
        hold_until(workload, &holds->past->jobs[i], holds->past->jobs[i].eligible_s);
}
