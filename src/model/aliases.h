/* Names in other sites' scripts, put in this policy's terms. */
#pragma once

#include "model/policy.h"
#include "model/submission.h"

/* Whether a job may name this. Without `accounts`, any account is known. */
bool policy_knows(const struct policy *policy, enum alias_kind kind, const char *name);
/* Replaces each unknown name for which the policy has an alias. */
void aliases_apply(const struct policy *policy, struct submission *submission);
/* Adds a word on aliases to a refusal, if the request has an unknown name. */
void aliases_add_to_refusal(const struct policy *policy, const struct job_request *request,
                            GError **error);
