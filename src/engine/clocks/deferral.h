/* Overdue jobs pass all shares, so a user could live on them by making each one long and wide. The
 * new first in line of one who has had much is therefore overdue only when others could have caught
 * up. */
#pragma once

#include "engine/queue/state.h"

/* Settles the lines, and defers their newcomers. Returns as lines_settle(). */
bool deferral_settle_lines(struct engine *engine);
