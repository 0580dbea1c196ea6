/* Why a job is not taken. A refusal is an answer, not a failure. */
#pragma once

#include "model/error_code.h"

struct refusal {
    enum reason reason;
    char *detail;        /* free with g_free */
    const char *subject; /* NULL, `--gres`, or a missing partition or node; lies in `detail` */
};

/* Replaces what `refusal` holds. The macro is false, for `return refuse(...)`. */
void refusal_set(struct refusal *refusal, enum reason reason, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
#define refuse(...) (refusal_set(__VA_ARGS__), false)
/* Gives a refusal that has just been set its subject, which may be NULL. */
void refusal_set_subject(struct refusal *refusal, const char *subject);
/* Turns it into an error with the same facts, and empties it. Returns false. */
bool refusal_to_error(struct refusal *refusal, GError **error);
