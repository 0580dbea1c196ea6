#include "replay/habits/draw.h"

#include <math.h>

#define RANKS 100
#define NO_RANK RANKS
/* A draw is repeated until it is this close, and at most so often. */
#define LOAD_TOLERANCE 0.01
#define DISTANCE_TOLERANCE 0.02
#define ATTEMPTS_MAX 2000
#define ATTEMPTED_JOBS_MAX 2e6

enum trait {
    TRAIT_SIZE,
    TRAIT_RUNTIME,
    TRAIT_ACCURACY,
    TRAIT_COUNT,
};

struct stratum {
    const struct user_habits *user;
    const struct routine *routine;
    const struct band *band;
    double key;                 /* of the last sort */
    double jobs_through;        /* its own, and those of the strata before it */
    uint8_t ranks[TRAIT_COUNT]; /* its percentile among the model's jobs */
};

struct tally {
    double jobs[TRAIT_COUNT][RANKS + 1];
    double asked_cpu_s;
    double held_cpu_s;
};

struct urn {
    GArray *strata; /* by rising work for a job */
    double jobs;
    struct tally whole;
};

static int by_key(const void *first, const void *second)
{
    const struct stratum *a = first;
    const struct stratum *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

/* Infinite where it has none. */
static double trait_of(const struct stratum *stratum, enum trait trait)
{
    const struct job_record *job = &stratum->routine->job;
    double runtime_s = (double)stratum->band->runtime_s;
    if (trait == TRAIT_ACCURACY)
        return job->request.time_limit_s ? runtime_s / (double)job->request.time_limit_s : INFINITY;
    return trait == TRAIT_SIZE ? job->request.cpus : runtime_s;
}

static void rank_by(GArray *strata, enum trait trait)
{
    double jobs = 0;
    each_in (struct stratum, stratum, strata) {
        stratum->key = trait_of(stratum, trait);
        jobs += isinf(stratum->key) ? 0 : (double)stratum->band->jobs;
    }
    g_array_sort(strata, by_key);
    double before = 0;
    each_in (struct stratum, stratum, strata) {
        stratum->ranks[trait] = isinf(stratum->key) ? NO_RANK : (uint8_t)(RANKS * before / jobs);
        before += (double)stratum->band->jobs;
    }
}

static void count(struct tally *tally, const struct stratum *stratum, double jobs,
                  int64_t runtime_s)
{
    const struct job_record *job = &stratum->routine->job;
    int32_t held_cpus = job->allocated_cpus ? job->allocated_cpus : job->request.cpus;
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        tally->jobs[trait][stratum->ranks[trait]] += jobs;
    tally->asked_cpu_s += jobs * (double)runtime_s * job->request.cpus;
    tally->held_cpu_s += jobs * (double)runtime_s * held_cpus;
}

static void add_strata(GArray *strata, const struct user_habits *user)
{
    each_in (const struct routine, routine, user->routines) {
        each_in (const struct band, band, routine->bands) {
            struct stratum stratum = {.user = user, .routine = routine, .band = band};
            g_array_append_val(strata, stratum);
        }
    }
}

struct urn *urn_new(const struct habits *habits)
{
    struct urn *urn = g_new0(struct urn, 1);
    urn->strata = g_array_new(false, false, sizeof(struct stratum));
    each_in (const struct user_habits, user, habits->users)
        add_strata(urn->strata, user);
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        rank_by(urn->strata, trait);
    each_in (struct stratum, stratum, urn->strata)
        stratum->key = trait_of(stratum, TRAIT_SIZE) * trait_of(stratum, TRAIT_RUNTIME);
    g_array_sort(urn->strata, by_key);
    each_in (struct stratum, stratum, urn->strata) {
        urn->jobs += (double)stratum->band->jobs;
        stratum->jobs_through = urn->jobs;
        count(&urn->whole, stratum, (double)stratum->band->jobs, stratum->band->runtime_s);
    }
    return urn;
}

void urn_free(struct urn *urn)
{
    if (!urn)
        return;
    g_array_unref(urn->strata);
    g_free(urn);
}

static const struct stratum *stratum_at(const struct urn *urn, double place)
{
    guint low = 0;
    for (guint high = urn->strata->len - 1; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(urn->strata, struct stratum, middle).jobs_through <= place)
            low = middle + 1;
        else
            high = middle;
    }
    return &g_array_index(urn->strata, struct stratum, low);
}

/* One job from each of `job_count` equal parts of the model. */
static GArray *draw_once(const struct urn *urn, guint job_count, GRand *dice, struct tally *tally)
{
    GArray *jobs = g_array_sized_new(false, false, sizeof(struct drawn_job), job_count);
    for (guint i = 0; i < job_count; i++) {
        const struct stratum *stratum =
            stratum_at(urn, (i + g_rand_double(dice)) / job_count * urn->jobs);
        const struct band *band = stratum->band;
        int64_t offset_s = (int64_t)(g_rand_double(dice) * (double)(2 * band->spread_s + 1));
        struct drawn_job job = {.user = stratum->user,
                                .routine = stratum->routine,
                                .runtime_s = band->runtime_s - band->spread_s + offset_s,
                                .state = band->state};
        count(tally, stratum, 1, job.runtime_s);
        g_array_append_val(jobs, job);
    }
    return jobs;
}

static double distance_between(const double *a, const double *b)
{
    double a_total = 0;
    double b_total = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        a_total += a[rank];
        b_total += b[rank];
    }
    double lead = 0;
    double distance = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        lead += a[rank] / fmax(1, a_total) - b[rank] / fmax(1, b_total);
        distance = fmax(distance, fabs(lead));
    }
    return distance;
}

static double relative_error(double value, double wanted)
{
    return wanted > 0 ? fabs(value / wanted - 1) : 0;
}

static struct mismatch judge(const struct tally *drawn, const struct tally *whole, double fraction)
{
    struct mismatch mismatch = {
        .load = fmax(relative_error(drawn->asked_cpu_s, whole->asked_cpu_s * fraction),
                     relative_error(drawn->held_cpu_s, whole->held_cpu_s * fraction))};
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        mismatch.distance =
            fmax(mismatch.distance, distance_between(drawn->jobs[trait], whole->jobs[trait]));
    return mismatch;
}

/* At most 1 within the tolerances. */
static double badness(struct mismatch mismatch)
{
    return fmax(mismatch.load / LOAD_TOLERANCE, mismatch.distance / DISTANCE_TOLERANCE);
}

GArray *urn_draw(const struct urn *urn, double fraction, GRand *dice, struct mismatch *mismatch)
{
    double job_count = fmax(1, round(urn->jobs * fraction));
    int attempts = (int)fmin(ATTEMPTS_MAX, ceil(ATTEMPTED_JOBS_MAX / job_count));
    GArray *best = NULL;
    do {
        struct tally tally = {0};
        g_autoptr(GArray) jobs = draw_once(urn, (guint)job_count, dice, &tally);
        struct mismatch found = judge(&tally, &urn->whole, fraction);
        if (!best || badness(found) < badness(*mismatch)) {
            g_clear_pointer(&best, g_array_unref);
            best = g_steal_pointer(&jobs);
            *mismatch = found;
        }
    } while (--attempts > 0 && badness(*mismatch) > 1);
    return best;
}
