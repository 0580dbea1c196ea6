/* Whether a request could ever run, and on what terms. It changes nothing. */
#pragma once

#include "engine/admission/billing.h"
#include "engine/admission/limits.h"
#include "engine/admission/refusal.h"
#include "engine/planner/planner.h"

/* Borrows from the policy and from the request. */
struct admitted_request {
    struct identity who; /* with the account, partition and QOS that apply */
    const struct partition *partition;
    const struct qos *qos;
    int64_t time_limit_s; /* TIME_NEVER: none */
    struct demand demand;
    struct amounts amounts; /* before placement */
    double charge_factor;
    const char *payer;
};

static inline struct holding holding_before_placement(const struct admitted_request *admitted)
{
    return (struct holding){&admitted->amounts, &admitted->demand};
}

/* Fills either `admitted`, to be released with demand_release, or the zeroed `refusal`. */
bool admit(struct planner *planner, const struct job_request *request,
           struct admitted_request *admitted, struct refusal *refusal);

/* Terms for a job that is already running, whatever the policy now says of it. They borrow from the
 * run too. `partition` is NULL if it has gone. */
struct admitted_request admit_running(struct planner *planner, const struct job_request *request,
                                      const struct run *run);
