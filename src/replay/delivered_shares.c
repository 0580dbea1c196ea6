#include "replay/delivered_shares.h"

#include "analysis/ranks.h"

#include <math.h>

/* An account, or the jobs of one group. What it is due is brought up to date only when something
 * below it changes, so a step costs the depth of the tree, however many compete. */
struct claimant {
    struct claimant *parent;
    double shares;
    int64_t demands; /* its waiting jobs, or its children that have some */
    double due;
    double parent_due_per_share; /* when `due` was reckoned */
    double claiming_shares;      /* of its children */
    double due_per_share;        /* what one share among those has earned so far */
};

struct competitor {
    struct claimant claimant;
    double usage_rate;  /* of its running jobs */
    double usage;       /* while it competed */
    int64_t reckoned_s; /* on the contest's clock */
};

struct contest {
    const struct policy *promiser;
    struct claimant *accounts; /* the policy's, and last the root */
    struct claimant *root;
    int64_t waiting_count; /* of competitors with a job waiting */
    double usage_rate;     /* of those */
    int64_t clock_s;       /* runs only while there are two or more */
};

enum moment {
    MOMENT_SUBMIT,
    MOMENT_START,
    MOMENT_END,
    MOMENT_COUNT
};

/* Where the children of this account compete. */
static struct claimant *level_of(const struct contest *contest, const char *name)
{
    const struct account *account = name ? policy_account(contest->promiser, name) : NULL;
    if (!account)
        return contest->root;
    return account->shares == SHARES_PARENT
               ? level_of(contest, account->parent)
               : &contest->accounts[account - contest->promiser->accounts];
}

/* Beside its sub-accounts, an account's own jobs count as one user's. */
static struct claimant claimant_of_group(const struct contest *contest, const char *name)
{
    const struct account *account = name ? policy_account(contest->promiser, name) : NULL;
    if (!account)
        return (struct claimant){contest->root, contest->promiser->account_count == 0};
    return (struct claimant){level_of(contest, name),
                             account->user_shares > 0 ? account->user_shares : 1};
}

static void credit(struct claimant *claimant, double usage)
{
    claimant->due += usage;
    if (claimant->demands > 0 && claimant->claiming_shares > 0)
        claimant->due_per_share += usage / claimant->claiming_shares;
}

static void reckon(struct claimant *claimant)
{
    struct claimant *parent = claimant->parent;
    if (!parent)
        return;
    reckon(parent);
    if (claimant->demands > 0)
        credit(claimant,
               claimant->shares * (parent->due_per_share - claimant->parent_due_per_share));
    claimant->parent_due_per_share = parent->due_per_share;
}

static void count_demand(struct claimant *claimant, int sign)
{
    claimant->demands += sign;
    if (claimant->demands == (sign > 0) && claimant->parent) {
        claimant->parent->claiming_shares += sign * claimant->shares;
        count_demand(claimant->parent, sign);
    }
}

static void count_competitor(struct contest *contest, const struct competitor *competitor, int sign)
{
    if (competitor->claimant.demands > 0) {
        contest->waiting_count += sign;
        contest->usage_rate += sign * competitor->usage_rate;
    }
}

static void apply(struct contest *contest, struct competitor *competitor,
                  const struct logged_run *run, enum moment moment)
{
    reckon(&competitor->claimant);
    if (competitor->claimant.demands > 0)
        competitor->usage +=
            competitor->usage_rate * (double)(contest->clock_s - competitor->reckoned_s);
    competitor->reckoned_s = contest->clock_s;
    count_competitor(contest, competitor, -1);
    if (moment != MOMENT_END)
        count_demand(&competitor->claimant, moment == MOMENT_SUBMIT ? +1 : -1);
    if (moment != MOMENT_SUBMIT)
        competitor->usage_rate += moment == MOMENT_START ? run->usage_rate : -run->usage_rate;
    count_competitor(contest, competitor, +1);
}

static int64_t time_of_s(const struct logged_run *run, enum moment moment)
{
    return moment == MOMENT_SUBMIT  ? run->queued_s
           : moment == MOMENT_START ? run->start_s
                                    : run->end_s;
}

static void play(struct contest *contest, struct competitor *competitors, const struct run_log *log,
                 struct span time, const uint32_t *group_of)
{
    size_t count = MOMENT_COUNT * (size_t)log->runs->len;
    struct timed_index *moments = g_new(struct timed_index, count);
    for (uint32_t i = 0; i < count; i++)
        moments[i] =
            (struct timed_index){time_of_s(run_log_at(log, i / MOMENT_COUNT), i % MOMENT_COUNT), i};
    g_autofree uint32_t *order = indices_by_time(moments, count);
    int64_t last_s = 0;
    for (size_t i = 0; i < count; i++) {
        const struct logged_run *run = run_log_at(log, order[i] / MOMENT_COUNT);
        int64_t now_s = CLAMP(time_of_s(run, order[i] % MOMENT_COUNT), time.from_s, time.until_s);
        if (contest->waiting_count > 1) {
            contest->clock_s += now_s - last_s;
            credit(contest->root, contest->usage_rate * (double)(now_s - last_s));
        }
        last_s = now_s;
        apply(contest, &competitors[group_of[run->job]], run, order[i] % MOMENT_COUNT);
    }
}

struct delivered_share *delivered_shares(const struct run_log *log, struct span time,
                                         const struct groups *groups, const struct policy *promiser)
{
    g_autofree struct claimant *accounts = g_new0(struct claimant, promiser->account_count + 1);
    struct contest contest = {promiser, accounts, &accounts[promiser->account_count]};
    for (int32_t i = 0; i < promiser->account_count; i++)
        accounts[i] = (struct claimant){level_of(&contest, promiser->accounts[i].parent),
                                        promiser->accounts[i].shares};
    uint32_t count = groups_view(groups).count;
    g_autofree struct competitor *competitors = g_new0(struct competitor, count);
    for (uint32_t i = 0; i < count; i++)
        competitors[i].claimant = claimant_of_group(&contest, names_text(&groups->names, i));

    play(&contest, competitors, log, time, groups->of_job);

    /* Less than a unit for a second is what rounding leaves of rates that came and went. */
    double all = contest.root->due >= 1 ? contest.root->due : NAN;
    struct delivered_share *shares = g_new(struct delivered_share, count);
    for (uint32_t i = 0; i < count; i++)
        shares[i] =
            (struct delivered_share){competitors[i].claimant.due / all, competitors[i].usage / all};
    return shares;
}

double share_gap(const struct workload *workload, const struct outcomes *outcomes, struct span time,
                 const struct policy *promiser)
{
    g_auto(Groups) accounts = groups_of(workload, GROUP_ACCOUNT, outcomes);
    g_autofree struct delivered_share *shares =
        delivered_shares(outcomes->log, time, &accounts, promiser);
    double gap = 0;
    for (uint32_t i = 0; i < groups_view(&accounts).count; i++)
        gap += fabs(shares[i].delivered - shares[i].promised) / 2;
    return gap;
}
