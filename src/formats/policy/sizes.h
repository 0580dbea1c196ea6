/* How large a policy may be. */
#pragma once

#include "formats/policy/tree.h"

#define POLICY_PARTITIONS_MAX 2000
#define POLICY_QOS_MAX 10000
#define POLICY_MEMBERSHIPS_MAX 20000000 /* the nodes of all partitions and reservations */
#define POLICY_JOINERS_MAX 1000         /* entries of `nodes` that have `like` or `partitions` */

/* Looks only at counts, and expands no host list, so that a refusal is quick. */
bool check_sizes(const struct tree *root, GError **error);
