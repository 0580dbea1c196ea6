/* The running cluster in a policy's terms. Each function blocks, and sets some keys of `sections`,
 * an object with the shape of a policy file, which policy_source_underlay takes. */
#pragma once

#include "daemon/external/polls/polls.h"
#include "formats/json.h"

/* Sets `partitions` and `licenses`, and adds the names of partitions that are down to `closed`. */
bool slurm_config_controller(json_t *sections, struct external_traits *traits, json_t *closed,
                             GError **error);
/* Sets `accounts` and `qos`. */
bool slurm_config_accounts(json_t *sections, const struct external_traits *traits, GError **error);
/* Sets `nodes`. */
bool slurm_config_nodes(json_t *sections, const struct external_traits *traits, GError **error);
/* A new object of each node's name, with null or why it can take no job. */
json_t *slurm_node_states(GError **error);
/* Sets `reservations` from the output of `scontrol -o show reservation`. Each allows just the group
 * that slurm_reservation_group names. */
void slurm_config_reservations(json_t *sections, const char *shown);
/* A job must pass each of these lists that a reservation has. */
#define SLURM_ACCESS_KEYS "Users", "Groups", "Accounts", "QOS", "AllowedPartitions"
/* A new object of each one that has nodes, with those lists, its times and its flags as shown. */
json_t *slurm_reservation_terms(const char *shown);
/* Free with g_free. */
char *slurm_reservation_group(const char *reservation);
