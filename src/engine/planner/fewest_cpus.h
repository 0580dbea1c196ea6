/* The nodes that round a request up the least. Whole nodes and whole cores can give a job more CPUs
 * than it asked for, and more than a reserved count leaves it, where other nodes would not. */
#pragma once

#include "engine/planner/node_selection.h"

/* As node_selection_choose. It is exact for small jobs. A large one first takes the nodes with the
 * fewest CPUs for a chunk, and then the best for what is left. */
struct placement fewest_cpus_choose(struct node_selection *selection,
                                    const struct fit_query *query);
