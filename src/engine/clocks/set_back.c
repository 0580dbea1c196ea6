#include "engine/clocks/set_back.h"

#include "engine/clocks/machine_time.h"
#include "engine/lifecycle/actions.h"
#include "engine/lifecycle/blockers.h"
#include "engine/lifecycle/lines.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/priority.h"
#include "engine/queue/queue.h"

/* An account gets the machine through backfill too, so overdue jobs may take only a part of its
 * due. */
#define REPAYMENT_MARGIN 1.5
/* Others can use no more time than they have work for, and the account's next overdue jobs will set
 * the clocks back again. */
#define MOST_OF_BACKLOG 0.2
/* In multiples of `overdue_after`. Under a lesser backlog an overdue job stays so, or the nodes
 * that have drained for it would fill again. */
#define LASTING_BACKLOG 6

/* Of other accounts that are behind, and lack only this job's nodes. */
static double backlog_of_others_s(struct engine *engine, const struct job *job,
                                  const struct machine_scale *scale)
{
    double machine_s = 0;
    for (guint i = 0; i < engine->class_queues.count; i++) {
        const struct class_queue *queue = engine->class_queues.items[i];
        const struct job *first = queue->first;
        if (island_of_job(engine, first) == scale->island &&
            !g_str_equal(first->job_class->applicant->who.account, job->running->run.account) &&
            priority_is_behind(engine, first) &&
            blocker_ahead_of(engine, first).kind == BLOCKER_NONE)
            machine_s += queue->count * estimates_usual_run_s(engine, first) *
                         machine_part(scale, &first->job_class->fit_group->amounts);
    }
    return machine_s;
}

/* With the jobs of its account that have backfilled behind it: however small it is, it may have put
 * off a wide job for long enough to let them all in. */
static double work_let_in_s(struct engine *engine, guint action, const struct machine_scale *scale)
{
    const struct job *overdue = engine_job_started_by(engine, action);
    double machine_s = 0;
    for (guint i = action; i < engine->actions.count; i++) {
        const struct job *job = engine_job_started_by(engine, i);
        if (!job || !lines_are_siblings(engine, job, overdue))
            continue;
        if (job != overdue && job->started_overdue)
            break;
        machine_s +=
            estimates_usual_run_s(engine, job) * machine_part(scale, &job->running->run.amounts);
    }
    return machine_s;
}

/* How long the other accounts must run in order to get their due for that work. */
static double due_s(struct engine *engine, const struct job *job, double work_s)
{
    double share =
        fairshare_account_share(engine->fairshare, job->job_class->applicant->share_holder);
    return work_s * (1 - share) / MAX(share, 1e-6);
}

static bool set_back_for(struct engine *engine, guint action)
{
    const struct job *job = engine_job_started_by(engine, action);
    struct machine_scale scale = machine_scale_for(engine, job, &job->running->run.amounts);
    double backlog_s = backlog_of_others_s(engine, job, &scale);
    double delay_s =
        MIN(REPAYMENT_MARGIN * due_s(engine, job, work_let_in_s(engine, action, &scale)),
            MOST_OF_BACKLOG * backlog_s);
    bool is_lasting =
        machine_whole_s(backlog_s) > LASTING_BACKLOG * engine->estimates->overdue_after_s;
    return lines_set_back(engine, job, machine_whole_s(delay_s), is_lasting);
}

bool set_back_for_starts(struct engine *engine, guint first_action)
{
    if (!engine->lines || engine->policy->account_count == 0)
        return false;
    bool has_reordered = false;
    for (guint i = first_action; i < engine->actions.count; i++) {
        const struct job *job = engine_job_started_by(engine, i);
        if (job && job->started_overdue)
            has_reordered |= set_back_for(engine, i);
    }
    return has_reordered;
}
