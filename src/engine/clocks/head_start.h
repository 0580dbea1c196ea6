/* Under an overload, a user whose jobs are small would get next to nothing. So a job that is less
 * than its turn's worth leaves the rest of its clock to the next in line. */
#pragma once

#include "engine/queue/state.h"

/* For the starts from this action on, once they are confirmed and before the lines settle. */
void head_start_after_starts(struct engine *engine, guint first_action);
