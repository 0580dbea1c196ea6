/* The scheduler's side of a Slurm cluster: mete decides, and Slurm launches.
 *
 * At least once a second a thread carries out the last orders and then looks at Slurm. The round
 * that takes in that poll gives the engine what has changed, and works out new orders from the
 * difference between the engine and the poll. So an order that was lost is simply given again, and
 * a restart needs no path of its own. No call but slurm_driver_new waits for Slurm. */
#pragma once

#include "formats/json.h"
#include "model/reason.h"
#include "store/store.h"

#include <event2/event.h>

enum slurm_mode {
    MODE_OBSERVE,
    MODE_ADVISE,
    MODE_CONTROL,
};

const char *slurm_mode_name(enum slurm_mode mode);

struct slurm_options {
    enum slurm_mode mode;
    int64_t lease_s; /* for how long the gate stays shut after the scheduler has gone */
};

struct scheduler;
struct slurm_driver;

/* Waits until Slurm answers. In control mode it then shuts the gate, or fails for want of one. */
struct slurm_driver *slurm_driver_new(struct event_base *loop, struct scheduler *scheduler,
                                      const struct slurm_options *options, GError **error);
/* Leaves the lease to lapse. Accepts NULL. */
void slurm_driver_free(struct slurm_driver *driver);

/* The steps of a round. After the engine has been built from the store: */
void slurm_driver_restore(struct slurm_driver *driver);
/* At its beginning: */
void slurm_driver_take_news(struct slurm_driver *driver);
/* Whether its tick may start jobs: */
bool slurm_driver_is_in_control(const struct slurm_driver *driver);
/* After the tick: */
void slurm_driver_plan(struct slurm_driver *driver);
/* After the commit: */
void slurm_driver_stop_run(struct slurm_driver *driver, int64_t job_id, int64_t grace_s);
void slurm_driver_act(struct slurm_driver *driver);

/* Whether a round is due. */
bool slurm_driver_has_news(struct slurm_driver *driver);
/* After a new policy. */
void slurm_driver_reconsider(struct slurm_driver *driver);

/* The functions below accept NULL, which is a local scheduler. */

/* Fails, and says what to do instead, for a request that is Slurm's to serve. */
bool slurm_driver_allows(const struct slurm_driver *driver, const char *request, GError **error);
/* These correct the engine's reason for a job, and the answer to `why`, by what it cannot know. */
enum reason slurm_driver_reason(const struct slurm_driver *driver, int64_t job_id,
                                enum reason reason);
void slurm_driver_explain(const struct slurm_driver *driver, int64_t job_id, json_t *json);
/* Slurm will give no job a lower id. */
int64_t slurm_driver_next_job_id(const struct slurm_driver *driver);
/* {mode, problem, cycle_s, cycles}, or null. */
json_t *slurm_driver_status(const struct slurm_driver *driver);
