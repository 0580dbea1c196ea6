/* Why a job waits, when it should start, and what would help. The answers come from the last pass
 * and from copies of the engine that are run forward; the engine itself is left as it is. */
#pragma once

#include "engine/engine.h"
#include "model/job_size.h"

struct explanation {
    enum reason reason; /* as in job_view */
    char *text;         /* sentences, one to a line */
    GArray *blocked_by; /* int64_t ids of the jobs in the way */
};

/* Whoever is to read an explanation. */
struct asker {
    bool (*may_see_funds)(const void *context, const char *account);
    const void *context;
};

/* False if the job is unknown or has ended. Release the answer either way. With no asker it
 * keeps nothing back. */
bool engine_explain(struct engine *engine, int64_t job_id, const struct asker *asker,
                    struct explanation *explanation);
void explanation_release(struct explanation *explanation);

/* Changes to a waiting job that were each tried on a copy and let it start now, or sooner; the
 * soonest first. An array of sentences that owns them; often empty. */
GPtrArray *engine_advise(struct engine *engine, int64_t job_id);

/* When the job starts if nothing new arrives and every job takes its likely time. Beyond a bounded
 * look ahead it is rough, and only eligible jobs have one. TIME_NONE if the job never starts, or
 * there is no telling. One start estimate serves all jobs, and is kept until an event changes the
 * queue. */
int64_t engine_estimated_start_s(struct engine *engine, int64_t job_id);

/* When a waiting job could start if all that is in its way ended at once. */
int64_t engine_soonest_start_s(struct engine *engine, int64_t job_id);

/* How many jobs and nodes an estimate has to look at. */
int64_t engine_estimate_size(const struct engine *engine);

/* The estimate and the advice for a job that would be submitted now. */
struct prospect {
    int64_t start_s;
    GPtrArray *advice; /* unref it */
    int64_t soonest_s;
};

struct new_job {
    struct job_request request; /* one that engine_quote accepts */
    struct job_size size;
    int32_t array_tasks; /* the prospect is the first one's */
};

struct prospect engine_prospect(struct engine *engine, const struct new_job *job);

/* For a caller that must not be held up, the rest of this file has the same in steps. Those that
 * end in `_run` take nearly all the time. They work on a copy, so any thread may call them while
 * the engine goes on. */

struct estimation;

struct estimation *estimation_begin(struct engine *engine);
/* Straight after that: a deep queue is then sorted in the run, and not when it is listed. */
void estimation_add_rough_starts(struct estimation *estimation, struct engine *engine);
/* Frees one that has not been run. */
void estimation_abandon(struct estimation *estimation);
void estimation_run(void *data);
/* Frees it. Its estimates become the engine's, unless that is NULL. */
void estimation_end(struct estimation *estimation, struct engine *engine);

bool engine_has_estimates(const struct engine *engine);
bool engine_estimates_are_current(const struct engine *engine);
/* While this is set, those that it has serve even if they are not current. */
void engine_keep_estimates(struct engine *engine, bool keeps);

struct adviser;

struct adviser *adviser_of_job(struct engine *engine, int64_t job_id, struct job_size size);
struct adviser *adviser_of_new_job(struct engine *engine, const struct new_job *job);
/* True if adviser_run is needed, after which this is called again. */
bool adviser_prepare(struct adviser *adviser, struct engine *engine);
void adviser_run(void *data);
struct prospect adviser_take_prospect(struct adviser *adviser);
void adviser_free(void *data);
