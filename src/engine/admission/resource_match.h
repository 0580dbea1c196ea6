/* Turns the resources that a request names into rows of the policy's table. */
#pragma once

#include "engine/admission/refusal.h"
#include "engine/planner/planner.h"

/* Gives a shape that has its sizes the request's type of GPU and its `gres`. */
bool match_resources(const struct policy *policy, const struct job_request *request,
                     struct shape *shape, struct refusal *refusal);
bool match_licenses(const struct policy *policy, const char *licenses, struct demand *demand,
                    struct refusal *refusal);
/* For a job that already runs: licences that the policy has dropped are left out. */
void match_known_licenses(const struct policy *policy, const char *licenses, struct demand *demand);
