/* The reservation that keeps the gate's licence from every job. It is a lease: unless it is renewed
 * it lapses, and Slurm then schedules by itself. The functions that take an error block. */
#pragma once

#include "base/duration.h"

/* The output of `scontrol -o show reservation`. Free with g_free. */
char *slurm_reservations_show(GError **error);

/* Whether `shown` has the lease, whole and in force. */
bool slurm_lease_holds(const char *shown);
bool slurm_lease_end(GError **error);

/* Makes the lease last about `length_s` more, if `shown` says that it needs it. *was_open tells
 * whether the gate stood open until now. */
bool slurm_lease_keep(const char *shown, int64_t length_s, bool *was_open, GError **error);
