/* From a job's chunks to the engine's request, and from the engine's nodes back to chunks. */
#pragma once

#include "daemon/external/state/state.h"

struct submission *pbs_translate(struct external_driver *driver, struct tracked *job,
                                 const struct external_job *told);
/* For `qrun -H`, of a job that the engine has started. Free with g_free. */
char *pbs_chunks_on_nodes(const struct external_driver *driver, const struct external_job *told,
                          const struct job_view *view);
