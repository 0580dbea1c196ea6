/* An island is overloaded where overdue jobs alone would fill it. Users then take turns job by job,
 * so their shares would go by the sizes of their jobs. */
#pragma once

#include "engine/queue/state.h"

/* Whether the job's island is. */
bool overload_holds_for(struct engine *engine, const struct job *job);
