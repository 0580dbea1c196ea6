#include "daemon/drivers/slurm/client/polls.h"

#include "daemon/drivers/slurm/client/lease.h"
#include "daemon/drivers/slurm/client/orders.h"
#include "daemon/drivers/slurm/client/shares.h"

#include <time.h>

/* Orders that do not fit are given again after the poll, by then perhaps behind more urgent ones.
 */
#define ORDERING_US (INT64_C(2) * G_USEC_PER_SEC)

static bool read_nodes(struct slurm_queue_poll *poll)
{
    g_autofree char *reservations = slurm_reservations_show(&poll->error);
    if (!reservations)
        return false;
    poll->gate_is_open = !slurm_lease_holds(reservations);
    if (poll->lease_s &&
        slurm_lease_keep(reservations, poll->lease_s, &poll->gate_was_open, &poll->lease_error))
        poll->gate_is_open = false;
    poll->sections = json_object();
    slurm_config_reservations(poll->sections, reservations);
    poll->node_states = slurm_node_states(&poll->error);
    poll->nodes_us = g_get_monotonic_time() - poll->began_us;
    return poll->node_states != NULL;
}

static void read_cluster(struct slurm_queue_poll *poll)
{
    if (!poll->skips_nodes && !read_nodes(poll))
        return;
    bool is_whole = !poll->changes.runs;
    poll->jobs = is_whole ? slurm_queue_read(poll->traits.release, &poll->error)
                          : slurm_changes_read(&poll->changes, poll->traits.release, &poll->error);
    if (poll->jobs)
        slurm_shares_read(poll->shares_cache, poll->jobs, is_whole);
}

void slurm_queue_poll_run(void *data)
{
    struct slurm_queue_poll *queue_poll = data;
    int64_t called_us = g_get_monotonic_time();
    slurm_orders_run(queue_poll->orders, ORDERING_US);
    int64_t ordered_us = g_get_monotonic_time();
    if (queue_poll->not_before_us > ordered_us)
        g_usleep((gulong)(queue_poll->not_before_us - ordered_us));
    queue_poll->began_us = g_get_monotonic_time();
    read_cluster(queue_poll);
    queue_poll->ordering_us = ordered_us - called_us;
    queue_poll->reading_us = g_get_monotonic_time() - queue_poll->began_us;
}

void slurm_queue_poll_free(void *data)
{
    struct slurm_queue_poll *queue_poll = data;
    if (!queue_poll)
        return;
    g_ptr_array_unref(queue_poll->orders);
    g_hash_table_unref(queue_poll->shares_cache);
    g_clear_pointer(&queue_poll->changes.doubts, g_array_unref);
    g_clear_pointer(&queue_poll->changes.runs, g_array_unref);
    json_decref(queue_poll->sections);
    json_decref(queue_poll->node_states);
    slurm_jobs_free(queue_poll->jobs);
    g_clear_error(&queue_poll->lease_error);
    g_clear_error(&queue_poll->error);
    g_free(queue_poll);
}

void slurm_config_poll_run(void *data)
{
    struct slurm_config_poll *config_poll = data;
    config_poll->began_us = g_get_monotonic_time();
    config_poll->sections = json_object();
    g_autoptr(Json) closed = json_object();
    if (slurm_config_controller(config_poll->sections, &config_poll->traits, closed,
                                &config_poll->error) &&
        slurm_config_nodes(config_poll->sections, &config_poll->traits, &config_poll->error)) {
        config_poll->closed_partitions = g_steal_pointer(&closed);
        slurm_config_accounts(config_poll->sections, &config_poll->traits, &config_poll->error);
    }
    config_poll->ended_us = g_get_monotonic_time();
}

void slurm_config_poll_free(void *data)
{
    struct slurm_config_poll *config_poll = data;
    if (!config_poll)
        return;
    json_decref(config_poll->sections);
    json_decref(config_poll->closed_partitions);
    g_clear_error(&config_poll->error);
    g_free(config_poll);
}

void slurm_accounting_poll_run(void *data)
{
    struct slurm_accounting_poll *accounting_poll = data;
    accounting_poll->began_s = time(NULL);
    accounting_poll->began_us = g_get_monotonic_time();
    accounting_poll->jobs = slurm_accounts_read(
        accounting_poll->from_s, accounting_poll->timeout_ms, &accounting_poll->error);
    accounting_poll->ended_us = g_get_monotonic_time();
}

void slurm_accounting_poll_free(void *data)
{
    struct slurm_accounting_poll *accounting_poll = data;
    if (!accounting_poll)
        return;
    slurm_jobs_free(accounting_poll->jobs);
    g_clear_error(&accounting_poll->error);
    g_free(accounting_poll);
}
