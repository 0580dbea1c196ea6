/* How large a policy may be. */
#pragma once

#include "formats/policy/tree.h"

#define POLICY_PARTITIONS_MAX 2000
#define POLICY_QOS_MAX 10000

/* Looks only at counts, and expands no host list, so that a refusal is quick. */
bool check_sizes(const struct tree *root, GError **error);
