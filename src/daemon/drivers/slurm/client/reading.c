#include "daemon/drivers/slurm/client/reading.h"

#include "daemon/drivers/slurm/client/changes.h"
#include "daemon/drivers/slurm/client/config.h"
#include "daemon/drivers/slurm/client/details.h"
#include "daemon/drivers/slurm/client/lease.h"

static bool read_nodes(struct queue_poll *poll)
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
    poll->reservations = slurm_reservation_terms(reservations);
    poll->node_states = slurm_node_states(&poll->error);
    poll->nodes_us = g_get_monotonic_time() - poll->began_us;
    return poll->node_states != NULL;
}

void slurm_read_queue(struct queue_poll *poll)
{
    if (!poll->skips_nodes && !read_nodes(poll))
        return;
    bool is_whole = !poll->changes.runs;
    poll->jobs = is_whole ? slurm_queue_read(poll->traits.release, &poll->error)
                          : slurm_changes_read(&poll->changes, poll->traits.release, &poll->error);
    if (poll->jobs)
        slurm_details_read(poll->cache, poll->jobs, is_whole);
}

void slurm_read_config(struct config_poll *config_poll)
{
    g_autoptr(Json) closed = json_object();
    if (slurm_config_controller(config_poll->sections, &config_poll->traits, closed,
                                &config_poll->error) &&
        slurm_config_nodes(config_poll->sections, &config_poll->traits, &config_poll->error)) {
        config_poll->closed_partitions = g_steal_pointer(&closed);
        slurm_config_accounts(config_poll->sections, &config_poll->traits, &config_poll->error);
    }
}
