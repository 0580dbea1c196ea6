/* A scenario at ever more demand, until its machine is too small. */
#pragma once

#include "replay/forecast/forecast.h"

struct growth_terms {
    double yearly;      /* 0.2: a fifth more demand each year */
    int64_t max_wait_s; /* the longest mean wait that any community should have */
};

/* `forecast` is the scenario's own. A new reference to its `growth`, as docs/models.md lists it.
 * NULL on error. */
json_t *forecast_growth(const struct scenario *scenario, const json_t *forecast,
                        const struct growth_terms *terms, const struct workers *workers,
                        GError **error);
