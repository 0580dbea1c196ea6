/* Following Slurm's nodes, partitions, accounts and reservations. */
#pragma once

#include "daemon/drivers/slurm/state/state.h"

/* These keep what a reading found, for cluster_follow. */
void cluster_note_config_poll(struct slurm_driver *driver,
                              const struct slurm_config_poll *config_poll);
void cluster_note_sections(struct slurm_driver *driver, const json_t *sections);
/* Gives the engine a new policy if the cluster has changed, and any states of nodes that
 * driver->queue_poll has read. */
void cluster_follow(struct slurm_driver *driver);
/* Adds a notice for each partition of the policy that no job of Slurm's can reach. */
void cluster_note_misfits(struct slurm_driver *driver);
