/* How Slurm has split each run over its nodes, which only `scontrol show job` tells. */
#pragma once

#include "daemon/drivers/slurm/client/job.h"

/* From scontrol's line; NULL unless it agrees with the job's nodes and CPUs. Free with g_free. */
char *slurm_shares_parse(const struct external_job *job, const char *line);
