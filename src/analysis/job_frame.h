/* The runs of a history in compact rows, and the query that is asked of them.
 *
 * Rows that the query leaves out are kept too: they decide whether a job was new work, and what
 * ran at the edges of the period. */
#pragma once

#include "analysis/measures.h"
#include "analysis/tagger.h"
#include "base/names.h"
#include "model/record.h"

enum dimension {
    BY_USER,
    BY_ACCOUNT,
    BY_PARTITION,
    BY_QOS,
    BY_TAG,
    BY_MONTH,
    BY_YEAR,
    DIMENSION_COUNT,
    FILTER_COUNT = BY_MONTH,
};

const char *dimension_name(enum dimension dimension);

/* Everything is borrowed for the job frame's life. Lists are `a,b,c`, and NULL lets all through. */
struct query {
    const char *filters[FILTER_COUNT];
    const char *production; /* partitions */
    struct tagger *tagger;
    struct accuracy_rules accuracy;
    int64_t checkpoint_s; /* the work that a job loses at its limit */
    int64_t min_jobs;     /* for a place among the most accurate */
};

/* What is known once every record has been read. */
struct job_frame_setting {
    GTimeZone *zone;
    int64_t from_s;       /* or TIME_NONE */
    int64_t until_s;      /* or TIME_NEVER */
    int64_t cluster_cpus; /* 0: unknown */
    bool has_costs;
    const char *currency; /* NULL: units have no price */
    double money_per_unit;
};

struct row {
    int64_t submit_s;
    int64_t start_s;
    int64_t runtime_s; /* if it never ran, how long it is known to have waited */
    uint64_t job_key;  /* the same for all runs of a job */
    double charge;     /* service units */
    int32_t limit_s;   /* 0: none, or unknown */
    int32_t held_s;    /* from submission to eligibility; below 0: unknown */
    int32_t cpus;
    int32_t gpus;
    uint32_t names[DIMENSION_COUNT];
    uint32_t family;  /* the job's name without its numbers; kept only where it is needed */
    uint8_t accuracy; /* enum accuracy_class */
    bool ran : 1;
    bool ran_untimed : 1; /* for how long is unknown, so `ran` is false */
    bool has_wait : 1;    /* of such a row: `runtime_s` is its wait */
    bool has_cpus : 1;
    bool unfinished : 1;
    bool interrupted : 1; /* it was stopped in a way that lets a job run again */
    bool ran_again : 1;   /* a later row stands for the job */
    bool is_near_miss : 1;
    bool matches : 1;  /* the filters */
    bool selected : 1; /* it matches, and ended in the period */
};

typedef struct job_frame {
    struct query query;
    struct job_frame_setting setting;
    struct row *rows;
    size_t count;
    size_t capacity;
    struct names names[DIMENSION_COUNT];
    struct names families;
    uint32_t fields; /* enum record_field */
} Job_frame;

struct job_frame *job_frame_new(const struct query *query);
void job_frame_free(struct job_frame *job_frame);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job_frame, job_frame_free)

/* The new row, borrowed until the next is added; the caller may set its `charge`. */
struct row *job_frame_add(struct job_frame *job_frame, const struct job_record *record);
/* After the last record. The setting's pointers are borrowed for the job frame's life. */
void job_frame_close(struct job_frame *job_frame, const struct job_frame_setting *setting);

/* Whether the query is about one person. */
bool job_frame_is_personal(const struct job_frame *job_frame);
/* One dimension's number for each row. Free with g_free. */
uint32_t *job_frame_names(const struct job_frame *job_frame, enum dimension dimension);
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

static inline void row_order_clear(struct row_order *order)
{
    g_free(order->indices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RowOrder, row_order_clear)

/* When it ended, or was last seen; TIME_NONE if it has no date. */
int64_t row_last_s(const struct row *row);
/* Of a run, or TIME_NONE. */
int64_t row_start_s(const struct row *row);

/* Each is NaN where it is unknown. A job's wait is that of its last run. */
double row_wait_s(const struct row *row);
double row_eligible_wait_s(const struct row *row);

/* So much of a resource over the row's run, in hours. */
static inline double row_hours(const struct row *row, int32_t amount)
{
    return row->ran ? (double)amount * (double)row->runtime_s / HOUR_S : 0;
}

double row_lost_cpu_hours(const struct row *row, int64_t checkpoint_s);
