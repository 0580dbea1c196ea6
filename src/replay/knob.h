/* A key of the policy, and the values that tuning may give it. */
#pragma once

#include "base/error.h"

typedef struct knob {
    char *key;
    GPtrArray *values; /* as text; at least one, and a range's in rising order */
} Knob;

/* Reads `KEY=A,B,C` or `KEY=LOW..HIGH`. A range of numbers, percentages or durations stands for
 * round values, evenly spread or, over a wide range, in even ratios. NULL on error. */
struct knob *knob_parse(const char *text, GError **error);
void knob_free(struct knob *knob);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Knob, knob_free)
