/* What a running cluster lacks for mete. These ask Slurm, and so they block; they change nothing.
 * Each list holds sentences that give the remedy, and owns them. */
#pragma once

#include "formats/slurm/site.h"

/* What keeps the gate from working: none if it would hold. NULL if Slurm gave no answer.
 * What only weakens the gate is added to `notices`. */
GPtrArray *slurm_gate_lacks(GPtrArray *notices, GError **error);

/* The settings of the running controller, and its partitions. NULL if Slurm gave no answer. */
struct slurm_site *slurm_running_site(GError **error);
/* Adds the associations and QOS of that cluster. */
bool slurm_running_accounts(struct slurm_site *site, GError **error);

GPtrArray *slurm_site_lacks(const struct slurm_site *running, GPtrArray *notices);
/* Settings under which the gate works, but less well. */
GPtrArray *slurm_site_advice(const struct slurm_site *running);
