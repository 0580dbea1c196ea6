/* How many of a pool's CPUs were in use, or known to be closed, over time. */
#pragma once

#include "replay/calibration/past.h"

struct use_step {
    int64_t from_s;
    int64_t cpus;
    bool has_start;
};

/* Steps from `first` up to `end`, none of which has more than `level` in use. */
struct lull {
    uint32_t first;
    uint32_t end;
    int64_t level;
};

typedef struct use_curve {
    struct use_step *steps; /* the first is from TIME_NONE, and one more from TIME_NEVER follows */
    uint32_t count;
    int64_t *peaks; /* a binary tree of the steps' most CPUs, from 1 */
    uint32_t leaves;
} UseCurve;

struct use_curve use_curve_of(const struct past *past, uint32_t pool);
void use_curve_clear(struct use_curve *curve);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(UseCurve, use_curve_clear)

uint32_t use_curve_step_at(const struct use_curve *curve, int64_t time_s);
int64_t use_curve_peak(const struct use_curve *curve, uint32_t first, uint32_t end);
/* The longest around this step in which at most `cpus` were in use. The step must be such. */
struct lull use_curve_lull(const struct use_curve *curve, uint32_t step, int64_t cpus);
