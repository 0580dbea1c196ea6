/* `mete expand`: today's cluster beside the same with each mix of new nodes. */
#pragma once

#include "replay/comparison.h"
#include "replay/offers.h"

struct expansion_request {
    const char *name; /* of today's policy */
    const struct policy_source *source;
    const GArray *offers;
    double budget;
    int32_t most_mixes;
    struct comparison_request comparison; /* but for its names and trials */
};

/* What `mete expand --json` prints; docs/what-if.md has the keys. NULL on error. */
json_t *expansion_run(const struct expansion_request *request, GError **error);
