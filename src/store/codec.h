/* Requests and reservations as JSON, for the database and the record of events. */
#pragma once

#include "formats/json.h"
#include "model/job.h"
#include "model/policy.h"

/* `afterok` and so on. */
const char *dependency_kind_name(enum dependency_kind kind);

/* The whole request, with what the scheduler filled in. */
json_t *request_to_json(const struct job_request *request);
/* Free with g_free. */
struct job_request *request_from_json(const json_t *json, GError **error);

json_t *reservation_to_json(const struct reservation *reservation);
/* The parts of the result live as long as `keeper`. It checks no names. */
struct reservation reservation_from_json(const json_t *json, struct policy *keeper);
