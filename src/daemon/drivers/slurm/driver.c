/* Slurm as a resource manager. */
#include "daemon/external/driver.h"

#include "daemon/drivers/slurm/client/orders.h"
#include "daemon/drivers/slurm/client/readiness.h"
#include "daemon/drivers/slurm/client/reading.h"
#include "daemon/drivers/slurm/licenses.h"
#include "daemon/drivers/slurm/starts.h"
#include "daemon/drivers/slurm/translate.h"
#include "protocol/state_dir.h"

#include <inttypes.h>
#include <unistd.h>

extern const struct driver_ops slurm_driver_ops;

static bool check_gate(GPtrArray *notices, GError **error)
{
    if (geteuid() != 0)
        return failure(error, "--mode control needs root, as the gate lets nobody else through");
    g_autoptr(GPtrArray) lacks = slurm_gate_lacks(notices, error);
    if (!lacks || lacks->len == 0)
        return lacks != NULL;
    g_ptr_array_add(lacks, NULL);
    g_autofree char *list = g_strjoinv("; ", (char **)lacks->pdata);
    return failure(error,
                   "--mode control needs a working gate, but %s. `mete slurm-setup --write DIR` "
                   "makes the files for one",
                   list);
}

static char *release_command(const struct external_job *job)
{
    return g_strconcat("scontrol release ", external_job_label(job).text, NULL);
}

static void order_warning(GPtrArray *orders, const struct external_job *job,
                          bool returns G_GNUC_UNUSED)
{
    slurm_orders_add(orders, 0, "scancel", "--full", "--signal=TERM", external_job_label(job).text,
                     NULL);
}

static void order_requeue(GPtrArray *orders, const struct external_job *job)
{
    slurm_orders_add(orders, 0, "scontrol", "requeue", external_job_label(job).text, NULL);
}

static void order_cancel(GPtrArray *orders, const struct external_job *const *jobs, size_t count,
                         const char *comment)
{
    g_autofree char *labels = slurm_job_list(jobs, count);
    external_order_add_word(slurm_orders_add_update(orders, 0, labels), "AdminComment=%s", comment);
    slurm_orders_add(orders, 0, "scancel", labels, NULL);
}

static void order_comment(GPtrArray *orders, const struct external_job *const *jobs, size_t count,
                          const char *comment)
{
    g_autofree char *labels = slurm_job_list(jobs, count);
    g_autofree char *whole = slurm_comment_for(jobs[0], comment);
    external_order_add_word(slurm_orders_add_update(orders, 0, labels), "AdminComment=%s", whole);
}

static void order_site_factor(GPtrArray *orders, const struct external_job *const *jobs,
                              size_t count, int64_t factor)
{
    g_autofree char *labels = slurm_job_list(jobs, count);
    external_order_add_word(slurm_orders_add_update(orders, jobs[0]->id, labels),
                            "SiteFactor=%" PRId64, factor);
}

static const struct own_command own_commands[] = {
    {"submit", "sbatch"},
    {"step", "srun"},
    {"signal", "scancel --signal"},
    {"hold", "scontrol hold"},
    {"release", "scontrol release"},
    {"update", "scontrol update"},
    {"drain", "scontrol update NodeName=... State=DRAIN|RESUME"},
    {"cancel", "scancel", true},
    {"requeue", "scontrol requeue", true},
    {0},
};

static const struct manager slurm = {
    .name = "Slurm",
    .own_commands = own_commands,
    .ignored_start = "Slurm left the gate's licence on it",
    .start_advice = "`mete slurm-setup --check --probe` tests the gate",
    .reads_changes = true,
    .accounts_keep_requeued_runs = true,
    .keeps_marks_of_starts = true,
    .read_queue = slurm_read_queue,
    .read_config = slurm_read_config,
    .read_accounts = slurm_accounts_read,
    .check_gate = check_gate,
    .translate = translate_job,
    .after_poll = licenses_choose,
    .release_command = release_command,
    .order_upkeep = starts_order_upkeep,
    .order_start = starts_order,
    .order_warning = order_warning,
    .order_requeue = order_requeue,
    .order_cancel = order_cancel,
    .order_comment = order_comment,
    .order_site_factor = order_site_factor,
};

static void recall_slurm_conf(const char *state_dir)
{
    g_autofree char *conf = state_dir_slurm_conf(state_dir);
    if (conf && *conf)
        g_setenv("SLURM_CONF", conf, false);
}

static struct driver *open_slurm(struct scheduler *scheduler, const struct driver_options *options,
                                 GError **error)
{
    recall_slurm_conf(options->state_dir);
    struct driver *base = external_open(&slurm_driver_ops, &slurm, scheduler, options, error);
    int release = base ? ((struct external_driver *)base)->traits.release : 0;
    if (release > SLURM_NEWEST_RELEASE)
        g_ptr_array_add(
            scheduler->notices,
            g_strdup_printf("Slurm %d.%02d is later than any that this mete was tested on",
                            release / 100, release % 100));
    return base;
}

static bool recover(struct driver *base, GError **error)
{
    return state_dir_mark_slurm(((struct external_driver *)base)->state_dir, error);
}

const struct driver_ops slurm_driver_ops = {
    .name = "slurm",
    .open = open_slurm,
    .recover = recover,
    EXTERNAL_DRIVER_OPS,
};
