/* Keeps the processes of a cgroup from opening some character devices. */
#pragma once

#include "os/cgroup.h"

/* Gives the cgroup its `devices`, once a fence has been seen to work there. It need not have been
 * prepared: a filter takes no controller, and so works below a cgroup that others share. */
bool fence_prepare(const char *proc_directory, struct cgroup *parent, GError **error);
/* For a cgroup that has been created. `barred` is a list such as `195:0,195:2`. */
bool fence_raise(const struct cgroup *cgroup, const char *barred, GError **error);
