/* Why a job is not taken. A refusal is an answer, not a failure. */
#pragma once

#include "base/error.h"
#include "model/reason.h"

struct refusal {
    enum reason reason;
    char *detail; /* free with g_free */
};

/* Replaces what `refusal` holds. The macro is false, for `return refuse(...)`. */
void refusal_set(struct refusal *refusal, enum reason reason, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define refuse(...) (refusal_set(__VA_ARGS__), false)
