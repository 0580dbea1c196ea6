#include "daemon/api/rebuilding.h"

#include "engine/explain.h"

/* Each takes about a microsecond. */
#define JOBS_A_TURN 10000

bool rebuilding_is_ready(struct request *request, struct event event, struct handover **handover)
{
    if (*handover)
        return handover_advance(*handover, JOBS_A_TURN);
    if (engine_estimate_size(request->engine) > JOBS_A_TURN)
        *handover = engine_begin_handover(request->engine, &event);
    return !*handover;
}
