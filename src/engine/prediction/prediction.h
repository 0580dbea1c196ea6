/* How long a job will run, judged by its user's last jobs. The predictor is told only of runs that
 * have ended, and its memory is a fixed amount for each user. */
#pragma once

#include "base/pointers.h"
#include "model/run_sample.h"

/* What a prediction goes by, of a job as of a run sample. */
struct likeness {
    int32_t name_family;
    int32_t cpus;
    int32_t gpus;
    int64_t limit_s;
};

/* The run samples as plain numbers, with the weights that they have for one job. */
struct weighing {
    double weights[RUN_SAMPLES_PER_USER];
    double runs_s[RUN_SAMPLES_PER_USER];
    double total;   /* with that of the limit */
    double usual_s; /* INFINITY where that is the limit */
};

struct user_history {
    char *user;
    struct run_sample run_samples[RUN_SAMPLES_PER_USER]; /* the latest first */
    double slowdowns_per_s[RUN_SAMPLES_PER_USER]; /* what a second of waiting adds for each */
    uint8_t by_length[RUN_SAMPLES_PER_USER];      /* their places, the shortest run first */
    int32_t count;
    /* For any job of this name family whose limit no run sample had. A user may have thousands. */
    struct weighing for_new_limits;
    int32_t weighed_name_family;
    bool is_weighed;
    struct pointers job_classes; /* these two are for estimates.c */
    bool has_news;
};

/* The run times that a job may have, with weights that add up to 1. None is above its limit. */
struct prediction {
    struct possibility {
        int64_t run_s;
        double weight;
    } possibilities[RUN_SAMPLES_PER_USER + 1];
    int32_t count;
};

/* Over a prediction's possibilities, each times its weight. To divide by the first gives a mean. */
struct sums {
    double weight;
    double run_s;
    double slowdown_per_s; /* the bounded slowdown that one second of waiting adds */
    double usual_s;        /* no sum: the time within which three fifths of the weight lie */
};

struct predictor *predictor_new(void);
void predictor_free(struct predictor *predictor);

/* They last as long as the predictor. */
struct user_history *predictor_user_history(struct predictor *predictor, const char *user);
/* Returns the user history that changed; NULL for a run sample of a wait alone. */
struct user_history *predictor_learn(struct predictor *predictor,
                                     const struct run_sample *run_sample);
/* For a new predictor. */
void predictor_learn_all(struct predictor *predictor, const struct predictor *from);
/* struct run_sample, with no user: all that it knows of waits. Unref the array. */
GArray *predictor_longest_waits(const struct predictor *predictor);
/* struct run_sample: those that teach a new predictor all that this one knows. Unref the array. */
GArray *predictor_run_samples(const struct predictor *predictor);
/* That two users have had, so that one's backlog cannot move it. Among the jobs that ended in about
 * a year before the latest. */
int64_t predictor_longest_wait_s(const struct predictor *predictor);

struct prediction predict(const struct user_history *user_history, const struct likeness *job);
/* Of that prediction, found without making it. */
struct sums predict_sums(struct user_history *user_history, const struct likeness *job);
/* The time within which `share` of the runs end that outlast `elapsed_s`; 0 if none does. */
int64_t prediction_quantile_s(const struct prediction *prediction, double share, int64_t elapsed_s);

/* Of the completed jobs with this name and size, whatever their limit, since the last such job that
 * ran out of time. */
struct precedent user_history_precedent(const struct user_history *user_history,
                                        const struct likeness *job);
