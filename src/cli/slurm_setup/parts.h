/* The two jobs of `mete slurm-setup`. Each prints what it did or found. */
#pragma once

#include "base/error.h"

/* `conf` and `site_script` are paths, or NULL. */
bool setup_write(const char *folder, const char *conf, const char *site_script, bool as_json,
                 GError **error);

/* Compares with `policy`; if that is NULL, with the policy of the scheduler in `state`, if one
 * runs. A cluster that lacks something is an error too. */
bool setup_check(const char *policy, const char *state, bool as_json, GError **error);
