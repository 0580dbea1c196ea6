/* The kernel's cgroup file systems: where they are, and their small files. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* The directory of a process's cgroup in the hierarchy that has this controller: one of version 1
 * if there is one, else the unified one. NULL if neither is mounted. Free with g_free. */
char *cgroup_directory(const char *proc_directory, const char *controller, bool *unified);

/* Without its last line break; NULL if it cannot be read. Free with g_free. */
char *cgroup_read(const char *directory, const char *file);
/* The number after `key` at the start of a line, or with no key the file's first; else -1. */
int64_t cgroup_read_number(const char *directory, const char *file, const char *key);
/* Whether it holds more than one process. */
bool cgroup_is_shared(const char *directory);
/* With no `error` it allocates nothing, and leaves the cause in errno. */
bool cgroup_write(const char *directory, const char *file, const char *value, GError **error);
