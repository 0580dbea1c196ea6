/* Users who react to the replay: a batch that followed the end of earlier ones in the record
 * follows their end in the replay too, after the same think time. See docs/models.md. */
#pragma once

#include "replay/workload.h"

typedef struct feedback Feedback;

/* Serves one replay of `workload`, which must be prepared, and which it borrows. As jobs arrive it
 * rewrites the records, so that they stand in the new order with their new times. */
struct feedback *feedback_new(struct workload *workload);
void feedback_free(struct feedback *feedback);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feedback, feedback_free)

/* TIME_NEVER if every job has arrived or waits for another's end. */
int64_t feedback_next_arrival_s(const struct feedback *feedback);
/* Puts the job that is due first in the workload's next place. */
void feedback_arrive(struct feedback *feedback);
/* The place that the job now in this one had in the record. */
size_t feedback_origin(const struct feedback *feedback, size_t place);
/* The job in this place of the workload is over, however it ended. */
void feedback_note_end(struct feedback *feedback, size_t place, int64_t now_s);
/* For when nothing more can happen: users stop waiting for jobs that will never run. */
void feedback_give_up(struct feedback *feedback, int64_t now_s);
