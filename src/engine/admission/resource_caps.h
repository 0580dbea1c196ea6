/* Caps on resource types, for a job that is not yet placed. What it will hold of a type can depend
 * on its nodes: it may take any GPU, or whole nodes. */
#pragma once

#include "engine/admission/admission.h"

/* Keeps the job off node types on which it alone would break a hard cap, if it can do without them,
 * has it take the most tightly capped type last, and sets demand->least. */
void heed_resource_caps(const struct cluster *cluster, const GPtrArray *binding,
                        struct admitted_request *admitted);
