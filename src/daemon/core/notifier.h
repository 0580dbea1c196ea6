/* What the site's --notify command is told, and when. */
#pragma once

#include "daemon/core/scheduler.h"

struct notifier;

/* NULL where there is no command. Every function here accepts that, and does nothing. */
struct notifier *notifier_new(struct event_base *loop, const char *command, const char *state_dir);
void notifier_free(struct notifier *notifier);

/* At once, so only after the commit. `event` is `start` or `end`. */
void notifier_job(struct notifier *notifier, struct scheduler *scheduler, const char *event,
                  int64_t job_id);

/* Kept until it is flushed, or discarded with a round that failed. */
void notifier_low_balance(struct notifier *notifier, const char *account, struct funds funds);
void notifier_flush(struct notifier *notifier);
void notifier_discard(struct notifier *notifier);
