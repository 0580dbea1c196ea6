/* The runs of a history in compact rows, and the query that is asked of them.
 *
 * Rows that the query leaves out are kept too: they decide whether a job was new work, and what
 * ran at the edges of the period. */
#pragma once

#include "analysis/efficiency.h"
#include "analysis/measures.h"
#include "analysis/site_facts.h"
#include "analysis/slices.h"
#include "analysis/tagger.h"
#include "base/names.h"
#include "model/record.h"
#include "model/wait_cause.h"

#include <math.h>

enum dimension {
    BY_USER,
    BY_ACCOUNT,
    BY_PARTITION,
    BY_QOS,
    BY_TAG,
    BY_NODE_TYPE,
    BY_GPU_TYPE,
    BY_SIZE,
    BY_MONTH,
    BY_YEAR,
    BY_JOB,
    DIMENSION_COUNT,
    FILTER_COUNT = BY_NODE_TYPE,
};

const char *dimension_name(enum dimension dimension);

static inline bool dimension_is_time(enum dimension dimension)
{
    return dimension == BY_MONTH || dimension == BY_YEAR;
}

/* Whether its names are numbered in an order of their own. */
static inline bool dimension_has_order(enum dimension dimension)
{
    return dimension == BY_SIZE || dimension_is_time(dimension);
}

struct crossed_text {
    char text[32];
};

/* `account,month`. */
struct crossed_text crossed_name(const enum dimension crossed[2]);

/* Everything is borrowed for the job frame's life. Lists are `a,b,c`, and NULL lets all through. */
struct query {
    const char *filters[FILTER_COUNT];
    unsigned dimensions; /* a bit for each to break down by; 0: all but jobs */
    bool is_crossed;
    enum dimension crossed[2];
    const char *production; /* partitions */
    struct tagger *tagger;
    struct accuracy_rules accuracy;
    int64_t checkpoint_s; /* the work that a job loses at its limit */
    int64_t min_jobs;     /* for a place among the most accurate */
};

/* Where the rows' charges come from. */
enum costs {
    COSTS_NONE,
    COSTS_BY_POLICY,
    COSTS_BY_SCHEDULER,
    COSTS_RECORDED,
    COSTS_BY_CPUS, /* a unit for each CPU-hour */
};

/* What is known once every record has been read. */
struct job_frame_setting {
    GTimeZone *zone;
    int64_t from_s;  /* or TIME_NONE */
    int64_t until_s; /* or TIME_NEVER */
    name_list input; /* empty: the running scheduler's history */
    const char *policy;
    int64_t malformed;
    int64_t duplicates;
    int64_t now_s; /* of a live history; else TIME_NONE */
    enum costs costs;
    const char *currency;  /* NULL: units have no price */
    double money_per_unit; /* NaN: each row has its own */
    int64_t unpriced_runs; /* that ended while there was no price */
};

struct row_price {
    double money_per_unit;
    const char *currency; /* interned; NULL: not on record */
};

struct row {
    int64_t submit_s;
    int64_t start_s;
    int64_t runtime_s; /* if it never ran, how long it is known to have waited */
    uint64_t job_key;  /* the same for all runs of a job */
    micro_units charge;
    int64_t memory_mib;
    int32_t limit_s; /* 0: none, or unknown */
    int32_t held_s;  /* from submission to eligibility; below 0: unknown */
    int32_t cpus;
    int32_t gpus;
    uint32_t names[DIMENSION_COUNT];
    uint32_t family;     /* the job's name without its numbers; kept only where it is needed */
    uint32_t efficiency; /* counted from 1; 0: nothing was measured */
    uint8_t accuracy;    /* enum accuracy_class */
    bool ran : 1;
    bool ran_untimed : 1; /* for how long is unknown, so `ran` is false */
    bool has_wait : 1;    /* of such a row: `runtime_s` is its wait */
    bool has_cpus : 1;
    bool unfinished : 1;
    bool interrupted : 1; /* it was stopped in a way that lets a job run again */
    bool was_evicted : 1;
    bool was_requeued : 1; /* or resized */
    bool ran_again : 1;    /* a later row stands for the job */
    bool is_near_miss : 1;
    bool lacks_billing : 1; /* it ran, and its record does not say at what rate */
    bool matches : 1;       /* the filters */
    bool selected : 1;      /* it matches, and ended in the period */
};

typedef struct job_frame {
    struct query query;
    struct job_frame_setting setting;
    struct row *rows;
    size_t count;
    size_t capacity;
    struct names names[DIMENSION_COUNT];
    struct names families;
    GArray *accounts;          /* by number: the parent's, and whether the filter lets it through */
    GArray *efficiencies;      /* of rows that match */
    GStringChunk *ids;         /* of those */
    struct site_facts site;    /* to be filled in before the first record */
    uint32_t fields;           /* enum record_field */
    struct wait_split *splits; /* by row; NULL unless the caller has worked them out */
    GArray *prices;         /* struct row_price, by row; NULL unless past_prices.h has noted them */
    bool has_unsplit_waits; /* there were too many runs for that */
    bool has_measurements;
    bool has_billing;
    bool has_interrupted_runs;
    bool has_waiting_jobs;
    bool has_held_jobs; /* or jobs of which that is unknown */
    bool is_complete;   /* it is a whole log, not a dump of some period */

    /* Set when it is closed. */
    struct span extent;   /* of the dates in the period */
    struct span covered;  /* the part of that over which use is measured; see coverage.h */
    struct slices months; /* of the extent, numbered as in `names` but from 0 */
    struct slices years;
} Job_frame;

struct job_frame *job_frame_new(const struct query *query);
void job_frame_free(struct job_frame *job_frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job_frame, job_frame_free)

/* The new row, borrowed until the next is added; the caller may set its `charge`. */
struct row *job_frame_add(struct job_frame *job_frame, const struct job_record *record);
/* Whether it matches the filters. This adds no row. */
bool job_frame_lets_through(struct job_frame *job_frame, const struct job_record *record);
/* After the last record. The setting's pointers are borrowed for the job frame's life. */
void job_frame_close(struct job_frame *job_frame, const struct job_frame_setting *setting);

void job_frame_drop_rows(struct job_frame *job_frame);

static inline struct span job_frame_period(const struct job_frame *job_frame)
{
    return (struct span){job_frame->setting.from_s, job_frame->setting.until_s};
}

/* Of the extent. */
struct slices job_frame_slices(const struct job_frame *job_frame, enum slice_unit unit);
/* 0 if it is unknown, or the rows do not say what they held of it and when. */
double job_frame_capacity(const struct job_frame *job_frame, enum held held);
/* NO_NAME at the top of the tree, and at the top of what the filter lets through. */
uint32_t job_frame_parent(const struct job_frame *job_frame, uint32_t account);
/* NULL if nothing was measured. Borrowed until the next row is added. */
struct efficiency *job_frame_efficiency(const struct job_frame *job_frame, const struct row *row);

/* Whether the query is about one person. */
bool job_frame_is_personal(const struct job_frame *job_frame);
/* A measure of each selected row, and NaN for the others. Free with g_free. */
double *job_frame_measure(const struct job_frame *job_frame,
                          double (*measure)(const struct row *row));

typedef struct row_order {
    uint32_t *indices;
    size_t count;
} RowOrder;

/* The rows by some instant of theirs, without those for which it is TIME_NONE. */
struct row_order job_frame_order(const struct job_frame *job_frame,
                                 int64_t (*time_of)(const struct row *));

/* For a trip in that order, which the processor cannot foresee: a later row is fetched meanwhile.
 */
static inline struct row *row_order_at(const struct job_frame *job_frame,
                                       const struct row_order *order, size_t place)
{
    const size_t rows_ahead = 16;
    const struct row *later =
        &job_frame->rows[order->indices[MIN(place + rows_ahead, order->count - 1)]];
    __builtin_prefetch(later);
    __builtin_prefetch(later->names);
    __builtin_prefetch(&later->accuracy);
    return &job_frame->rows[order->indices[place]];
}

static inline void row_order_clear(struct row_order *order)
{
    g_free(order->indices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowOrder, row_order_clear)

/* When it ended, or was last seen; TIME_NONE if it has no date. */
static inline int64_t row_last_s(const struct row *row)
{
    return row->start_s == TIME_NONE ? row->submit_s : row->start_s + row->runtime_s;
}

/* Of a run, or TIME_NONE. */
static inline int64_t row_start_s(const struct row *row)
{
    return row->ran ? row->start_s : TIME_NONE;
}

static inline bool row_still_waits(const struct row *row)
{
    return row->unfinished && !row->ran && !row->ran_untimed;
}

static inline double row_amount(const struct row *row, enum held held)
{
    return held == HELD_MEMORY ? (double)row->memory_mib
                               : (held == HELD_CPUS ? row->cpus : row->gpus);
}

/* For tables of rows of one user, with the same CPUs and the same name but for numbers. */
guint row_likeness_hash(const void *data);
gboolean rows_are_alike(const void *first, const void *second);

/* Each is NaN where it is unknown. A job's wait is that of its last run. */
static inline double row_wait_s(const struct row *row)
{
    if (row->has_wait && !row->ran_again)
        return (double)row->runtime_s;
    if (row->ran_again || row_start_s(row) == TIME_NONE || row->submit_s == TIME_NONE)
        return NAN;
    return (double)MAX(0, row->start_s - row->submit_s);
}

static inline double row_eligible_wait_s(const struct row *row)
{
    double wait_s = row_wait_s(row);
    return row->held_s < 0 || isnan(wait_s) ? NAN : MAX(0, wait_s - row->held_s);
}

/* So much of a resource over the row's run, in hours. */
static inline double row_hours(const struct row *row, int32_t amount)
{
    return row->ran ? (double)amount * (double)row->runtime_s / HOUR_S : 0;
}

static inline double row_lost_cpu_hours(const struct row *row, int64_t checkpoint_s)
{
    if (row->accuracy != ACCURACY_OVERSTAYER)
        return 0;
    return (double)row->cpus * (double)MIN(row->runtime_s, checkpoint_s) / HOUR_S;
}
