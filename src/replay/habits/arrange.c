#include "replay/habits/arrange.h"

#include "replay/batches.h"

#include <math.h>

/* So much of a user's daily cycle is lent to days on which the user was never seen, so that any
 * whole day has some weight. */
#define OTHER_DAYS_WEIGHT 1e-6

/* One user at work. */
struct worker {
    const struct user_habits *user;
    const struct stretch *stretch;
    GRand *dice;
    double weights[WEEK_HOURS];
    double mean_weight;
    int64_t now_s; /* the last submission, before it is folded into the stretch */
    int64_t batch_end_s;
    int32_t newcomer;
};

static struct worker worker_for(const struct user_habits *user, const struct stretch *stretch,
                                GRand *dice)
{
    struct worker worker = {.user = user, .stretch = stretch, .dice = dice};
    for (int hour = 0; hour < WEEK_HOURS; hour++) {
        worker.weights[hour] += (double)user->week[hour];
        worker.mean_weight += (double)user->week[hour] / WEEK_HOURS;
        for (int other = hour % 24; other < WEEK_HOURS; other += 24)
            worker.weights[other] += OTHER_DAYS_WEIGHT * (double)user->week[hour];
    }
    return worker;
}

/* An instant within some whole days from the next full hour, as likely as the user's week says. */
static int64_t usual_moment_s(const struct worker *worker, int64_t from_s, int64_t length_s)
{
    from_s += (HOUR_S - from_s % HOUR_S) % HOUR_S;
    int first = week_hour(from_s);
    int hours = (int)(length_s / HOUR_S);
    int distinct = MIN(hours, WEEK_HOURS);
    double through[WEEK_HOURS + 1] = {0};
    for (int hour = 0; hour < distinct; hour++) {
        int repeats = (hours - hour + WEEK_HOURS - 1) / WEEK_HOURS;
        through[hour + 1] = through[hour] + repeats * worker->weights[(first + hour) % WEEK_HOURS];
    }
    double place = g_rand_double(worker->dice) * through[distinct];
    int hour = 0;
    while (hour + 1 < distinct && through[hour + 1] <= place)
        hour++;
    int week = g_rand_int_range(worker->dice, 0, (hours - hour + WEEK_HOURS - 1) / WEEK_HOURS);
    return from_s + week * WEEK_S + hour * HOUR_S + g_rand_int_range(worker->dice, 0, HOUR_S);
}

static int64_t pause_s(const struct worker *worker, const struct pauses *pauses)
{
    if (!pauses->count)
        return 0;
    int64_t mean_s = pauses->means_s[g_rand_int_range(worker->dice, 0, pauses->count)];
    return llround((double)mean_s * g_rand_double_range(worker->dice, 0.75, 1.25));
}

static void begin_session(struct worker *worker)
{
    const struct stretch *stretch = worker->stretch;
    worker->now_s = usual_moment_s(worker, stretch->from_s, stretch->length_s);
    worker->batch_end_s = TIME_NONE;
    worker->newcomer = (int32_t)(g_rand_double(worker->dice) * stretch->crowd);
}

static void continue_chain(struct worker *worker)
{
    int64_t gap_s = pause_s(worker, &worker->user->chain_gap);
    worker->now_s = worker->batch_end_s + gap_s;
    if (gap_s >= LONG_BREAK_S)
        worker->now_s = usual_moment_s(worker, worker->now_s - MIN(gap_s, DAY_S / 2), DAY_S);
}

static void continue_session(struct worker *worker)
{
    int64_t next_s = worker->batch_end_s + pause_s(worker, &worker->user->think);
    bool still_there =
        next_s - worker->now_s <= SESSION_GAP_S ||
        g_rand_double(worker->dice) * worker->mean_weight < worker->weights[week_hour(next_s)];
    if (still_there)
        worker->now_s = next_s;
    else
        begin_session(worker);
}

/* Moves on to the submission that comes after one of this routine. */
static void move_on(struct worker *worker, const struct routine *routine, int64_t routine_jobs)
{
    double place = g_rand_double(worker->dice) * (double)routine_jobs;
    if (place < (double)routine->together)
        worker->now_s += pause_s(worker, &worker->user->gap);
    else if (place >= (double)(routine->together + routine->followed))
        begin_session(worker);
    else if (routine->chained)
        continue_chain(worker);
    else
        continue_session(worker);
}

/* What runs over the end comes back at the start, on the same weekday where there is room. It
 * stands for the work that a real machine would have had in hand by then. */
static int64_t fold_s(const struct stretch *stretch, int64_t time_s, int64_t runtime_s)
{
    int64_t room_s = stretch->length_s - (stretch->is_last ? runtime_s : 0);
    int64_t offset_s = time_s - stretch->from_s;
    if (offset_s < room_s)
        return time_s;
    int64_t cycle_s = room_s >= WEEK_S ? WEEK_S : DAY_S;
    return stretch->from_s + offset_s % MAX(cycle_s, room_s / cycle_s * cycle_s);
}

static void arrange_user(struct drawn_job *jobs, guint count, struct worker *worker)
{
    int64_t model_jobs = 0;
    begin_session(worker);
    for (guint i = 0; i < count; i++) {
        struct drawn_job *job = &jobs[i];
        if (i == 0 || job->routine != job[-1].routine)
            model_jobs = routine_jobs(job->routine);
        job->submit_s = fold_s(worker->stretch, worker->now_s, job->runtime_s);
        job->newcomer = worker->newcomer;
        /* No stretch is longer, and the clock must not overflow. */
        int64_t end_s = worker->now_s + MIN(job->runtime_s, YEAR_S);
        worker->batch_end_s = MAX(worker->batch_end_s, end_s);
        move_on(worker, job->routine, model_jobs);
    }
}

static void shuffle(GArray *jobs, GRand *dice)
{
    struct drawn_job *all = &g_array_index(jobs, struct drawn_job, 0);
    for (guint left = jobs->len; left > 1; left--) {
        struct drawn_job *chosen = &all[g_rand_int_range(dice, 0, (gint32)left)];
        struct drawn_job last = all[left - 1];
        all[left - 1] = *chosen;
        *chosen = last;
    }
}

/* Users are one array, and so are one user's routines, so their addresses have a fixed order. */
static int by_user_and_routine(const void *first, const void *second)
{
    const struct drawn_job *a = first;
    const struct drawn_job *b = second;
    if (a->user != b->user)
        return a->user < b->user ? -1 : 1;
    return (a->routine > b->routine) - (a->routine < b->routine);
}

static int by_submission(const void *first, const void *second)
{
    const struct drawn_job *a = first;
    const struct drawn_job *b = second;
    return (a->submit_s > b->submit_s) - (a->submit_s < b->submit_s);
}

void arrange_jobs(GArray *jobs, const struct stretch *stretch, GRand *dice)
{
    shuffle(jobs, dice);
    g_array_sort(jobs, by_user_and_routine); /* stable */
    struct drawn_job *all = &g_array_index(jobs, struct drawn_job, 0);
    for (guint first = 0, next = 0; first < jobs->len; first = next) {
        while (next < jobs->len && all[next].user == all[first].user)
            next++;
        struct worker worker = worker_for(all[first].user, stretch, dice);
        arrange_user(&all[first], next - first, &worker);
    }
    g_array_sort(jobs, by_submission);
}
