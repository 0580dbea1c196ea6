/* Why a job waits, when it should start, and what would help. The answers come from the last pass
 * and from copies of the engine that are run forward; the engine itself is left as it is. */
#pragma once

#include "engine/engine.h"

struct explanation {
    enum reason reason; /* as in job_view */
    char *text;         /* sentences, one to a line */
    GArray *blocked_by; /* int64_t ids of the jobs in the way */
};

/* Whoever is to read an explanation. */
struct audience {
    bool (*may_see_funds)(const void *context, const char *account);
    const void *context;
};

/* False if the job is unknown or has ended. Release the answer either way. With no audience it
 * keeps nothing back. */
bool engine_explain(struct engine *engine, int64_t job_id, const struct audience *audience,
                    struct explanation *explanation);
void explanation_release(struct explanation *explanation);

/* Changes to a waiting job that were each tried on a copy and let it start now, or sooner; the
 * soonest first. An array of sentences that owns them; often empty. */
GPtrArray *engine_advise(struct engine *engine, int64_t job_id);

/* When the job starts if nothing new arrives and every job uses its whole estimate, or its likely
 * time where the policy uses predictions. Beyond a bounded look ahead it is rough, and only
 * eligible jobs have one. TIME_NONE if the job never starts, or there is no telling. One start
 * estimate serves all jobs, and is kept until an event changes the queue. */
int64_t engine_estimated_start_s(struct engine *engine, int64_t job_id);

/* How many jobs and nodes an estimate has to look at. */
int64_t engine_estimate_size(const struct engine *engine);

/* The estimate and the advice for a job that would be submitted now. */
struct prospect {
    int64_t start_s;
    GPtrArray *advice; /* unref it */
};

/* For a request that engine_quote accepts. */
struct prospect engine_prospect(struct engine *engine, const struct job_request *request);
