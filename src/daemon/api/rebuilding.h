/* For a handler whose event builds the engine anew. At a large site that takes several turns. */
#pragma once

#include "daemon/api/request.h"

/* Whether the event may be applied now, with *handover. If not, the handler keeps
 * *handover, which begins as NULL, and goes on with the same event in another turn. */
bool rebuilding_is_ready(struct request *request, struct event event, struct handover **handover);
