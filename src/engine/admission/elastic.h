/* Caps that follow demand. */
#pragma once

#include "engine/admission/limits.h"

/* The largest cap between the rule's `min` and `max` that leaves `keep_idle` free even if every
 * eligible job that it admits were to start. */
double elastic_cap(const struct rule *rule, enum measure measure, const struct timeline *timeline);
