#include "daemon/drivers/direct/local/local.h"

#include "daemon/drivers/direct/local/job_command.h"
#include "daemon/drivers/direct/local/pool.h"
#include "daemon/drivers/direct/local/shepherd.h"
#include "daemon/drivers/direct/local/spool.h"
#include "daemon/drivers/direct/local/step_locks.h"
#include "os/fence.h"
#include "os/log.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define KILL_AGAIN_US 50000
#define TIDY_AFTER_S 1

struct local {
    struct launcher launcher;
    struct event_base *loop;
    run_ended_fn *on_end;
    void *context;
    char *state_directory;
    char *notice;
    struct spool *spool;
    struct devices *devices;
    struct pool *pool;
    struct event *tidy; /* clears away what runs have left for others that did not come */
    struct cgroup cgroup;
    int64_t open_files;
    GHashTable
        *runs; /* struct run_id to struct local_run, from launch or adoption until forgotten */
};

struct local_run {
    struct run_id id;
    struct local *local;
    struct run_plan plan;
    struct pool_member *shepherd; /* NULL unless this scheduler started it, and it lives */
    int record;                   /* kept open, in case somebody deletes it */
    int orders;                   /* the FIFO; -1 once it has broken */
    struct event *event; /* waits for that, and then for strays to die; NULL once the run is over */
    bool has_node_file;
    bool unwanted;     /* the scheduler does not know it */
    bool is_suspended; /* so its CPUs do not count as held */
};

static guint run_id_hash(const void *key)
{
    return g_int64_hash(&((const struct run_id *)key)->job_id);
}

static gboolean run_id_equal(const void *a, const void *b)
{
    const struct run_id *left = a;
    const struct run_id *right = b;
    return left->job_id == right->job_id && left->number == right->number;
}

static struct local_run *run_add(struct local *local, struct run_id id)
{
    struct local_run *run = g_new(struct local_run, 1);
    *run = (struct local_run){.id = id, .local = local, .record = -1, .orders = -1};
    g_hash_table_replace(local->runs, &run->id, run);
    return run;
}

static void run_free(void *data)
{
    struct local_run *run = data;
    g_clear_pointer(&run->event, event_free);
    pool_let_go(run->shepherd);
    descriptor_close(run->orders);
    descriptor_close(run->record);
    run_plan_release(&run->plan);
    g_free(run);
}

static void on_tidy(G_GNUC_UNUSED evutil_socket_t none, G_GNUC_UNUSED short what, void *data)
{
    struct local *local = data;
    spool_drop_spares(local->spool);
    pool_trim(local->pool);
}

static void local_forget(struct launcher *launcher, struct run_id id)
{
    struct local *local = (struct local *)launcher;
    struct local_run *run = g_hash_table_lookup(local->runs, &id);
    if (run && run->shepherd && run->orders < 0) {
        spool_set_aside(local->spool, id, &run->plan, run->has_node_file);
        pool_take_back(local->pool, g_steal_pointer(&run->shepherd), &run->plan.cgroup);
        if (!evtimer_pending(local->tidy, NULL))
            evtimer_add(local->tidy, &(struct timeval){.tv_sec = TIDY_AFTER_S});
    } else {
        spool_remove(local->spool, id);
    }
    g_hash_table_remove(local->runs, &id);
}

static void local_flush(struct launcher *launcher)
{
    spool_number_spares(((struct local *)launcher)->spool);
}

static bool read_record(const struct local_run *run, struct run_plan *plan,
                        struct run_status *status)
{
    if (record_read(run->record, plan, status) &&
        (!status->run.job_id || run_id_equal(&status->run, &run->id)))
        return true;
    if (plan)
        run_plan_release(plan);
    *status = (struct run_status){0};
    return false;
}

/* Kills what a dead shepherd has left. True once there is nothing. */
static bool kill_strays(const struct run_plan *plan, const struct run_status *status)
{
    if (cgroup_home(&plan->cgroup)) {
        cgroup_kill(&plan->cgroup);
        return cgroup_remove(&plan->cgroup);
    }
    g_autoptr(GArray) strays = process_strays(plan->uid, &status->first, plan->mark);
    processes_signal(strays, SIGKILL);
    return strays->len == 0;
}

/* How a run ended whose FIFO has broken. False while some of its processes are still dying. */
static bool conclude(struct local_run *run, struct run_end *end)
{
    struct run_status status;
    if (!read_record(run, NULL, &status))
        status.stage = STAGE_STARTED;

    if (g_strcmp0(run->plan.boot_id, spool_boot_id(run->local->spool)) != 0) {
        if (status.stage != STAGE_ENDED || status.interrupted)
            run_status_fail(&status, JOB_NODE_FAIL, "The machine went down while the job ran.");
    } else if (status.stage != STAGE_ENDED) {
        g_clear_pointer(&run->shepherd, pool_dismiss);
        if (!kill_strays(&run->plan, &status))
            return false;
        run_status_fail(&status, JOB_FAILED,
                        "The job's shepherd process was killed, so the job was stopped.");
    }
    *end = status.end;
    return true;
}

static void lend_cpus(struct local_run *run, bool lends)
{
    if (run->is_suspended != lends)
        (lends ? devices_return : devices_hold)(run->local->devices,
                                                &(struct grant){run->plan.grant.cpus, ""});
    run->is_suspended = lends;
}

static void on_fifo_broken(G_GNUC_UNUSED evutil_socket_t fifo, G_GNUC_UNUSED short what, void *data)
{
    struct local_run *run = data;
    struct local *local = run->local;
    g_clear_pointer(&run->event, event_free);
    descriptor_close(run->orders);
    run->orders = -1;

    struct run_end end;
    if (!conclude(run, &end)) {
        run->event = evtimer_new(local->loop, on_fifo_broken, run);
        evtimer_add(run->event, &(struct timeval){.tv_usec = KILL_AGAIN_US});
        return;
    }
    lend_cpus(run, false);
    devices_return(local->devices, &run->plan.grant);
    if (run->unwanted)
        local_forget(&local->launcher, run->id);
    else
        local->on_end(local->context, run->id, &end);
}

/* The writing end of a FIFO becomes "readable" only when its last reader has gone. */
static void watch(struct local_run *run)
{
    bool alive = run->orders >= 0;
    devices_hold(run->local->devices, &run->plan.grant);
    run->event = event_new(run->local->loop, run->orders, alive ? EV_READ : 0, on_fifo_broken, run);
    event_add(run->event, alive ? NULL : &(struct timeval){.tv_usec = KILL_AGAIN_US});
}

static struct run_plan plan_launch(const struct local *local, const struct launch *launch)
{
    const struct submission *submission = launch->submission;
    /* The random part keeps apart the runs of schedulers that share a machine. */
    g_autofree char *name = g_strdup_printf("mete-%" PRId64 ".%d-%08x%08x", launch->job_id,
                                            launch->run->number, g_random_int(), g_random_int());
    struct grant grant = devices_choose(local->devices, launch->policy, launch->placement);
    return (struct run_plan){
        .mark = g_strconcat("METE_RUN=", name, NULL),
        .boot_id = g_strdup(spool_boot_id(local->spool)),
        .user = g_strdup(launch->request->user),
        .uid = launch->uid,
        .gid = launch->gid,
        .grant = grant,
        .barred_devices = local->cgroup.devices ? devices_barred(local->devices, &grant) : NULL,
        .cgroup = cgroup_child(&local->cgroup, name),
        .memory_mib = launch->run->amounts.memory_mib,
        .asks_for_memory = launch->request->memory_mib > 0,
        .open_files = local->open_files,
        .time_limit_s = launch->run->time_limit_s,
        .grace_s = launch->policy->local.grace_s,
        .warning = submission->warning,
        .has_script = submission->script != NULL,
        .client.pid = submission->terminal.client_pid,
        .client.start_ticks = submission->terminal.client_start_ticks,
    };
}

static int command_file_new(struct local_run *run, const struct launch *launch, GError **error)
{
    const struct local *local = run->local;
    g_autofree char *script_file = spool_path(local->spool, run->id, "script");
    const struct grant *grant = &run->plan.grant;
    g_autofree char *gpus = devices_visible_gpus(local->devices, grant, false);
    g_autofree char *seen = devices_visible_gpus(local->devices, grant, local->cgroup.devices);
    struct job_setting setting = {local->state_directory,
                                  script_file,
                                  run->plan.mark,
                                  gpus,
                                  seen,
                                  devices_gpu_vendor(local->devices),
                                  grant->cpus};
    g_autofree char *node_file = spool_path(local->spool, run->id, "nodes");
    g_autofree char *nodes = job_command_node_file(launch);
    if (nodes && !spool_add_nodes(local->spool, run->id, &run->plan, nodes, error))
        return -1;
    run->has_node_file = nodes != NULL;
    setting.node_file = node_file;
    g_autoptr(GString) command = job_command_new(launch, &setting);
    return memory_file_of_bytes(command->str, command->len, error);
}

static bool start_shepherd(struct local_run *run, const struct launch *launch, GError **error)
{
    const struct spool *spool = run->local->spool;
    g_auto(Descriptor) command = command_file_new(run, launch, error);
    if (command < 0)
        return false;
    g_auto(Descriptor) fifo = spool_open_file(spool, run->id, "fifo", O_RDWR | O_NONBLOCK);
    if (fifo < 0 || (run->record = spool_open_file(spool, run->id, "record", O_RDWR)) < 0 ||
        (run->orders = spool_open_file(spool, run->id, "fifo", O_WRONLY | O_NONBLOCK)) < 0)
        return failure(error, "cannot open a file in the spool: %s", g_strerror(errno));

    struct handover handover = {run->id.job_id, fifo, run->record, command};
    run->shepherd = pool_assign(run->local->pool, &handover, error);
    return run->shepherd != NULL;
}

static bool local_launch(struct launcher *launcher, const struct launch *launch, GError **error)
{
    struct local *local = (struct local *)launcher;
    struct run_id id = {launch->job_id, launch->run->number};
    if (g_hash_table_contains(local->runs, &id))
        return failure(error, "an earlier run of job %" PRId64 " has not gone yet", id.job_id);

    struct local_run *run = run_add(local, id);
    run->plan = plan_launch(local, launch);
    step_locks_provide(local->state_directory, launch->uid);
    if (!spool_add(local->spool, id, &run->plan, launch->submission->script, error) ||
        !start_shepherd(run, launch, error)) {
        local_forget(launcher, id);
        return false;
    }
    watch(run);
    return true;
}

static void send_order(struct launcher *launcher, struct run_id id, struct shepherd_order order)
{
    const struct local_run *run = g_hash_table_lookup(((struct local *)launcher)->runs, &id);
    if (run && run->orders >= 0)
        write_all(run->orders, (const char *)&order, sizeof order);
}

static void local_signal(struct launcher *launcher, struct run_id id, int32_t signal,
                         bool shell_only)
{
    send_order(launcher, id,
               (struct shepherd_order){shell_only ? ORDER_SIGNAL_SHELL : ORDER_SIGNAL, signal});
}

static void local_stop(struct launcher *launcher, struct run_id id, int64_t grace_s)
{
    send_order(launcher, id, (struct shepherd_order){ORDER_STOP, grace_s});
}

static void local_set_limit(struct launcher *launcher, struct run_id id, int64_t limit_s)
{
    send_order(launcher, id, (struct shepherd_order){ORDER_LIMIT, limit_s});
}

static void local_suspend(struct launcher *launcher, struct run_id id, bool suspends)
{
    struct local_run *run = g_hash_table_lookup(((struct local *)launcher)->runs, &id);
    if (run && run->orders >= 0)
        lend_cpus(run, suspends);
    send_order(launcher, id, (struct shepherd_order){ORDER_SUSPEND, suspends});
}

static bool local_look(struct launcher *launcher, struct run_id id, struct run_sight *sight)
{
    const struct local *local = (struct local *)launcher;
    const struct local_run *run = g_hash_table_lookup(local->runs, &id);
    struct run_status status;
    if (!run || !run->plan.grant.gpus || !read_record(run, NULL, &status))
        return false;
    *sight = (struct run_sight){devices_visible_gpus(local->devices, &run->plan.grant, false),
                                status.shepherd, status.end.peak_memory_kib};
    return true;
}

static void local_visit(struct launcher *launcher, struct run_id id, int64_t token)
{
    send_order(launcher, id, (struct shepherd_order){ORDER_VISIT, token});
}

static enum adoption local_adopt(struct launcher *launcher, struct run_id id, struct run_end *end)
{
    struct local *local = (struct local *)launcher;
    struct local_run *run = run_add(local, id);
    /* The FIFO comes first: once it has no reader, the record can no longer change. */
    run->orders = spool_recover_file(local->spool, id, "fifo", O_WRONLY | O_NONBLOCK);
    run->record = spool_recover_file(local->spool, id, "record", O_RDONLY);
    struct run_status status;
    bool recorded = read_record(run, &run->plan, &status);
    bool this_boot = recorded ? g_str_equal(run->plan.boot_id, spool_boot_id(local->spool))
                              : !spool_saw_reboot(local->spool);
    if (this_boot && (!recorded || (run->orders < 0 && status.stage == STAGE_PLANNED))) {
        cgroup_remove(&run->plan.cgroup);
        local_forget(launcher, id);
        return recorded ? ADOPTED_NEVER_LAUNCHED : ADOPTED_UNRECORDED;
    }
    if (!recorded)
        spool_add_lost(local->spool, id);
    if ((run->orders < 0 || !recorded) && conclude(run, end))
        return ADOPTED_ENDED;
    watch(run);
    return ADOPTED_RUNNING;
}

/* A run that still goes on (the database was put back from a copy) holds cores that the engine
 * takes for free, so it is stopped. */
static void local_ready(struct launcher *launcher)
{
    struct local *local = (struct local *)launcher;
    g_autoptr(GArray) ids = spool_list(local->spool);
    for (guint i = 0; i < ids->len; i++) {
        struct run_id id = g_array_index(ids, struct run_id, i);
        struct run_end end;
        if (g_hash_table_contains(local->runs, &id))
            continue;
        if (local_adopt(launcher, id, &end) == ADOPTED_RUNNING) {
            ((struct local_run *)g_hash_table_lookup(local->runs, &id))->unwanted = true;
            log_line("job %" PRId64 " is stopped, as the database does not have it as running",
                     id.job_id);
            local_stop(launcher, id, 1);
        } else {
            local_forget(launcher, id);
        }
    }
    spool_settle_boot(local->spool);
}

static void local_free(struct launcher *launcher)
{
    struct local *local = (struct local *)launcher;
    g_hash_table_unref(local->runs);
    event_free(local->tidy);
    cgroup_release(&local->cgroup);
    devices_free(local->devices);
    spool_free(local->spool);
    pool_free(local->pool);
    g_free(local->state_directory);
    g_free(local->notice);
    g_free(local);
}

static const struct launcher_methods methods = {
    local_launch, local_signal, local_stop,      local_adopt, local_ready,   local_forget,
    local_free,   local_visit,  local_set_limit, local_look,  local_suspend, local_flush,
};

/* Returns the limit as it was. */
static int64_t raise_open_files(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    return (int64_t)files.rlim_cur;
}

static bool may_use_cgroups(GError **error)
{
    return g_strcmp0(g_getenv("METE_CGROUPS"), "off") != 0 || failure(error, "METE_CGROUPS is off");
}

static void find_fence(struct local *local)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *files = devices_barred(local->devices, &(struct grant){"", ""});
    if (!*files || (may_use_cgroups(&cause) && fence_prepare("/proc/self", &local->cgroup, &cause)))
        return;
    g_autofree char *earlier = local->notice;
    local->launcher.notice = local->notice = g_strdup_printf(
        "%s%sGPUs are not fenced off (%s): a job that changes CUDA_VISIBLE_DEVICES can reach "
        "another's%s",
        earlier ? earlier : "", earlier ? "; and " : "", cause->message,
        geteuid() == 0 ? "" : "; start the scheduler as root");
}

static void find_cgroup(struct local *local)
{
    g_autoptr(GError) cause = NULL;
    if (may_use_cgroups(&cause) && cgroup_prepare("/proc/self", &local->cgroup, &cause))
        return;
    local->launcher.notice = local->notice =
        g_strdup_printf("running without cgroups for CPUs and memory (%s): jobs are pinned by "
                        "affinity, and their memory is checked each second",
                        cause->message);
}

struct launcher *local_launcher_new(struct event_base *loop, const char *state_directory,
                                    run_ended_fn *on_end, void *context, GError **error)
{
    g_autoptr(Machine) machine = machine_discover(error);
    struct spool *spool = machine ? spool_open(state_directory, error) : NULL;
    if (!spool)
        return NULL;
    struct local *local = g_new(struct local, 1);
    *local = (struct local){
        .launcher.methods = &methods,
        .launcher.has_lost_records = spool_is_blank(spool),
        .loop = loop,
        .on_end = on_end,
        .context = context,
        .state_directory = g_strdup(state_directory),
        .spool = spool,
        .devices = devices_new(g_steal_pointer(&machine)),
        .pool = pool_new(),
        .tidy = evtimer_new(loop, on_tidy, local),
        .open_files = raise_open_files(),
        .runs = g_hash_table_new_full(run_id_hash, run_id_equal, NULL, run_free),
    };
    signal(SIGPIPE, SIG_IGN);
    find_cgroup(local);
    find_fence(local);
    return &local->launcher;
}
