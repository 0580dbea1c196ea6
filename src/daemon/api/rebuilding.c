#include "daemon/api/rebuilding.h"

#include "engine/explain.h"

/* An engine with fewer jobs and nodes is built in a few milliseconds. */
#define LEAST_WORTH_A_HANDOVER 2000
#define JOBS_AT_A_TIME 200

static bool advance_for_a_turn(struct handover *handover)
{
    int64_t deadline_us = g_get_monotonic_time() + USER_ALLOWANCE_US;
    while (!handover_advance(handover, JOBS_AT_A_TIME))
        if (g_get_monotonic_time() >= deadline_us)
            return false;
    return true;
}

bool rebuilding_is_ready(struct request *request, struct event event, struct handover **handover)
{
    if (*handover)
        return advance_for_a_turn(*handover);
    if (engine_estimate_size(request->engine) >= LEAST_WORTH_A_HANDOVER)
        *handover = engine_begin_handover(request->engine, &event);
    return !*handover;
}
