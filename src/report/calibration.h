/* Sentences on what calibration found and changed, and on whether its baseline can be trusted. */
#pragma once

#include "report/tables.h"

/* These append nothing for null. */
void add_calibration_sentences(GPtrArray *sentences, const json_t *inferred);
/* For one policy's summary. */
void add_adjustment_sentence(GPtrArray *sentences, const char *name, const json_t *adjustments);

/* What to say first if the `baseline` of a comparison or a tuning is off; else NULL. `name` is its
 * policy's. Free with g_free. */
char *baseline_warning(const json_t *holder, const char *name);
