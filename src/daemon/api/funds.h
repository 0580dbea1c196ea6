/* Who may see and spend an account's units. Every route to either asks here. */
#pragma once

#include "daemon/api/request.h"
#include "store/jobs.h"

/* Operators, the account's coordinators and its members. Where the policy lists no accounts, the
 * one member of an account is the user of that name. */
bool funds_are_open_to(const struct request *request, const char *account);

/* What a job was charged is a line of its account's statement, so it is for those and its user. */
bool funds_show_charge(const struct request *request, const struct stored_job *job);

/* Fails if the job would draw on an account that is not open to the caller. The engine does that
 * only where the policy lists no accounts, as a replay must take the names of any history. */
bool funds_check_spending(const struct request *request, const struct job_request *asked,
                          GError **error);

/* A refusal may be stored and shown to anyone, so the engine's has no balance. This adds it. */
void funds_add_to_refusal(const struct request *request, const struct job_request *asked,
                          GError **error);
