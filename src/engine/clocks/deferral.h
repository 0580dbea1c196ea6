/* Overdue jobs pass all shares, so a user could live on them by making each one long and wide. A
 * heavy user's new first in line is therefore overdue only when others could have caught up. */
#pragma once

#include "engine/queue/state.h"

/* Settles the lines, and defers their newcomers. Returns as lines_settle(). */
bool deferral_settle_lines(struct engine *engine);
