/* Which of the usual orders gives each job most nearly its recorded wait. */
#pragma once

#include "replay/calibration/inference.h"
#include "replay/calibration/likeness.h"

#define ORDER_STEPS 10

struct order_fit {
    const char *name;
    char *sections; /* of a policy, that give this order; NULL for the source's own */
    struct likeness likeness;
};

bool source_states_order(const struct policy_source *source);
/* The source with those sections in place of its own order. NULL on error. */
struct policy_source *source_with_order(const struct policy_source *source, const char *sections,
                                        GError **error);

/* Whether hardly any job started before one that had been eligible for longer. */
bool workload_never_backfilled(const struct workload *workload);

/* struct order_fit, the best first, from replays of a part of a long history. NULL on error. */
GArray *orders_rank(const struct inference_request *request, const struct inference *inference,
                    int32_t workers, GError **error);
