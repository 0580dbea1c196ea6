/* The auditor's own reading of the policy: what its files share. */
#pragma once

#include "auditor.h"
#include "occurrence.h"
#include "peek.h"

#define TOLERANCE 1e-6

/* A set of jobs, with a bit for each id. */
typedef uint64_t job_set;
#define JOB_BIT(job) (UINT64_C(1) << (job)->id)

/* A way to place a job, in which each node gives so much. */
struct way {
    struct portion {
        int32_t cores;
        int32_t memory_mib;
        int32_t gpus;
    } on[MOST_NODES];
};

/* A waiting job's terms under the current policy. */
struct terms {
    const char *account;
    const struct partition *partition; /* NULL: the policy cannot run the job */
    const struct qos *qos;
    int64_t time_limit_s;
    unsigned partition_nodes;
    unsigned sure_nodes;  /* those in some way to place it */
    unsigned nodes;       /* a bit for each node that it could use, drained or not */
    GArray *ways;         /* struct way: every one, on an empty cluster */
    struct amounts least; /* bounds on its allocation */
    struct amounts most;
    struct amounts ahead; /* what limits and funds go by until it is placed */
};

struct booking {
    int64_t start_s; /* TIME_NONE: there is none */
    enum peeked_kind kind;
    struct resources on[MOST_NODES];
    unsigned stock_nodes; /* unless 0, it may get any of these, and `on` has all on the first */
};

struct rating {
    double factors[FACTOR_COUNT]; /* for the order, which takes age as of the last refresh */
    double priority;
};

/* With the user, these say which line a job is in. */
struct line_terms {
    const struct partition *partition;
    const struct qos *qos;
};

struct opinion {
    struct terms terms;
    micro_units hold;
    int32_t charge_count; /* in the ledger, for the latest run */
    micro_units charge;   /* by the run's end */
    micro_units charged;  /* by the ledger */
    int64_t waited_s;     /* before the latest run */
    bool is_inadmissible;
    bool was_evicted;
    int32_t evicted_for_run; /* 0: it never has */
    struct booking booking;
    int64_t promised_s;

    double place;       /* among equals; 0: its id */
    bool has_gone_back; /* since the lines were last followed */
    bool is_first_in_line;
    struct line_terms line;
    int64_t clock_s; /* since when it has been, as the wait for being overdue counts */
    /* Of the latest run that the engine started, and 0 where urgency had no weight: */
    int32_t ranked_run;
    double ranked_length;
    bool ran_as_scout;

    /* Of the current scan: */
    struct rating ordinary;
    struct rating for_booking; /* the same, unless it is overdue */
    bool is_overdue;
    bool is_scout;
    double length; /* predicted */
    bool catches_up;
    bool is_far_off;
};

/* Room under its caps that an overdue job has earmarked. */
struct audited_earmark {
    const struct job *job;
    int64_t from_s;
};

/* The current round of a scan. */
struct round {
    bool is_second;
    job_set to_come;
    job_set got_nothing;
    /* Of both rounds: */
    job_set over_soft_limit;
    job_set holding_back;
    struct audited_earmark earmarks[2 * MOST_JOBS];
    int32_t earmark_count;
    bool has_made_room; /* an eviction has, or a kept booking that changed */
    bool has_changed_anything;
    bool is_cut_short;
    /* Once an overdue job gives way: */
    job_set passers;
    bool has_scout_passed;
    int64_t passers_end_s;    /* of those that are not brief, */
    int64_t brief_ones_end_s; /* and of those that are */
    int64_t latest_promise_s; /* that it may have had before they started */
};

#define MOST_PAST_RUNS (4 * MOST_JOBS)

/* All as of its end, since the job may run again. */
struct past_run_of_job {
    struct job job;
    int64_t waited_s;
    bool was_scout;
    double work_cpu_s;
    double surprise;
};

struct auditor {
    struct world *world;
    struct observer observer;
    struct opinion opinions[MOST_JOBS + 1];
    struct round round;
    int64_t *sights;
    struct past_run_of_job ended[MOST_PAST_RUNS]; /* those that predictions go by, in order */
    int32_t ended_count;
    double last_place;
    double elastic_cap;
    bool disturbed; /* since the last scan, by something that may be in a kept booking's way */
    int64_t scanned_s;
    bool reloaded;
    bool had_event; /* at this instant */
};

static inline void saw(const struct auditor *auditor, enum sight sight, bool seen)
{
    auditor->sights[sight] += seen;
}

static inline const struct terms *terms_of(const struct auditor *auditor, const struct job *job)
{
    return &auditor->opinions[job->id].terms;
}

/* ---- who.c ---- */

struct who {
    const char *user;
    const char *groups;
    const char *account;
    const char *partition;
    const char *qos;
};

/* By its run if it runs, else by its terms. */
struct who who_is(const struct auditor *auditor, const struct job *job);
bool is_listed(name_list names, const char *name);
bool lists_partition(const struct policy *policy, name_list names, const char *partition);
bool any_list_matches(const struct policy *policy, const struct selector *lists, struct who who);
bool every_list_matches(const struct policy *policy, const struct selector *lists, struct who who);
/* As any_list_matches, but true where no list is given. */
bool is_allowed(const struct policy *policy, const struct selector *lists, struct who who);
bool is_member(const struct account *account, struct who who);
/* The bits of a host list; NULL is all nodes. */
unsigned node_bits(const struct policy *policy, const char *list);

/* ---- ways.c ---- */

/* Fills in nodes, ways, least and most. */
void find_ways(const struct policy *policy, const struct job_request *request, struct terms *terms);
struct resources node_capacity(const struct policy *policy, int32_t node);
/* Those of `resources` that are of the type that the job asks for. */
int32_t suitable_gpus(const struct policy *policy, const struct job_request *request, int32_t node,
                      const struct resources *resources);
struct way way_of(const struct resources *on);
unsigned nodes_of(const struct way *way);
struct amounts amounts_of(const struct policy *policy, const struct job_request *request,
                          const struct terms *terms, const struct way *way);
/* Makes each of the amounts at least the other. */
void raise_amounts(struct amounts *amounts, const struct amounts *other);
bool takes_whole_nodes(const struct job_request *request, const struct terms *terms);
int32_t licenses_of(const struct job_request *request);
/* Whether the placement gives the job what it asked for, on nodes that it may use. */
void check_placement(struct auditor *auditor, const struct job *job, const struct resources *on);

/* ---- admission.c ---- */

void terms_release(struct terms *terms);
/* Judges what the engine made of a waiting or refused job, and sets the job's terms. */
void check_admission(struct auditor *auditor, const struct job *job, bool is_new);
const char *payer_of(const struct terms *terms);
double cost_at_limit(const struct terms *terms, const struct amounts *amounts);
/* The QOS that is laid over the job's own just now, or NULL. */
const struct qos *overdraft_qos(const struct auditor *auditor, const struct job *job);

/* ---- limits.c ---- */

enum block {
    BY_HARD_LIMIT = 1 << 0,
    BY_SOFT_LIMIT = 1 << 1,
    BY_ELASTIC_LIMIT = 1 << 2,
    BY_FUNDS = 1 << 3,
    BY_THROTTLE = 1 << 4,
};

/* What would keep the job from starting with these amounts. Other evictors count as running. */
/* The earliest start of those that have earmarked room that the job needs; else TIME_NEVER. */
int64_t earmarked_from_s(const struct auditor *auditor, const struct job *job);
unsigned blocks(const struct auditor *auditor, const struct job *job,
                const struct amounts *amounts);
struct amounts booked_amounts(const struct auditor *auditor, const struct job *job,
                              const struct booking *booking);
/* Whether some hard limit is too small for the job even alone. */
bool exceeds_a_limit(const struct policy *policy, struct who who, const struct terms *terms,
                     const struct amounts *amounts);
/* Whether the job would be one too many under a cap on waiting jobs. */
bool queue_is_full(const struct auditor *auditor, const struct job *job, struct who who);
void check_elastic_cap(struct auditor *auditor);

/* ---- order.c ---- */

/* From when the job is eligible, as far as is known now; TIME_NEVER if that is not yet in sight. */
int64_t eligible_s(const struct auditor *auditor, const struct job *job);
bool dependency_has_failed(const struct world *world, const struct job *job);
/* Sets the job's factors and priority for a scan. */
void work_out_priority(struct auditor *auditor, const struct job *job);
/* Whether, as the bookings now stand, the job's turn cannot come after the other's. Rounding may
 * order jobs of all but equal priority either way; then neither is surely first. */
bool is_surely_before(const struct auditor *auditor, const struct job *a, const struct job *b);
/* The same, were neither overdue. */
bool is_surely_more_urgent(const struct auditor *auditor, const struct job *a, const struct job *b);

/* ---- lines.c ---- */

bool has_lines(const struct auditor *auditor);
double place_of(const struct auditor *auditor, const struct job *job);
void send_to_back(struct auditor *auditor, const struct job *job);
/* Works out who is first in each user's line, and checks the engine's clock for them. `overdue` are
 * the jobs that have just started so. */
void follow_lines(struct auditor *auditor, bool is_new_policy, job_set overdue);

/* ---- predictions.c ---- */

/* Once the world has followed the start. */
void note_ranked_start(struct auditor *auditor, const struct job *job);
/* For a run that is ending. */
void learn_from(struct auditor *auditor, const struct job *job, enum job_state state);
int64_t longest_wait_of_two_users_s(const struct auditor *auditor);
/* These six are for waiting jobs. */
double predicted_length(const struct auditor *auditor, const struct job *job);
bool is_scout(const struct auditor *auditor, const struct job *job);
bool is_brief(const struct auditor *auditor, const struct job *job);
int64_t predicted_s(const struct auditor *auditor, const struct job *job);
double plain_urgency(const struct auditor *auditor, const struct job *job);
int64_t overdue_after_s(const struct auditor *auditor);
/* TIME_NEVER while it stands behind another in its line. */
int64_t overdue_s(const struct auditor *auditor, const struct job *job);

/* ---- plan.c ---- */

struct allocation {
    const struct job *job;
    struct resources on[MOST_NODES];
    int64_t start_s;
    int64_t end_s;        /* as expected */
    int64_t padding_cpus; /* a booking of uneven shares keeps room for the largest on every node */
    int64_t limit_end_s;  /* as reservations see it */
    unsigned stock_nodes; /* as in a booking */
};

struct plan {
    const struct auditor *auditor;
    struct allocation allocations[MOST_JOBS + 1];
    int32_t count;
    unsigned closed_nodes;
    bool ignores_reservations;
};

/* Of these nodes: all their CPUs, or with `on` those of its cores. */
int64_t cpus_on(const struct policy *policy, unsigned nodes, const struct resources *on);
/* With the runs of these jobs, and with drained nodes closed. */
void plan_begin(struct plan *plan, const struct auditor *auditor, job_set running);
/* The same with all bookings but this job's, which may be NULL. */
void plan_without(struct plan *plan, const struct auditor *auditor, job_set running,
                  const struct job *job);
/* For a job that waits or runs. */
int64_t limit_of_s(const struct auditor *auditor, const struct job *job);
int64_t estimate_s(const struct auditor *auditor, const struct job *job);
int64_t latest_end_s(const struct auditor *auditor, const struct job *job);
int64_t expected_end_s(const struct auditor *auditor, const struct job *job);
void plan_add_booking(struct plan *plan, const struct job *job, const struct booking *booking);
bool is_welcome(const struct auditor *auditor, const struct reservation *reservation,
                const struct job *job);
/* Whether the waiting job surely fits from then on, around the allocations and the reservations. */
bool plan_fits(const struct plan *plan, const struct job *job, int64_t start_s);
/* The first time that it does; TIME_NEVER if that is not within nine days. */
int64_t plan_earliest_s(const struct plan *plan, const struct job *job);
/* Whether no node and no licence is claimed beyond what there is, at the allocation's own times.
 */
bool plan_has_room_for(const struct plan *plan, const struct allocation *allocation);
/* Gives nodes to the bookings that name none, and returns whether all get some. */
bool plan_name_nodes(struct plan *plan);
/* Whether the allocation leaves every reservation what is its due. */
bool plan_honours_reservations(const struct plan *plan, const struct allocation *allocation);

/* ---- scan.c ---- */

job_set running_jobs(const struct world *world);
bool has_flag(const struct auditor *auditor, const struct job *job, enum qos_flag flag);
bool is_evictor(const struct auditor *auditor, const struct job *job);
/* Besides any that it has. */
bool has_booking_left(const struct auditor *auditor, const struct job *job);
/* That, and one for a far-off job if it is such. */
bool may_book(const struct auditor *auditor, const struct job *job);
/* As the engine has it now. */
struct booking read_booking(const struct auditor *auditor, const struct job *job);
/* Whether the job's run or booking fits with all the others, and honours the reservations. */
void check_in_plan(struct auditor *auditor, const struct job *job);
void check_scan_begins(void *context);
void check_scan_ends(void *context);
void check_pass_ends(struct auditor *auditor);

/* ---- turn.c ---- */

void check_turn(void *context, const struct seen_turn *turn);

/* ---- slack.c ---- */

void check_passing(void *context, int64_t overdue_id, int64_t job_id);
void check_way_given(void *context, int64_t overdue_id);
/* For a job whose turn is to start or to book this time, in the state before that turn. */
void check_none_may_pass(struct auditor *auditor, const struct job *job, int64_t start_s);

/* ---- evictions.c ---- */

/* These two are for the state before the turn. `closed` are nodes that the job may have to avoid.
 */
void check_eviction(struct auditor *auditor, const struct job *job, job_set victims,
                    const struct booking *booking, unsigned closed);
void check_none_is_possible(struct auditor *auditor, const struct job *job, unsigned closed);
