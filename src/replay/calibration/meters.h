/* What each user or account of a past cluster held under each of the policy's caps. */
#pragma once

#include "replay/calibration/past.h"

struct cap_meter {
    const struct limit *limit;
    enum measure measure;
    double most;
    double used;
};

/* A list of these ends in a zeroed one. */
struct cap_use {
    struct cap_meter *meter;
    double amount;
};

struct cap_meters {
    struct cap_use **of_class;
    GPtrArray *blocks;
};

struct cap_meters cap_meters_new(const struct past *past);
void cap_meters_release(struct cap_meters *meters);

static inline void cap_uses_count(const struct cap_use *uses, int sign)
{
    for (; uses->meter; uses++)
        uses->meter->used += sign * uses->amount;
}

/* A cap that a start would break, or NULL. */
static inline const struct cap_meter *cap_uses_block(const struct cap_use *uses)
{
    for (; uses->meter; uses++)
        if (uses->meter->used + uses->amount > uses->meter->most + 1e-6)
            return uses->meter;
    return NULL;
}

/* Whose jobs a limit of this scope adds up with such a job's; "" for everyone's. */
const char *cap_subject(enum limit_scope per, const struct identity *who);
