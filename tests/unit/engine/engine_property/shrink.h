/* Cutting a scenario down to what a fault needs. */
#pragma once

#include "support/scenario.h"

/* Drops steps and lines of the policies for as long as the scenario still fails. */
void shrink(struct scenario *scenario,
            bool (*fails)(const struct scenario *scenario, const void *context),
            const void *context);
