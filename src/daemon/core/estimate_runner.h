/* Has start estimates made on a thread, one lot at a time for all who want them. */
#pragma once

#include "engine/explain.h"

/* Starts zeroed. */
struct estimate_runner {
    struct estimation *estimation; /* under way */
    struct thread_task *task;      /* NULL until it has all that it needs of the engine */
    int64_t begun_count;
    int64_t ended_count;
};

/* True once the engine has estimates that are no older than the first of these calls with this
 * `ticket`, which starts as 0. Until then it sees to it that they are being made. */
bool estimate_runner_await(struct estimate_runner *runner, struct engine *engine, int64_t *ticket);
/* In each round with time for readers, before them. */
void estimate_runner_go_on(struct estimate_runner *runner, struct engine *engine);
/* Gives the engine those that are done, if any. Returns whether a round is due for them. */
bool estimate_runner_collect(struct estimate_runner *runner, struct engine *engine);
/* Before the engine goes. */
void estimate_runner_discard(struct estimate_runner *runner);
