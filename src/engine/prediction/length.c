#include "engine/prediction/length.h"

#include <math.h>

/* Runs vary by so much for any user. */
#define FREE_SURPRISE 2
/* Each doubling beyond it costs two, so that the free ones are soon paid for as well. */
#define REPAYMENT 2
#define SURPRISE_HALF_LIFE_S (7 * DAY_S)
/* That of runs of 40 minutes that were all taken for 10 seconds. */
#define MOST_SURPRISE 12
/* A scout ranks as if it had this chance of failing at once. */
#define CHANCE_FOR_A_SCOUT 0.5
/* One that runs for longer took its lead in vain. */
#define LONGEST_SCOUTING_S 60
/* So at most half of a user's work can go ahead as scouts. */
#define SURPRISE_OF_A_LONG_SCOUT (2 * MOST_SURPRISE)

/* Lengths are compared as squares, which have one division and no root. */
static double in_doublings(double squared_length)
{
    return log2(squared_length) / 2;
}

/* Of a job that is sure to take so long. */
static double sure_square(double run_s)
{
    run_s = MAX(run_s, SLOWDOWN_BOUND_S);
    return run_s * run_s * run_s;
}

static double mean_square(struct sums sums)
{
    return sums.run_s * sums.weight / (sums.slowdown_per_s * sums.slowdown_per_s);
}

/* The mean slowdown hangs on the briefest runs, which a few decoys would supply. */
static double predicted_square(struct sums sums)
{
    return MAX(mean_square(sums), sure_square(sums.usual_s));
}

double length_to_rank_by(struct user_history *user_history, const struct likeness *job,
                         bool is_scout)
{
    struct sums sums = predict_sums(user_history, job);
    if (is_scout) {
        sums.slowdown_per_s =
            fmax(sums.slowdown_per_s, sums.weight * CHANCE_FOR_A_SCOUT / SLOWDOWN_BOUND_S);
        return in_doublings(mean_square(sums));
    }
    double length = in_doublings(predicted_square(sums));
    double debt = user_history->run_samples[0].surprise - FREE_SURPRISE;
    if (debt <= 0)
        return length;
    return fmin(length + REPAYMENT * debt, in_doublings(sure_square((double)job->limit_s)));
}

static double surprise_of(struct user_history *user_history, const struct run_sample *run_sample,
                          int64_t run_s, bool was_scout)
{
    if (was_scout && run_s > LONGEST_SCOUTING_S)
        return SURPRISE_OF_A_LONG_SCOUT;
    struct likeness job = {run_sample->name_family, run_sample->cpus, run_sample->gpus,
                           run_sample->limit_s};
    return in_doublings(sure_square((double)run_s) /
                        predicted_square(predict_sums(user_history, &job)));
}

void length_tally_surprise(struct user_history *user_history, struct run_sample *run_sample,
                           bool was_scout)
{
    int64_t run_s = CLAMP(run_sample->run_s, 1, run_sample->limit_s);
    double surprise = surprise_of(user_history, run_sample, run_s, was_scout);
    double work_cpu_s = (double)run_s * MAX(run_sample->cpus, 1);
    const struct run_sample *last = &user_history->run_samples[0];
    double since_s = (double)MAX(run_sample->end_s - last->end_s, 0);
    double past_cpu_s = last->work_cpu_s * exp2(-since_s / SURPRISE_HALF_LIFE_S);
    run_sample->work_cpu_s = past_cpu_s + work_cpu_s;
    run_sample->surprise =
        (past_cpu_s * last->surprise + work_cpu_s * surprise) / run_sample->work_cpu_s;
}

bool length_has_misled(const struct user_history *user_history)
{
    return user_history->run_samples[0].surprise > MOST_SURPRISE;
}
