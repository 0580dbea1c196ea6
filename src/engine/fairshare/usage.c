#include "engine/fairshare/usage.h"

#include <math.h>

/* Less than this part of a holder's usage is rounding left over from a subtraction. */
#define ROUNDING 1e-9
/* Below this the tallies go back to a unit of 1, long before they could overflow. */
#define LEAST_UNIT 1e-100

enum change_kind {
    RUN_BEGINS,
    RUN_ENDS,
    FORGETTING_BEGINS,
    FORGETTING_ENDS,
};

struct change {
    enum change_kind kind;
    int64_t time_s;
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
    return (struct usage){.rules = rules,
                          .tallies = g_array_new(FALSE, TRUE, sizeof(struct tally)),
                          .unit = 1,
                          .as_of_s = now_s,
                          .moving = g_array_new(FALSE, FALSE, sizeof(int32_t)),
                          .changes = g_array_new(FALSE, FALSE, sizeof(struct change))};
}

void usage_release(struct usage *usage)
{
    for (size_t i = 0; i < usage->forgettings.count; i++)
        g_free(usage->forgettings.entries[i].item);
    min_heap_release(&usage->forgettings);
    g_array_unref(usage->tallies);
    g_array_unref(usage->moving);
    g_array_unref(usage->changes);
}

void usage_add_holder(struct usage *usage)
{
    g_array_set_size(usage->tallies, usage->tallies->len + 1);
}

static void expect(struct usage *usage, struct change change, enum change_kind reverse)
{
    g_array_append_val(usage->changes, change);
    if (usage->rules->window_s == 0)
        return;
    change.kind = reverse;
    change.time_s += usage->rules->window_s;
    min_heap_add(&usage->forgettings, change.time_s, usage->forgetting_count++,
                 g_memdup2(&change, sizeof change));
}

void usage_begin(struct usage *usage, int32_t holder, double rate, int64_t from_s)
{
    expect(usage, (struct change){RUN_BEGINS, from_s, {holder, from_s, TIME_NEVER, rate}},
           FORGETTING_BEGINS);
}

void usage_end(struct usage *usage, const struct past_run *run)
{
    expect(usage, (struct change){RUN_ENDS, run->until_s, *run}, FORGETTING_ENDS);
}

static struct tally *tally_of(const struct usage *usage, int32_t holder)
{
    return &g_array_index(usage->tallies, struct tally, holder);
}

/* Applies a change to a tally that stands at `time_s`, in that unit. */
static void apply(const struct usage *usage, struct tally *tally, const struct change *change,
                  int64_t time_s, double unit)
{
    bool forgets = change->kind >= FORGETTING_BEGINS;
    int sign = change->kind == RUN_BEGINS || change->kind == FORGETTING_BEGINS ? +1 : -1;
    double rate =
        forgets ? -change->run.rate * decay(usage, usage->rules->window_s) : change->run.rate;
    int64_t began_s = change->run.from_s + (forgets ? usage->rules->window_s : 0);
    tally->open += sign * rate * accrued(usage, time_s - began_s) / unit;
    tally->rate += sign * rate;
    tally->open_count += sign;
    tally->remembered += (change->kind == RUN_BEGINS) - (change->kind == FORGETTING_ENDS);
    if (sign < 0)
        tally->closed += rate * accrued(usage, change->time_s - began_s) *
                         decay(usage, time_s - change->time_s) / unit;
}

static void add_up(struct tally *tally)
{
    if (tally->open_count == 0)
        tally->open = tally->rate = 0;
    if (tally->remembered == 0)
        tally->closed = 0;
    double usage = tally->closed + tally->open;
    tally->usage = usage > ROUNDING * tally->closed ? usage : 0;
}

static void scale(struct tally *tally, double factor)
{
    tally->closed *= factor;
    tally->open *= factor;
    add_up(tally);
}

static struct tally *set_moving(struct usage *usage, int32_t holder)
{
    struct tally *tally = tally_of(usage, holder);
    if (!tally->is_moving)
        g_array_append_val(usage->moving, holder);
    tally->is_moving = true;
    return tally;
}

static void age_tallies(struct usage *usage, int64_t elapsed_s)
{
    usage->unit *= decay(usage, elapsed_s);
    usage->was_rescaled = usage->unit < LEAST_UNIT;
    if (usage->was_rescaled) {
        for (guint holder = 0; holder < usage->tallies->len; holder++)
            scale(tally_of(usage, (int32_t)holder), usage->unit);
        usage->unit = 1;
    }
    double gained = accrued(usage, elapsed_s) / usage->unit;
    int32_t *moving = (int32_t *)usage->moving->data;
    guint count = 0;
    for (guint i = 0; i < usage->moving->len; i++) {
        struct tally *tally = tally_of(usage, moving[i]);
        tally->open += tally->rate * gained;
        tally->is_moving = tally->open_count > 0;
        if (tally->is_moving)
            moving[count++] = moving[i];
    }
    if (count < usage->moving->len)
        g_array_set_size(usage->moving, count);
}

static void apply_due_changes(struct usage *usage)
{
    struct change *changes = (struct change *)usage->changes->data;
    guint count = 0;
    for (guint i = 0; i < usage->changes->len; i++) {
        if (changes[i].time_s > usage->as_of_s)
            changes[count++] = changes[i];
        else
            apply(usage, set_moving(usage, changes[i].run.holder), &changes[i], usage->as_of_s,
                  usage->unit);
    }
    if (count < usage->changes->len)
        g_array_set_size(usage->changes, count);
    for (struct min_heap_entry due; min_heap_take(&usage->forgettings, usage->as_of_s, &due);) {
        g_autofree struct change *change = due.item;
        apply(usage, set_moving(usage, change->run.holder), change, usage->as_of_s, usage->unit);
    }
}

void usage_settle(struct usage *usage, int64_t time_s)
{
    time_s = MAX(time_s, usage->as_of_s);
    age_tallies(usage, time_s - usage->as_of_s);
    usage->as_of_s = time_s;
    apply_due_changes(usage);
    for (guint i = 0; i < usage->moving->len; i++)
        add_up(tally_of(usage, g_array_index(usage->moving, int32_t, i)));
}

static void apply_if_due(const struct usage *usage, struct tally *tallies,
                         const struct change *change, int64_t time_s)
{
    if (change->time_s <= time_s)
        apply(usage, &tallies[change->run.holder], change, time_s, 1);
}

double *usage_at(const struct usage *usage, int64_t time_s)
{
    guint count = usage->tallies->len;
    g_autofree struct tally *tallies = g_memdup2(usage->tallies->data, count * sizeof *tallies);
    double kept = usage->unit * decay(usage, time_s - usage->as_of_s);
    double gained = accrued(usage, time_s - usage->as_of_s);
    for (guint i = 0; i < count; i++) {
        scale(&tallies[i], kept);
        tallies[i].open += tallies[i].rate * gained;
    }
    for (guint i = 0; i < usage->changes->len; i++)
        apply_if_due(usage, tallies, &g_array_index(usage->changes, struct change, i), time_s);
    for (size_t i = 0; i < usage->forgettings.count; i++)
        apply_if_due(usage, tallies, usage->forgettings.entries[i].item, time_s);
    double *amounts = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        add_up(&tallies[i]);
        amounts[i] = tallies[i].usage;
    }
    return amounts;
}

/* A window must forget each run at its own time, so each is kept. */
static void add_runs_in_window(const struct usage *usage, GArray *runs)
{
    for (size_t i = 0; i < usage->forgettings.count; i++) {
        const struct change *change = usage->forgettings.entries[i].item;
        if (change->kind == FORGETTING_ENDS)
            g_array_append_val(runs, change->run);
    }
}

/* Without a window one sum can stand for all of a holder's runs that the tallies have seen end. */
static void add_sums_and_later_runs(const struct usage *usage, GArray *runs)
{
    for (guint holder = 0; holder < usage->tallies->len; holder++) {
        double closed = tally_of(usage, (int32_t)holder)->closed * usage->unit;
        struct past_run sum = {(int32_t)holder, usage->as_of_s - 1, usage->as_of_s,
                               closed / accrued(usage, 1), true};
        if (closed > 0)
            g_array_append_val(runs, sum);
    }
    for (guint i = 0; i < usage->changes->len; i++) {
        const struct change *change = &g_array_index(usage->changes, struct change, i);
        if (change->kind == RUN_ENDS)
            g_array_append_val(runs, change->run);
    }
}

GArray *usage_of_finished_runs(const struct usage *usage)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(struct past_run));
    if (usage->rules->window_s)
        add_runs_in_window(usage, runs);
    else
        add_sums_and_later_runs(usage, runs);
    return runs;
}
