/* The scheduler as a state machine: events in, actions out, with no clock, file or global.
 *
 * A driver applies all the events of an instant and then EVENT_TICK, which runs one pass. It ticks
 * again at engine_wake_s(). To restore an engine after a restart it applies, in this order:
 * EVENT_NODE, EVENT_RESERVE, EVENT_PAST_USAGE, EVENT_IDLE_METER, EVENT_RUN_SAMPLE, then
 * EVENT_RESTORE for every unfinished job by rising id, then EVENT_FINISH for runs that ended
 * meanwhile, then a tick. */
#pragma once

#include "bank/bank.h"
#include "model/job.h"
#include "model/reason.h"
#include "model/run.h"

typedef struct engine Engine;

/* Rises with each release in which the same events can give other decisions. */
#define ENGINE_RULES_VERSION 2

/* Reserved CPU time that has stood idle in the current occurrence, and is not yet charged. */
struct idle_meter {
    const char *reservation;
    int64_t read_s;
    double idle_cpu_s;
};

/* What must be stored of an unfinished job, beside its request. */
struct job_progress {
    int64_t submit_s;
    int64_t eligible_s; /* TIME_NONE: not eligible now */
    bool held;
    int32_t run_count;      /* runs started so far */
    enum job_state stop_as; /* how a run that was told to stop will end; else JOB_PENDING */
};

/* The rest of what the engine decides by for one job. Most jobs have none, and 0 stands for none.
 */
struct job_memory {
    int64_t promised_s;      /* the earliest start that was booked for its next or present run */
    int64_t booked_s;        /* the start of a booking that outlasts the pass */
    int64_t booked_cpus;     /* that it will use, which for uneven shares is less than it keeps */
    int64_t last_start_s;    /* of a job that waits again */
    int64_t stopped_s;       /* when its run was told to stop, */
    int64_t stop_by_s;       /* and when that should be over */
    int64_t first_in_line_s; /* when its clock as its user's oldest eligible job began */
    int64_t arrival;         /* in place of job_arrival(), once it has been sent to the back */
    int32_t evicted_for_run; /* the number of the run that it last evicted others for */
    uint32_t passed_delays;  /* a bit for each of its first dependencies whose delay has run out */
    bool is_evictor;         /* the booking is for what its victims are leaving */
    bool was_evicted;
    bool dependencies_met; /* of a job that is not eligible all the same */
};

enum event_kind {
    EVENT_TICK,
    EVENT_SUBMIT,  /* job_id, request, held. Ids rise in order of arrival. */
    EVENT_RESTORE, /* job_id, request, progress, memory; run if it runs; placement of that or its
                      booking */
    EVENT_FINISH,  /* job_id, outcome, end_s */
    EVENT_START_FAILED, /* job_id: the run never began, so the job waits again and pays nothing */
    EVENT_CANCEL,       /* job_id */
    EVENT_REQUEUE,      /* job_id: stop the run and wait again */
    EVENT_HOLD,         /* job_id, held: hold or release */
    EVENT_UPDATE,       /* job_id, request: of a waiting job; asking for more costs its place */
    EVENT_NODE,         /* name, drained */
    EVENT_POLICY,       /* policy */
    EVENT_RESERVE,      /* reservation: one beside the policy's, kept through EVENT_POLICY */
    EVENT_UNRESERVE,    /* name */
    EVENT_BANK,         /* order */
    EVENT_PAST_USAGE,   /* usage */
    EVENT_IDLE_METER,   /* meter */
    EVENT_RUN_SAMPLE,   /* run sample */
    /* job_id, request, placement, and run with its start_s and time_limit_s alone: where and since
     * when the job really runs. It corrects a start, or makes one that was never decided. */
    EVENT_SEEN_RUNNING,
    EVENT_WATCH, /* in place of a tick, where nothing may be started: time passes, with no pass */
    EVENT_NEW_LIMIT, /* job_id, and run with its time_limit_s alone: of a job that runs */
    EVENT_SUSPEND,   /* job_id, held: its run lends out its CPUs and its clock stops; or the reverse
                      */
};

/* Everything is borrowed for the call. A time before the engine's counts as the engine's. */
struct event {
    enum event_kind kind;
    int64_t time_s;
    int64_t job_id;
    const struct job_request *request;
    bool held;
    const struct job_progress *progress; /* with a submission: NULL, or its earlier times */
    const struct job_memory *memory;     /* may be NULL */
    const struct run *run;               /* taken as it is, even past a limit */
    const char *placement;               /* from placement_to_text */
    /* How the processes ended. A run that was told to stop ends as it was told. JOB_NODE_FAIL
     * is not charged, and requeues the job unless it forbids that. */
    enum job_state outcome;
    int64_t end_s; /* when, which may be before time_s */
    const char *name;
    bool drained;
    struct policy *policy;
    const struct reservation *reservation;
    const struct bank_order *order;
    const struct usage_record *usage;
    const struct idle_meter *meter;
    const struct run_sample *run_sample;
    struct handover *handover; /* NULL, or what engine_begin_handover gave for this event */
};

enum action_kind {
    ACTION_START,    /* job_id, request, run, placement */
    ACTION_STOP,     /* job_id, state, grace_s: SIGTERM now, the end by then; answer EVENT_FINISH */
    ACTION_END,      /* a run, a job or both are over: see `ending` */
    ACTION_REFUSE,   /* job_id, reason, detail: the submission was not taken */
    ACTION_PROGRESS, /* job_id: its job_progress changed in some other way */
    ACTION_INADMISSIBLE, /* job_id, reason, detail: it stays, but this policy cannot run it */
    ACTION_LEDGER,       /* entry */
    ACTION_CAP,          /* cap: an elastic cap has moved */
    ACTION_REMEMBER,     /* job_id: its job_memory changed. Only under a live policy. */
};

struct ending {
    bool requeued; /* the job waits again; otherwise the engine has forgotten it */
    int64_t end_s;
    micro_units charge; /* reported whatever the payment; in the ledger only if it is not `none` */
    double money;
    struct usage_record usage;    /* to give back as EVENT_PAST_USAGE */
    struct run_sample run_sample; /* if it has a user, to give back as EVENT_RUN_SAMPLE */
};

struct cap_change {
    const struct limit *limit;
    enum measure measure;
    double value;
};

struct action {
    enum action_kind kind;
    int64_t time_s;
    int64_t job_id;
    const struct job_request *request; /* of a start, a stop or an end; else NULL */
    const struct run *run;             /* NULL at the end of a job that was not running */
    const struct placement *placement;
    enum job_state state;
    enum reason reason;  /* may be REASON_NONE at an end */
    const char *detail;  /* a sentence for the job's owner */
    const char *subject; /* of a refusal: NULL, or the partition or node that does not exist */
    int64_t grace_s;
    int64_t eligible_s; /* of a start: since when the job had been */
    struct ending ending;
    const struct ledger_entry *entry;
    struct cap_change cap;
};

struct action_list {
    const struct action *items;
    size_t count;
};

/* Takes a reference to the policy, which must have nodes. The bank is borrowed for the engine's
 * life, with its stored state already restored; only the engine changes it from then on. */
struct engine *engine_new(struct policy *policy, struct bank *bank, int64_t now_s);
void engine_free(struct engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

/* For a driver that reads neither bookings nor near misses. Passes then leave out the bookings that
 * can change no start, which are most of a deep plan. Slack is reckoned from promises, so none is
 * left out under it, and the driver must not change to such a policy later. */
void engine_forgo_promises(struct engine *engine);
/* For a driver that reads neither usage nor shares, and keeps to this policy. They are then counted
 * only if the policy goes by them. */
void engine_forgo_shares(struct engine *engine);
/* For a replay that asks for estimated starts. Any other learns them only if its policy predicts.
 */
void engine_learn_run_times(struct engine *engine);

/* Applies one event. The actions are borrowed until the next step. An event that cannot be applied
 * is an error and changes nothing, though time has passed: `actions` is valid either way. A refused
 * submission is no error; it is ACTION_REFUSE. */
bool engine_step(struct engine *engine, const struct event *event, struct action_list *actions,
                 GError **error);

/* EVENT_POLICY, EVENT_RESERVE and EVENT_UNRESERVE carry every job to a new engine. A handover does
 * most of that beforehand, in pieces between other steps, and changes no result. It is NULL where
 * the event would fail, or there is a handover already. Free it whether it is used or not. */
struct handover *engine_begin_handover(struct engine *engine, const struct event *event);
/* Carries up to so many jobs. True if that leaves none. */
bool handover_advance(struct handover *handover, guint most_jobs);
void handover_free(struct handover *handover);
/* What such an event has left of the old engine, or NULL. It may be freed on any thread once the
 * event's actions have been read; otherwise the next step frees it. */
struct engine *engine_take_predecessor(struct engine *engine);

/* After a tick: when a pass could next decide something with no other event, or TIME_NEVER. A tick
 * before then changes nothing. */
int64_t engine_wake_s(const struct engine *engine);
/* When the books next change by themselves: credit lapses, or idle time is charged. These recur
 * for ever, and any later event catches up on them. */
int64_t engine_next_chore_s(const struct engine *engine);

/* Asserts the invariants that the private headers list. It takes a look at every job. */
void engine_check(struct engine *engine);

int64_t engine_now_s(const struct engine *engine);
struct policy *engine_policy(const struct engine *engine);
