/* Outages and reservations that need not be inferred, since somebody tells of them. */
#pragma once

#include "replay/calibration/site.h"

/* A policy's own outages, to be carried into others. */
void told_add_stated(struct site *site, const struct policy *policy);
/* Those struct downtime that fall in the workload's time. */
void told_add_downtime(struct site *site, const GArray *downtime, const struct workload *workload);
