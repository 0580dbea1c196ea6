/* OpenPBS as a resource manager. Its own scheduler is switched off, and qrun starts each job. */
#include "daemon/external/driver.h"

#include "daemon/drivers/pbs/commands.h"
#include "daemon/drivers/pbs/jobs.h"
#include "daemon/drivers/pbs/request.h"
#include "daemon/drivers/pbs/server.h"
#include "protocol/state_dir.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

extern const struct driver_ops pbs_driver_ops;

static bool check_gate(GPtrArray *notices, GError **error)
{
    g_ptr_array_add(notices,
                    g_strdup("PBS's own scheduler is switched off, and stays so until "
                             "`qmgr -c 'set server scheduling = True'` after `mete stop`"));
    return geteuid() == 0 || failure(error, "--mode control needs root, to manage PBS");
}

/* A subjob cannot be altered or released, but has what its array has. Free with g_free. */
static char *alterable_label(const struct external_job *job)
{
    const char *end = strchr(job->label, ']');
    return end ? g_strdup_printf("%.*s[%s", (int)strcspn(job->label, "["), job->label, end)
               : g_strdup(job->label);
}

static char *release_command(const struct external_job *job)
{
    g_autofree char *label = alterable_label(job);
    return g_strconcat(job->hold == REASON_HELD_BY_USER ? "qrls " : "qrls -h uos ", label, NULL);
}

/* After `qsig -s resume`, PBS leaves the rest to its scheduler. */
static void order_upkeep(struct external_driver *driver, GPtrArray *chores,
                         int64_t now_us G_GNUC_UNUSED)
{
    const struct external_jobs *listed = driver->queue_poll->jobs;
    for (unsigned i = 0; i < listed->all->len; i++)
        if (external_job_at(listed, i)->wants_to_resume)
            pbs_orders_add(chores, 0, "qrun", "-H", "-", external_job_at(listed, i)->label, NULL);
}

static bool order_start(struct external_driver *driver, GPtrArray *orders, struct tracked *job,
                        const struct job_view *view)
{
    bool has_limit = view->time_limit_s < TIME_NEVER;
    if (has_limit) {
        g_autofree char *label = alterable_label(job->seen);
        g_autofree char *limit = g_strdup_printf("walltime=%" PRId64, view->time_limit_s);
        pbs_orders_add(orders, 0, "qalter", "-l", limit, label, NULL);
    }
    g_autofree char *chunks = pbs_chunks_on_nodes(driver, job->seen, view);
    pbs_orders_add(orders, job->seen->id, "qrun", "-H", chunks, job->seen->label, NULL)->is_sequel =
        has_limit;
    return true;
}

/* PBS cannot requeue a job that has left at the signal. */
static void order_warning(GPtrArray *orders, const struct external_job *job, bool returns)
{
    if (!returns)
        pbs_orders_add(orders, 0, "qsig", "-s", "SIGTERM", job->label, NULL);
}

static void order_requeue(GPtrArray *orders, const struct external_job *job)
{
    pbs_orders_add(orders, 0, "qrerun", job->label, NULL);
}

static void order_comment(GPtrArray *orders, const struct external_job *const *jobs,
                          size_t count G_GNUC_UNUSED, const char *comment)
{
    g_autofree char *plain = g_strdelimit(g_strdup(comment), "'\"\\", '`');
    g_autofree char *setting = g_strdup_printf("comment='%s'", plain);
    g_autofree char *label = alterable_label(jobs[0]);
    pbs_orders_add(orders, 0, "qalter", "-W", setting, label, NULL)->may_fail = true;
}

static void order_cancel(GPtrArray *orders, const struct external_job *const *jobs, size_t count,
                         const char *comment)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        order_comment(orders, jobs + first, 1, comment);
        struct external_order *order = pbs_orders_add(orders, 0, "qdel", NULL);
        order->is_sequel = true;
        while (end < count && jobs[end]->number == jobs[first]->number)
            external_order_add_word(order, "%s", jobs[end++]->label);
    }
}

static const struct own_command own_commands[] = {
    {"submit", "qsub"},          {"step", "pbsdsh"},
    {"signal", "qsig"},          {"hold", "qhold"},
    {"release", "qrls"},         {"update", "qalter"},
    {"drain", "pbsnodes -o|-r"}, {"cancel", "qdel", true},
    {"requeue", "qrerun", true}, {0},
};

static const struct manager pbs = {
    .name = "PBS",
    .own_commands = own_commands,
    .ignored_start = "PBS put it back in the queue",
    .start_advice = "`tracejob` shows what PBS made of a job",
    .shows_only_chunks = true,
    .read_queue = pbs_read_queue,
    .read_config = pbs_read_config,
    .read_accounts = pbs_read_history,
    .check_gate = check_gate,
    .translate = pbs_translate,
    .release_command = release_command,
    .order_upkeep = order_upkeep,
    .order_start = order_start,
    .order_warning = order_warning,
    .order_requeue = order_requeue,
    .order_cancel = order_cancel,
    .order_comment = order_comment,
};

static struct driver *open_pbs(struct scheduler *scheduler, const struct driver_options *options,
                               GError **error)
{
    if (options->mode != MODE_ADVISE)
        return external_open(&pbs_driver_ops, &pbs, scheduler, options, error);
    (void)usage_failure(error, "--backend pbs has the modes observe and control");
    return NULL;
}

static bool recover(struct driver *base, GError **error G_GNUC_UNUSED)
{
    state_dir_unmark(((struct external_driver *)base)->state_dir);
    return true;
}

const struct driver_ops pbs_driver_ops = {
    .name = "pbs",
    .fails_closed = true,
    .open = open_pbs,
    .recover = recover,
    EXTERNAL_DRIVER_OPS,
};
