/* A submission as JSON, for the socket and the database. Fields that are not set are left out.
 * Text that is not UTF-8 is written as {"base64": "..."}. */
#pragma once

#include "model/submission.h"

#include <jansson.h>

/* A new reference. It leaves out the fields of the request that the scheduler fills in. */
json_t *submission_to_json(const struct submission *submission);

/* Trusts nothing: an unknown field, a wrong type or a value out of range is an error that names the
 * field. Names, tags and comments come out as UTF-8. It does not parse `array` or `dependency`. */
struct submission *submission_from_json(const json_t *json, GError **error);

/* The arguments of `submit` and `quote`. Between an upgrade and the restart, the scheduler is older
 * than its clients, and refuses a job with a field that it does not know. So the fields that only
 * refine a job go beside it, under `refinements`. */
json_t *submission_to_arguments(const struct submission *submission);
struct submission *submission_from_arguments(const json_t *arguments, GError **error);

/* For parts of a submission: the fields of its request alone, and whichever fields `json`
 * has, laid over those that are there. */
json_t *submission_request_to_json(const struct job_request *request);
bool submission_read_fields(struct submission *submission, const json_t *json, GError **error);
/* With the fields that are not set too, so that it can be laid over an earlier size. */
json_t *submission_size_to_json(const struct submission *submission);
