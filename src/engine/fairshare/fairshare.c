#include "engine/fairshare/fairshare.h"

/* Where nobody asks for factors, changes of rate are still applied now and then, to bound memory.
 */
#define MOST_UNSETTLED_CHANGES 4096

static void add_missing_holders(struct fairshare *fairshare)
{
    while (fairshare->usage.tallies->len < fairshare->tree.nodes->len) {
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
    fairshare->stale_s = TIME_NONE;
    add_missing_holders(fairshare);
    return fairshare;
}

void fairshare_free(struct fairshare *fairshare)
{
    share_tree_release(&fairshare->tree);
    usage_release(&fairshare->usage);
    factors_release(&fairshare->factors);
    g_free(fairshare);
}

int32_t fairshare_holder(struct fairshare *fairshare, const char *account, const char *user)
{
    int32_t holder = share_tree_user(&fairshare->tree, account, user)->index;
    add_missing_holders(fairshare);
    return holder;
}

void fairshare_count_job(struct fairshare *fairshare, int32_t holder, int sign)
{
    struct share_node *user = fairshare->tree.nodes->pdata[holder];
    user->job_count += sign;
    if (user->job_count == (sign > 0))
        factors_recount(&fairshare->factors, holder);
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
    factors_set_usage(&fairshare->factors, holder,
                      g_array_index(fairshare->usage.tallies, struct tally, holder).usage);
}

/* Sums that were kept in another unit would drown the new ones in rounding. */
static void rebuild_factors(struct fairshare *fairshare)
{
    int64_t version = fairshare->factors.version;
    factors_release(&fairshare->factors);
    fairshare->factors = factors_new(&fairshare->tree);
    fairshare->factors.version += version + 1;
    for (guint holder = 0; holder < fairshare->tree.nodes->len; holder++)
        if (((const struct share_node *)fairshare->tree.nodes->pdata[holder])->user)
            pass_on_tally(fairshare, (int32_t)holder);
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
    usage_begin(&fairshare->usage, holder, rate, from_s);
    note_change_at(fairshare, from_s);
}

void fairshare_end_run(struct fairshare *fairshare, const struct past_run *run, int64_t now_s)
{
    usage_end(&fairshare->usage, run);
    note_change_at(fairshare, run->until_s);
    if (fairshare->usage.changes->len > 2 * fairshare->changes_left_over + MOST_UNSETTLED_CHANGES)
        settle(fairshare, now_s);
}

int64_t fairshare_refresh(struct fairshare *fairshare, int64_t now_s)
{
    if (now_s >= fairshare->stale_s)
        settle(fairshare, now_s);
    return fairshare->factors.version;
}

double fairshare_factor(struct fairshare *fairshare, int32_t holder, int64_t now_s)
{
    fairshare_refresh(fairshare, now_s);
    return factors_get(&fairshare->factors, holder);
}

struct fairshare_factors fairshare_factors_now(const struct fairshare *fairshare, int64_t now_s)
{
    g_autofree double *usage = usage_at(&fairshare->usage, now_s);
    struct fairshare_factors factors = factors_new(&fairshare->tree);
    for (guint i = 0; i < fairshare->tree.nodes->len; i++)
        if (usage[i] > 0)
            factors_set_usage(&factors, (int32_t)i, usage[i]);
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
