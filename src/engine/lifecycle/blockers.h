/* Rule 1 of a pass: the limits, throttles and funds that make it pass a job over. */
#pragma once

#include "engine/queue/state.h"

/* What blocks a start with this allocation now; a soft limit only if nothing else does. */
struct blocker blocker_for(const struct engine *engine, const struct job *job,
                           const struct amounts *amounts, const struct placement *placement);
/* The same before placement. */
struct blocker blocker_ahead_of(const struct engine *engine, const struct job *job);

/* Whether funds would block it, if no limit did. */
bool blocker_lacks_funds(const struct engine *engine, const struct job *job);

/* What blocks a start on these nodes. */
struct blocker blocker_on(const struct engine *engine, const struct job *job,
                          const struct allocation *allocation);

/* Keeps what a turn has found, so that the job's owner can be told. */
void blocker_note(const struct engine *engine, const struct job *job,
                  const struct blocker *blocker);
/* If the blocker is a cap on a resource, adds the nodes that have it. Returns whether any were new.
 */
bool blocker_bar_nodes(const struct engine *engine, const struct blocker *blocker,
                       struct bitset *barred);
