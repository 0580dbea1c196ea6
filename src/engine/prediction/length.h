/* A job's length, as urgency ranks it: the root of its mean run time over its mean slowdown, in
 * doublings. Decoys could shorten that. So a user's surprise records by how much their work was
 * longer than predicted, and their next jobs pay that back. */
#pragma once

#include "engine/prediction/prediction.h"

struct length {
    double doublings; /* always above 0 */
    double usual_s;
};

struct length length_predicted(struct user_history *user_history, const struct likeness *job,
                               bool is_scout);
/* With what its user has to pay back. */
struct length length_to_rank_by(struct user_history *user_history, const struct likeness *job,
                                bool is_scout);

/* Whether it was longer than any user's runs vary. False if `predicted_length` is 0. */
bool length_is_surprising(const struct run_sample *run_sample, double predicted_length);

/* Fills in the work and the surprise of a run sample that is about to be learnt. They go by work,
 * so that any number of brief decoys neither hides the long runs nor pushes them out. The length is
 * that predicted at its start, as later runs could cover the decoys up; 0 if there was none. */
void length_tally_surprise(const struct user_history *user_history, struct run_sample *run_sample,
                           double predicted_length);
