/* Keeps reserved nodes, and reserved counts of CPUs, from the jobs that they do not allow. */
#pragma once

#include "engine/planner/phases.h"
#include "engine/planner/timeline/cluster.h"
#include "engine/planner/timeline/profile.h"
#include "model/access.h"
#include "model/occurrences.h"

struct reserved {
    const struct reservation *rule;
    struct bitset *node_types; /* NULL for a count */
    int64_t cpus;
    struct occurrences occurrences;
    GPtrArray *access_classes; /* that it allows */
    int64_t unmet_cpus;        /* working memory */
};

static inline bool reserved_is_over(struct reserved *reserved, int64_t time_s)
{
    return occurrence_after(&reserved->occurrences, time_s).start_s >= TIME_NEVER;
}

/* The jobs that exactly the same reservations allow, and that may, or may not, run outside them. */
struct access_class {
    struct bitset *allowed;
    int32_t allowed_count;
    guint index; /* among all */
    bool inside_only;
    struct profile use;          /* minus the CPUs that they hold or have booked, in `cores` */
    struct profile confined_use; /* the part of it that only a count can supply */
    int64_t used_cpus;           /* these three are working memory */
    int64_t confined_cpus;
    int64_t outside_cpus;
};

/* What the counts have said to a job. A pass asks the same for many. */
struct count_answer {
    const struct access_class *access_class;
    int64_t cpus;
    int64_t up_cpus;
    int64_t start_s;
    int64_t limit_s;
    int64_t use_version;
    int64_t fit_s;
};

#define COUNT_ANSWERS_KEPT 128

struct reservations {
    const struct cluster *cluster;
    struct reserved *all;
    int32_t count;
    bool has_counts;
    int64_t period_s; /* after which all standing ones repeat; 0 if there are none */
    struct phases phases;
    /* A history can have thousands, of which a job need look only at those around its own time. */
    GPtrArray *by_season;         /* struct reserved: those that hold nodes, by their start */
    int64_t *block_ends_s;        /* for each block of those, a time by which all are over */
    struct bitset *charging;      /* those that charge for idle time */
    struct span steady_clocks;    /* a time in which the zone's clocks are known not to change */
    struct count_answer *answers; /* NULL unless there are counts; by a hash of the question */
    int64_t use_version;
    /* So that a job's access class takes no look at a reservation that is for other accounts. */
    GHashTable *by_account;   /* struct bitset: those that name it */
    struct bitset *by_others; /* those that allow jobs by anything else */
    GPtrArray *access_classes;
    struct profile use;      /* that of all access classes */
    struct bitset *involved; /* working memory: those that a reservation in force allows */
    int64_t phases_tried;    /* a measure of work */
};

/* How one job stands to the reservations. */
struct reservation_access {
    struct access_class *access_class; /* NULL where there are no reservations */
    bool inside_only;
    const struct reserved *named; /* NULL, or the one that it must be inside */
    int64_t limit_s;              /* reservations are tested against the limit, not the estimate */
};

struct reservations *reservations_new(const struct cluster *cluster, const GPtrArray *rules);
void reservations_free(struct reservations *reservations);

struct reserved *reservations_find(const struct reservations *reservations, const char *name);
/* Goes through those that hold nodes by the start of their season, and passes over most of those
 * that have ended by `time_s`. The cursor starts at 0. NULL after the last. */
struct reserved *reservations_next_on_nodes(const struct reservations *reservations, int64_t time_s,
                                            guint *cursor);
struct access_class *reservations_access_class(struct reservations *reservations,
                                               const struct identity *who, bool inside_only);
bool reservation_allows(const struct reservations *reservations, const struct reserved *reserved,
                        const struct access_class *access_class);

/* Counts CPUs as taken (sign -1) or given back (+1) over [from_s, until_s). */
void reservations_add_use(struct reservations *reservations, struct access_class *access_class,
                          int64_t cpus, int64_t from_s, int64_t until_s, bool is_confined,
                          int sign);

/* Removes from `node_types` those that are closed to a start at `start_s`, and fills `preferred`
 * with those reserved for the job. Returns the first later start for which `node_types` may differ.
 */
int64_t reservations_narrow(struct reservations *reservations, const struct reservation_access *job,
                            int64_t start_s, struct bitset *node_types, struct bitset *preferred);

/* Whether the job may run only inside a reservation, and on these nodes that has to be a count. */
bool reservations_confine(struct reservations *reservations, const struct reservation_access *job,
                          const struct placement *placement, int64_t start_s);
/* `start_s` if the reserved counts let the job take `cpus` of the cluster's `up_cpus` then;
 * otherwise a later time, before which they do not. `placement` is NULL until there is one. */
int64_t reservations_count_fit_s(struct reservations *reservations,
                                 const struct reservation_access *job,
                                 const struct placement *placement, int64_t cpus, int64_t up_cpus,
                                 int64_t start_s);

/* The same with no other job running or booked, and erring towards `start_s`. Where this rules a
 * start out, so does the function above, whatever other jobs do. */
int64_t reservations_count_fit_alone_s(struct reservations *reservations,
                                       const struct reservation_access *job, int64_t cpus,
                                       int64_t up_cpus, int64_t start_s);

/* Up to when what is in force repeats after every `period_s` from `from_s`. The answer may be too
 * early, even before `from_s`. */
int64_t reservations_regular_until_s(struct reservations *reservations, int64_t from_s);
/* Whether some count is in force at that time or later. Those that are over stay among `all` until
 * the engine is next rebuilt, so no decision may go by `has_counts`. */
bool reservations_have_counts_from(struct reservations *reservations, int64_t time_s);
/* When a reservation next begins or ends, or TIME_NEVER. */
int64_t reservations_next_edge_s(struct reservations *reservations, int64_t after_s);
