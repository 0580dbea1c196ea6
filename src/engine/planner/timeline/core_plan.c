#include "engine/planner/timeline/core_plan.h"

struct core_plan core_plan_new(int32_t cores)
{
    return (struct core_plan){profile_new((struct resources){cores})};
}

void core_plan_release(struct core_plan *plan)
{
    profile_release(&plan->free);
}

static void enter_pending(struct core_plan *plan)
{
    if (plan->pending_cores == 0)
        return;
    profile_add(&plan->free, plan->from_s, plan->until_s, &(struct resources){plan->pending_cores},
                +1);
    plan->least_cores += plan->pending_cores;
    plan->pending_cores = 0;
}

void core_plan_add(struct core_plan *plan, int64_t from_s, int64_t until_s, int32_t cores)
{
    if (from_s != plan->from_s || until_s != plan->until_s) {
        enter_pending(plan);
        plan->from_s = from_s;
        plan->until_s = until_s;
        plan->knows_least = false;
    }
    plan->pending_cores += cores;
}

static int32_t least_in_last_span(struct core_plan *plan)
{
    int64_t unused_s = 0;
    if (!plan->knows_least)
        plan->least_cores =
            profile_least(&plan->free, plan->from_s, plan->until_s - plan->from_s, &unused_s).cores;
    plan->knows_least = true;
    return plan->least_cores + plan->pending_cores;
}

int64_t core_plan_first_fit_s(struct core_plan *plan, int64_t from_s, int64_t duration_s,
                              int32_t cores)
{
    if (from_s == plan->from_s && from_s + duration_s == plan->until_s &&
        least_in_last_span(plan) >= cores)
        return from_s;
    enter_pending(plan);
    return profile_first_fit_s(&plan->free, from_s, duration_s, &(struct need){cores});
}

int64_t core_plan_last_step_s(struct core_plan *plan)
{
    enter_pending(plan);
    return plan->free.steps[plan->free.count - 1].from_s;
}
