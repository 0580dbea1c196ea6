/* What one who makes run samples must know of the predictor. */
#pragma once

#include "model/run.h"

/* It keeps no more than the latest so many. */
#define RUN_SAMPLES_PER_USER 16

/* The same for names that differ only in their digits, as `run7` and `run12` do. */
int32_t name_family_of(const char *name);
