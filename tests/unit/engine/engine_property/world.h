/* A driver that plays a scenario to the engine, and the facts as they stand after its actions.
 * However it is played, a scenario must give the same log. */
#pragma once

#include "engine/view.h"
#include "support/scenario.h"

enum phase {
    UNSEEN,
    WAITING,
    RUNNING,
    ENDED,
    REFUSED,
};

struct job {
    int32_t id;
    const struct job_script *script;
    struct job_request asked;          /* the script's, until it is updated */
    const struct job_request *request; /* points to that */
    enum phase phase;
    bool held;
    int64_t submit_s;
    int64_t waiting_since_s; /* its submission, release or requeue */
    GArray *starts_s;        /* int64_t; for a job that never ran, its cancellation */
    int64_t end_s;
    enum job_state ended_as;
    int32_t run_count;

    struct run run; /* the latest, with interned names */
    char *placement;
    struct resources on[MOST_NODES]; /* on a cluster no larger than that */
    bool is_unconfirmed;             /* the pass under way may take its start back */
    int64_t finish_s;                /* when its processes will be gone */
    enum job_state outcome;
    enum job_state stop_as; /* JOB_PENDING: it has not been told to stop */
    int64_t stop_by_s;
};

enum way_to_play {
    PLAIN,     /* with the candidates of plain_candidates.c */
    INDEXED,   /* with the engine's own */
    DISTURBED, /* the same, with ticks, reads, restarts and jobs that concern nobody */
    HASTY,     /* with the engine's own, forgoing promises */
};

struct world {
    const struct scenario *scenario;
    struct policy *policies[POLICY_COUNT];
    int32_t policy_index;
    struct policy in_force;      /* a shallow copy of that one, with any added reservation */
    const struct policy *policy; /* points to it */
    struct reservation reservations[3];
    struct reservation added; /* has no name unless it is in force */
    struct bank *bank;
    struct engine *engine;
    struct handover *handover; /* NULL, or of a reload that is to change nothing */
    int64_t now_s;
    bool drained[LARGE_NODES];
    bool is_in_control;
    struct job *jobs;          /* by id */
    const struct event *event; /* under way */
    size_t followed_count;     /* of its actions */
    struct disk *disk;         /* of a disturbed world; else NULL */
    struct auditor *auditor;   /* or NULL */
    bool tells_story;          /* of bookings too, which is dear */
    GRand *random;
    GString *log;            /* the starts, stops, ends and refusals */
    GString *story;          /* the same, with bookings and disturbances */
    const char *broken_rule; /* the first fault's format, which tells its kind */
    char *fault;
};

#define foreach_job(each, world)                                                                   \
    for (struct job * (each) = (world)->jobs + 1;                                                  \
         (each) <= (world)->jobs + (world)->scenario->job_count; (each)++)

/* NULL if a policy does not load. */
struct world *world_new(const struct scenario *scenario, enum way_to_play way, GError **error);
void world_free(struct world *world);
/* Until nothing more can happen, or the first fault. */
void world_run(struct world *world);

/* Gives the engine the event now, and follows its actions. It is a fault if it is not taken. */
void world_apply(struct world *world, struct event event);
bool world_try(struct world *world, struct event event, GError **error);
void world_tick(struct world *world);
/* In the middle of a pass: follows the actions so far, and notes that the starts are final. */
void world_catch_up(struct world *world);
void world_confirm_starts(struct world *world);
/* With the pasts of its dependencies, which go into `dependencies`. */
struct job_request world_request_of(const struct world *world, const struct job *job,
                                    struct dependency *dependencies);

/* steps.c */
void world_take_step(struct world *world, const struct step *step);
void world_set_policy(struct world *world, int32_t index);
/* For a job that has begun to run, whether or not a pass started it. */
void world_note_run(struct world *world, struct job *job, const struct run *run,
                    const struct placement *placement);

/* Records a fault unless the condition holds. Returns the condition. */
bool expect(struct world *world, bool condition, const char *format, ...) G_GNUC_PRINTF(3, 4);
