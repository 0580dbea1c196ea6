#include "engine/prediction/prediction.h"

#include <math.h>
#include <string.h>

/* A run sample's weight is 1 for the latest job if it is just like this one, and falls by these. */
#define WEIGHT_PER_LATER_JOB 0.8
#define WEIGHT_OF_OTHER_SIZE 0.2
#define WEIGHT_OF_OTHER_NAME 0.2
#define WEIGHT_OF_OTHER_LIMIT 0.03
/* The job's own limit is a possibility too, and the only one for a new user. */
#define WEIGHT_OF_LIMIT 0.2
/* Whatever its limit, so large a share of jobs that are like no other fail at once. */
#define EARLY_FAILURES 0.05
/* One decoy before each run has less of the weight, and decoys that have this much are noticed. */
#define USUAL_SHARE 0.6
/* Weights often add up to a share exactly, and must then reach it. */
#define ROUNDING 1e-9

#define HALVES 2
G_STATIC_ASSERT(RUN_SAMPLES_PER_USER % HALVES == 0);

#define WAIT_PERIOD_S (30 * DAY_S)
#define WAIT_PERIODS 12

/* Of two different users, the longer first. A wait with no user counts as everybody's. */
struct longest_waits {
    const char *users[2];
    int64_t waits_s[2];
};

struct predictor {
    GHashTable *user_history; /* by user */
    struct wait_period {
        int64_t number;
        struct longest_waits longest;
    } periods[WAIT_PERIODS]; /* round and round */
};

static void user_history_free(void *data)
{
    struct user_history *user_history = data;
    pointers_release(&user_history->job_classes);
    g_free(user_history->user);
    g_free(user_history);
}

struct predictor *predictor_new(void)
{
    struct predictor *predictor = g_new0(struct predictor, 1);
    predictor->user_history =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, user_history_free);
    return predictor;
}

void predictor_free(struct predictor *predictor)
{
    g_hash_table_unref(predictor->user_history);
    g_free(predictor);
}

struct user_history *predictor_user_history(struct predictor *predictor, const char *user)
{
    struct user_history *user_history = g_hash_table_lookup(predictor->user_history, user);
    if (!user_history) {
        user_history = g_new0(struct user_history, 1);
        user_history->user = g_strdup(user);
        g_hash_table_insert(predictor->user_history, user_history->user, user_history);
    }
    return user_history;
}

static void note_wait(struct longest_waits *longest, const char *user, int64_t wait_s)
{
    bool is_the_leader = user && user == longest->users[0];
    if (wait_s > longest->waits_s[0]) {
        if (!is_the_leader) {
            longest->users[1] = user ? longest->users[0] : NULL;
            longest->waits_s[1] = user ? longest->waits_s[0] : wait_s;
        }
        longest->users[0] = user;
        longest->waits_s[0] = wait_s;
    } else if (!is_the_leader && wait_s > longest->waits_s[1]) {
        longest->users[1] = user;
        longest->waits_s[1] = wait_s;
    }
}

static void learn_wait(struct predictor *predictor, const char *user,
                       const struct run_sample *run_sample)
{
    int64_t number = MAX(run_sample->end_s, 0) / WAIT_PERIOD_S;
    struct wait_period *period = &predictor->periods[number % WAIT_PERIODS];
    if (number > period->number)
        *period = (struct wait_period){number};
    if (number == period->number)
        note_wait(&period->longest, user, run_sample->wait_s);
}

/* A run that was cut off tells only that the job wants more. */
static int64_t shown_run_s(const struct run_sample *run_sample)
{
    return run_sample->state == JOB_TIMEOUT ? TIME_NEVER : MAX(run_sample->run_s, 1);
}

/* The latest run sample has just moved the others back a place, and perhaps the oldest out. */
static void sort_in_latest(struct user_history *user_history)
{
    uint8_t *places = user_history->by_length;
    int32_t count = 0;
    for (int32_t i = 0; count < user_history->count - 1; i++)
        if (places[i] + 1 < RUN_SAMPLES_PER_USER)
            places[count++] = places[i] + 1;
    const struct run_sample *run_samples = user_history->run_samples;
    for (; count > 0 && shown_run_s(&run_samples[places[count - 1]]) > shown_run_s(run_samples);
         count--)
        places[count] = places[count - 1];
    places[count] = 0;
}

struct user_history *predictor_learn(struct predictor *predictor,
                                     const struct run_sample *run_sample)
{
    struct user_history *user_history =
        run_sample->user ? predictor_user_history(predictor, run_sample->user) : NULL;
    learn_wait(predictor, user_history ? user_history->user : NULL, run_sample);
    if (!user_history || run_sample->limit_s == 0)
        return NULL;
    user_history->count = MIN(user_history->count + 1, RUN_SAMPLES_PER_USER);
    memmove(user_history->run_samples + 1, user_history->run_samples,
            (user_history->count - 1) * sizeof *run_sample);
    user_history->run_samples[0] = *run_sample;
    user_history->run_samples[0].user = user_history->user;
    memmove(user_history->slowdowns_per_s + 1, user_history->slowdowns_per_s,
            (RUN_SAMPLES_PER_USER - 1) * sizeof *user_history->slowdowns_per_s);
    user_history->slowdowns_per_s[0] = 1 / (double)MAX(shown_run_s(run_sample), SLOWDOWN_BOUND_S);
    sort_in_latest(user_history);
    user_history->is_weighed = false;
    return user_history;
}

void predictor_learn_all(struct predictor *predictor, const struct predictor *from)
{
    g_autoptr(GArray) waits = predictor_longest_waits(from);
    for (guint i = 0; i < waits->len; i++)
        predictor_learn(predictor, &g_array_index(waits, struct run_sample, i));
    GHashTableIter users;
    g_hash_table_iter_init(&users, from->user_history);
    for (void *value = NULL; g_hash_table_iter_next(&users, NULL, &value);) {
        const struct user_history *known = value;
        struct user_history *copy = predictor_user_history(predictor, known->user);
        copy->is_weighed = false;
        for (; copy->count < known->count; copy->count++) {
            copy->run_samples[copy->count] = known->run_samples[copy->count];
            copy->run_samples[copy->count].user = copy->user;
            copy->slowdowns_per_s[copy->count] = known->slowdowns_per_s[copy->count];
            copy->by_length[copy->count] = known->by_length[copy->count];
        }
    }
}

GArray *predictor_longest_waits(const struct predictor *predictor)
{
    GArray *run_samples = g_array_new(FALSE, FALSE, sizeof(struct run_sample));
    for (int i = 0; i < 2 * WAIT_PERIODS; i++) {
        const struct wait_period *period = &predictor->periods[i / 2];
        struct run_sample wait = {.user = period->longest.users[i % 2],
                                  .end_s = period->number * WAIT_PERIOD_S,
                                  .wait_s = period->longest.waits_s[i % 2]};
        if (wait.wait_s > 0 || (wait.end_s > 0 && i % 2 == 0))
            g_array_append_val(run_samples, wait);
    }
    return run_samples;
}

GArray *predictor_run_samples(const struct predictor *predictor)
{
    GArray *run_samples = predictor_longest_waits(predictor);
    GHashTableIter users;
    void *value = NULL;
    g_hash_table_iter_init(&users, predictor->user_history);
    while (g_hash_table_iter_next(&users, NULL, &value)) {
        const struct user_history *user_history = value;
        for (int32_t i = user_history->count; i-- > 0;)
            g_array_append_val(run_samples, user_history->run_samples[i]);
    }
    return run_samples;
}

int64_t predictor_longest_wait_s(const struct predictor *predictor)
{
    int64_t latest = 0;
    for (int i = 0; i < WAIT_PERIODS; i++)
        latest = MAX(latest, predictor->periods[i].number);
    struct longest_waits longest = {0};
    for (int i = 0; i < 2 * WAIT_PERIODS; i++) {
        const struct wait_period *period = &predictor->periods[i / 2];
        if (period->number > latest - WAIT_PERIODS)
            note_wait(&longest, period->longest.users[i % 2], period->longest.waits_s[i % 2]);
    }
    return longest.waits_s[1];
}

static bool has_size_of(const struct run_sample *run_sample, const struct likeness *job)
{
    return run_sample->cpus == job->cpus && run_sample->gpus == job->gpus;
}

static double resemblance(const struct run_sample *run_sample, const struct likeness *job)
{
    double by_name = run_sample->name_family == job->name_family ? 1 : WEIGHT_OF_OTHER_NAME;
    if (run_sample->limit_s != job->limit_s)
        return by_name * WEIGHT_OF_OTHER_LIMIT;
    return has_size_of(run_sample, job) ? by_name : by_name * WEIGHT_OF_OTHER_SIZE;
}

/* The limit is the longest possibility, and so comes after all the run samples. */
static double usual_run_s(const struct user_history *user_history, const struct weighing *weighing)
{
    double wanted = (USUAL_SHARE - ROUNDING) * weighing->total;
    for (int32_t i = 0; i < user_history->count; i++) {
        wanted -= weighing->weights[user_history->by_length[i]];
        if (wanted <= 0)
            return weighing->runs_s[user_history->by_length[i]];
    }
    return INFINITY;
}

static void weigh(const struct user_history *user_history, const struct likeness *job,
                  struct weighing *weighing)
{
    *weighing = (struct weighing){0};
    double recency = 1;
    double total = WEIGHT_OF_LIMIT;
    for (int32_t i = 0; i < user_history->count; i++) {
        const struct run_sample *run_sample = &user_history->run_samples[i];
        weighing->weights[i] = recency * resemblance(run_sample, job);
        weighing->runs_s[i] = (double)shown_run_s(run_sample);
        recency *= WEIGHT_PER_LATER_JOB;
        total += weighing->weights[i];
    }
    weighing->total = total;
}

static void weigh_with_usual(const struct user_history *user_history, const struct likeness *job,
                             struct weighing *weighing)
{
    weigh(user_history, job, weighing);
    weighing->usual_s = usual_run_s(user_history, weighing);
}

struct prediction predict(const struct user_history *user_history, const struct likeness *job)
{
    struct weighing weighing;
    weigh(user_history, job, &weighing);
    double total = weighing.total;

    struct prediction prediction;
    prediction.count = user_history->count + 1;
    prediction.possibilities[0] = (struct possibility){job->limit_s, WEIGHT_OF_LIMIT / total};
    for (int32_t i = 0; i < user_history->count; i++)
        prediction.possibilities[i + 1] =
            (struct possibility){MIN(shown_run_s(&user_history->run_samples[i]), job->limit_s),
                                 weighing.weights[i] / total};
    return prediction;
}

/* Each sum is kept in halves, as a compiler may not reorder it to add two terms at once. */
static struct sums sums_of(const struct user_history *user_history, const struct weighing *weighing,
                           double limit_s)
{
    double least_per_s = 1 / MAX(limit_s, SLOWDOWN_BOUND_S);
    double weights[HALVES] = {WEIGHT_OF_LIMIT};
    double runs_s[HALVES] = {WEIGHT_OF_LIMIT * limit_s};
    double per_s[HALVES] = {WEIGHT_OF_LIMIT * (least_per_s + EARLY_FAILURES / SLOWDOWN_BOUND_S)};
    for (int first = 0; first < RUN_SAMPLES_PER_USER; first += HALVES) {
        for (int half = 0; half < HALVES; half++) {
            double weight = weighing->weights[first + half];
            weights[half] += weight;
            runs_s[half] += weight * MIN(weighing->runs_s[first + half], limit_s);
            per_s[half] += weight * MAX(user_history->slowdowns_per_s[first + half], least_per_s);
        }
    }
    return (struct sums){weights[0] + weights[1], runs_s[0] + runs_s[1], per_s[0] + per_s[1],
                         MIN(weighing->usual_s, limit_s)};
}

static bool has_had_limit(const struct user_history *user_history, int64_t limit_s)
{
    for (int32_t i = 0; i < user_history->count; i++)
        if (user_history->run_samples[i].limit_s == limit_s)
            return true;
    return false;
}

struct sums predict_sums(struct user_history *user_history, const struct likeness *job)
{
    if (has_had_limit(user_history, job->limit_s)) {
        struct weighing weighing;
        weigh_with_usual(user_history, job, &weighing);
        return sums_of(user_history, &weighing, (double)job->limit_s);
    }
    if (!user_history->is_weighed || user_history->weighed_name_family != job->name_family)
        weigh_with_usual(user_history, job, &user_history->for_new_limits);
    user_history->is_weighed = true;
    user_history->weighed_name_family = job->name_family;
    return sums_of(user_history, &user_history->for_new_limits, (double)job->limit_s);
}

static double weight_between(const struct prediction *prediction, int64_t after_s, int64_t up_to_s)
{
    double weight = 0;
    for (int32_t i = 0; i < prediction->count; i++) {
        const struct possibility *possibility = &prediction->possibilities[i];
        if (possibility->run_s > after_s && possibility->run_s <= up_to_s)
            weight += possibility->weight;
    }
    return weight;
}

int64_t prediction_quantile_s(const struct prediction *prediction, double share, int64_t elapsed_s)
{
    int64_t quantile_s = prediction->possibilities[0].run_s;
    if (quantile_s <= elapsed_s)
        return 0;
    double wanted = (share - ROUNDING) * weight_between(prediction, elapsed_s, quantile_s);
    for (int32_t i = 1; i < prediction->count; i++) {
        int64_t run_s = prediction->possibilities[i].run_s;
        if (run_s < quantile_s && weight_between(prediction, elapsed_s, run_s) >= wanted)
            quantile_s = run_s;
    }
    return quantile_s;
}

struct precedent user_history_precedent(const struct user_history *user_history,
                                        const struct likeness *job)
{
    struct precedent precedent = {0};
    for (int32_t i = 0; i < user_history->count; i++) {
        const struct run_sample *run_sample = &user_history->run_samples[i];
        if (run_sample->name_family != job->name_family || !has_size_of(run_sample, job))
            continue;
        if (run_sample->state == JOB_TIMEOUT)
            break;
        precedent.jobs += run_sample->state == JOB_COMPLETED;
        if (run_sample->state == JOB_COMPLETED || run_sample->state == JOB_REQUEUED)
            precedent.longest_s = MAX(precedent.longest_s, run_sample->run_s);
    }
    return precedent;
}
