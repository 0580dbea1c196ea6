/* Jobs that wait for other jobs, and the arrays that can be waited for as a whole. */
#pragma once

#include "engine/queue/state.h"

#define ALL_DEPENDENCIES (-1)

/* One dependency term of one job. */
struct waiter {
    int64_t job_id;
    int32_t term;
};

enum outlook {
    OUTLOOK_OPEN,
    OUTLOOK_MET,
    OUTLOOK_LOST,
};

/* A job may depend only on known jobs that came before it, which rules out cycles. */
bool dependencies_check(const struct engine *engine, int64_t job_id,
                        const struct job_request *request, struct refusal *refusal);

/* A job joins its array for life. Its name and terms are linked anew whenever they change. */
void dependencies_join_array(struct engine *engine, struct job *job, int64_t array_id,
                             int64_t last_start_s);
/* Undoes that, for a task that has not started. */
void dependencies_leave_array(struct engine *engine, struct job *job);
void dependencies_link(struct engine *engine, struct job *job);
void dependencies_unlink(struct engine *engine, struct job *job);

/* These put the jobs that wait for this one in engine->reviews. */
void dependencies_note_start(struct engine *engine, struct job *job, bool is_first);
void dependencies_note_end(struct engine *engine, struct job *job, enum job_state state);

/* `changed_term` is the one term that may have changed since the last look, or ALL_DEPENDENCIES. */
enum outlook dependencies_outlook(struct engine *engine, struct job *job, int32_t changed_term);
/* `due_s` is set where only a delay is left. */
enum outlook term_outlook(const struct engine *engine, const struct job *job, int32_t term,
                          int64_t *due_s);
/* The first job with this job's user and name. */
const struct job *first_namesake(const struct job *job);

/* Writes what has become of arrays into the requests that wait for them. */
void dependencies_record_past(struct engine *engine);
void job_array_free(void *array);
/* When the delay ran out that has met them. TIME_NONE if none did, and TIME_NEVER if they are
 * unmet. */
int64_t dependencies_due_s(const struct engine *engine, const struct job *job);
