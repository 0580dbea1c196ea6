/* Jobs that the policy cannot tell apart are admitted once and share the result. */
#pragma once

#include "engine/admission/limits.h"
#include "engine/planner/shortage.h"
#include "engine/prediction/prediction.h"
#include "engine/queue/applicant.h"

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

/* What turns have found out about a job class. Most classes of a deep queue never have one. */
struct class_turns {
    int64_t stalled_round; /* the last in which one of its jobs got nothing */
    enum blocker_kind stalled_by;
    int64_t failed_to_pass; /* the last giving way in which one of its jobs could not start */
    struct fit_hint booking_hint;
    int64_t blocker_scan; /* the number of the scan that found `blocker` */
    struct blocker blocker;
};

/* The part of a request that a class's jobs share. Only those keys of the two requests count. */
struct class_key {
    const struct job_request *applicant;
    const struct job_request *fit;
    int64_t time_limit_s;
    int64_t known_runtime_s;
    int32_t name_family;
    guint hash;
};

/* A deep queue has nearly as many as it has jobs, so whatever can be shared is its applicant's or
 * its fit group's. What a pass reads of every class queue lies together. */
struct job_class {
    struct class_key key;
    struct applicant *applicant;
    struct fit_group *fit_group;     /* NULL for a job seen running */
    struct class_turns *turns;       /* NULL until it has had one */
    double urgency;                  /* see estimates_urgency */
    struct class_queue *class_queue; /* the one that new jobs join */
    int32_t class_queue_count;
    uint8_t qos_flags;
    bool may_preempt : 1;
    bool is_recent : 1;
    bool has_flood : 1;         /* see scouts.h */
    bool is_scout : 1;          /* its first job would start as one */
    bool is_brief : 1;          /* see estimates_is_brief */
    enum shortage shortage : 8; /* as it was found after the step numbered shortage_step */
    struct demand demand;       /* it owns only `least`, where it has a fit group */
    int64_t time_limit_s;       /* as admitted; TIME_NEVER: none */
    int64_t shortage_step;
    int32_t references;
    int32_t eligible_count; /* kept only where there are scouts */
    guint user_history_index;
};

GHashTable *job_class_table_new(void);

/* A new reference, or NULL with the zeroed `refusal` filled in. */
struct job_class *job_class_admit(struct engine *engine, const struct job_request *request,
                                  struct refusal *refusal);
/* For a job seen running. The run's names must outlive the job class. */
struct job_class *job_class_of_run(struct engine *engine, const struct job_request *request,
                                   const struct run *run);
void job_class_unref(struct engine *engine, struct job_class *job_class);
/* Frees those that no job has, but that were kept for jobs to come. */
void job_classes_forget_recent(struct engine *engine);

/* These three are before placement, and not for a job seen running. The first borrows. */
struct admitted_request job_class_terms(const struct job_class *job_class);
struct holding job_class_holding(const struct job_class *job_class);
micro_units job_class_cost_at_limit(const struct job_class *job_class);

static inline struct class_turns *job_class_turns(struct job_class *job_class)
{
    if (!job_class->turns)
        job_class->turns = g_new0(struct class_turns, 1);
    return job_class->turns;
}
