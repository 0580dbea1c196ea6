#include "daemon/drivers/slurm/client/changes.h"

#include "daemon/drivers/slurm/client/tool.h"

#include <inttypes.h>
#include <string.h>

/* For each of the kinds of question, so that none crowds the others out. */
#define ASKING_US (G_USEC_PER_SEC / 2)
/* An allocation of salloc may have no step for hours, so these take turns. */
#define IDLE_ALLOCATIONS_ASKED 2
/* A submission that Slurm rejects may use up a number. */
#define LONGEST_GAP 8

struct reading {
    struct queue_changes *changes;
    struct external_jobs *jobs;
    int release;
    int64_t deadline_us;
    GError *error;
};

/* From `7.batch`, `7_3.0`, or `7+1.0` for job 8 of a heterogeneous one. Free with g_free. */
static char *job_of_step(const char *step)
{
    const char *plus = strchr(step, '+');
    if (!plus)
        return g_strndup(step, strcspn(step, "."));
    return g_strdup_printf("%" PRIu64, (uint64_t)slurm_number(step) + (uint64_t)slurm_number(plus));
}

static GHashTable *jobs_with_steps(GError **error)
{
    g_autofree char *listed = slurm_tool_output(
        (const char *[]){"squeue", "-ah", "--local", "--steps", "--format=%i", NULL}, error);
    if (!listed)
        return NULL;
    GHashTable *labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (char *cursor = listed, *step; (step = strsep(&cursor, "\n"));)
        if (g_ascii_isdigit(*step))
            g_hash_table_add(labels, job_of_step(step));
    return labels;
}

static void begin_kind(struct reading *reading)
{
    reading->deadline_us = g_get_monotonic_time() + ASKING_US;
}

static bool ask(struct reading *reading, const char *label)
{
    bool is_late = g_get_monotonic_time() > reading->deadline_us;
    reading->changes->is_behind |= is_late;
    return !is_late && !reading->error &&
           slurm_queue_read_one(reading->jobs, label, reading->release, &reading->error);
}

static void answer(struct reading *reading, struct question *question)
{
    question->is_answered =
        ask(reading,
            question->number ? job_id_format(question->number, 0, 0).text : question->label.text);
}

static int by_last_reading(const void *left, const void *right)
{
    int64_t a = ((const struct question *)left)->read_us;
    int64_t b = ((const struct question *)right)->read_us;
    return (a > b) - (a < b);
}

/* Takes the runs that are known out of `stepping`. */
static void read_ends(struct reading *reading, GHashTable *stepping)
{
    GArray *runs = reading->changes->runs;
    g_array_sort(runs, by_last_reading);
    int allocations_left = IDLE_ALLOCATIONS_ASKED;
    begin_kind(reading);
    for (unsigned i = 0; i < runs->len; i++) {
        struct question *run = &g_array_index(runs, struct question, i);
        if (!g_hash_table_remove(stepping, run->label.text) &&
            (run->is_batch || allocations_left-- > 0))
            answer(reading, run);
    }
}

static void read_doubts_and_starts(struct reading *reading, GHashTable *stepping)
{
    GArray *doubts = reading->changes->doubts;
    g_array_sort(doubts, by_last_reading);
    begin_kind(reading);
    for (unsigned i = 0; i < doubts->len; i++) {
        struct question *doubt = &g_array_index(doubts, struct question, i);
        g_hash_table_remove(stepping, doubt->label.text);
        answer(reading, doubt);
    }
    GHashTableIter labels;
    g_hash_table_iter_init(&labels, stepping);
    begin_kind(reading);
    for (void *label = NULL; g_hash_table_iter_next(&labels, &label, NULL);)
        ask(reading, label);
}

static bool finds_job(struct reading *reading, int64_t number)
{
    unsigned count = reading->jobs->all->len;
    if (!ask(reading, job_id_format(number, 0, 0).text) || reading->jobs->all->len == count)
        return false;
    reading->changes->next_number = MAX(reading->changes->next_number, number + 1);
    return true;
}

/* Beyond a number that no job has, it tries one other, a different one each second. */
static void read_arrivals(struct reading *reading)
{
    begin_kind(reading);
    while (finds_job(reading, reading->changes->next_number))
        continue;
    int64_t missing = reading->changes->next_number;
    int64_t beyond = missing + 1 + g_get_monotonic_time() / G_USEC_PER_SEC % LONGEST_GAP;
    if (finds_job(reading, beyond))
        for (int64_t number = missing; number < beyond; number++)
            finds_job(reading, number);
}

struct external_jobs *slurm_changes_read(struct queue_changes *changes, int release, GError **error)
{
    g_autoptr(GHashTable) stepping = jobs_with_steps(error);
    if (!stepping)
        return NULL;
    g_autoptr(ExternalJobs) jobs = external_jobs_new();
    struct reading reading = {changes, jobs, release};
    read_ends(&reading, stepping);
    read_doubts_and_starts(&reading, stepping);
    if (changes->next_number)
        read_arrivals(&reading);
    if (!reading.error)
        return g_steal_pointer(&jobs);
    g_propagate_error(error, reading.error);
    return NULL;
}
