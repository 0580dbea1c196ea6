#include "daemon/drivers/direct/local/shepherd.h"

#include "base/size.h"
#include "base/text.h"
#include "daemon/drivers/direct/local/job_start.h"
#include "daemon/drivers/direct/local/record.h"
#include "os/fence.h"
#include "os/process_use.h"
#include "os/systemd.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Between SIGTERM and SIGKILL for what outlives the first process. */
#define LEFTOVER_GRACE_S 1
#define INSPECT_EVERY_MS 1000
#define KILL_AGAIN_MS 20
/* A job that ends this soon after the shepherd got SIGTERM may be a shutdown's victim. */
#define SHUTDOWN_WINDOW_MS 120000
#define NEVER_MS INT64_MAX

struct shepherd {
    struct handover files;
    struct run_plan plan;
    struct run_status status;
    pid_t first; /* 0 once it has been reaped */
    int signals;
    struct job_start *start;
    enum job_state stopped_as; /* why it was stopped; JOB_RUNNING if it was not */
    bool scope_stops;          /* as at a shutdown */

    /* On the monotonic clock. */
    int64_t start_ms;     /* later by the time that it has been suspended */
    int64_t suspended_ms; /* 0 unless it is */
    int64_t warn_ms;
    int64_t limit_ms;
    int64_t kill_ms;
    int64_t inspect_ms;
    int64_t shutdown_until_ms;
};

static int64_t now_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static GArray *job_processes(const struct shepherd *shepherd)
{
    GArray *members = cgroup_processes(&shepherd->plan.cgroup);
    if (members->len > 0)
        return members;
    g_array_unref(members);
    return process_descendants(getpid());
}

/* As in Slurm, a signal for the job spares the batch shell, which would die of it. A script that is
 * in another language, or has replaced itself with `exec`, is no shell and gets it. */
static void signal_job(const struct shepherd *shepherd, int signal, bool shell_only)
{
    if (shell_only) {
        /* Queued, by which an srun in the shell's place knows that its tasks have not had it. */
        if (shepherd->first)
            sigqueue(shepherd->first, signal, (union sigval){0});
        return;
    }
    bool spares_shell =
        shepherd->plan.has_script && signal != SIGKILL && signal != SIGSTOP && signal != SIGCONT;
    g_autoptr(GArray) processes = job_processes(shepherd);
    for (guint i = 0; i < processes->len; i++) {
        const struct process *process = &g_array_index(processes, struct process, i);
        if (!spares_shell || process->pid != shepherd->first ||
            !text_list_has("sh,bash,dash,ash,ksh,mksh,zsh,csh,tcsh,fish", process->name))
            process_signal(process, signal);
    }
}

/* Parents stop first and go on last, or a shell would take its child for put in the background. */
static void signal_in_turn(int signal)
{
    g_autoptr(GArray) processes = process_descendants(getpid());
    for (guint i = 0; i < processes->len; i++)
        process_signal(&g_array_index(processes, struct process,
                                      signal == SIGSTOP ? i : processes->len - 1 - i),
                       signal);
}

static void put_off(int64_t *deadline_ms, int64_t by_ms)
{
    *deadline_ms += *deadline_ms == NEVER_MS ? 0 : by_ms;
}

static void suspend(struct shepherd *shepherd, bool suspends)
{
    if (suspends == (shepherd->suspended_ms != 0) || shepherd->kill_ms != NEVER_MS)
        return;
    signal_in_turn(suspends ? SIGSTOP : SIGCONT);
    int64_t passed_ms = suspends ? 0 : now_ms() - shepherd->suspended_ms;
    shepherd->suspended_ms = suspends ? now_ms() : 0;
    /* Soon, for a child that was being forked. */
    shepherd->inspect_ms = now_ms() + KILL_AGAIN_MS;
    put_off(&shepherd->start_ms, passed_ms);
    put_off(&shepherd->warn_ms, passed_ms);
    put_off(&shepherd->limit_ms, passed_ms);
}

static void terminate(struct shepherd *shepherd, int64_t grace_s)
{
    suspend(shepherd, false);
    if (shepherd->kill_ms == NEVER_MS) {
        g_autoptr(GArray) processes = job_processes(shepherd);
        processes_signal(processes, SIGTERM);
        /* An interactive shell ignores SIGTERM, and a stopped process would not see it. */
        if (shepherd->plan.client.pid)
            processes_signal(processes, SIGHUP);
        processes_signal(processes, SIGCONT);
    }
    int64_t deadline_ms = now_ms() + CLAMP(grace_s, 0, DURATION_MAX_S) * 1000;
    shepherd->kill_ms = MIN(shepherd->kill_ms, deadline_ms);
}

/* The first reason stands, and a job that has already ended by itself keeps its own outcome. */
static void stop(struct shepherd *shepherd, enum job_state reason, int64_t grace_s)
{
    if (shepherd->first && shepherd->stopped_as == JOB_RUNNING)
        shepherd->stopped_as = reason;
    terminate(shepherd, grace_s);
}

static void kill_everything(const struct shepherd *shepherd)
{
    if (shepherd->first)
        kill(-shepherd->first, SIGKILL);
    cgroup_kill(&shepherd->plan.cgroup);
    g_autoptr(GArray) descendants = process_descendants(getpid());
    processes_signal(descendants, SIGKILL);
}

static bool client_has_gone(const struct run_plan *plan)
{
    return plan->client.pid && !process_is_alive(plan->client.pid, plan->client.start_ticks);
}

/* With no cgroup to hold it. A share that it never asked for binds only when others need theirs. */
static bool exceeds_its_memory(const struct run_plan *plan)
{
    return !plan->cgroup.memory && plan->memory_mib &&
           (plan->asks_for_memory || memory_is_short()) &&
           process_tree_exceeds(getpid(), plan->memory_mib * (int64_t)KIB_PER_MIB);
}

static void inspect(struct shepherd *shepherd)
{
    const struct cgroup *cgroup = &shepherd->plan.cgroup;
    int64_t memory_kib = cgroup_memory_kib(cgroup);
    /* There may be no cgroup, and the kernel counts a small one late. */
    if (memory_kib == 0)
        memory_kib = process_peak_kib(shepherd->first);
    if (memory_kib > shepherd->status.end.peak_memory_kib) {
        shepherd->status.end.peak_memory_kib = memory_kib;
        record_write_status(shepherd->files.record, &shepherd->status);
    }
    /* Its owner can send SIGCONT. */
    if (shepherd->suspended_ms)
        signal_in_turn(SIGSTOP);
    /* The kernel kills one process; the rest might wait for it for ever. */
    if (cgroup_ran_out_of_memory(cgroup) || exceeds_its_memory(&shepherd->plan))
        stop(shepherd, JOB_OUT_OF_MEMORY, LEFTOVER_GRACE_S);
    if (client_has_gone(&shepherd->plan))
        stop(shepherd, JOB_CANCELLED, LEFTOVER_GRACE_S);
}

static void meet_deadlines(struct shepherd *shepherd)
{
    int64_t time_ms = now_ms();
    if (time_ms >= shepherd->warn_ms && !shepherd->suspended_ms) {
        shepherd->warn_ms = NEVER_MS;
        signal_job(shepherd, shepherd->plan.warning.signal, shepherd->plan.warning.shell_only);
    }
    if (time_ms >= shepherd->limit_ms && !shepherd->suspended_ms) {
        shepherd->limit_ms = NEVER_MS;
        stop(shepherd, JOB_TIMEOUT, shepherd->plan.grace_s);
    }
    if (time_ms >= shepherd->inspect_ms) {
        shepherd->inspect_ms = time_ms + INSPECT_EVERY_MS;
        inspect(shepherd);
    }
    if (time_ms >= shepherd->kill_ms) {
        kill_everything(shepherd);
        /* Rounds grow apart, as a process stuck in the kernel may take hours to die. */
        shepherd->kill_ms = now_ms() + KILL_AGAIN_MS + 10 * (now_ms() - time_ms);
    }
}

static void set_limit(struct shepherd *shepherd, int64_t limit_s)
{
    const struct limit_warning *warning = &shepherd->plan.warning;
    shepherd->plan.time_limit_s = limit_s;
    shepherd->warn_ms = shepherd->limit_ms = NEVER_MS;
    if (limit_s > DURATION_MAX_S)
        return;
    shepherd->limit_ms = shepherd->start_ms + limit_s * 1000;
    /* A warning that is due from the outset leaves the job a second to set its handler. */
    if (warning->signal)
        shepherd->warn_ms = shepherd->start_ms + MAX(limit_s - warning->before_s, 1) * 1000;
}

static void take_orders(struct shepherd *shepherd)
{
    struct shepherd_order order;
    while (read(shepherd->files.orders, &order, sizeof order) == sizeof order) {
        if (order.kind == ORDER_STOP)
            stop(shepherd, JOB_CANCELLED, order.value);
        else if (order.kind == ORDER_SIGNAL || order.kind == ORDER_SIGNAL_SHELL)
            signal_job(shepherd, (int)order.value, order.kind == ORDER_SIGNAL_SHELL);
        else if (order.kind == ORDER_LIMIT && order.value > 0 &&
                 order.value != shepherd->plan.time_limit_s)
            set_limit(shepherd, order.value);
        else if (order.kind == ORDER_SUSPEND)
            suspend(shepherd, order.value != 0);
        else if (order.kind == ORDER_VISIT && shepherd->first && shepherd->kill_ms == NEVER_MS)
            job_start_visitor(shepherd->start, order.value);
    }
}

static void take_signals(struct shepherd *shepherd)
{
    struct signalfd_siginfo info;
    while (read(shepherd->signals, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo == SIGTERM)
            shepherd->shutdown_until_ms = now_ms() + SHUTDOWN_WINDOW_MS;
        shepherd->scope_stops |= info.ssi_signo == SCOPE_STOP_SIGNAL;
    }
}

static void add_usage(struct run_end *end, const struct rusage *usage)
{
    end->peak_memory_kib = MAX(end->peak_memory_kib, usage->ru_maxrss);
    end->system_cpu_s += (double)usage->ru_stime.tv_sec + (double)usage->ru_stime.tv_usec / 1e6;
    end->cpu_s += (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
                  (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}

/* Orphans come to a subreaper, so with no child left there is no process left. False then. */
static bool reap(struct shepherd *shepherd)
{
    struct run_end *end = &shepherd->status.end;
    int status = 0;
    pid_t pid = 0;
    struct rusage usage;
    while ((pid = wait4(-1, &status, WNOHANG | __WALL, &usage)) > 0) {
        add_usage(end, &usage);
        if (pid != shepherd->first)
            continue;
        shepherd->first = 0;
        end->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        end->exit_code = end->signal ? 128 + end->signal : WEXITSTATUS(status);
    }
    return pid == 0;
}

static void watch(struct shepherd *shepherd)
{
    struct pollfd sources[] = {{shepherd->files.orders, POLLIN}, {shepherd->signals, POLLIN}};
    while (reap(shepherd)) {
        if (!shepherd->first && shepherd->kill_ms == NEVER_MS)
            terminate(shepherd, LEFTOVER_GRACE_S);
        if (shepherd->scope_stops)
            stop(shepherd, JOB_NODE_FAIL, shepherd->plan.grace_s);
        take_orders(shepherd);
        meet_deadlines(shepherd);
        int64_t next_ms = MIN(shepherd->kill_ms, shepherd->inspect_ms);
        if (!shepherd->suspended_ms)
            next_ms = MIN(next_ms, MIN(shepherd->warn_ms, shepherd->limit_ms));
        int64_t wait_ms = next_ms - now_ms();
        poll(sources, G_N_ELEMENTS(sources), (int)MAX(wait_ms, 0));
        take_signals(shepherd);
    }
}

static void set_deadlines(struct shepherd *shepherd)
{
    shepherd->start_ms = now_ms();
    shepherd->inspect_ms = shepherd->start_ms + INSPECT_EVERY_MS / 4;
    shepherd->kill_ms = NEVER_MS;
    set_limit(shepherd, shepherd->plan.time_limit_s);
}

static bool start_job(struct shepherd *shepherd, GError **error)
{
    const struct run_plan *plan = &shepherd->plan;
    if (!cgroup_create(&plan->cgroup, plan->grant.cpus, plan->memory_mib, error) ||
        !fence_raise(&plan->cgroup, plan->barred_devices, error))
        return false;
    shepherd->status.stage = STAGE_STARTED;
    shepherd->status.shepherd = getpid();
    if (!record_write_status(shepherd->files.record, &shepherd->status))
        return failure(error, "cannot write to the spool: %s", g_strerror(errno));
    shepherd->start = job_start_new(plan, &shepherd->files, &shepherd->first, error);
    if (!shepherd->start)
        return false;
    if (!cgroup_home(&plan->cgroup) && process_read(shepherd->first, &shepherd->status.first))
        record_write_status(shepherd->files.record, &shepherd->status);
    return true;
}

static void fail_to_start(struct shepherd *shepherd, const char *cause)
{
    g_autofree char *detail = g_strconcat("The job could not start: ", cause, ".", NULL);
    run_status_fail(&shepherd->status, JOB_FAILED, detail);
}

/* NULL where the outcome says it all. */
static char *describe_outcome(const struct shepherd *shepherd, enum job_state outcome)
{
    const struct run_plan *plan = &shepherd->plan;
    int signal = shepherd->status.end.signal;
    if (outcome == JOB_TIMEOUT)
        return g_strdup_printf("The job reached its time limit of %s.",
                               duration_format(plan->time_limit_s).text);
    if (outcome == JOB_OUT_OF_MEMORY && plan->memory_mib)
        return g_strdup_printf("The job ran out of its %s of memory; ask for more with --mem.",
                               size_format(plan->memory_mib).text);
    if (outcome == JOB_CANCELLED && client_has_gone(plan))
        return g_strdup("The job's terminal went away.");
    if (outcome == JOB_NODE_FAIL)
        return g_strdup("The job was stopped by systemd, as at a shutdown.");
    if (outcome == JOB_FAILED && signal)
        return g_strdup_printf("The job was ended by signal %d (%s).", signal, strsignal(signal));
    return NULL;
}

static void fail_as(struct shepherd *shepherd, enum job_state outcome)
{
    g_autofree char *detail = describe_outcome(shepherd, outcome);
    run_status_fail(&shepherd->status, outcome, detail ? detail : "");
}

static void judge(struct shepherd *shepherd)
{
    struct run_status *status = &shepherd->status;
    enum job_state outcome = shepherd->stopped_as;
    const char *cause = job_start_failure(shepherd->start);
    if (cause) {
        fail_to_start(shepherd, cause);
        return;
    }
    if (outcome == JOB_RUNNING && cgroup_ran_out_of_memory(&shepherd->plan.cgroup))
        outcome = JOB_OUT_OF_MEMORY;
    take_signals(shepherd);
    /* Whatever its exit code, as a job that saves its work on SIGTERM often gives 0. */
    status->interrupted = outcome == JOB_RUNNING && now_ms() < shepherd->shutdown_until_ms;
    if (outcome == JOB_RUNNING && status->end.exit_code == 0) {
        status->stage = STAGE_ENDED;
        status->end.outcome = JOB_COMPLETED;
        return;
    }
    if (outcome == JOB_RUNNING)
        outcome =
            shepherd->plan.client.pid && status->end.signal == SIGHUP ? JOB_CANCELLED : JOB_FAILED;
    fail_as(shepherd, outcome);
}

/* Overwriting in place fails only on a full file system that copies on write. The status is then
 * kept here until there is room for it. */
static void record_end(const struct shepherd *shepherd)
{
    while (!record_write_status(shepherd->files.record, &shepherd->status) &&
           (errno == ENOSPC || errno == EDQUOT))
        sleep(1);
}

static void see_through(struct shepherd *shepherd)
{
    g_autoptr(GError) error = NULL;
    int64_t began_us = g_get_monotonic_time();
    set_deadlines(shepherd);
    if (client_has_gone(&shepherd->plan)) {
        fail_as(shepherd, JOB_CANCELLED);
    } else if (shepherd->scope_stops) {
        fail_as(shepherd, JOB_NODE_FAIL);
    } else if (start_job(shepherd, &error)) {
        watch(shepherd);
        shepherd->status.end.end_s = g_get_real_time() / G_USEC_PER_SEC;
        judge(shepherd);
    } else {
        fail_to_start(shepherd, error->message);
    }
    shepherd->status.end.run_ms = MAX((g_get_monotonic_time() - began_us) / 1000, 1);
    record_end(shepherd);
}

bool shepherd_see_through(const struct handover *run, int signals)
{
    struct shepherd shepherd = {*run, .signals = signals, .stopped_as = JOB_RUNNING};
    /* A SIGTERM that came while it was idle has no bearing on this run. */
    take_signals(&shepherd);
    shepherd.shutdown_until_ms = 0;
    bool ready = record_read(run->record, &shepherd.plan, &shepherd.status) &&
                 shepherd.status.stage == STAGE_PLANNED;
    if (ready)
        see_through(&shepherd);
    /* First, so that the scheduler stores the end and chooses the next job meanwhile. */
    close(run->orders);
    if (ready)
        cgroup_remove(&shepherd.plan.cgroup);
    job_start_free(shepherd.start);
    run_plan_release(&shepherd.plan);
    close(run->command);
    return ready;
}
