/* What Slurm's database remembers of nodes that were down, and of past reservations. */
#pragma once

#include "base/duration.h"

struct downtime {
    int64_t start_s;
    int64_t end_s;     /* TIME_NEVER: it had not ended */
    char *nodes;       /* a host list, or NULL */
    int64_t cpus;      /* 0: not given */
    char *reservation; /* its name; NULL for an outage */
    char *reason;      /* for a comment */
    bool is_planned;
};

/* An empty array of them. */
GArray *downtime_list_new(void);

/* These add what a file has. Its local times are in `zone`. */
/* The table of `sacctmgr show event`. */
bool downtime_read_events(GArray *list, const char *path, GTimeZone *zone, GError **error);
/* The table of `sacctmgr show reservation`, or the output of `scontrol show reservation`. */
bool downtime_read_reservations(GArray *list, const char *path, GTimeZone *zone, GError **error);
