/* Opening a file that a job has written, with this process's own rights. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

/* Returns a descriptor, or -1 with an error; errno is then ENOENT only if there is no such file. */
int job_output_open(const char *path, uid_t job_uid, struct stat *status, GError **error);
