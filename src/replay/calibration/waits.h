/* What `mete waits --json` prints; docs/waits.md has the keys. */
#pragma once

#include "replay/calibration/inference.h"

/* For the scheduler's own history: a job to which a replay gives its recorded start takes its split
 * from the engine's reasons in that replay. */
bool waits_ask_engine(struct inference *inference, const struct workload *workload, GError **error);

/* `kinds` has a bit for each enum group_kind to divide by. A new reference. */
json_t *waits_describe(const struct inference *inference, const struct workload *workload,
                       unsigned kinds);
/* The same for the job with this id, and the spells of its wait. NULL on error. */
json_t *waits_describe_job(const struct inference *inference, const struct workload *workload,
                           const char *id, GError **error);
