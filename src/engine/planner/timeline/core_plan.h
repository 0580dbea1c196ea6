/* The cores that a stock has free, over time. Like jobs book one after another, most of them for
 * the same span as the last, and are given back in the same way. So what is added to one span is
 * summed up, and enters the profile only when something else is asked. */
#pragma once

#include "engine/planner/timeline/profile.h"

struct core_plan {
    struct profile free; /* but for `pending_cores` */
    int64_t from_s;      /* the span that was last added to */
    int64_t until_s;
    int32_t pending_cores;
    bool knows_least;
    int32_t least_cores; /* that `free` has in that span */
};

struct core_plan core_plan_new(int32_t cores);
void core_plan_release(struct core_plan *plan);

/* Frees so many over [from_s, until_s), or takes them if the count is negative. */
void core_plan_add(struct core_plan *plan, int64_t from_s, int64_t until_s, int32_t cores);
/* The first start, from `from_s` on, with so many free for `duration_s`; or TIME_NEVER. */
int64_t core_plan_first_fit_s(struct core_plan *plan, int64_t from_s, int64_t duration_s,
                              int32_t cores);
/* From when on nothing changes. */
int64_t core_plan_last_step_s(struct core_plan *plan);
