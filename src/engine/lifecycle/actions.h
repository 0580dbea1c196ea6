/* The actions of the present step. */
#pragma once

#include "engine/queue/state.h"

/* Adds one, about the job if that is not NULL. The pointer is good until the next is added. */
struct action *engine_act(struct engine *engine, enum action_kind kind, const struct job *job);

/* A replay stores nothing, so it need not hear of this. */
static inline void engine_act_remember(struct engine *engine, const struct job *job)
{
    if (engine->policy->live)
        engine_act(engine, ACTION_REMEMBER, job);
}

/* NULL unless the action at this index is a start. */
static inline const struct job *engine_job_started_by(const struct engine *engine, guint action)
{
    const struct action *start = &engine->actions.items[action];
    return start->kind == ACTION_START ? engine_job(engine, start->job_id) : NULL;
}
