/* When each job of a history was last held by something that no policy knows: an operator, a
 * dependency, a rule that has gone. A replay lets it wait until then, under every policy. */
#pragma once

#include "replay/calibration/inference.h"

/* From no hold at all, through the surest signs of one, to the faintest. */
#define HOLD_GRADES 6

typedef struct holds {
    const struct past *past;
    int64_t *until_s[HOLD_GRADES]; /* for each job; never earlier than in the grade before */
    double sum_s[HOLD_GRADES];     /* from the recorded eligibility on */
    double sure_s;                 /* the sum of those that a scheduler by the book cannot cause */
    double likely_s;               /* the sum to try first */
} Holds;

/* With `knows_order`, the past's policy is taken at its word if the record bears it out. */
struct holds holds_find(const struct inference *inference, bool knows_order);
void holds_clear(struct holds *holds);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Holds, holds_clear)

/* Makes each job eligible at the end of its hold. Ever fainter signs are heeded, as far as there
 * are any, until the holds add up to `sum_s`. Returns what they do add up to. */
double holds_apply(const struct holds *holds, double sum_s, struct workload *workload);
/* Gives the jobs back their recorded eligibility. */
void holds_lift(const struct holds *holds, struct workload *workload);
/* Where the policy evicts nobody, holds each evicted job until it was last put back in the queue.
 */
void holds_stand_in_for_evictions(const struct past *past, struct workload *workload);
