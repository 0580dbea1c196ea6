/* Partitions and nodes as rows for sinfo and scontrol. */
#pragma once

#include "cli/slurm_compat/layout.h"

/* The reply to `site`, with `nodes`, and in each partition its `members` and their totals. NULL on
 * error. */
json_t *cluster_fetch(GError **error);

/* Sets the row's `node_list`, `node_count` and totals from a list of nodes. */
void nodes_total(json_t *row, const json_t *nodes);

/* The names of a host list as `a,b,c`. NULL on error. Free with g_free. */
char *host_names(const char *list, GError **error);
