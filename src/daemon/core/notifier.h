/* What the site's --notify command is told, and when.
 *
 * A notice is stored in the transaction of its event, and removed only after a call has succeeded.
 * Each user and each account has a queue. The queues take turns, with one call each at a time. */
#pragma once

#include "daemon/core/scheduler.h"

struct notifier;

/* NULL where there is no command. Every function here accepts that, and does nothing. */
struct notifier *notifier_new(struct scheduler *scheduler, struct event_base *loop,
                              const char *command);
void notifier_free(struct notifier *notifier);

/* These three need a transaction. A flush stores the notices of the round's effects, and what has
 * come of the calls. */
void notifier_low_balance(struct notifier *notifier, const char *account, struct funds funds);
void notifier_idle_gpus(struct notifier *notifier, const char *user, const json_t *job);
void notifier_flush(struct notifier *notifier);
void notifier_committed(struct notifier *notifier);

/* Makes the calls whose turn it is. Only outside a transaction, and after the round's launches. */
void notifier_deliver(struct notifier *notifier);
/* When it needs a round, or TIME_NEVER. */
int64_t notifier_next_due_s(const struct notifier *notifier);
/* Why its last call failed, or NULL. */
const char *notifier_failure(const struct notifier *notifier);

/* Whether this machine had a sendmail at the start. Only then may a message be given. */
bool notifier_can_mail(const struct notifier *notifier);
void notifier_mail(struct notifier *notifier, const char *user, const char *message);
/* For when the scheduler's time has gone back, and the stored notices' with it. */
void notifier_move_back(struct notifier *notifier, int64_t by_s);

/* Before an ended job is requeued, as the notice of its end is otherwise read from the job. */
struct stored_job;
void notifier_keep_end(struct notifier *notifier, const struct stored_job *job);
