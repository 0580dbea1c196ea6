/* Writes the rows of protocol/queue_rows.h. */
#pragma once

#include "daemon/core/scheduler.h"
#include "protocol/queue_rows.h"

/* Adds nothing for a job that has ended. */
void queue_row_append(GString *rows, struct scheduler *scheduler, int64_t job_id);
