/* Each user's line of eligible jobs, and who has been sent to the back. */
#include "rules.h"

#include <string.h>

bool has_lines(const struct auditor *auditor)
{
    const struct priority_rules *rules = &auditor->world->policy->priority;
    return rules->overdue.only_first_in_line && rules->weights[FACTOR_URGENCY] != 0;
}

double place_of(const struct auditor *auditor, const struct job *job)
{
    return auditor->opinions[job->id].place ? auditor->opinions[job->id].place : job->id;
}

void send_to_back(struct auditor *auditor, const struct job *job)
{
    foreach_job (other, auditor->world)
        if (other->phase != UNSEEN && other->phase != REFUSED)
            auditor->last_place = MAX(auditor->last_place, other->id);
    auditor->opinions[job->id].place = auditor->last_place += 1e-3;
    auditor->opinions[job->id].has_gone_back = true;
    auditor->world->jobs[job->id].waiting_since_s = auditor->world->now_s;
}

static bool is_in_line_of(const struct auditor *auditor, const struct job *job,
                          const struct job *other, struct line_terms line)
{
    return strcmp(job->request->user, other->request->user) == 0 &&
           terms_of(auditor, job)->partition == line.partition &&
           terms_of(auditor, job)->qos == line.qos;
}

static struct line_terms line_terms_of(const struct auditor *auditor, const struct job *job)
{
    return (struct line_terms){terms_of(auditor, job)->partition, terms_of(auditor, job)->qos};
}

/* Whether the other was first in the job's line when the lines were last followed. */
static bool was_first_in_line_of(const struct auditor *auditor, const struct job *job,
                                 const struct job *other)
{
    const struct opinion *opinion = &auditor->opinions[other->id];
    return opinion->is_first_in_line && is_in_line_of(auditor, job, other, opinion->line);
}

static bool is_oldest(const struct auditor *auditor, const struct job *job)
{
    int64_t own_s = eligible_s(auditor, job);
    foreach_job (other, auditor->world) {
        int64_t other_s = eligible_s(auditor, other);
        if (other_s < TIME_NEVER && own_s < TIME_NEVER &&
            is_in_line_of(auditor, job, other, line_terms_of(auditor, other)) &&
            (other_s < own_s ||
             (other_s == own_s && place_of(auditor, other) < place_of(auditor, job))))
            return false;
    }
    return own_s <= auditor->world->now_s;
}

/* The one that was first before it, if that has left the line or gone to the back. */
static const struct job *moved_up_after(const struct auditor *auditor, const struct job *job)
{
    foreach_job (other, auditor->world)
        if (other != job && was_first_in_line_of(auditor, job, other) &&
            (eligible_s(auditor, other) > auditor->world->now_s ||
             !was_first_in_line_of(auditor, other, other) ||
             auditor->opinions[other->id].has_gone_back))
            return other;
    return NULL;
}

/* The present, but for a head start, whose size is taken on trust within its bounds. */
static int64_t clock_after_s(const struct auditor *auditor, const struct job *job,
                             const struct job *former)
{
    int64_t now_s = auditor->world->now_s;
    if (former->phase != RUNNING || former->run.start_s != now_s)
        return now_s;
    int64_t earliest_s = MAX(auditor->opinions[former->id].clock_s,
                             eligible_s(auditor, job) + 3 * overdue_after_s(auditor));
    int64_t clock_s = MIN(MAX(peek_clock_s(auditor->world->engine, job->id), earliest_s), now_s);
    saw(auditor, SAW_HEAD_START, clock_s < now_s);
    return clock_s;
}

static bool shares_account_with(const struct auditor *auditor, const struct job *job, job_set jobs)
{
    foreach_job (other, auditor->world)
        if (jobs & JOB_BIT(other) && !strcmp(other->run.account, terms_of(auditor, job)->account))
            return auditor->world->policy->account_count > 0;
    return false;
}

/* Whether another first in line of its account has been set back to just this time. */
static bool is_clock_of_sibling(const struct auditor *auditor, const struct job *job,
                                int64_t clock_s)
{
    foreach_job (other, auditor->world)
        if (other != job && other->phase == WAITING &&
            auditor->opinions[other->id].clock_s == clock_s &&
            !g_strcmp0(terms_of(auditor, other)->account, terms_of(auditor, job)->account))
            return clock_s > auditor->world->now_s;
    return false;
}

/* Only another user or account can be owed anything. */
static bool has_competitor(const struct auditor *auditor, const struct job *job)
{
    foreach_job (other, auditor->world)
        if (eligible_s(auditor, other) <= auditor->world->now_s &&
            (strcmp(other->request->user, job->request->user) != 0 ||
             strcmp(terms_of(auditor, other)->account, terms_of(auditor, job)->account) != 0))
            return true;
    return false;
}

void follow_lines(struct auditor *auditor, bool is_new_policy, job_set overdue)
{
    struct world *world = auditor->world;
    job_set first = 0;
    foreach_job (job, world) {
        if (!has_lines(auditor) || !is_oldest(auditor, job))
            continue;
        struct opinion *opinion = &auditor->opinions[job->id];
        first |= JOB_BIT(job);
        bool is_newcomer =
            !is_new_policy && (!was_first_in_line_of(auditor, job, job) || opinion->has_gone_back);
        const struct job *former = is_newcomer ? moved_up_after(auditor, job) : NULL;
        if (former)
            opinion->clock_s = MAX(opinion->clock_s, clock_after_s(auditor, job, former));
        /* By how much a clock is put off depends on the tree of shares, which has its own tests. */
        int64_t clock_s = peek_clock_s(world->engine, job->id);
        bool is_later = clock_s > MAX(opinion->clock_s, eligible_s(auditor, job));
        if (shares_account_with(auditor, job, overdue) ||
            (is_newcomer && is_clock_of_sibling(auditor, job, clock_s))) {
            saw(auditor, SAW_CLOCK_SET_BACK, is_later);
            opinion->clock_s = MAX(opinion->clock_s, clock_s);
        } else if (is_newcomer && clock_s > world->now_s && has_competitor(auditor, job)) {
            saw(auditor, SAW_CLOCK_DEFERRED, is_later);
            opinion->clock_s = MAX(opinion->clock_s, clock_s);
        }
    }
    foreach_job (job, world) {
        auditor->opinions[job->id].is_first_in_line = first & JOB_BIT(job);
        auditor->opinions[job->id].line = line_terms_of(auditor, job);
        auditor->opinions[job->id].has_gone_back = false;
    }
}
