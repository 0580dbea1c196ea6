/* Questions to the engine. None changes a decision. Strings and pointers in the answers are
 * borrowed until the next step, unless it says otherwise. */
#pragma once

#include "engine/engine.h"
#include "model/wait_cause.h"

struct priority_breakdown {
    double factors[FACTOR_COUNT]; /* each 0..1; the policy has the weights */
    double boost;
    double nice;
    double total;
};

struct job_view {
    int64_t id;
    enum job_state state;       /* JOB_PENDING or JOB_RUNNING */
    struct job_request request; /* it borrows its texts, like all else here */
    struct job_progress progress;
    /* As they apply. For an inadmissible job: as they were asked for, so possibly NULL. */
    const char *account;
    const char *partition;
    const char *qos;
    int64_t time_limit_s;
    struct amounts amounts;    /* allocated; until then, on the dearest nodes that it could get */
    const char *payer;         /* NULL where the partition takes no payment */
    micro_units cost_at_limit; /* 0 with no limit */
    enum reason reason;        /* why it waits; REASON_NONE while it runs */
    int64_t booked_s;          /* or TIME_NONE */
    struct priority_breakdown priority; /* of a waiting job */
    const struct run *run;              /* NULL while it waits */
    const struct placement *placement;  /* of its run or its booking; else NULL */
    bool returns;                       /* its run was told to stop, and it will then wait again */
};

/* False if the job is unknown or has ended. */
bool engine_view_job(struct engine *engine, int64_t job_id, struct job_view *view);
/* The same with no `reason` and no `priority`, which are most of its cost. */
bool engine_view_terms(struct engine *engine, int64_t job_id, struct job_view *view);
/* Shows every job so, in no useful order; but with its reason, if that is wanted. */
void engine_each_job(struct engine *engine, bool with_reasons,
                     void (*visit)(void *context, const struct job_view *view), void *context);
/* The one that applies, at less cost than a view. NULL unless the policy can run the job. */
const char *engine_job_account(const struct engine *engine, int64_t job_id);
/* The same question, cheaply, for those parts alone. */
bool engine_job_progress(const struct engine *engine, int64_t job_id,
                         struct job_progress *progress);
/* Zeroes `memory` if the job is unknown. Returns the nodes of memory->booked_s, or NULL. */
const struct placement *engine_job_memory(const struct engine *engine, int64_t job_id,
                                          struct job_memory *memory);
bool engine_job_is_running(const struct engine *engine, int64_t job_id);
/* int64_t ids: running jobs, eligible ones in the order of a pass, then the rest. Unref it. */
GArray *engine_job_ids(struct engine *engine);
/* The same for those whose terms pass a test, in two steps. The second sorts, on any thread. */
GArray *engine_job_places_where(struct engine *engine,
                                bool (*is_wanted)(void *context, const struct job_view *view),
                                void *context);
GArray *job_places_take_ids(GArray *places);
/* In no order. */
GArray *job_places_ids(const GArray *places);
bool engine_has_waiting_jobs(const struct engine *engine);

/* Eligible jobs that wait for one reason: a booked job, or all the others of a job class. */
struct wait_group {
    enum reason reason;
    enum wait_cause cause;
    int64_t booked_s;       /* or TIME_NONE */
    const int64_t *job_ids; /* borrowed for the call; NULL without `lists_jobs` */
    size_t job_count;
};

/* Tells of every eligible job once, with the reason that its view has, at the cost of one diagnosis
 * for each group. After a tick, the reasons are those of its pass. `tell` must not step the engine.
 */
void engine_wait_reasons(struct engine *engine, bool lists_jobs,
                         void (*tell)(void *context, const struct wait_group *group),
                         void *context);

struct quote {
    const char *account;
    const char *partition;
    const char *qos;
    int64_t time_limit_s;
    struct amounts amounts; /* on the dearest nodes that the job could get */
    double charge_factor;
    double usage_factor;
    double units_per_hour;
    micro_units cost_at_limit; /* 0 with no limit */
    enum payment payment;
    const char *payer;
};

/* What a job would cost, whether or not it can pay. An error says why it could never run. */
bool engine_quote(struct engine *engine, const struct job_request *request, struct quote *quote,
                  GError **error);

/* Whether so many such jobs would be taken now. It takes none. */
bool engine_would_accept(struct engine *engine, const struct job_request *request,
                         int32_t job_count, GError **error);

/* The nodes on which such a job could be placed; NULL if it is refused. Free with g_free. */
struct bitset *engine_usable_nodes(struct engine *engine, const struct job_request *request);

/* What a quote's billing is made of. */
struct quote_terms {
    struct rates rates;
    struct rates parts; /* rate times amount, which the policy sums or takes the largest of */
    GArray *items;      /* struct bill_item; those of GPUs make up parts.gpu. Unref it. */
};

/* For a request that engine_quote accepts. */
struct quote_terms engine_quote_terms(struct engine *engine, const struct job_request *request);

struct share_row {
    const char *account; /* `root` in the first row */
    const char *user;    /* NULL in an account's own row */
    int32_t depth;
    double shares;         /* or SHARES_PARENT */
    double share_fraction; /* among its siblings */
    double usage;          /* billing-seconds, decayed */
    double usage_fraction; /* of its parent's */
    double factor;         /* NAN for an account under Fair Tree, which ranks only users */
};

/* struct share_row, depth first, as of this moment rather than the last refresh. Unref it. */
GArray *engine_shares(struct engine *engine);

struct node_view {
    const struct node *node;
    bool drained;
    struct resources total;
    struct resources used;
};

struct node_view engine_view_node(const struct engine *engine, int32_t node_index);
/* Whether jobs of this partition may run there. */
bool engine_partition_has_node(const struct engine *engine, int32_t partition_index,
                               int32_t node_index);

struct limit_row {
    const struct limit *limit;
    enum measure measure;
    const char *subject; /* the user or account; NULL for a rule as a whole or one nobody uses */
    double used;
    double waiting; /* asked for by eligible jobs */
    double cap;     /* for an elastic cap, its value now */
};

/* struct limit_row for each cap of each rule and each subject with jobs under it. Unref it. */
GArray *engine_limits(const struct engine *engine);

struct reservation_row {
    const struct reservation *reservation;
    bool from_policy;
    int64_t cpus;
    int64_t next_start_s; /* of the current or next occurrence; TIME_NEVER: there is none */
    int64_t next_end_s;
    struct idle_meter meter; /* with charge_idle_to: store it, and restore it as EVENT_IDLE_METER */
};

/* struct reservation_row. Unref it. */
GArray *engine_reservations(struct engine *engine);

/* struct usage_record: all usage of finished runs, in as few records as the policy allows, to be
 * stored in place of those that ACTION_END gave. Unref it. */
GArray *engine_past_usage(struct engine *engine);

/* struct run_sample: all that prediction remembers, to be stored in place of those that ACTION_END
 * gave. Unref it. */
GArray *engine_run_samples(const struct engine *engine);
/* The part of that which is not among each user's last RUN_SAMPLES_PER_USER. */
GArray *engine_longest_waits(const struct engine *engine);
/* How the user's last completed jobs of the same name and size went. */
struct precedent engine_precedent(struct engine *engine, int64_t job_id);
