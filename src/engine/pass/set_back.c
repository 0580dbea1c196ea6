#include "engine/pass/set_back.h"

#include "engine/lifecycle/lines.h"
#include "engine/pass/backfill_state.h"
#include "engine/pass/blockers.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/queue.h"

/* An account gets the machine through backfill too, so overdue jobs may take only a part of its
 * due. */
#define REPAYMENT_MARGIN 3
/* Others can use no more time than they have work for, and the account's next overdue jobs will set
 * the clocks back again. */
#define MOST_OF_BACKLOG 0.2
/* In multiples of `overdue_after`. Under a lesser backlog an overdue job stays so, or the nodes
 * that have drained for it would fill again. */
#define LASTING_BACKLOG 12

static double usual_cpu_s(struct job_class *job_class, int64_t cpus)
{
    return (double)cpus * estimates_usual_run_s(job_class);
}

/* Of other accounts that are behind, and lack only this job's nodes. Whole seconds add up to the
 * same in any order. */
static double backlog_cpu_s(struct engine *engine, const struct job *job)
{
    double cpu_s = 0;
    for (guint i = 0; i < engine->class_queues.count; i++) {
        const struct class_queue *queue = engine->class_queues.items[i];
        const struct job *first = queue->first;
        if (island_of_job(engine, first) == island_of_job(engine, job) &&
            !g_str_equal(first->job_class->applicant->who.account, job->running->run.account) &&
            backfill_is_behind(engine, first) &&
            blocker_ahead_of(engine, first).kind == BLOCKER_NONE)
            cpu_s += queue->count *
                     usual_cpu_s(first->job_class, first->job_class->fit_group->amounts.cpus);
    }
    return cpu_s;
}

/* What the other accounts must run in order to get their due for this run. */
static double due_cpu_s(struct engine *engine, const struct job *job)
{
    double share =
        fairshare_account_share(engine->fairshare, job->job_class->applicant->share_holder);
    return usual_cpu_s(job->job_class, job->running->allocation.cpus) * (1 - share) /
           MAX(share, 1e-6);
}

static bool set_back_for(struct engine *engine, const struct job *job)
{
    int32_t island = island_of_job(engine, job);
    double cpus = (double)MAX(cluster_island_cpus(engine->planner->cluster, island), 1);
    double backlog_s = backlog_cpu_s(engine, job) / cpus;
    double delay_s =
        MIN(REPAYMENT_MARGIN * due_cpu_s(engine, job) / cpus, MOST_OF_BACKLOG * backlog_s);
    bool is_lasting = backlog_s > LASTING_BACKLOG * (double)engine->estimates->overdue_after_s;
    return lines_set_back(engine, job, (int64_t)MIN(delay_s, YEAR_S), is_lasting);
}

bool set_back_for_starts(struct engine *engine, guint first_action)
{
    if (!engine->lines || engine->policy->account_count == 0)
        return false;
    bool has_reordered = false;
    for (guint i = first_action; i < engine->actions.count; i++) {
        const struct action *action = &engine->actions.items[i];
        const struct job *job = engine_job(engine, action->job_id);
        if (action->kind == ACTION_START && job->started_overdue)
            has_reordered |= set_back_for(engine, job);
    }
    return has_reordered;
}
