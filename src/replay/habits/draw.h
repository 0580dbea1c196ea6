/* The first half of generating: which jobs there are. They are drawn as a stratified sample of the
 * model, so that a short workload is as true to it as a long one. */
#pragma once

#include "replay/habits/habits.h"

struct drawn_job {
    const struct user_habits *user;
    const struct routine *routine;
    int64_t runtime_s;
    int64_t submit_s; /* set by arrange.h, like the next */
    int32_t newcomer; /* 0: the user; else the number of someone with the same habits */
    enum job_state state;
};

/* How far some jobs are from their model. */
struct mismatch {
    double load;     /* relative */
    double distance; /* about the largest Kolmogorov-Smirnov distance in size, run time, accuracy */
};

typedef struct urn Urn;

/* Borrows the habits. */
struct urn *urn_new(const struct habits *habits);
void urn_free(struct urn *urn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Urn, urn_free)

/* Returns struct drawn_job, which are `fraction` of the model's jobs and of their work. */
GArray *urn_draw(const struct urn *urn, double fraction, GRand *dice, struct mismatch *mismatch);
