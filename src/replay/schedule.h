/* What became of each job in a replay, as rows of the native CSV. */
#pragma once

#include "engine/view.h"
#include "replay/workload.h"

#include <stdio.h>

typedef struct schedule Schedule;

/* Borrows both. Job ids count the workload's records from 1. */
struct schedule *schedule_new(const struct policy *policy, const struct workload *workload);
void schedule_free(struct schedule *schedule);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Schedule, schedule_free)

/* Adds a row for ACTION_END or ACTION_REFUSE. `eligible_s` may be TIME_NONE. */
void schedule_add(struct schedule *schedule, const struct action *action, int64_t eligible_s);
/* Adds a row for a job that was left waiting. */
void schedule_add_pending(struct schedule *schedule, const struct job_view *job);

/* In order of arrival. The caller checks the stream for errors. */
void schedule_write(struct schedule *schedule, FILE *out);
