/* A job's length, as urgency ranks it: the root of its mean run time over its mean slowdown, in
 * doublings. Decoys could shorten that. So a user's surprise records by how much their work was
 * longer than predicted, and their next jobs pay that back. */
#pragma once

#include "engine/prediction/prediction.h"

double length_to_rank_by(struct user_history *user_history, const struct likeness *job,
                         bool is_scout);

/* Fills in the work and the surprise of a run sample that is about to be learnt. They go by work,
 * so that any number of brief decoys neither hides the long runs nor pushes them out. */
void length_tally_surprise(struct user_history *user_history, struct run_sample *run_sample,
                           bool was_scout);

/* Such a user's jobs are neither scouts nor taken to be brief. */
bool length_has_misled(const struct user_history *user_history);
