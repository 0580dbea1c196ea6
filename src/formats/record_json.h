/* A job record as JSON, by the names of its members: how history leaves the scheduler, and how an
 * import enters it. What a blank record has is left out. */
#pragma once

#include "formats/json.h"
#include "model/record.h"

/* A new reference. */
json_t *record_to_json(const struct job_record *record);
/* The text is borrowed, and `id` or `user` may be missing. Numbers are kept within their bounds.
 * Other keys are passed over, so that a caller can add its own. */
struct job_record record_from_json(const json_t *json);
