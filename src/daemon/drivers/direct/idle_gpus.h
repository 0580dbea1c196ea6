/* Finds GPUs that runs hold and do not use, and tells their owners. Cards are read on a thread, as
 * the vendor's library can take seconds. What has been seen does not outlast the scheduler. */
#pragma once

#include "daemon/core/scheduler.h"
#include "daemon/drivers/direct/launcher.h"

struct idle_gpus;

struct idle_gpus *idle_gpus_new(struct scheduler *scheduler, struct launcher *launcher,
                                struct event_base *loop);
/* Accepts NULL. */
void idle_gpus_free(struct idle_gpus *idle_gpus);

/* Until the run has ended, or is found to have no GPU. */
void idle_gpus_watch(struct idle_gpus *idle_gpus, struct run_id run);
/* In a round's transaction. */
void idle_gpus_poll(struct idle_gpus *idle_gpus);
/* When it needs a round, or TIME_NEVER. */
int64_t idle_gpus_due_s(const struct idle_gpus *idle_gpus);

/* Gives the job `idle_gpus` and `idle_gpus_since`, if any of its cards has long been idle. */
void idle_gpus_describe(const struct idle_gpus *idle_gpus, struct run_id run, json_t *job);
/* A sentence on one such run of the user's, or NULL. Free with g_free. */
char *idle_gpus_of_user(const struct idle_gpus *idle_gpus, const char *user);
