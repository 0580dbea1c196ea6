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

static bool have_one_user(const struct job *a, const struct job *b)
{
    return strcmp(a->request->user, b->request->user) == 0;
}

static bool is_oldest(const struct auditor *auditor, const struct job *job)
{
    int64_t own_s = eligible_s(auditor, job);
    foreach_job (other, auditor->world) {
        int64_t other_s = have_one_user(job, other) ? eligible_s(auditor, other) : TIME_NEVER;
        if (other_s < own_s ||
            (other_s == own_s && place_of(auditor, other) < place_of(auditor, job)))
            return false;
    }
    return own_s <= auditor->world->now_s;
}

/* Whether the one that was first before it has left the line, or gone to the back. */
static bool has_moved_up(const struct auditor *auditor, const struct job *job)
{
    foreach_job (other, auditor->world)
        if (other != job && auditor->opinions[other->id].is_first_in_line &&
            have_one_user(job, other) &&
            (eligible_s(auditor, other) > auditor->world->now_s ||
             auditor->opinions[other->id].has_gone_back))
            return true;
    return false;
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

void follow_lines(struct auditor *auditor, bool is_new_policy, job_set overdue)
{
    struct world *world = auditor->world;
    job_set first = 0;
    foreach_job (job, world) {
        if (!has_lines(auditor) || !is_oldest(auditor, job))
            continue;
        struct opinion *opinion = &auditor->opinions[job->id];
        first |= JOB_BIT(job);
        if (!opinion->is_first_in_line && !is_new_policy && has_moved_up(auditor, job))
            opinion->clock_s = MAX(opinion->clock_s, world->now_s);
        /* By how much a clock is set back depends on the tree of shares, which has its own tests.
         */
        int64_t clock_s = peek_clock_s(world->engine, job->id);
        if (shares_account_with(auditor, job, overdue) ||
            (!opinion->is_first_in_line && is_clock_of_sibling(auditor, job, clock_s))) {
            saw(auditor, SAW_CLOCK_SET_BACK,
                clock_s > MAX(opinion->clock_s, eligible_s(auditor, job)));
            opinion->clock_s = MAX(opinion->clock_s, clock_s);
        }
    }
    foreach_job (job, world) {
        auditor->opinions[job->id].is_first_in_line = first & JOB_BIT(job);
        auditor->opinions[job->id].has_gone_back = false;
    }
}
