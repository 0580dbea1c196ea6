#include "engine/clocks/deferral.h"

#include "engine/admission/billing.h"
#include "engine/clocks/machine_time.h"
#include "engine/clocks/overload.h"
#include "engine/fairshare/burden.h"
#include "engine/fairshare/competitors.h"
#include "engine/lifecycle/blockers.h"
#include "engine/lifecycle/lines.h"
#include "engine/lifecycle/runs.h"
#include "engine/queue/estimates.h"
#include "engine/queue/fit_group.h"
#include "engine/queue/priority.h"
#include "engine/queue/queue.h"

/* A competitor's waiting work counts by so many times the user's excess: a tenth of it for a user
 * with 13% of the usage, and all of it at 43%. More would break the bound on real traces. */
#define BACKLOG_PER_EXCESS 3
/* Small jobs cannot take much of the machine by being overdue, whoever has them. */
#define MOST_PER_OWN_WORK 4
/* In parts of `overdue_after`. A few waiting jobs are no reason to put anybody off. */
#define LEAST_OWED 0.25

/* The least part of the waiting work that counts against a user who is far ahead in an overload, if
 * that work takes so many times the longest `overdue_after`. A shorter one soon passes by itself.
 */
#define BACKLOG_IN_OVERLOAD 0.5
#define LONG_BACKLOG 6

struct work {
    double machine_s;
    double usage;
};

static int32_t holder_of(const struct job *job)
{
    return job->job_class->applicant->share_holder;
}

static double usage_rate_of(const struct engine *engine, const struct job_class *job_class)
{
    const struct applicant *applicant = job_class->applicant;
    const struct amounts *amounts = &job_class->fit_group->amounts;
    return amounts->billing * applicant->qos->usage_factor *
           billing_gpu_weight(engine->planner->cluster, applicant->partition,
                              job_class_holding(job_class));
}

/* Sums what waits for the job's island, by competitor. Returns the time of it all. */
static double gather_backlogs(struct engine *engine, const struct job *job,
                              const struct machine_scale *scale, GHashTable *backlogs)
{
    double machine_s = 0;
    for (guint i = 0; i < engine->class_queues.count; i++) {
        const struct class_queue *queue = engine->class_queues.items[i];
        const struct job_class *job_class = queue->first->job_class;
        int32_t competitor =
            competitor_of(engine->fairshare, holder_of(job), holder_of(queue->first));
        if (competitor == NO_COMPETITOR || island_of_job(engine, queue->first) != scale->island ||
            blocker_ahead_of(engine, queue->first).kind != BLOCKER_NONE)
            continue;
        struct work *backlog = g_hash_table_lookup(backlogs, GINT_TO_POINTER(competitor));
        if (!backlog)
            g_hash_table_insert(backlogs, GINT_TO_POINTER(competitor),
                                backlog = g_new0(struct work, 1));
        const struct amounts *amounts = &job_class->fit_group->amounts;
        double run_s = queue->count * estimates_usual_run_s(engine, queue->first);
        backlog->machine_s += run_s * machine_part(scale, amounts);
        backlog->usage += run_s * usage_rate_of(engine, job_class);
        machine_s += run_s * machine_part(scale, amounts);
    }
    return machine_s;
}

/* What is likely to be left of the runs that its owner has on the island. */
static struct work work_under_way(struct engine *engine, const struct job *job,
                                  const struct machine_scale *scale)
{
    struct work work = {0};
    const char *user = job->job_class->applicant->who.user;
    const struct job_class *last_class = NULL; /* a flood is predicted once */
    double usual_s = 0;
    for (guint i = 0; i < engine->running.count; i++) {
        const struct job *own = engine->running.items[i];
        const struct applicant *applicant = own->job_class->applicant;
        if (!g_str_equal(applicant->who.user, user) || !applicant->partition ||
            island_of_job(engine, own) != scale->island)
            continue;
        const struct run *run = &own->running->run;
        if (own->job_class != last_class)
            usual_s = estimates_usual_run_s(engine, own);
        last_class = own->job_class;
        double left_s = MAX(usual_s - (double)run_elapsed_s(run, engine->now_s), 0);
        work.machine_s += left_s * machine_part(scale, &run->amounts);
        work.usage += left_s * run_usage_rate(run);
    }
    return work;
}

static double owed_to_competitors_s(struct engine *engine, const struct job *job,
                                    GHashTable *backlogs, double part_of_backlog,
                                    double usage_to_come)
{
    double owed_s = 0;
    GHashTableIter competitors;
    g_hash_table_iter_init(&competitors, backlogs);
    for (void *competitor = NULL, *data = NULL;
         g_hash_table_iter_next(&competitors, &competitor, &data);) {
        const struct work *backlog = data;
        double owed = competitor_is_owed(engine->fairshare, GPOINTER_TO_INT(competitor),
                                         holder_of(job), usage_to_come, engine->now_s);
        if (owed > 0)
            owed_s += backlog->machine_s * MIN(part_of_backlog, owed / backlog->usage);
    }
    return owed_s;
}

/* Against a full machine, as the first user of an idle one has had all the usage and little. */
static double excess_of_owner(struct engine *engine, const struct job *job, double machine_part)
{
    double full_rate = machine_part > 0 ? usage_rate_of(engine, job->job_class) / machine_part : 0;
    return holder_part_of_all_usage(engine->fairshare, holder_of(job), full_rate, engine->now_s) -
           HEAVY_PART;
}

/* An account that is ahead has its clocks set back, so this goes by the user alone. One that is
 * behind needs all its overdue jobs. */
static bool is_far_ahead_in_overload(struct engine *engine, const struct job *job)
{
    return fairshare_own_burden(engine->fairshare, holder_of(job), engine->now_s) >
               BURDEN_OF_THE_FAR_AHEAD &&
           !priority_is_behind(engine, job) && overload_holds_for(engine, job);
}

/* How long the job may fairly wait: for its owner's runs, and then for those who are owed. */
static double fair_wait_s(struct engine *engine, const struct job *job)
{
    bool is_far_ahead = is_far_ahead_in_overload(engine, job);
    if (!is_far_ahead && !lines_owner_is_heavy(engine, job))
        return 0;
    const struct amounts *amounts = &job->job_class->fit_group->amounts;
    struct machine_scale scale = machine_scale_for(engine, job, amounts);
    double part = machine_part(&scale, amounts);
    double strength = BACKLOG_PER_EXCESS * excess_of_owner(engine, job, part);
    if (strength <= 0 && !is_far_ahead)
        return 0;
    g_autoptr(GHashTable) backlogs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    double backlog_s = gather_backlogs(engine, job, &scale, backlogs);
    double most_per_own_work = MOST_PER_OWN_WORK;
    if (is_far_ahead &&
        machine_whole_s(backlog_s) > LONG_BACKLOG * engine->policy->priority.overdue.max_s) {
        strength = MAX(strength, BACKLOG_IN_OVERLOAD);
        most_per_own_work = MAX(most_per_own_work, lines_count_beside(engine, job));
    }
    int64_t least_s = (int64_t)(LEAST_OWED * (double)engine->estimates->overdue_after_s);
    if (machine_whole_s(strength * backlog_s) <= least_s)
        return 0;
    struct work own = work_under_way(engine, job, &scale);
    double owed_s = MIN(owed_to_competitors_s(engine, job, backlogs, strength, own.usage),
                        most_per_own_work * (own.machine_s + machine_work_s(engine, &scale, job)));
    return machine_whole_s(owed_s) > least_s ? owed_s + MIN(strength, 1) * own.machine_s : 0;
}

/* How many more such jobs the owner's other lines bring in one turn, by their work. */
static double turns_of_other_lines(struct engine *engine, const struct job *job,
                                   const struct machine_scale *scale)
{
    double own_s = machine_work_s(engine, scale, job);
    double turns = 0;
    for (const struct job *first = NULL;
         own_s > 0 && (first = lines_next_of_owner(engine, job, first));)
        if (first != job && island_of_job(engine, first) == scale->island &&
            blocker_ahead_of(engine, first).kind == BLOCKER_NONE)
            turns += MIN(machine_work_s(engine, scale, first) / own_s, 1);
    return turns;
}

/* Each line brings an overdue job in its turn, so a user who is ahead must get no more of them by
 * spreading jobs over partitions and QOS. */
static int64_t wait_for_other_lines_s(struct engine *engine, const struct job *job, int64_t turn_s)
{
    if (!lines_owner_has_several(engine, job) ||
        fairshare_own_burden(engine->fairshare, holder_of(job), engine->now_s) <=
            BURDEN_OF_THE_AHEAD)
        return 0;
    struct machine_scale scale =
        machine_scale_for(engine, job, &job->job_class->fit_group->amounts);
    double turns = turns_of_other_lines(engine, job, &scale);
    if (turns == 0)
        return 0;
    g_autoptr(GHashTable) backlogs = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return machine_whole_s(
        MIN(turns * (double)MAX(turn_s, machine_round_s(engine, job)),
            BACKLOG_IN_OVERLOAD * gather_backlogs(engine, job, &scale, backlogs)));
}

static void defer(struct engine *engine, struct job *job)
{
    int64_t after_s = engine->estimates->overdue_after_s;
    int64_t fair_s = machine_whole_s(fair_wait_s(engine, job));
    int64_t wait_s = MAX(fair_s, after_s);
    wait_s += wait_for_other_lines_s(engine, job, wait_s);
    if (wait_s > after_s)
        lines_defer(engine, job, wait_s - after_s);
}

bool deferral_settle_lines(struct engine *engine)
{
    if (!engine->lines)
        return false;
    bool has_reordered = lines_settle(engine);
    const struct pointers *newcomers = lines_newcomers(engine);
    for (guint i = 0; i < newcomers->count; i++)
        defer(engine, newcomers->items[i]);
    return has_reordered;
}
