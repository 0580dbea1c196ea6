#include "engine/usage.h"

#include <math.h>

/* Less than this part of a holder's usage is rounding left over from a subtraction. */
#define ROUNDING 1e-9

enum change_kind {
    RUN_BEGINS,
    RUN_ENDS,
    FORGETTING_BEGINS,
    FORGETTING_ENDS,
};

struct change {
    enum change_kind kind;
    struct past_run run;
};

static double decay(const struct usage *usage, int64_t age_s)
{
    int64_t half_life_s = usage->rules->half_life_s;
    return half_life_s ? exp2(-(double)age_s / (double)half_life_s) : 1;
}

/* What is left of a rate of 1 that has lasted so long. */
static double accrued(const struct usage *usage, int64_t duration_s)
{
    if (usage->rules->half_life_s == 0)
        return (double)duration_s;
    double mean_life_s = (double)usage->rules->half_life_s / M_LN2;
    return -mean_life_s * expm1(-(double)duration_s / mean_life_s);
}

struct usage usage_new(const struct fairshare_rules *rules, int64_t now_s)
{
    return (struct usage){rules, g_array_new(FALSE, TRUE, sizeof(struct tally)), now_s};
}

void usage_release(struct usage *usage)
{
    for (size_t i = 0; i < usage->changes.count; i++)
        g_free(usage->changes.entries[i].item);
    agenda_release(&usage->changes);
    g_array_unref(usage->tallies);
}

void usage_add_holder(struct usage *usage)
{
    g_array_set_size(usage->tallies, usage->tallies->len + 1);
}

static void expect(struct usage *usage, enum change_kind kind, const struct past_run *run,
                   int64_t time_s)
{
    struct change *change = g_new(struct change, 1);
    *change = (struct change){kind, *run};
    agenda_add(&usage->changes, time_s, usage->change_count++, change);
}

void usage_begin(struct usage *usage, int32_t holder, double rate, int64_t from_s)
{
    struct past_run run = {holder, from_s, TIME_NEVER, rate};
    expect(usage, RUN_BEGINS, &run, from_s);
    if (usage->rules->window_s)
        expect(usage, FORGETTING_BEGINS, &run, from_s + usage->rules->window_s);
}

void usage_end(struct usage *usage, const struct past_run *run)
{
    expect(usage, RUN_ENDS, run, run->until_s);
    if (usage->rules->window_s)
        expect(usage, FORGETTING_ENDS, run, run->until_s + usage->rules->window_s);
}

/* Applies a change that came `age_s` before the tally's time. */
static void apply(const struct usage *usage, struct tally *tallies, const struct change *change,
                  int64_t age_s)
{
    struct tally *tally = &tallies[change->run.holder];
    bool rises = change->kind == RUN_BEGINS || change->kind == FORGETTING_ENDS;
    double rate = rises ? change->run.rate : -change->run.rate;
    if (change->kind >= FORGETTING_BEGINS)
        rate *= decay(usage, usage->rules->window_s);
    tally->usage += rate * accrued(usage, age_s);
    tally->rate += rate;
    tally->running += (change->kind == RUN_BEGINS) - (change->kind == RUN_ENDS);
    tally->remembered += (change->kind == RUN_BEGINS) - (change->kind == FORGETTING_ENDS);
}

static void age_tallies(const struct usage *usage, struct tally *tallies, int64_t elapsed_s)
{
    double kept = decay(usage, elapsed_s);
    double gained = accrued(usage, elapsed_s);
    for (guint i = 0; i < usage->tallies->len; i++)
        tallies[i].usage = tallies[i].usage * kept + tallies[i].rate * gained;
}

static void drop_rounding(const struct usage *usage, struct tally *tallies)
{
    for (struct tally *tally = tallies; tally < tallies + usage->tallies->len; tally++) {
        if (tally->remembered == 0 || tally->usage < 0)
            tally->usage = 0;
        if (usage->rules->window_s ? tally->remembered == 0 : tally->running == 0)
            tally->rate = 0;
    }
}

void usage_settle(struct usage *usage, int64_t time_s)
{
    struct tally *tallies = (struct tally *)usage->tallies->data;
    time_s = MAX(time_s, usage->as_of_s);
    age_tallies(usage, tallies, time_s - usage->as_of_s);
    usage->as_of_s = time_s;
    struct agenda_entry due;
    while (agenda_take(&usage->changes, time_s, &due)) {
        apply(usage, tallies, due.item, time_s - due.time_s);
        g_free(due.item);
    }
    drop_rounding(usage, tallies);
}

double *usage_at(const struct usage *usage, int64_t time_s)
{
    guint count = usage->tallies->len;
    g_autofree struct tally *tallies = g_memdup2(usage->tallies->data, count * sizeof *tallies);
    age_tallies(usage, tallies, time_s - usage->as_of_s);
    for (size_t i = 0; i < usage->changes.count; i++) {
        const struct agenda_entry *entry = &usage->changes.entries[i];
        if (entry->time_s <= time_s)
            apply(usage, tallies, entry->item, time_s - entry->time_s);
    }
    drop_rounding(usage, tallies);
    double *amounts = g_new(double, count);
    for (guint i = 0; i < count; i++)
        amounts[i] = tallies[i].usage;
    return amounts;
}

/* A window must forget each run at its own time, so each is kept. */
static void add_runs_in_window(const struct usage *usage, int64_t now_s, GArray *runs)
{
    for (size_t i = 0; i < usage->changes.count; i++) {
        const struct change *change = usage->changes.entries[i].item;
        if (change->kind == FORGETTING_ENDS && usage->changes.entries[i].time_s > now_s)
            g_array_append_val(runs, change->run);
    }
}

/* Without a window one run of a second can stand for all of a holder's. */
static void add_lump_sums(const struct usage *usage, const GArray *running, int64_t now_s,
                          GArray *runs)
{
    g_autofree double *all = usage_at(usage, now_s);
    g_autofree double *finished = g_memdup2(all, usage->tallies->len * sizeof *all);
    for (guint i = 0; i < running->len; i++) {
        const struct past_run *run = &g_array_index(running, struct past_run, i);
        finished[run->holder] -= run->rate * accrued(usage, now_s - run->from_s);
    }
    for (guint holder = 0; holder < usage->tallies->len; holder++) {
        struct past_run lump = {(int32_t)holder, now_s - 1, now_s,
                                finished[holder] / accrued(usage, 1)};
        if (finished[holder] > ROUNDING * all[holder])
            g_array_append_val(runs, lump);
    }
}

GArray *usage_of_finished_runs(const struct usage *usage, const GArray *running, int64_t now_s)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct past_run));
    if (usage->rules->window_s)
        add_runs_in_window(usage, now_s, runs);
    else
        add_lump_sums(usage, running, now_s, runs);
    return runs;
}
