/* How many nodes a job is to have, and what it then asks for in all. */
#pragma once

#include "daemon/external/state/state.h"

/* Sets the nodes, CPUs, GPUs and memory of a request that is otherwise complete. Returns whether
 * the policy admits it. */
bool size_choose(struct external_driver *driver, struct submission *submission,
                 const struct tracked *job, const struct external_job *told);

/* Whether a waiting job can be given so many. */
bool size_allows_nodes(const struct external_job *told, int64_t nodes);
/* `2-3`, as NumNodes takes it. Free with g_free. */
char *size_range_text(const struct external_job *told);
/* The job's own node list, whatever a start has written over it; or NULL. */
const char *size_asked_nodes(const struct tracked *job, const struct external_job *told);
