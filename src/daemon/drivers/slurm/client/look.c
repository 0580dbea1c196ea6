#include "daemon/drivers/slurm/client/look.h"

#include "daemon/drivers/slurm/client/lease.h"
#include "daemon/drivers/slurm/client/orders.h"
#include "daemon/drivers/slurm/client/shares.h"

#include <time.h>

/* Orders that do not fit are given again after the look, by then perhaps behind more urgent ones.
 */
#define ORDERING_US (INT64_C(2) * G_USEC_PER_SEC)

static void read_cluster(struct slurm_look *look)
{
    g_autofree char *reservations = slurm_reservations_show(&look->error);
    if (!reservations)
        return;
    if (look->lease_s)
        slurm_lease_keep(reservations, look->lease_s, &look->gate_was_open, &look->lease_error);
    look->sections = json_object();
    look->node_states = json_object();
    slurm_survey_reservations(look->sections, reservations);
    if (slurm_survey_nodes(look->sections, &look->traits, look->node_states, &look->error))
        look->jobs = slurm_queue_read(&look->error);
    if (look->jobs)
        slurm_shares_read(look->shares_cache, look->jobs);
}

void slurm_look_run(void *data)
{
    struct slurm_look *look = data;
    int64_t called_us = g_get_monotonic_time();
    slurm_orders_run(look->orders, ORDERING_US);
    int64_t ordered_us = g_get_monotonic_time();
    if (look->not_before_us > ordered_us)
        g_usleep((gulong)(look->not_before_us - ordered_us));
    look->began_us = g_get_monotonic_time();
    read_cluster(look);
    look->ordering_us = ordered_us - called_us;
    look->reading_us = g_get_monotonic_time() - look->began_us;
}

void slurm_look_free(void *data)
{
    struct slurm_look *look = data;
    if (!look)
        return;
    g_ptr_array_unref(look->orders);
    g_hash_table_unref(look->shares_cache);
    json_decref(look->sections);
    json_decref(look->node_states);
    slurm_jobs_free(look->jobs);
    g_clear_error(&look->lease_error);
    g_clear_error(&look->error);
    g_free(look);
}

void slurm_survey_run(void *data)
{
    struct slurm_survey *survey = data;
    survey->began_us = g_get_monotonic_time();
    survey->sections = json_object();
    g_autoptr(Json) closed = json_object();
    if (!slurm_survey_controller(survey->sections, &survey->traits, closed, &survey->error))
        return;
    survey->closed_partitions = g_steal_pointer(&closed);
    slurm_survey_accounts(survey->sections, &survey->traits, &survey->error);
}

void slurm_survey_free(void *data)
{
    struct slurm_survey *survey = data;
    if (!survey)
        return;
    json_decref(survey->sections);
    json_decref(survey->closed_partitions);
    g_clear_error(&survey->error);
    g_free(survey);
}

void slurm_sweep_run(void *data)
{
    struct slurm_sweep *sweep = data;
    sweep->began_s = time(NULL);
    sweep->began_us = g_get_monotonic_time();
    sweep->jobs = slurm_accounts_read(sweep->from_s, sweep->timeout_ms, &sweep->error);
    sweep->ended_us = g_get_monotonic_time();
}

void slurm_sweep_free(void *data)
{
    struct slurm_sweep *sweep = data;
    if (!sweep)
        return;
    slurm_jobs_free(sweep->jobs);
    g_clear_error(&sweep->error);
    g_free(sweep);
}
