#include "formats/jobs/doubts.h"

#include <inttypes.h>
#include <math.h>

/* With no column of states, a few jobs that outlast their limits may be meant to time out. */
#define ROWS_TO_JUDGE_WITHOUT_STATES 50
/* Far more than a job that is meant to time out, and far less than milliseconds give. */
#define LIMITS_IN_A_MISREAD_RUN 50
#define MIB_PER_CPU_MAX (INT64_C(1) << 20)

/* In a message, {} is the heading and {rows} is like `3 of 4`. */
static const struct {
    const char *column;
    int one_in; /* it stands if more than one in so many rows are against the reading */
    const char *message;
} wordings[DOUBT_COUNT] = {
    /* Many jobs are so short that they outlast no limit, whatever its unit. */
    [DOUBT_LIMIT] = {"time_limit", 4,
                     "if `{}` is in seconds, {rows} completed jobs ran for over twice their limit; "
                     "give --column time_limit_minutes={} or time_limit_hours={}, or time_limit={} "
                     "if it is in seconds"},
    [DOUBT_WAIT] = {"wait", 2,
                    "`{}` and the run time are far from the seconds between submission and end in "
                    "{rows} rows; "
                    "give --column wait_minutes={} or wait_hours={}, or wait={} if it is right"},
    [DOUBT_RUNTIME_BY_SPAN] = {"runtime", 2,
                               "`{}` is far from the seconds between start and end in {rows} rows; "
                               "give --column runtime= to go by those, runtime_minutes={}, "
                               "runtime_hours={} or runtime_ms={}, or runtime={} if it is right"},
    [DOUBT_RUNTIME_BY_LIMIT] =
        {"runtime", 2,
         "if `{}` is in seconds, {rows} completed jobs ran for many times their limit; "
         "give --column runtime_ms={}, or runtime={} if it is right"},
    [DOUBT_QUEUE] = {"partition", 2,
                     "`{}` holds the seconds between submission and start; give --column wait={}, "
                     "or partition={} if these are names"},
    [DOUBT_SUBMIT] = {"submit", 2,
                      "`{}` is after the start in {rows} rows, as if it were in another time zone; "
                      "give --column submit= to do without it, or submit={} if it is right"},
    [DOUBT_CPUS] = {"cpus", 2,
                    "`{}` is less than the nodes in {rows} rows with several; give --column "
                    "cpus_per_node={}, or cpus={} if it is the job's total"},
    [DOUBT_CPU_HOURS] = {"cpu_hours", 2,
                         "`{}` is far more than the CPUs times the run time in {rows} rows; give "
                         "--column cpus_per_node=, "
                         "runtime_minutes= or runtime_hours= with the heading that is misread, or "
                         "cpu_hours={} if it is a charge"},
    [DOUBT_MEMORY] =
        {"memory", 2,
         "if `{}` is in MiB, {rows} jobs had over 1 TiB for each CPU; "
         "give --column memory_kib={} or memory_bytes={}, or memory={} if it is in MiB"},
};

static void count(struct doubts *doubts, enum doubt doubt, bool is_against)
{
    doubts->rows[doubt]++;
    doubts->against[doubt] += is_against;
}

static void note_dates(struct doubts *doubts, const struct draft *draft, int64_t span_s)
{
    const struct job_record *record = &draft->record;
    if (span_s > 0 && record->runtime_s != TIME_NONE) {
        bool is_far = ABS(span_s - record->runtime_s - draft->suspended_s) >
                      2 + MAX(span_s, record->runtime_s) / 4;
        count(doubts, DOUBT_RUNTIME_BY_SPAN, is_far);
        if (draft->wait_s > 0 && record->start_s == record->submit_s + draft->wait_s)
            count(doubts, DOUBT_WAIT, is_far);
    }
    if (record->submit_s == TIME_NONE || record->start_s == TIME_NONE)
        return;
    int64_t wait_s = record->start_s - record->submit_s;
    count(doubts, DOUBT_SUBMIT, wait_s < -10 * MINUTE_S);
    const char *queue = record->request.partition;
    if (queue && g_ascii_isdigit(*queue) && wait_s > 0)
        count(doubts, DOUBT_QUEUE, fabs(g_ascii_strtod(queue, NULL) - (double)wait_s) < 1);
}

static void note_amounts(struct doubts *doubts, const struct draft *draft, int64_t runtime_s)
{
    const struct tres *plain = &draft->plain;
    int32_t cpus = MAX(draft->record.allocated_cpus, draft->record.request.cpus);
    if (plain->cpus > 0 && plain->nodes > 1)
        count(doubts, DOUBT_CPUS, plain->cpus < plain->nodes);
    if (draft->held_cpu_s > HOUR_S && runtime_s > 0 && cpus > 0)
        count(doubts, DOUBT_CPU_HOURS, draft->held_cpu_s > 1.5 * (double)runtime_s * cpus);
    if (plain->memory_mib > 0 && draft->memory_is_bare)
        count(doubts, DOUBT_MEMORY, plain->memory_mib / MAX(cpus, 1) > MIB_PER_CPU_MAX);
}

void doubts_note(struct doubts *doubts, const struct draft *draft)
{
    const struct job_record *record = &draft->record;
    /* What mete wrote is in its own units. */
    if (record->from_mete)
        return;
    bool has_span = record->start_s != TIME_NONE && record->end_s != TIME_NONE;
    int64_t span_s = has_span ? record->end_s - record->start_s : TIME_NONE;
    int64_t runtime_s = record->runtime_s != TIME_NONE ? record->runtime_s : span_s;
    int64_t limit_s = record->request.time_limit_s;
    doubts->knows_states |= draft->has_state;
    bool is_bounded = limit_s > 0 && record->state == JOB_COMPLETED && runtime_s > 0;
    if (is_bounded && draft->limit_is_vague)
        count(doubts, DOUBT_LIMIT, runtime_s / 2 > limit_s);
    if (draft->is_slurms)
        return;
    if (is_bounded && !draft->limit_is_vague && draft->has_state)
        count(doubts, DOUBT_RUNTIME_BY_LIMIT, runtime_s / LIMITS_IN_A_MISREAD_RUN > limit_s);
    note_dates(doubts, draft, span_s);
    note_amounts(doubts, draft, runtime_s);
}

/* The place whose reading the rows contradict, or NULL. */
static const struct place *place_in_doubt(const struct doubts *doubts, enum doubt doubt,
                                          const struct layout *layout)
{
    const struct place *place = layout_place(layout, wordings[doubt].column);
    if (!place || place->rank == MAPPED_RANK ||
        doubts->against[doubt] * wordings[doubt].one_in <= doubts->rows[doubt])
        return NULL;
    if (doubt == DOUBT_LIMIT && !doubts->knows_states &&
        doubts->rows[doubt] < ROWS_TO_JUDGE_WITHOUT_STATES)
        return NULL;
    if (doubt == DOUBT_WAIT && layout_place(layout, "start"))
        return NULL;
    return doubt != DOUBT_QUEUE || value_is_one_of("queue", place->heading) ? place : NULL;
}

bool doubts_check(const struct doubts *doubts, const struct layout *layout, GError **error)
{
    for (enum doubt doubt = 0; doubt < DOUBT_COUNT; doubt++) {
        const struct place *place = place_in_doubt(doubts, doubt, layout);
        if (!place)
            continue;
        g_autoptr(GString) message = g_string_new(wordings[doubt].message);
        g_autofree char *rows =
            g_strdup_printf("%" PRId64 " of %" PRId64, doubts->against[doubt], doubts->rows[doubt]);
        g_string_replace(message, "{rows}", rows, 0);
        g_string_replace(message, "{}", place->heading, 0);
        return failure(error, "%s", message->str);
    }
    return true;
}
