/* Proving the gate with a real job: it must wait at the gate, and start when mete's order comes. */
#include "cli/slurm_setup/parts.h"
#include "daemon/drivers/slurm/client/gate.h"
#include "daemon/drivers/slurm/client/job.h"
#include "daemon/drivers/slurm/client/lease.h"
#include "daemon/drivers/slurm/client/orders.h"
#include "daemon/drivers/slurm/client/tool.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define PROBE_LEASE_S 60
#define WATCHING_S 4
#define START_PATIENCE_S 20

struct probe {
    int release;
    char *label;
    struct external_jobs *jobs;
    const struct external_job *job; /* as last read */
};

static bool look(struct probe *probe, GError **error)
{
    external_jobs_free(probe->jobs);
    probe->jobs = external_jobs_new();
    if (!slurm_queue_read_one(probe->jobs, probe->label, probe->release, error))
        return false;
    probe->job = probe->jobs->all->len ? external_job_at(probe->jobs, 0) : NULL;
    return probe->job || failure(error, "Slurm does not list the probe job %s", probe->label);
}

static bool watch_while_it_waits(struct probe *probe, int most_s, GError **error)
{
    for (int waited_s = 0; waited_s < most_s; waited_s++) {
        g_usleep(G_USEC_PER_SEC);
        if (!look(probe, error))
            return false;
        if (probe->job->phase != PHASE_WAITS)
            break;
    }
    return true;
}

static bool is_started_by_mete(const struct external_job *job)
{
    return job->admin_comment && g_str_has_prefix(job->admin_comment, ANNOTATION_OF_START);
}

static bool open_gate(const struct probe *probe, GError **error)
{
    g_autoptr(GPtrArray) orders = external_orders_new();
    struct external_order *order = slurm_orders_add_update(orders, 0, probe->label);
    slurm_order_add_start(order, probe->job, "");
    external_orders_run(orders, G_USEC_PER_SEC);
    return !order->error ||
           failure(error, "Slurm refused to start the probe job: %s", order->error->message);
}

/* A scheduler in control may start the job first, which proves as much. */
static bool follow(struct probe *probe, GPtrArray *advice, GError **error)
{
    if (!watch_while_it_waits(probe, WATCHING_S, error))
        return false;
    if (!is_started_by_mete(probe->job)) {
        if (probe->job->outcome == JOB_CANCELLED)
            return failure(error, "the probe job was cancelled (%s)",
                           probe->job->admin_comment ? probe->job->admin_comment : "not by mete");
        if (probe->job->phase != PHASE_WAITS || !external_job_is_gated(probe->job))
            return failure(error, "the gate did not hold the probe job back");
        if (!open_gate(probe, error) || !look(probe, error))
            return false;
        if (probe->job->phase == PHASE_WAITS && external_job_is_gated(probe->job))
            return failure(error, "Slurm took no notice of the order to let the probe job through");
    }
    if (probe->job->phase == PHASE_WAITS && !watch_while_it_waits(probe, START_PATIENCE_S, error))
        return false;
    if (probe->job->phase != PHASE_WAITS)
        return true;
    const char *reason = probe->job->reason ? probe->job->reason : "None";
    if (strcmp(reason, "Resources") != 0 && strcmp(reason, "Priority") != 0)
        return failure(error, "the probe job passed the gate, but did not start (%s)", reason);
    g_ptr_array_add(advice, g_strdup("the probe job passed the gate, but found no free node; "
                                     "probe again when there is one"));
    return true;
}

static bool submit_and_follow(int release, GPtrArray *advice, GError **error)
{
    const char *const submit[] = {"sbatch",      "--parsable", "--job-name=mete-probe",
                                  "--time=1",    "--chdir=/",  "--output=/dev/null",
                                  "--wrap=true", NULL};
    g_autofree char *said = slurm_tool_output(submit, error);
    if (!said)
        return false;
    struct probe probe = {release, g_strdup_printf("%" PRId64, slurm_number(said))};
    bool works = follow(&probe, advice, error);
    g_free(slurm_tool_output((const char *[]){"scancel", probe.label, NULL}, NULL));
    g_free(probe.label);
    external_jobs_free(probe.jobs);
    return works;
}

bool setup_probe(int release, GPtrArray *advice, GError **error)
{
    if (geteuid() != 0)
        return failure(error, "--probe needs root, as the gate lets nobody else through");
    g_autofree char *reservations = slurm_reservations_show(error);
    if (!reservations)
        return false;
    bool was_open = false;
    if (!slurm_lease_holds(reservations) &&
        !slurm_lease_keep(reservations, PROBE_LEASE_S, &was_open, error))
        return false;
    bool works = submit_and_follow(release, advice, error);
    if (was_open)
        slurm_lease_end(NULL);
    return works;
}
