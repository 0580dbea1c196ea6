/* Turns the resources that a request names into a demand on one partition's nodes. */
#pragma once

#include "engine/admission/refusal.h"
#include "engine/planner/planner.h"

/* Fills the demand's shape and licences, or says why the partition could never hold the job.
 * Release the demand either way. */
bool match_hardware(const struct cluster *cluster, const struct partition *partition,
                    const struct job_request *request, struct demand *demand,
                    struct refusal *refusal);
