/* The running cluster in a policy's terms. Each function blocks, and sets some keys of `sections`,
 * an object with the shape of a policy file, which policy_source_underlay takes. */
#pragma once

#include "formats/json.h"

/* How the controller is set up. */
struct slurm_traits {
    char cluster[64];
    int release;                /* of the commands: 2205 for 22.05 */
    int64_t forgets_after_s;    /* when a job that has ended leaves the queue; 0: never */
    int64_t next_job_id;        /* 0: it does not say */
    bool counts_memory;         /* it never gives the same memory to two jobs */
    bool keeps_accounts;        /* sacct and sacctmgr work */
    bool enforces_associations; /* it refuses users who have none */
};

/* Sets `partitions` and `licenses`, and adds the names of partitions that are down to `closed`. */
bool slurm_config_controller(json_t *sections, struct slurm_traits *traits, json_t *closed,
                             GError **error);
/* Sets `accounts` and `qos`. */
bool slurm_config_accounts(json_t *sections, const struct slurm_traits *traits, GError **error);
/* Sets `nodes`. */
bool slurm_config_nodes(json_t *sections, const struct slurm_traits *traits, GError **error);
/* A new object of each node's name, with null or why it can take no job. */
json_t *slurm_node_states(GError **error);
/* Sets `reservations` from the output of `scontrol -o show reservation`. Slurm lets in only the
 * jobs that name one, so each allows just the group that slurm_reservation_group names. */
void slurm_config_reservations(json_t *sections, const char *shown);
/* Free with g_free. */
char *slurm_reservation_group(const char *reservation);
