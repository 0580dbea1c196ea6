/* The launcher that runs jobs on this machine, each under a shepherd process of its own. */
#pragma once

#include "daemon/drivers/direct/launcher.h"

#include <event2/event.h>

/* `state_directory` is absolute, and where jobs of other users run they must be able to pass
 * through it. The launcher keeps its files in spool/ there. It ignores SIGPIPE, and raises the
 * limit on open files, as each run takes one. METE_CGROUPS=off keeps it from using cgroups. */
struct launcher *local_launcher_new(struct event_base *loop, const char *state_directory,
                                    run_ended_fn *on_end, void *context, GError **error);
