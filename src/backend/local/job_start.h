/* The steps from a shepherd's child to a job's first process. */
#pragma once

#include "backend/local/record.h"

/* Confines the caller, gives up its privileges, and only then reads `command_file` (the JSON of
 * job_command_new) and acts on it. If that fails it writes why to `report`, and exits. */
G_NORETURN void job_start(const struct run_plan *plan, int command_file, int report);
