#include "engine/fairshare/fairshare.h"

#include "engine/fairshare/burden.h"

/* Where nobody asks for factors, changes of rate are still applied now and then, to bound memory.
 */
#define MOST_UNSETTLED_CHANGES 4096

static struct rating *rating_of(const struct fairshare *fairshare, int32_t holder)
{
    return &g_array_index(fairshare->ratings, struct rating, holder);
}

static void add_missing_holders(struct fairshare *fairshare)
{
    while (fairshare->usage.tallies->len < fairshare->tree.nodes->len) {
        const struct share_node *node = fairshare->tree.nodes->pdata[fairshare->ratings->len];
        g_array_append_val(fairshare->ratings, ((struct rating){node->rated, .asked_version = -1}));
        usage_add_holder(&fairshare->usage);
        factors_catch_up(&fairshare->factors);
    }
}

struct fairshare *fairshare_new(const struct policy *policy, int64_t now_s)
{
    struct fairshare *fairshare = g_new0(struct fairshare, 1);
    fairshare->tree = share_tree_new(policy);
    fairshare->usage = usage_new(&policy->fairshare, fairshare_last_refresh_s(policy, now_s));
    fairshare->factors = factors_new(&fairshare->tree);
    fairshare->ratings = g_array_new(FALSE, FALSE, sizeof(struct rating));
    fairshare->stale_s = TIME_NONE;
    add_missing_holders(fairshare);
    return fairshare;
}

void fairshare_free(struct fairshare *fairshare)
{
    share_tree_release(&fairshare->tree);
    usage_release(&fairshare->usage);
    factors_release(&fairshare->factors);
    g_array_unref(fairshare->ratings);
    g_free(fairshare);
}

int32_t fairshare_holder(struct fairshare *fairshare, const char *account, const char *user)
{
    int32_t holder = share_tree_user(&fairshare->tree, account, user)->index;
    add_missing_holders(fairshare);
    return holder;
}

static struct share_node *rated_node(const struct fairshare *fairshare, int32_t holder)
{
    return fairshare->tree.nodes->pdata[rating_of(fairshare, holder)->rated];
}

void fairshare_count_job(struct fairshare *fairshare, int32_t holder, int sign)
{
    if (fairshare->is_forgone)
        return;
    struct share_node *user = rated_node(fairshare, holder);
    user->job_count += sign;
    for (struct share_node *node = user->parent; node; node = node->parent)
        node->job_count += sign;
    if (user->job_count == (sign > 0))
        factors_recount(&fairshare->factors, user->index);
}

/* Of the accounts and users with jobs that compete under this account. */
static double busy_shares(const struct share_node *account)
{
    double shares = 0;
    for (guint i = 0; i < account->children->len; i++) {
        const struct share_node *child = account->children->pdata[i];
        if (child->job_count > 0 && child->shares != SHARES_PARENT)
            shares += child->shares;
        else if (child->job_count > 0 && !child->user)
            shares += busy_shares(child);
    }
    return shares;
}

double fairshare_account_share(const struct fairshare *fairshare, int32_t holder)
{
    g_assert(!fairshare->is_forgone);
    const struct share_node *user = fairshare->tree.nodes->pdata[holder];
    double share = 1;
    for (const struct share_node *node = user->parent; node->parent; node = node->level) {
        double all = busy_shares(node->level);
        if (node->shares != SHARES_PARENT && all > 0)
            share *= node->shares / all;
    }
    return share;
}

int64_t fairshare_last_refresh_s(const struct policy *policy, int64_t now_s)
{
    int64_t past_s = now_s % policy->fairshare.every_s;
    return now_s - past_s - (past_s < 0 ? policy->fairshare.every_s : 0);
}

int64_t fairshare_next_refresh_s(const struct fairshare *fairshare, int64_t now_s)
{
    const struct policy *policy = fairshare->tree.policy;
    return fairshare_last_refresh_s(policy, now_s) + policy->fairshare.every_s;
}

static void pass_on_tally(struct fairshare *fairshare, int32_t holder)
{
    struct rating *rating = rating_of(fairshare, holder);
    double usage = g_array_index(fairshare->usage.tallies, struct tally, holder).usage;
    double sum = usage_sum_after(share_entry_of(&fairshare->factors, rating->rated)->usage,
                                 &rating_of(fairshare, rating->rated)->spending_count,
                                 rating->passed_on, usage);
    rating->passed_on = usage;
    factors_set_usage(&fairshare->factors, rating->rated, sum);
}

/* Sums that were kept in another unit would drown the new ones in rounding. */
static void rebuild_factors(struct fairshare *fairshare)
{
    int64_t version = fairshare->factors.version;
    factors_release(&fairshare->factors);
    fairshare->factors = factors_new(&fairshare->tree);
    fairshare->factors.version += version + 1;
    for (int32_t holder = 0; holder < (int32_t)fairshare->ratings->len; holder++) {
        rating_of(fairshare, holder)->spending_count = 0;
        rating_of(fairshare, holder)->passed_on = 0;
    }
    for (guint holder = 0; holder < fairshare->tree.nodes->len; holder++) {
        const struct share_node *node = fairshare->tree.nodes->pdata[holder];
        if (node->user)
            pass_on_tally(fairshare, node->index);
    }
}

static void settle(struct fairshare *fairshare, int64_t now_s)
{
    struct usage *usage = &fairshare->usage;
    fairshare->stale_s = fairshare_next_refresh_s(fairshare, now_s);
    usage_settle(usage, fairshare->stale_s - usage->rules->every_s);
    fairshare->changes_left_over = usage->changes->len;
    if (usage->was_rescaled)
        rebuild_factors(fairshare);
    for (guint i = 0; i < usage->moving->len; i++)
        pass_on_tally(fairshare, g_array_index(usage->moving, int32_t, i));
}

/* News from before the last refresh changes its result. */
static void note_change_at(struct fairshare *fairshare, int64_t time_s)
{
    if (time_s < fairshare->usage.as_of_s)
        fairshare->stale_s = TIME_NONE;
}

void fairshare_begin_run(struct fairshare *fairshare, int32_t holder, double rate, int64_t from_s)
{
    if (fairshare->is_forgone)
        return;
    usage_begin(&fairshare->usage, holder, rate, from_s);
    note_change_at(fairshare, from_s);
}

void fairshare_end_run(struct fairshare *fairshare, const struct past_run *run, int64_t now_s)
{
    if (fairshare->is_forgone)
        return;
    usage_end(&fairshare->usage, run);
    /* A refresh also sums up a run that ends in its very second. */
    note_change_at(fairshare, run->until_s - 1);
    if (fairshare->usage.changes->len > 2 * fairshare->changes_left_over + MOST_UNSETTLED_CHANGES)
        settle(fairshare, now_s);
}

int64_t fairshare_refresh(struct fairshare *fairshare, int64_t now_s)
{
    if (now_s >= fairshare->stale_s)
        settle(fairshare, now_s);
    return fairshare->factors.version;
}

static const struct rating *present_rating(struct fairshare *fairshare, int32_t holder)
{
    g_assert(!fairshare->is_forgone);
    struct rating *rating = rating_of(fairshare, holder);
    if (rating->asked_version == fairshare->factors.version)
        return rating;
    double factor = factors_get(&fairshare->factors, rating->rated);
    rating->asked_version = fairshare->factors.version;
    if (factor != rating->factor)
        rating->changed_version = rating->asked_version;
    rating->factor = factor;
    return rating;
}

double fairshare_factor(struct fairshare *fairshare, int32_t holder, int64_t now_s)
{
    fairshare_refresh(fairshare, now_s);
    return present_rating(fairshare, holder)->factor;
}

bool fairshare_has_moved(struct fairshare *fairshare, int32_t holder, int64_t since_version)
{
    return present_rating(fairshare, holder)->changed_version > since_version;
}

/* Brings the factors up to date, and returns the holder's index among them. */
static int32_t rated_at(struct fairshare *fairshare, int32_t holder, int64_t now_s)
{
    g_assert(!fairshare->is_forgone);
    fairshare_refresh(fairshare, now_s);
    return rating_of(fairshare, holder)->rated;
}

const struct burden *fairshare_burden(struct fairshare *fairshare, int32_t holder, int64_t now_s)
{
    return burden_of_user(&fairshare->factors, rated_at(fairshare, holder, now_s));
}

double fairshare_own_burden(struct fairshare *fairshare, int32_t holder, int64_t now_s)
{
    return burden_among_users(&fairshare->factors, rated_at(fairshare, holder, now_s));
}

double fairshare_whole_burden(struct fairshare *fairshare, int32_t holder, int64_t now_s)
{
    return burden_with_accounts(&fairshare->factors, rated_at(fairshare, holder, now_s));
}

bool fairshare_catches_up(struct fairshare *fairshare, int32_t holder, int64_t now_s)
{
    return fairshare_burden(fairshare, holder, now_s)->is_behind ||
           (!fairshare->tree.policy->scheduling.keep_bookings &&
            burden_is_crowded_out(&fairshare->factors, rating_of(fairshare, holder)->rated));
}

struct fairshare_factors fairshare_factors_now(const struct fairshare *fairshare, int64_t now_s)
{
    g_assert(!fairshare->is_forgone);
    g_autofree double *usage = usage_at(&fairshare->usage, now_s);
    struct fairshare_factors factors = factors_new(&fairshare->tree);
    for (int32_t i = (int32_t)fairshare->tree.nodes->len; i-- > 0;) {
        int32_t rated = rating_of(fairshare, i)->rated;
        if (rated != i)
            usage[rated] += usage[i];
        else if (usage[i] > 0)
            factors_set_usage(&factors, i, usage[i]);
    }
    return factors;
}

void fairshare_add_past(struct fairshare *fairshare, const struct usage_record *record,
                        int64_t now_s)
{
    struct past_run run = {fairshare_holder(fairshare, record->account, record->user),
                           record->from_s, MAX(record->from_s, record->until_s), record->rate};
    /* Under another `every` a sum may date from after the last refresh, which must not miss it. */
    int64_t refresh_s = fairshare_last_refresh_s(fairshare->tree.policy, now_s);
    if (record->is_sum && run.until_s > refresh_s)
        run = (struct past_run){run.holder, refresh_s - 1, refresh_s, run.rate};
    fairshare_begin_run(fairshare, run.holder, run.rate, run.from_s);
    fairshare_end_run(fairshare, &run, now_s);
}

GArray *fairshare_past(struct fairshare *fairshare, int64_t now_s)
{
    fairshare_refresh(fairshare, now_s);
    g_autoptr(GArray) runs = usage_of_finished_runs(&fairshare->usage);
    GArray *records = g_array_sized_new(FALSE, FALSE, sizeof(struct usage_record), runs->len);
    for (guint i = 0; i < runs->len; i++) {
        const struct past_run *run = &g_array_index(runs, struct past_run, i);
        const struct share_node *node = fairshare->tree.nodes->pdata[run->holder];
        struct usage_record record = {node->account, node->user, run->from_s,
                                      run->until_s,  run->rate,  run->is_sum};
        g_array_append_val(records, record);
    }
    return records;
}
