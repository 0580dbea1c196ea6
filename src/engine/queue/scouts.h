/* While a job class has a flood of eligible jobs and no like job runs, its first job is a scout,
 * whose run will tell whether they are all brief. Like jobs are those of one user that get the same
 * prediction. Runs are counted by that, as a job that was seen running has a class of its own. */
#pragma once

#include "engine/prediction/prediction.h"
#include "engine/queue/job_class.h"

struct scouts;

/* So many eligible jobs are a flood. */
struct scouts *scouts_new(int32_t scout_from);
void scouts_free(struct scouts *scouts);

/* Each counts a job in (+1) or out (-1), and returns whether its user's scouts may have changed. */
bool scouts_count_eligible(struct scouts *scouts, struct job_class *job_class,
                           const struct likeness *job, int sign);
bool scouts_count_running(struct scouts *scouts, const struct user_history *user_history,
                          const struct likeness *job, int sign);

/* For a job class with a flood. */
bool scout_is_needed(const struct scouts *scouts, const struct job_class *job_class,
                     const struct likeness *job);
