#include "replay/habits/fit.h"

#include "analysis/chain_rule.h"
#include "analysis/measures.h"
#include "replay/batches.h"
#include "replay/habits/bands.h"
#include "replay/habits/request_fields.h"

#include <string.h>

/* What one job shows of its user's rhythm. */
struct observation {
    const struct job_record *record;
    struct observation *chain_head; /* NULL unless it ran into its limit */
    int64_t chain_jobs;             /* at the head */
    int64_t chain_gap_s;            /* to the next in its chain, or TIME_NONE */
    bool chained;
    bool together;
    bool followed;
};

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int by_seconds(const void *a, const void *b)
{
    return compare(*(const int64_t *)a, *(const int64_t *)b);
}

static GArray *seconds_new(void)
{
    return g_array_new(false, false, sizeof(int64_t));
}

static struct pauses pauses_of(GArray *seen_s)
{
    g_array_sort(seen_s, by_seconds);
    struct pauses pauses = {.count = (int32_t)MIN(seen_s->len, PAUSE_SLICES)};
    for (int64_t slice = 0; slice < pauses.count; slice++) {
        int64_t first = slice * seen_s->len / pauses.count;
        int64_t end = (slice + 1) * seen_s->len / pauses.count;
        int64_t total_s = 0;
        for (int64_t i = first; i < end; i++)
            total_s += g_array_index(seen_s, int64_t, i);
        pauses.means_s[slice] = total_s / MAX(1, end - first);
    }
    return pauses;
}

static void learn_week(struct user_habits *user, const GPtrArray *jobs, GTimeZone *zone)
{
    for (guint i = 0; i < jobs->len; i++) {
        int64_t time_s = ((const struct job_record *)jobs->pdata[i])->submit_s;
        int interval = g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, time_s);
        int64_t offset_s = time_s < FIRST_REAL_DATE_S ? 0 : g_time_zone_get_offset(zone, interval);
        user->week[week_hour(time_s + offset_s)]++;
    }
}

static void learn_batches(struct user_habits *user, const GPtrArray *jobs,
                          struct observation *observation)
{
    g_autoptr(GArray) batches = batches_find(jobs);
    g_autoptr(GArray) gaps_s = seconds_new();
    g_autoptr(GArray) thinks_s = seconds_new();
    for (guint number = 0; number < batches->len; number++, observation++) {
        const struct batch *batch = &g_array_index(batches, struct batch, number);
        for (guint i = 1; i < batch->count; i++, observation++) {
            int64_t gap_s = batch->jobs[i]->submit_s - batch->jobs[i - 1]->submit_s;
            g_array_append_val(gaps_s, gap_s);
            observation->together = true;
        }
        int64_t think_s =
            number + 1 < batches->len ? batch[1].jobs[0]->submit_s - batch->end_s : TIME_NONE;
        observation->followed = think_s >= 0 && think_s <= SESSION_GAP_S;
        if (observation->followed)
            g_array_append_val(thinks_s, think_s);
    }
    user->gap = pauses_of(gaps_s);
    user->think = pauses_of(thinks_s);
}

static bool overstayed(const struct job_record *record)
{
    return record->request.time_limit_s &&
           accuracy_classify(&DEFAULT_ACCURACY_RULES, record->runtime_s,
                             record->request.time_limit_s,
                             record->state == JOB_TIMEOUT) == ACCURACY_OVERSTAYER;
}

static void link_chains(GArray *observations)
{
    g_autoptr(GHashTable) open_by_cpus = chain_ends_new(g_int_hash, g_int_equal);
    int64_t order = 0;
    each_in (struct observation, observation, observations) {
        const struct job_record *record = observation->record;
        if (!overstayed(record))
            continue;
        struct min_heap *open = chain_ends_of(open_by_cpus, &record->request.cpus);
        /* With dependencies a whole chain is submitted at once. */
        int64_t came_s = MAX(record->submit_s, record->dependency ? record->start_s : TIME_NONE);
        struct observation *before = chain_before(open, came_s);
        if (before)
            before->chain_gap_s = came_s - recorded_end_s(before->record);
        observation->chain_head = before ? before->chain_head : observation;
        observation->chain_head->chain_jobs++;
        min_heap_add(open, recorded_end_s(record), order++, observation);
    }
}

static void learn_chains(struct user_habits *user, GArray *observations)
{
    link_chains(observations);
    g_autoptr(GArray) gaps_s = seconds_new();
    each_in (struct observation, observation, observations) {
        if (!observation->chain_head || observation->chain_head->chain_jobs < CHAIN_JOBS_MIN)
            continue;
        observation->chained = true;
        observation->together = false;
        observation->followed = observation->chain_gap_s != TIME_NONE;
        if (observation->followed)
            g_array_append_val(gaps_s, observation->chain_gap_s);
    }
    user->chain_gap = pauses_of(gaps_s);
}

static int compare_routines(const struct observation *a, const struct observation *b)
{
    int order = request_compare(a->record, b->record);
    return order ? order : compare(a->chained, b->chained);
}

static int by_routine_and_outcome(const void *first, const void *second)
{
    const struct observation *a = first;
    const struct observation *b = second;
    int order = compare_routines(a, b);
    order = order ? order : compare(a->record->state, b->record->state);
    return order ? order : compare(a->record->runtime_s, b->record->runtime_s);
}

static void learn_routines(struct habits *habits, struct user_habits *user, GArray *observations,
                           const struct crowding *crowding)
{
    g_array_sort(observations, by_routine_and_outcome);
    g_autoptr(GArray) runtimes_s = seconds_new();
    struct routine *routine = NULL;
    for (guint i = 0; i < observations->len; i++) {
        const struct observation *observation = &g_array_index(observations, struct observation, i);
        const struct job_record *record = observation->record;
        if (!routine) {
            struct job_record request = request_alone(record);
            routine = habits_add_routine(habits, user, &request);
            routine->chained = observation->chained;
        }
        routine->together += observation->together;
        routine->followed += observation->followed;
        g_array_append_val(runtimes_s, record->runtime_s);
        bool goes_on =
            i + 1 < observations->len && compare_routines(observation, observation + 1) == 0;
        if (goes_on && observation[1].record->state == record->state)
            continue;
        bands_add(routine, crowding, runtimes_s, record->state);
        g_array_set_size(runtimes_s, 0);
        routine = goes_on ? routine : NULL;
    }
}

static void learn_user(struct habits *habits, const GPtrArray *jobs, GTimeZone *zone,
                       const struct crowding *crowding)
{
    g_autoptr(GArray) observations = g_array_new(false, false, sizeof(struct observation));
    for (guint i = 0; i < jobs->len; i++) {
        struct observation observation = {.record = jobs->pdata[i], .chain_gap_s = TIME_NONE};
        g_array_append_val(observations, observation);
    }
    struct user_habits *user =
        habits_add_user(habits, ((const struct job_record *)jobs->pdata[0])->request.user);
    learn_week(user, jobs, zone);
    learn_batches(user, jobs, &g_array_index(observations, struct observation, 0));
    learn_chains(user, observations);
    learn_routines(habits, user, observations, crowding);
}

/* Leaves the jobs that took time, in order of arrival. */
static void tidy(struct workload *workload)
{
    /* The replay's rules for SWF would invent limits, and with them perfect accuracy. */
    for (guint i = 0; i < workload->commons.records->len; i++)
        ((struct job_record *)workload->commons.records->pdata[i])->from_swf = false;
    each_in (struct workload_job, job, workload->records)
        if (job->runtime_s == 0)
            job->runtime_s = TIME_NONE;
    workload_prepare_replay(workload, INT32_MAX);
    each_in (struct workload_job, job, workload->records) {
        job->runtime_s = MIN(job->runtime_s, DURATION_MAX_S);
        if (job->time_limit_s > DURATION_MAX_S)
            job->time_limit_s = 0;
    }
}

/* With only what a new job could repeat. */
static struct job_record repeatable(const struct workload_job *job, const struct policy *policy)
{
    struct job_record record = workload_job_record(job);
    record.request.qos = workload_request(&record, policy).qos;
    if (record.allocated_cpus == record.request.cpus)
        record.allocated_cpus = 0;
    if (job_record_unfinished(&record) || job_record_interrupted(&record) ||
        record.state == JOB_REFUSED)
        record.state = JOB_COMPLETED;
    return record;
}

static int by_user(const void *a, const void *b)
{
    return strcmp(((const struct workload_job *)a)->common->request.user,
                  ((const struct workload_job *)b)->common->request.user);
}

struct habits *habits_fit(struct workload *workload, const struct policy *policy, GError **error)
{
    tidy(workload);
    guint count = workload->records->len;
    if (!count) {
        (void)failure(error, "none of the jobs ran, so there is nothing to learn from");
        return NULL;
    }
    int64_t span_s =
        workload_at(workload, count - 1)->submit_s - workload_at(workload, 0)->submit_s;
    struct habits *habits = habits_new(CLAMP(span_s, HABITS_SPAN_MIN_S, DURATION_MAX_S));
    g_autoptr(Crowding) crowding = crowding_new(workload);
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    g_autoptr(GArray) records = g_array_new(false, false, sizeof(struct job_record));
    g_array_sort(workload->records, by_user); /* stable */
    for (guint i = 0; i < count; i++) {
        const struct workload_job *job = workload_at(workload, i);
        struct job_record whole = repeatable(job, policy);
        g_array_append_val(records, whole);
        if (i + 1 < count && by_user(job, job + 1) == 0)
            continue;
        each_in (struct job_record, record, records)
            g_ptr_array_add(jobs, record);
        learn_user(habits, jobs, workload->zone ? workload->zone : policy->zone, crowding);
        g_ptr_array_set_size(jobs, 0);
        g_array_set_size(records, 0);
    }
    return habits;
}
