/* A job's life outside its runs: arrival, eligibility, changes and its end. */
#pragma once

#include "engine/queue/state.h"

/* Admission, and the tests that depend on the moment. Returns as job_class_admit. */
struct job_class *jobs_accept_request(struct engine *engine, int64_t job_id,
                                      const struct job_request *request, struct refusal *refusal);
bool jobs_submit(struct engine *engine, const struct event *event, GError **error);
/* Takes the job whatever the policy says: as running if event->run is set, else admitted or
 * inadmissible. */
bool jobs_restore(struct engine *engine, const struct event *event, GError **error);
bool jobs_update(struct engine *engine, struct job *job, const struct job_request *request,
                 GError **error);
/* Leaves a waiting job with this request, unchecked, and with no job class. */
void jobs_replace_request(struct engine *engine, struct job *job,
                          const struct job_request *request);
void jobs_hold(struct engine *engine, struct job *job, bool held);

/* For a job whose run is over: it is admitted anew, under the policy of the day. */
void jobs_wait_again(struct engine *engine, struct job *job);
/* Ends a job that is not running, with its own ACTION_END. */
void jobs_cancel_waiting(struct engine *engine, struct job *job, enum reason reason,
                         const char *detail);
/* Tells its dependants, and forgets a job that holds nothing any more. */
void jobs_forget(struct engine *engine, struct job *job, enum job_state state);

/* Moves the clock on, making jobs eligible as their times come. */
void jobs_advance(struct engine *engine, int64_t time_s);
/* Looks again at the jobs in engine->reviews. Returns whether there were any. */
bool jobs_review(struct engine *engine);

/* Frees a job, with no word to anything else. */
void job_free(struct engine *engine, struct job *job);
/* As if it had never come. For a job that has not run, and that no other waits for. */
void jobs_withdraw(struct engine *engine, struct job *job);
