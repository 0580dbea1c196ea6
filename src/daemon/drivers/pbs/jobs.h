/* Reading PBS's jobs with qstat. These block, and give NULL on error. */
#pragma once

#include "daemon/external/polls/job.h"

/* Those that have not ended, in order of arrival. */
struct external_jobs *pbs_read_jobs(GError **error);
/* Those of the server's history that ended from then on, each with its last run. */
struct external_jobs *pbs_read_history(int64_t from_s, int timeout_ms, GError **error);
