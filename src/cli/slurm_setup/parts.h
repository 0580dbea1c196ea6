/* The jobs of `mete slurm-setup`. Each prints what it did or found. */
#pragma once

#include "base/error.h"

/* `conf` and `site_script` are paths, or NULL. */
bool setup_write(const char *folder, const char *conf, const char *site_script, bool as_json,
                 GError **error);

/* Compares with `policy`; if that is NULL, with the policy of the scheduler in `state`, if one
 * runs. A cluster that lacks something is an error too. */
bool setup_check(const char *policy, const char *state, bool probes, bool as_json, GError **error);
/* The part of that which runs a job. It prints nothing, and may add a sentence to `advice`. */
bool setup_probe(int release, GPtrArray *advice, GError **error);

/* Writes a cluster for the nodes of `policy`, which is chosen as for the check. */
bool setup_new_cluster(const char *folder, const char *policy, const char *state, bool as_json,
                       GError **error);
/* The name of that policy. Free with g_free. */
char *setup_choose_policy(const char *named, const char *state);
