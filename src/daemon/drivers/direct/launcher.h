/* Where runs become processes. The direct driver knows a launcher by this interface alone.
 *
 * To run nothing twice, the scheduler stores a run before launcher_launch and stores its end before
 * launcher_forget. At start-up it calls launcher_adopt for every stored run, then launcher_ready.
 */
#pragma once

#include "model/run.h"
#include "model/submission.h"

#include <sys/types.h>

/* Everything is borrowed for the call. */
struct launch {
    int64_t job_id;
    struct array_task task;
    const struct submission *submission;
    const struct job_request *request; /* as it stands now, with the owner's name */
    uid_t uid;
    gid_t gid;
    const struct policy *policy;
    const struct run *run;
    const struct placement *placement;
};

/* Called from the event loop, never from within a call below, once no process of the run is left.
 */
typedef void run_ended_fn(void *context, struct run_id id, const struct run_end *end);

enum adoption {
    ADOPTED_RUNNING,        /* its end will be reported */
    ADOPTED_ENDED,          /* as `end` says, which is NODE_FAIL after a reboot */
    ADOPTED_NEVER_LAUNCHED, /* nothing of it ran or will run; its number is free again */
    ADOPTED_UNRECORDED,     /* either that, or it has ended and somebody has deleted its record */
};

/* What can be seen of a run that is under way. */
struct run_sight {
    char *gpus;     /* the machine's numbers or names for them: `2,3`; free it with g_free */
    pid_t shepherd; /* all of the run's processes are below it; 0 if that is not known */
    int64_t peak_memory_kib; /* so far; 0 if it has not been measured */
};

struct launcher;

struct launcher_methods {
    bool (*launch)(struct launcher *, const struct launch *, GError **);
    void (*signal)(struct launcher *, struct run_id, int32_t signal, bool shell_only);
    void (*stop)(struct launcher *, struct run_id, int64_t grace_s);
    enum adoption (*adopt)(struct launcher *, struct run_id, struct run_end *);
    void (*ready)(struct launcher *);
    void (*forget)(struct launcher *, struct run_id);
    void (*free)(struct launcher *);
    void (*visit)(struct launcher *, struct run_id, int64_t token);
    /* These four may be NULL. */
    void (*set_limit)(struct launcher *, struct run_id, int64_t limit_s);
    bool (*look)(struct launcher *, struct run_id, struct run_sight *);
    void (*suspend)(struct launcher *, struct run_id, bool suspends);
    void (*flush)(struct launcher *);
};

struct launcher {
    const struct launcher_methods *methods;
    const char *notice;    /* what the operator should be told once, at start-up; or NULL */
    bool has_lost_records; /* of all earlier runs, if there were any */
};

/* An error (a full disk, no more processes) is the machine's, not the job's: nothing has run, and
 * the run may be launched again later. A job that cannot start ends as FAILED, with a detail. */
bool launcher_launch(struct launcher *launcher, const struct launch *launch, GError **error);

/* To the batch shell alone, or to all that it started. These two ignore a run that has ended. */
void launcher_signal(struct launcher *launcher, struct run_id id, int32_t signal, bool shell_only);
/* SIGTERM now, and SIGKILL after the grace. It may be repeated; the earliest deadline holds. */
void launcher_stop(struct launcher *launcher, struct run_id id, int64_t grace_s);

/* Counted from the run's start. */
void launcher_set_limit(struct launcher *launcher, struct run_id id, int64_t limit_s);
/* Stops its processes and its clock, or lets them go on. It may be repeated. */
void launcher_suspend(struct launcher *launcher, struct run_id id, bool suspends);
/* False if it has no such run. */
bool launcher_look(struct launcher *launcher, struct run_id id, struct run_sight *sight);
/* Starts an srun inside the run, which calls back on whoever has the token. */
void launcher_visit(struct launcher *launcher, struct run_id id, int64_t token);

enum adoption launcher_adopt(struct launcher *launcher, struct run_id id, struct run_end *end);
/* Clears away every run that was not adopted. Call it before the first launch. */
void launcher_ready(struct launcher *launcher);

/* Drops what is kept of a run that has ended. */
void launcher_forget(struct launcher *launcher, struct run_id id);
/* After the launches of a round, which may have used what its forgotten runs left. */
void launcher_flush(struct launcher *launcher);

/* Leaves runs running. Accepts NULL. */
void launcher_free(struct launcher *launcher);
