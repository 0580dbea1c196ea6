#include "engine/clocks/head_start.h"

#include "engine/clocks/machine_time.h"
#include "engine/fairshare/burden.h"
#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/lines.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"

/* In multiples of `overdue_after`, from when a job became eligible. Only lasting demand needs a
 * head start, and one for every burst of jobs would lengthen the waits of all. */
#define EARLIEST_CLOCK 3

/* So many lines must fill the machine, at least. With fewer, their owners are heavy and deferred.
 */
#define FEWEST_FILLING 4

static bool is_far_behind(struct engine *engine, const struct job *job)
{
    int32_t holder = job->job_class->applicant->share_holder;
    return fairshare_whole_burden(engine->fairshare, holder, engine->now_s) <
           BURDEN_OF_THE_FAR_BEHIND;
}

/* Whether the first jobs of those who are not far behind take all the time in which their next ones
 * become overdue. */
static bool is_filled_by_overdue_jobs(struct engine *engine, const struct job *started)
{
    struct machine_scale scale = machine_scale_for(engine, started, &started->running->run.amounts);
    int64_t after_s = engine->estimates->overdue_after_s;
    double machine_s = 0;
    for (guint i = 0; i < lines_count(engine) && machine_whole_s(machine_s) < after_s; i++) {
        const struct job *first = lines_first_at(engine, i);
        if (!first || island_of_job(engine, first) != scale.island || is_far_behind(engine, first))
            continue;
        double part = machine_part(&scale, &first->job_class->fit_group->amounts);
        machine_s +=
            MIN(part * estimates_usual_run_s(engine, first), (double)after_s / FEWEST_FILLING);
    }
    return machine_whole_s(machine_s) >= after_s;
}

static void pass_clock_on(struct engine *engine, const struct job *started)
{
    const struct job *follower = lines_follower_of(engine, started);
    if (!follower)
        return;
    int64_t earliest_s =
        follower->progress.eligible_s + EARLIEST_CLOCK * engine->estimates->overdue_after_s;
    if (MAX(earliest_s, estimates_clock_s(started)) >= engine->now_s ||
        !is_far_behind(engine, follower))
        return;
    int64_t clock_s =
        MAX(earliest_s, estimates_clock_s(started) + machine_round_s(engine, started));
    if (clock_s < engine->now_s && is_filled_by_overdue_jobs(engine, started))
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
