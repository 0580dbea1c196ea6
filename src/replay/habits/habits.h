/* A model of a community: what each user asks for, how long it runs, and in what rhythm it comes.
 * It holds no job and no date. docs/models.md explains it. */
#pragma once

#include "formats/json.h"
#include "replay/workload.h"

#define WEEK_HOURS 168
#define WEEK_S (WEEK_HOURS * HOUR_S)
#define PAUSE_SLICES 8

/* Jobs of one accuracy class, whose run times lie evenly within `spread_s` of `runtime_s`. */
struct band {
    int64_t jobs;
    int64_t runtime_s;
    int64_t spread_s;
    enum job_state state;
};

/* One request that a user makes again and again. */
struct routine {
    struct job_record job; /* with no id, user, instant or run time */
    bool chained;          /* its jobs run into their limit, and the next one carries on */
    int64_t together;      /* of its jobs, those after which the batch went on */
    int64_t followed;      /* and those after whose end more work came */
    GArray *bands;
};

/* The means of equally likely slices of a distribution. With none, the pause is 0. */
struct pauses {
    int32_t count;
    int64_t means_s[PAUSE_SLICES];
};

struct user_habits {
    const char *name;
    int64_t week[WEEK_HOURS]; /* submissions by local hour, from Monday 00:00; not all 0 */
    struct pauses gap;        /* between the submissions of a batch */
    struct pauses think;      /* from a batch's end to the next batch */
    struct pauses chain_gap;  /* from the end of a job in a chain to the next */
    GArray *routines;
};

typedef struct habits {
    int64_t span_s; /* in which the bands' jobs came */
    GArray *users;
    GStringChunk *strings;
} Habits;

struct habits *habits_new(int64_t span_s);
void habits_free(struct habits *habits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Habits, habits_free)

/* These copy the text. What they return is borrowed until the next is added. */
struct user_habits *habits_add_user(struct habits *habits, const char *name);
struct routine *habits_add_routine(struct habits *habits, struct user_habits *user,
                                   const struct job_record *request);

/* `item` points to each element of a GArray in turn. */
#define each_in(type, item, array)                                                                 \
    for (__typeof__(type) *(item) = (array)->len ? (void *)(array)->data : NULL; (item);           \
         (item) = (item) == &g_array_index(array, type, (array)->len - 1) ? NULL : (item) + 1)

int64_t routine_jobs(const struct routine *routine);

/* Over the whole span. */
struct demand {
    double jobs;
    double cpu_s;
    double gpu_s;
};

struct demand habits_demand(const struct habits *habits);
/* A new reference: the totals, and a few figures for each user. */
json_t *habits_describe(const struct habits *habits);

/* The hour of `week` for a count of seconds since 1970-01-01 00:00 on the local clock. */
int week_hour(int64_t local_s);
