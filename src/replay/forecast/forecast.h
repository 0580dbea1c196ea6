/* Replays a scenario for each seed: with everyone, and without each community in turn. */
#pragma once

#include "analysis/parallel.h"
#include "replay/forecast/scenario.h"

/* A new reference to the figures that docs/models.md lists. NULL on error. */
json_t *forecast_scenario(const struct scenario *scenario, const struct workers *workers,
                          GError **error);
/* The same from the replays with everyone alone, so `costs` is empty. */
json_t *forecast_without_costs(const struct scenario *scenario, const struct workers *workers,
                               GError **error);
