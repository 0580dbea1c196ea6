/* The jobs of a scenario's communities, as one workload. */
#pragma once

#include "replay/forecast/scenario.h"

/* Prepared for replay. A community's jobs depend only on the seed and on its own entry, so they are
 * the same whoever else is there. Each record's `tag` is its community's name, and its user is
 * `COMMUNITY.USER`. `absent` may be NULL. It borrows from the scenario. NULL on error. */
struct workload *mixture_generate(const struct scenario *scenario, int64_t seed,
                                  const struct community *absent, GError **error);
