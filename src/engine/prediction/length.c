#include "engine/prediction/length.h"

#include <math.h>

/* Runs vary by so much for any user. No run earns more credit than this, either. */
#define FREE_SURPRISE 2
/* Each doubling beyond it costs two, so that the free ones are soon paid for as well. */
#define REPAYMENT 2
#define SURPRISE_HALF_LIFE_S (7 * DAY_S)
/* No job ranks as under ten seconds, so the free doublings would hide most of a brief run. Its
 * surprise therefore counts several times, up to one that is sure to be paid for. */
#define BRIEF_RUN_S (2 * MINUTE_S)
#define BRIEF_SURPRISE_FACTOR 4
#define MOST_BRIEF_SURPRISE 6
/* Of the length of a job that is sure to take twice as long. */
#define DOUBLINGS_PER_RUN_DOUBLING 1.5
/* A scout ranks as if it had this chance of failing at once. */
#define CHANCE_FOR_A_SCOUT 0.5

/* Lengths are compared as squares, which have one division and no root. */
static double in_doublings(double squared_length)
{
    return log2(squared_length) / 2;
}

static double sure_square(double run_s)
{
    run_s = MAX(run_s, SLOWDOWN_BOUND_S);
    return run_s * run_s * run_s;
}

static double length_of_run(int64_t run_s)
{
    return in_doublings(sure_square((double)run_s));
}

/* The mean slowdown hangs on the briefest runs, which a few decoys would supply. So only a scout is
 * taken to be shorter than its usual time. */
struct length length_predicted(struct user_history *user_history, const struct likeness *job,
                               bool is_scout)
{
    struct sums sums = predict_sums(user_history, job);
    double per_s = sums.slowdown_per_s;
    if (is_scout)
        per_s = fmax(per_s, sums.weight * CHANCE_FOR_A_SCOUT / SLOWDOWN_BOUND_S);
    double square = sums.run_s * sums.weight / (per_s * per_s);
    double usual_s = is_scout ? SLOWDOWN_BOUND_S : MAX(sums.usual_s, SLOWDOWN_BOUND_S);
    return (struct length){in_doublings(MAX(square, sure_square(usual_s))), usual_s};
}

struct length length_to_rank_by(struct user_history *user_history, const struct likeness *job,
                                bool is_scout)
{
    struct length length = length_predicted(user_history, job, is_scout);
    double due = REPAYMENT * (user_history->run_samples[0].surprise - FREE_SURPRISE);
    if (due <= 0)
        return length;
    return (struct length){
        fmin(length.doublings + due, length_of_run(job->limit_s)),
        fmin(length.usual_s * exp2(due / DOUBLINGS_PER_RUN_DOUBLING), (double)job->limit_s)};
}

static double surprise_of(int64_t run_s, double predicted_length)
{
    double surprise = fmax(length_of_run(run_s) - predicted_length, -FREE_SURPRISE);
    return surprise > 0 && run_s <= BRIEF_RUN_S
               ? fmin(BRIEF_SURPRISE_FACTOR * surprise, MOST_BRIEF_SURPRISE)
               : surprise;
}

static int64_t counted_run_s(const struct run_sample *run_sample)
{
    return CLAMP(run_sample->run_s, 1, run_sample->limit_s);
}

bool length_is_surprising(const struct run_sample *run_sample, double predicted_length)
{
    return predicted_length > 0 &&
           length_of_run(counted_run_s(run_sample)) > predicted_length + FREE_SURPRISE;
}

void length_tally_surprise(const struct user_history *user_history, struct run_sample *run_sample,
                           double predicted_length)
{
    int64_t run_s = counted_run_s(run_sample);
    double surprise = predicted_length > 0 ? surprise_of(run_s, predicted_length) : 0;
    double work_cpu_s = (double)run_s * MAX(run_sample->cpus, 1);
    const struct run_sample *last = &user_history->run_samples[0];
    double since_s = (double)MAX(run_sample->end_s - last->end_s, 0);
    double past_cpu_s = last->work_cpu_s * exp2(-since_s / SURPRISE_HALF_LIFE_S);
    run_sample->work_cpu_s = past_cpu_s + work_cpu_s;
    run_sample->surprise =
        (past_cpu_s * last->surprise + work_cpu_s * surprise) / run_sample->work_cpu_s;
}
