#include "replay/delivered_shares.h"

#include "analysis/ranks.h"
#include "replay/node_parts.h"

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
    int64_t now_s;
    struct competitor *competitors; /* one for each group */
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

static void apply(struct contest *contest, struct competitor *competitor, int demands,
                  double usage_rate)
{
    reckon(&competitor->claimant);
    if (competitor->claimant.demands > 0)
        competitor->usage +=
            competitor->usage_rate * (double)(contest->clock_s - competitor->reckoned_s);
    competitor->reckoned_s = contest->clock_s;
    count_competitor(contest, competitor, -1);
    if (demands)
        count_demand(&competitor->claimant, demands);
    competitor->usage_rate += usage_rate;
    count_competitor(contest, competitor, +1);
}

static void move_to(struct contest *contest, int64_t now_s)
{
    if (contest->waiting_count > 1) {
        contest->clock_s += now_s - contest->now_s;
        credit(contest->root, contest->usage_rate * (double)(now_s - contest->now_s));
    }
    contest->now_s = now_s;
}

static int64_t time_of_s(const struct logged_run *run, enum moment moment)
{
    return moment == MOMENT_SUBMIT  ? run->queued_s
           : moment == MOMENT_START ? run->start_s
                                    : run->end_s;
}

/* A replay, ready for the contest of each of its parts. */
struct course {
    const struct node_parts *parts;
    const struct groups *groups;
    struct span time;
    uint32_t *moments;   /* by time; MOMENT_COUNT for each run */
    uint64_t *concerned; /* the parts that each of those bears on, which spares the rest a look */
    size_t count;
};

static void order_moments(struct course *course)
{
    const struct run_log *log = course->parts->log;
    course->count = MOMENT_COUNT * (size_t)log->runs->len;
    struct timed_index *items = g_new(struct timed_index, course->count + 1);
    for (uint32_t i = 0; i < course->count; i++)
        items[i] =
            (struct timed_index){time_of_s(run_log_at(log, i / MOMENT_COUNT), i % MOMENT_COUNT), i};
    course->moments = indices_by_time(items, course->count);
    course->concerned = course->parts->count > 1 ? g_new(uint64_t, course->count + 1) : NULL;
    for (size_t i = 0; course->concerned && i < course->count; i++) {
        size_t run = course->moments[i] / MOMENT_COUNT;
        enum moment moment = course->moments[i] % MOMENT_COUNT;
        course->concerned[i] = (moment == MOMENT_END ? 0 : node_parts_wanted(course->parts, run)) |
                               (moment == MOMENT_SUBMIT ? 0 : node_parts_held(course->parts, run));
    }
}

static void play(struct contest *contest, const struct course *course, uint32_t part)
{
    static const int demands[MOMENT_COUNT] = {+1, -1, 0};
    static const int uses[MOMENT_COUNT] = {0, +1, -1};
    const struct node_parts *parts = course->parts;
    for (size_t i = 0; i < course->count; i++) {
        if (course->concerned && !(course->concerned[i] >> part & 1))
            continue;
        size_t index = course->moments[i] / MOMENT_COUNT;
        enum moment moment = course->moments[i] % MOMENT_COUNT;
        const struct logged_run *run = run_log_at(parts->log, index);
        bool is_held = uses[moment] && node_parts_held(parts, index) >> part & 1;
        move_to(contest, CLAMP(time_of_s(run, moment), course->time.from_s, course->time.until_s));
        apply(contest, &contest->competitors[course->groups->of_job[run->job]],
              node_parts_wanted(parts, index) >> part & 1 ? demands[moment] : 0,
              is_held ? uses[moment] * run->usage_rate * node_parts_fraction(parts, index, part)
                      : 0);
    }
}

/* Adds each group's usage, due and delivered, to `sums`. Returns all that was contested. */
static double add_part(struct delivered_share *sums, const struct course *course,
                       const struct policy *promiser, uint32_t part)
{
    uint32_t count = groups_view(course->groups).count;
    g_autofree struct claimant *accounts = g_new0(struct claimant, promiser->account_count + 1);
    g_autofree struct competitor *competitors = g_new0(struct competitor, count);
    struct contest contest = {promiser, accounts, &accounts[promiser->account_count],
                              .competitors = competitors};
    for (int32_t i = 0; i < promiser->account_count; i++)
        accounts[i] = (struct claimant){level_of(&contest, promiser->accounts[i].parent),
                                        promiser->accounts[i].shares};
    for (uint32_t i = 0; i < count; i++)
        competitors[i].claimant =
            claimant_of_group(&contest, names_text(&course->groups->names, i));

    play(&contest, course, part);

    /* Less than a unit for a second is what rounding leaves of rates that came and went. */
    if (contest.root->due < 1)
        return 0;
    for (uint32_t i = 0; i < count; i++) {
        sums[i].promised += competitors[i].claimant.due;
        sums[i].delivered += competitors[i].usage;
    }
    return contest.root->due;
}

struct delivered_share *delivered_shares(const struct run_log *log, struct span time,
                                         const struct groups *groups, const struct policy *promiser)
{
    g_auto(NodeParts) parts = node_parts_of(log);
    struct course course = {&parts, groups, time};
    order_moments(&course);
    uint32_t count = groups_view(groups).count;
    struct delivered_share *shares = g_new0(struct delivered_share, count);
    double all = 0;
    for (uint32_t part = 0; part < parts.count; part++)
        all += add_part(shares, &course, promiser, part);
    g_free(course.moments);
    g_free(course.concerned);
    all = all > 0 ? all : NAN;
    for (uint32_t i = 0; i < count; i++)
        shares[i] = (struct delivered_share){shares[i].promised / all, shares[i].delivered / all};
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
