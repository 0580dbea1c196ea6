#include "engine/clocks/head_start.h"

#include "engine/clocks/machine_time.h"
#include "engine/clocks/overload.h"
#include "engine/fairshare/burden.h"
#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/lines.h"
#include "engine/queue/estimates.h"
#include "engine/queue/priority.h"

/* In multiples of `overdue_after`, from when a job became eligible. Only lasting demand needs a
 * head start, and one for every burst of jobs would lengthen the waits of all. */
#define EARLIEST_CLOCK 3

static void pass_clock_on(struct engine *engine, const struct job *started)
{
    const struct job *follower = lines_follower_of(engine, started);
    if (!follower)
        return;
    int64_t earliest_s =
        follower->progress.eligible_s + EARLIEST_CLOCK * engine->estimates->overdue_after_s;
    if (MAX(earliest_s, estimates_clock_s(started)) >= engine->now_s ||
        priority_burden(engine, follower) >= BURDEN_OF_THE_FAR_BEHIND)
        return;
    int64_t clock_s =
        MAX(earliest_s, estimates_clock_s(started) + machine_round_s(engine, started));
    if (clock_s < engine->now_s && overload_holds_for(engine, follower))
        lines_give_head_start(engine, follower, engine->now_s - clock_s);
}

void head_start_after_starts(struct engine *engine, guint first_action)
{
    for (guint i = first_action; engine->lines && i < engine->actions.count; i++) {
        const struct job *job = engine_job_started_by(engine, i);
        if (job)
            pass_clock_on(engine, job);
    }
}
