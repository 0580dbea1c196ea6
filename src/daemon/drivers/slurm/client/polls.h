/* The three ways of reading Slurm, each as a piece of work for a background task. Instants in
 * microseconds are of the monotonic clock. */
#pragma once

#include "daemon/drivers/slurm/client/changes.h"
#include "daemon/drivers/slurm/client/config.h"

/* Carries out orders, keeps the lease, and then reads nodes, reservations and jobs. */
struct slurm_queue_poll {
    GPtrArray *orders;
    int64_t not_before_us;
    int64_t lease_s; /* 0: the gate is left alone */
    struct slurm_traits traits;
    GHashTable *shares_cache;
    bool skips_nodes;             /* and the reservations, the lease among them */
    struct slurm_changes changes; /* if it has arrays, only the jobs that have changed are read */

    int64_t began_us; /* after the orders */
    int64_t ordering_us;
    int64_t reading_us;
    int64_t nodes_us;   /* the part of that which went to the nodes */
    bool gate_was_open; /* and has been shut */
    bool gate_is_open;
    GError *lease_error;
    json_t *sections;
    json_t *node_states;
    struct slurm_jobs *jobs; /* NULL after an error */
    GError *error;
};

/* Reads what seldom changes: settings, hardware, partitions and accounts. */
struct slurm_config_poll {
    int64_t began_us;
    int64_t ended_us;
    struct slurm_traits traits;
    json_t *sections;
    json_t *closed_partitions; /* NULL if the controller gave no answer */
    GError *error;             /* the controller's, or else the accounts' */
};

/* Reads the runs that have ended. */
struct slurm_accounting_poll {
    int64_t from_s;
    int timeout_ms;

    int64_t began_s;
    int64_t began_us;
    int64_t ended_us;
    struct slurm_jobs *jobs; /* NULL after an error */
    GError *error;
};

/* Each takes its struct, with the results zeroed. The `free` functions accept NULL. */
void slurm_queue_poll_run(void *data);
void slurm_queue_poll_free(void *data);
void slurm_config_poll_run(void *data);
void slurm_config_poll_free(void *data);
void slurm_accounting_poll_run(void *data);
void slurm_accounting_poll_free(void *data);
