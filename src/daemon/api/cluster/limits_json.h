/* The policy's limits, and what is in use under them. */
#pragma once

#include "daemon/api/request.h"

/* A row for each cap and each user or account with jobs under it. */
request_handler limits_request;
/* A row for each cap, with the most that any one of them uses or waits for. Rules may share a name,
 * so each has its place in the policy as `rule`. */
json_t *limits_in_all_json(const struct request *request);
