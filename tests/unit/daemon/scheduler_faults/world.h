/* The real scheduler and its store, among simulated clients, processes, disk and clock. The world
 * holds what is true, whatever the scheduler believes. */
#pragma once

#include "daemon/core/scheduler.h"
#include "daemon/drivers/direct/launcher.h"
#include "disk.h"
#include "formats/json.h"
#include "os/hook.h"
#include "protocol/witness.h"
#include "support/dice.h"
#include "support/scenario.h"

#define STATE_DIR "/simulated"
#define MOST_JOB_IDS 512
#define MEDDLED_LIMIT_S (45 * MINUTE_S)

/* What the faults must bring about, lest the test pass for want of them. */
#define SIGHTS(X)                                                                                  \
    X(CRASH_BEFORE_COMMIT)                                                                         \
    X(CRASH_BEFORE_REPLY)                                                                          \
    X(CRASH_AMONG_LAUNCHES)                                                                        \
    X(REBOOT)                                                                                      \
    X(NODE_FAILURE)                                                                                \
    X(FAILED_COMMIT)                                                                               \
    X(FAILED_LAUNCH)                                                                               \
    X(CLOCK_SET_BACK)                                                                              \
    X(CLOCK_BLUNDER)                                                                               \
    X(CLOCK_SET_AHEAD)                                                                             \
    X(LEAP_UNDER_A_RUN)                                                                            \
    X(RECORD_DELETED)                                                                              \
    X(OTHER_HOST)                                                                                  \
    X(DATABASE_PUT_BACK)                                                                           \
    X(NOTICE_FAILED)                                                                               \
    X(NOTICE_REPEATED)                                                                             \
    X(LATE_END)                                                                                    \
    X(REPEATED_END)                                                                                \
    X(END_REPEATED_IN_A_LATER_RUN)                                                                 \
    X(REPEATED_DEPOSIT)                                                                            \
    X(RELOAD)                                                                                      \
    X(ADOPTION_RUNNING)                                                                            \
    X(ADOPTION_ENDED)                                                                              \
    X(ADOPTION_UNLAUNCHED)                                                                         \
    X(RUN_AFTER_THE_END)                                                                           \
    X(SECOND_RUN)                                                                                  \
    X(CHARGE)
#define SIGHT_CONSTANT(name) SIGHT_##name,
enum sight {
    SIGHTS(SIGHT_CONSTANT) SIGHT_COUNT
};

/* A run that was launched. */
struct process {
    struct run_id id;
    struct run terms; /* with interned names */
    struct resources on[MOST_NODES];
    int32_t licenses;
    int64_t linger_s;
    int64_t runtime_s; /* with the next: how it would end with no limit */
    enum job_state own_outcome;
    int64_t began_s;
    int64_t end_s; /* on the true clock; in the future while it lives */
    struct run_end end;
    bool is_gone;
    bool stop_was_decided;
    bool stop_has_come;
    bool is_to_be_repeated; /* its job has ended, and somebody has asked to requeue it */
    int64_t report_s;       /* when the scheduler next hears of its end, or TIME_NEVER */
    bool was_reported;      /* to the present scheduler, like the next */
    bool is_adopted;
    bool is_forgotten;
    bool record_is_deleted;
    bool end_is_lost; /* with its record, while no scheduler was there */
};

/* What clients have been told of a job, or may have brought about. */
struct job_facts {
    const struct job_script *script; /* NULL unless its submission was acknowledged */
    bool is_cancelled;
    bool is_held;
    bool limit_was_meddled_with;
    int32_t repeats;     /* requests to requeue it after its end */
    bool repeat_is_last; /* of the requests about it, though an earlier one may be heard later */
    bool was_cancelled;  /* before a repeat, like the next */
    bool has_completed;
};

/* A call of the --notify command. */
struct call {
    void *tag;
    int64_t end_s;
    bool fails;
};

struct world {
    const struct scenario *scenario;
    struct dice dice;
    struct scheduler *scheduler; /* NULL while it is down */
    int64_t now_s;
    int64_t wall_offset_s; /* of the wall clock from the true one */
    int64_t blunder_s;     /* on top of that, until somebody notices */
    int64_t most_offset_s;
    bool clock_has_jumped;
    bool has_served;
    bool began_in_blunder; /* the first start has no other time than the clock's */
    bool has_time_server;
    int32_t boot;
    bool is_calm; /* no more faults are to come */

    struct disk_faults disk;
    bool sync_has_failed; /* so a commit that failed may yet have lasted */

    struct witness witness; /* with no host if there is none */
    struct witness synced_witness;
    bool is_put_back; /* the database, which then knows less than the world */

    bool notifies;
    hook_ended_fn *on_call_end;
    GArray *calls;          /* struct call, under way */
    GHashTable *notice_ids; /* by what a notice tells */
    GHashTable *delivered;  /* what has been told with success */
    int32_t notice_failures;

    struct launcher launcher;
    run_ended_fn *on_end;
    void *on_end_context;
    int32_t orders_left;  /* that reach the launcher before the scheduler dies; below 0: all */
    GPtrArray *processes; /* in order of launch */

    const struct step *next_step;
    int64_t retry_s;            /* clients that had no answer keep away until then */
    int64_t ids[MOST_JOBS + 1]; /* by script: the job, or an array's first task; or 0 */
    struct job_facts jobs[MOST_JOB_IDS];
    bool is_drained[MOST_NODES];
    const char *policy_text; /* as last acknowledged; NULL while a reload is in doubt */
    GPtrArray *deposits;     /* the steps of those acknowledged */

    int32_t sights[SIGHT_COUNT];
    GString *story;
    char *fault; /* the first */
};

/* Gives a new database, as the world's disk will have it. */
void world_prepare_disk(struct world *world);
/* Sets the world up, with no scheduler yet. */
void world_begin(struct world *world, const struct scenario *scenario);
/* Does that, and plays the scenario to its end, or to the first fault. */
void world_run(struct world *world, const struct scenario *scenario);
void world_release(struct world *world);

void tell(struct world *world, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Records a fault unless the condition holds. Returns the condition. */
bool expect(struct world *world, bool condition, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Never once the world is calm. */
static inline bool strikes(struct world *world, int32_t one_in_so_many)
{
    return !world->is_calm && one_in(&world->dice, one_in_so_many);
}

static inline int64_t wall_clock_s(const struct world *world)
{
    return world->now_s + world->wall_offset_s + world->blunder_s;
}

static inline bool follows_blunder(const struct world *world)
{
    return world->scheduler->now_s > world->now_s + world->most_offset_s;
}

#define foreach_process(process, world)                                                            \
    for (struct process **process##_at = (struct process **)(world)->processes->pdata, *(process); \
         process##_at < (struct process **)(world)->processes->pdata + (world)->processes->len &&  \
         ((process) = *process##_at);                                                              \
         process##_at++)

/* The one world, for the functions that stand in for the scheduler's own: see stand_ins.c. */
struct world *the_world(void);
