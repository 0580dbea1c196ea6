/* Turns a launch into the exact command to run: arguments, environment and files. */
#pragma once

#include "daemon/drivers/direct/launcher.h"
#include "os/gpus.h"

/* What the launcher has decided for the run. */
struct job_setting {
    const char *state_directory;
    const char *script_file;
    const char *mark;         /* NAME=VALUE */
    const char *gpus;         /* `2,3`, or empty */
    const char *visible_gpus; /* the same, as the job's programs name them */
    enum gpu_vendor gpu_vendor;
    const char *cpus; /* `0,1` */
    const char *node_file;
};

/* As job_command_pack gives it. */
GString *job_command_new(const struct launch *launch, const struct job_setting *setting);
/* What PBS_NODEFILE holds, a node's name for each task; NULL for a job that gets none. Free with
 * g_free. */
char *job_command_node_file(const struct launch *launch);
