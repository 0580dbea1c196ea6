/* Overdue jobs pass all shares, so an account with many users could live on them. Each that starts
 * therefore sets back the clocks of its account's other lines, while others need the nodes. */
#pragma once

#include "engine/queue/state.h"

/* For the starts from this action on, once they are confirmed and the lines have settled.
 * Returns whether some job is overdue no longer. */
bool set_back_for_starts(struct engine *engine, guint first_action);
