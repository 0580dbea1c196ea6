/* What makes the engine's decisions happen, and tells it what has happened.
 *
 * A round calls poll, then may_start for its tick, then prepare, and commits. Only if that has
 * worked does it call committed, then start and stop for what was decided, then flush. So a driver
 * may write to the store up to prepare, and may touch the world only from committed on. */
#pragma once

#include "formats/json.h"
#include "model/reason.h"
#include "model/run.h"

#include <event2/event.h>

struct scheduler;

/* How far an external driver goes. */
enum driver_mode {
    MODE_OBSERVE,
    MODE_ADVISE,
    MODE_CONTROL,
};

const char *driver_mode_name(enum driver_mode mode);

/* Borrowed for the call. The last two are for external drivers. */
struct driver_options {
    struct event_base *loop;
    const char *state_dir;
    enum driver_mode mode;
    int64_t lease_s; /* for how long the other scheduler stays held back after this one has gone */
};

/* The first member of a driver's own struct. */
struct driver {
    const struct driver_ops *ops;
};

/* Any function but `open` and `free` may be NULL. It then does nothing, and objects to nothing. */
struct driver_ops {
    const char *name;  /* for --backend; it is stored */
    bool is_external;  /* the jobs and nodes are another scheduler's */
    bool fails_closed; /* which cannot take over by itself, so there is no lease */

    /* In a transaction, before there is a policy or an engine. NULL on error. */
    struct driver *(*open)(struct scheduler *, const struct driver_options *, GError **);
    /* Leaves jobs running. */
    void (*free)(struct driver *);
    /* Once, before the first engine is built: finds out what became of the stored runs. */
    bool (*recover)(struct driver *, GError **);
    /* The engine has been built from the store, at the start or after a failed commit. */
    void (*reset)(struct driver *);

    /* News becomes events. What a failed commit loses must be told again. */
    void (*poll)(struct driver *);
    bool (*may_start)(const struct driver *);
    void (*prepare)(struct driver *);
    void (*committed)(struct driver *);
    /* An external driver adds an EFFECT_SEEN_RUNNING once the run has begun. */
    void (*start)(struct driver *, struct run_id);
    /* False for a run that is stored, though its launch has failed. */
    bool (*has_launched)(const struct driver *, struct run_id);
    /* SIGTERM now, and SIGKILL after the grace. */
    void (*stop)(struct driver *, struct run_id, int64_t grace_s);
    void (*signal)(struct driver *, struct run_id, int32_t signal, bool shell_only);
    void (*set_limit)(struct driver *, struct run_id, int64_t limit_s);
    void (*suspend)(struct driver *, struct run_id, bool suspends);
    /* A sentence on what this user's running jobs waste, or NULL. Free with g_free. */
    char *(*waste)(const struct driver *, const char *user);
    /* Adds what it sees of a run that is under way to the job's JSON. */
    void (*describe_run)(const struct driver *, struct run_id, json_t *job);
    /* Lets `srun --jobid` into the run. */
    void (*visit)(struct driver *, struct run_id, int64_t token);
    void (*flush)(struct driver *);
    /* When the news that it holds needs a round; TIME_NEVER if it holds none. */
    int64_t (*next_due_s)(struct driver *);

    /* Fails, and says what to do instead, for a request that is not this scheduler's to serve. */
    bool (*allows_request)(const struct driver *, const char *name, GError **);
    /* These two correct the engine's reason for a job, and the reply to `why`, by what the engine
     * cannot know. */
    enum reason (*job_reason)(const struct driver *, int64_t job_id, enum reason);
    void (*annotate_job)(const struct driver *, int64_t job_id, json_t *why);
    /* Why it cannot start jobs, or NULL. */
    const char *(*problem)(const struct driver *);
    /* A new object, whose members `mete status` shows. */
    json_t *(*status)(const struct driver *);
    /* No job to come will have a lower id. */
    int64_t (*lowest_job_id)(const struct driver *);
    void (*policy_changed)(struct driver *);
};

/* Each calls the function of that name, if the driver has one. The first accepts NULL. */
void driver_free(struct driver *driver);
bool driver_recover(struct driver *driver, GError **error);
void driver_reset(struct driver *driver);
void driver_poll(struct driver *driver);
bool driver_may_start(const struct driver *driver);
void driver_prepare(struct driver *driver);
void driver_committed(struct driver *driver);
void driver_start(struct driver *driver, struct run_id run);
bool driver_has_launched(const struct driver *driver, struct run_id run);
void driver_stop(struct driver *driver, struct run_id run, int64_t grace_s);
void driver_signal(struct driver *driver, struct run_id run, int32_t signal, bool shell_only);
void driver_set_limit(struct driver *driver, struct run_id run, int64_t limit_s);
void driver_suspend(struct driver *driver, struct run_id run, bool suspends);
char *driver_waste(const struct driver *driver, const char *user);
void driver_describe_run(const struct driver *driver, struct run_id run, json_t *job);
/* False if the driver cannot. */
bool driver_visit(struct driver *driver, struct run_id run, int64_t token);
void driver_flush(struct driver *driver);
int64_t driver_next_due_s(struct driver *driver);
bool driver_allows_request(const struct driver *driver, const char *name, GError **error);
enum reason driver_job_reason(const struct driver *driver, int64_t job_id, enum reason reason);
void driver_annotate_job(const struct driver *driver, int64_t job_id, json_t *why);
const char *driver_problem(const struct driver *driver);
json_t *driver_status(const struct driver *driver);
int64_t driver_lowest_job_id(const struct driver *driver);
void driver_policy_changed(struct driver *driver);
