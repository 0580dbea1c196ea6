/* Why a job waits or has ended, for people who do not know Slurm's words. */
#pragma once

#include "model/reason.h"

/* A phrase with a capital; NULL for REASON_NONE. */
const char *reason_words(enum reason reason);
