/* Caps on what one job may have on one node. They shape the job once, and are never counted. */
#pragma once

#include "engine/admission/admission.h"

/* Leaves the job only placements that keep to its `per: job_node` limits, spreading it over more
 * nodes if it named no number. False if there is none. */
bool heed_node_caps(const struct cluster *cluster, const GPtrArray *binding,
                    struct admitted_request *admitted, struct limit_violation *violation);
