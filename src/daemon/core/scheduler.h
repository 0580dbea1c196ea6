/* The engine, the store and the driver, kept in step.
 *
 * Work is done in rounds: scheduler_begin, any number of events, scheduler_commit. Nothing leaves
 * the process before the commit, be it a reply, a launch, a signal or a notification. So the store
 * is always the truth, and after a crash or a failed write the engine is rebuilt from it. */
#pragma once

#include "daemon/core/driver.h"
#include "daemon/core/estimate_runner.h"
#include "engine/view.h"
#include "os/clock.h"
#include "os/users.h"
#include "store/store.h"

#include <event2/event.h>

/* From `policy` to `lease_s`, NULL or 0 stands for what was used last. */
struct scheduler_options {
    const char *state_dir;
    const char *policy;
    const char *notify;  /* for this and the next two, "" is none */
    const char *record;  /* a file */
    const char *http;    /* ADDR:PORT */
    const char *backend; /* a driver's name */
    const char *mode;
    const char *on_failure; /* open or closed */
    int64_t lease_s;
    bool trusts_clock; /* whatever jump it has made */
    bool is_standby;
    bool takes_over;        /* from another host */
    const char *proxy_user; /* as for `http` */
};

struct scheduler {
    char *state_dir;
    char *boot_id;
    struct custody *custody;
    struct store *store;
    struct bank *bank;
    struct engine *engine;
    struct driver *driver;
    struct notifier *notifier;
    struct past_cache *pasts;
    struct start_watch *start_watch;
    struct journal *journal;  /* may be NULL */
    GPtrArray *notices;       /* sentences for whoever started the scheduler */
    GPtrArray *lost_settings; /* sentences on remembered options that no longer work */

    struct estimate_runner estimate_runner;
    GHashTable *logins; /* for api/portal/logins.c */
    struct last_caller last_caller;
    struct clock clock;
    int64_t now_s;
    int64_t next_job_id;
    int64_t restore_count;       /* how often the engine has been made from the store */
    int calls_aside;             /* on threads of their own */
    int64_t usage_records;       /* in the store */
    int64_t usage_records_limit; /* past which they are compacted */
    int64_t untrimmed_run_samples;
    GHashTable *untrimmed_users; /* whose those are */

    GArray *effects;             /* struct effect, of this round */
    GHashTable *changed_jobs;    /* ids whose progress is to be stored in this round */
    struct thread_task *freeing; /* NULL, or of the last large engine that was replaced */
    bool needs_tick;
    bool is_newly_restored;
    bool puts_off_pass; /* set it for one round */
    bool owes_pass;
    GHashTable *incoming_bytes; /* by uid: for submissions that are not yet stored whole */
    int64_t purge_s;            /* when the scripts of ended jobs are next dropped, or TIME_NEVER */
    bool has_purged;            /* all of them, in this round */
    int64_t crontabs_due_s;     /* when a line of one next needs a job, or TIME_NEVER */
    int64_t crontabs_restore_count; /* as it was when they were last seen to */

    /* Why the last commit failed. While it is set, the engine only shows what is stored. */
    GError *store_error;
    int64_t store_error_s;
    char *write_failure; /* its message, which stays until a round has written again */
    bool is_stopping;
};

/* The caller holds the state directory's lock. `drivers` ends with NULL, and its first is the
 * default. */
struct scheduler *scheduler_open(struct event_base *loop, const struct driver_ops *const *drivers,
                                 const struct scheduler_options *options, GError **error);
/* A last round, after which another host may use the state directory if no job is running. */
bool scheduler_finish(struct scheduler *scheduler,
                      void (*on_job_end)(void *context, int64_t job_id), void *context,
                      GError **error);
/* Leaves jobs running. Accepts NULL. */
void scheduler_close(struct scheduler *scheduler);

/* False, here and below, only if the scheduler cannot go on. */
bool scheduler_begin(struct scheduler *scheduler, GError **error);
/* Runs a pass and makes the round durable; if that fails, `store_error` is set. */
bool scheduler_commit(struct scheduler *scheduler, GError **error);
/* Carries out what the committed round decided, and names each job that has ended. */
void scheduler_act(struct scheduler *scheduler, void (*on_job_end)(void *context, int64_t job_id),
                   void *context);

/* How long until a round is due even if nobody asks for anything; 0 if one is. */
int64_t scheduler_idle_us(struct scheduler *scheduler);
