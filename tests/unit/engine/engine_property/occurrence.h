/* When reservations hold, worked out day by day in UTC. */
#pragma once

#include "model/policy.h"

struct span {
    int64_t start_s;
    int64_t end_s;
};

/* The first occurrence that ends after `time_s`. Both its times are TIME_NEVER if there is none. */
struct span span_after(const struct reservation *reservation, int64_t time_s);
/* When any reservation next begins or ends after `time_s`, or TIME_NEVER. */
int64_t next_reservation_edge_s(const struct policy *policy, int64_t time_s);
