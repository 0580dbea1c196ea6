/* Jobs that the policy cannot tell apart are admitted once and share the result. */
#pragma once

#include "engine/admission/admission.h"
#include "engine/admission/limits.h"
#include "engine/planner/shortage.h"
#include "engine/prediction/prediction.h"

struct engine;

enum blocker_kind {
    BLOCKER_NONE,
    BLOCKER_THROTTLE,
    BLOCKER_LIMIT,
    BLOCKER_SOFT_LIMIT,
    BLOCKER_FUNDS,
    BLOCKER_NEXT_TO_RUN,
    BLOCKER_NO_BACKFILL,
};

/* What keeps a job from starting, other than a lack of resources. */
struct blocker {
    enum blocker_kind kind;
    struct limit_violation violation;
    micro_units cost;
};

enum brevity {
    BREVITY_NOT_BRIEF,
    BREVITY_BRIEF,
    BREVITY_UNKNOWN,
};

/* What a pass reads of every class queue comes first, so that it shares few cache lines. */
struct job_class {
    struct fit_group *fit_group;
    const struct qos *overdraft_qos;   /* NULL, or what applies while the account is below zero */
    double urgency;                    /* see estimates_urgency */
    double width_cost;                 /* its part in that */
    struct user_history *user_history; /* its user's, where the policy uses predictions, */
    struct likeness likeness;          /* and what they go by */
    struct class_queue *class_queue;   /* the one that new jobs join */
    int32_t class_queue_count;
    int32_t share_holder;
    int32_t nice;
    enum brevity brevity; /* see estimates_is_brief */
    struct admitted_request admitted;

    int32_t references;
    int32_t partition_index;
    int32_t pool;           /* 0 is `scheduling.bookings` */
    enum shortage shortage; /* as it was found after the step numbered shortage_step */
    int64_t shortage_step;
    struct job_request *request; /* with all that is particular to one job left out */
    const struct qos *shown_qos; /* its own or the overdraft QOS, at this count of the bank's */
    int64_t sign_changes;
    GPtrArray *counters;
    micro_units cost_at_limit; /* before placement */
    guint user_history_index;
    struct blocker *blocker; /* NULL, or as the scan numbered blocker_scan found it */
    int64_t blocker_scan;
    int64_t stalled_round; /* the last in which one of its jobs got nothing */
    enum blocker_kind stalled_by;
    int64_t failed_to_pass; /* the last giving way in which one of its jobs could not start */
    struct fit_hint booking_hint;
};

GHashTable *job_class_table_new(void);

/* A new reference, or NULL with the zeroed `refusal` filled in. */
struct job_class *job_class_admit(struct engine *engine, const struct job_request *request,
                                  struct refusal *refusal);
/* For a job seen running. The run's names must outlive the job class. */
struct job_class *job_class_of_run(struct engine *engine, const struct job_request *request,
                                   const struct run *run);
void job_class_unref(struct engine *engine, struct job_class *job_class);
