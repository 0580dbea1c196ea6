#include "cli/slurm_compat/steps/step.h"

#include "cli/slurm_compat/command.h"
#include "cli/slurm_compat/steps/job_variables.h"
#include "cli/slurm_compat/steps/mpi.h"
#include "cli/slurm_compat/steps/streams.h"
#include "cli/slurm_compat/steps/task.h"
#include "daemon/drivers/direct/local/shepherd_main.h"
#include "os/process.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAM_COUNT 3
#define STRAGGLER_GRACE_S 1
/* For the other ranks to end by themselves, with what they have to say. */
#define MPI_PATIENCE_S 2

struct pool {
    const struct step *step;
    pid_t *pids; /* by rank; 0 before its start and after its end */
    int32_t running;
    struct step_end *end;
    struct relay *relay;
    GHashTable *files; /* descriptors by path, so that a shared file is emptied only once */
    GArray *inputs;    /* pipes to the tasks, which all get srun's input */

    struct mpi_news news;
    struct pmi *pmi; /* either may be NULL */
    struct pmix_host *pmix;

    int timer;
    int64_t due_s;   /* of the timer, on the monotonic clock; TIME_NEVER if it is not set */
    int64_t limit_s; /* likewise */
    bool is_ending;  /* srun has told the tasks to end, so how they do tells nothing */
};

static struct job_label label_of(const struct step *step, int32_t rank)
{
    struct job_label label = step->label;
    label.rank = rank;
    label.node_rank = task_place_of(step, rank).node_rank;
    label.node = step->nodes[label.node_rank];
    return label;
}

/* What a task is given besides its command. */
struct task_start {
    int32_t rank;
    GStrv environment;
    int streams[STREAM_COUNT];
    int pmi; /* or -1 */
};

/* As in Slurm, a command that cannot be run exits with the error's number. */
G_GNUC_NORETURN static void become_task(const struct step *step, struct task_start *task)
{
    char *const *arguments = (char *const *)step->command->arguments;
    g_autofree char *program =
        strchr(arguments[0], '/') ? NULL : g_find_program_in_path(arguments[0]);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        dup2(task->streams[stream], stream);
    fcntl(task->pmi, F_SETFD, 0);
    g_autofree char *pid = g_strdup_printf("%d", getpid());
    environ = g_environ_setenv(task->environment, "SLURM_TASK_PID", pid, TRUE);
    task_pin(step, task->rank);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    bool entered = chdir(step->command->directory) == 0;
    if (entered)
        execvp(program ? program : arguments[0], arguments);
    int cause = errno;
    slurm_error("%s: %s: %s", entered ? "execve()" : "chdir()",
                entered ? arguments[0] : step->command->directory, g_strerror(cause));
    _exit(cause);
}

static const char *pattern_of(const struct submission *command, enum job_stream stream)
{
    const char *error = command->error ? command->error : command->output;
    const char *pattern = (const char *[]){command->input, command->output, error}[stream];
    return pattern && strcmp(pattern, "all") != 0 ? pattern : NULL;
}

/* The file that the stream leads to, else srun's own; borrowed. -1 on error. */
static int file_of(struct pool *pool, enum job_stream stream, const struct job_label *label,
                   GError **error)
{
    const struct submission *command = pool->step->command;
    const char *pattern = pattern_of(command, stream);
    if (!pattern)
        return (int)stream;
    g_autofree char *path = strcmp(pattern, "none") == 0 ? g_strdup("/dev/null")
                                                         : job_file_path(command, stream, label);
    bool reads = stream == STREAM_INPUT;
    g_autofree char *key = g_strdup_printf("%d %s", reads ? label->rank : -1, path);
    void *known = NULL;
    if (g_hash_table_lookup_extended(pool->files, key, NULL, &known))
        return GPOINTER_TO_INT(known);
    int writing = O_WRONLY | O_CREAT | O_APPEND | (command->append ? 0 : O_TRUNC);
    int file = open(path, (reads ? O_RDONLY : writing) | O_CLOEXEC | O_NOCTTY, 0666);
    if (file < 0)
        (void)failure(error, "Could not open %s: %s", path, g_strerror(errno));
    else
        g_hash_table_insert(pool->files, g_steal_pointer(&key), GINT_TO_POINTER(file));
    return file;
}

/* What the task gets for a stream, which the caller closes. -1 on error. */
static int open_stream(struct pool *pool, enum job_stream stream, const struct job_label *label,
                       GError **error)
{
    const struct step *step = pool->step;
    int file = file_of(pool, stream, label, error);
    bool is_shared = step->tasks > 1 && file == (int)stream;
    int ends[2];
    if (file < 0)
        return -1;
    if (stream == STREAM_INPUT && is_shared && pipe2(ends, O_CLOEXEC) == 0) {
        g_array_append_val(pool->inputs, ends[1]);
        return ends[0];
    }
    if (stream != STREAM_INPUT && (step->labels_lines || (is_shared && !step->is_unbuffered))) {
        g_autofree char *last = g_strdup_printf("%d", step->tasks - 1);
        g_autofree char *prefix = g_strdup_printf("%*d: ", (int)strlen(last), label->rank);
        return relay_add(pool->relay, file, step->labels_lines ? prefix : "", error);
    }
    int copy = fcntl(file, F_DUPFD_CLOEXEC, STREAM_COUNT);
    if (copy < 0)
        (void)failure(error, "cannot give task %d its streams: %s", label->rank, g_strerror(errno));
    return copy;
}

static bool prepare_task(struct pool *pool, struct task_start *task, GError **error)
{
    struct job_label label = label_of(pool->step, task->rank);
    for (enum job_stream stream = STREAM_INPUT; stream <= STREAM_ERROR; stream++)
        if ((task->streams[stream] = open_stream(pool, stream, &label, error)) < 0)
            return false;
    task->environment = task_environment(pool->step, task_place_of(pool->step, task->rank));
    return (!pool->pmi || (task->pmi = pmi_add_task(pool->pmi, &task->environment, error)) >= 0) &&
           (!pool->pmix || pmix_host_add_task(pool->pmix, task->rank, &task->environment, error));
}

static bool start_task(struct pool *pool, int32_t rank, GError **error)
{
    struct task_start task = {rank, NULL, {-1, -1, -1}, -1};
    bool ready = prepare_task(pool, &task, error);
    pid_t pid = ready ? fork() : -1;
    if (pid == 0)
        become_task(pool->step, &task);
    if (ready && pid < 0)
        (void)failure(error, "cannot start task %d: %s", rank, g_strerror(errno));
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        descriptor_close(task.streams[stream]);
    descriptor_close(task.pmi);
    g_strfreev(task.environment);
    pool->pids[rank] = MAX(pid, 0);
    pool->running += pid > 0;
    return pid > 0;
}

static void signal_tasks(int signal)
{
    g_autoptr(GArray) processes = process_descendants(getpid());
    processes_signal(processes, signal);
}

static int64_t monotonic_s(void)
{
    return (g_get_monotonic_time() + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC;
}

/* The earliest time stands. */
static void set_timer(struct pool *pool, int64_t after_s)
{
    if (after_s >= TIME_NEVER || monotonic_s() + after_s >= pool->due_s)
        return;
    pool->due_s = monotonic_s() + after_s;
    timerfd_settime(pool->timer, 0, &(struct itimerspec){.it_value = {after_s, 1}}, NULL);
}

static void end_tasks(struct pool *pool, int signal, int64_t grace_s)
{
    pool->is_ending = true;
    signal_tasks(signal);
    set_timer(pool, grace_s);
}

static void on_timer(struct pool *pool)
{
    uint64_t expiries = 0;
    if (read(pool->timer, &expiries, sizeof expiries) < 0)
        return;
    const struct step *step = pool->step;
    bool is_at_limit = pool->due_s == pool->limit_s;
    pool->due_s = TIME_NEVER;
    if (pool->is_ending) {
        signal_tasks(SIGKILL);
        return;
    }
    if (is_at_limit)
        slurm_error("*** STEP %" PRId64 ".%s ON %s CANCELLED DUE TO TIME LIMIT ***", step->label.id,
                    step->label.step, step->nodes[0]);
    else
        slurm_error("First task exited %" PRId64 "s ago", step->straggle_s);
    pool->end->state = is_at_limit ? JOB_TIMEOUT : JOB_CANCELLED;
    pool->end->signal = SIGTERM;
    pool->end->status = MAX(pool->end->status, 128 + SIGTERM);
    end_tasks(pool, SIGTERM, is_at_limit ? job_variable("METE_GRACE_S", 0) : STRAGGLER_GRACE_S);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

static void add_usage(struct step_end *end, const struct rusage *usage, int32_t tasks)
{
    end->peak_memory_kib = MAX(end->peak_memory_kib, usage->ru_maxrss);
    end->mean_memory_kib += usage->ru_maxrss / tasks;
    end->cpu_s += seconds_of(usage->ru_utime) + seconds_of(usage->ru_stime);
    end->system_cpu_s += seconds_of(usage->ru_stime);
}

static void note_end(struct pool *pool, int32_t rank, int status)
{
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    int code = signal ? 128 + signal : WEXITSTATUS(status);
    const char *node = label_of(pool->step, rank).node;
    pool->pids[rank] = 0;
    pool->running--;
    if (signal)
        slurm_error("%s: task %d: %s", node, rank, strsignal(signal));
    else if (code)
        slurm_error("%s: task %d: Exited with exit code %d", node, rank, code);
    if (pool->is_ending)
        return;
    if (code > pool->end->status) {
        pool->end->status = code;
        pool->end->signal = signal;
        pool->end->state = signal ? JOB_CANCELLED : JOB_FAILED;
    }
    set_timer(pool, pool->step->straggle_s);
    if (code && pool->step->ends_on_failure)
        end_tasks(pool, SIGKILL, TIME_NEVER);
}

static void reap(struct pool *pool)
{
    int status = 0;
    struct rusage usage;
    for (pid_t pid; (pid = wait4(-1, &status, WNOHANG, &usage)) > 0;) {
        add_usage(pool->end, &usage, pool->step->tasks);
        for (int32_t rank = 0; rank < pool->step->tasks; rank++)
            if (pool->pids[rank] == pid)
                note_end(pool, rank, status);
    }
}

/* MPI's other ranks would wait for ever for one that has failed. */
static void heed_mpi(struct pool *pool)
{
    if (pool->is_ending)
        return;
    if (g_atomic_int_get(&pool->news.is_aborted)) {
        pool->end->status = g_atomic_int_get(&pool->news.abort_status);
        pool->end->state = pool->end->status ? JOB_FAILED : JOB_COMPLETED;
        end_tasks(pool, SIGKILL, TIME_NEVER);
    } else if (pool->end->status && g_atomic_int_get(&pool->news.is_used)) {
        end_tasks(pool, 0, MPI_PATIENCE_S);
    }
}

/* The scheduler's signals for a whole job, and a terminal's, reach the tasks by themselves. */
static bool is_for_tasks(const struct signalfd_siginfo *info)
{
    struct process sender;
    if (info->ssi_signo == SIGCHLD || info->ssi_signo == SIGPIPE || info->ssi_code == SI_KERNEL)
        return false;
    return info->ssi_code != SI_USER || !process_read((pid_t)info->ssi_pid, &sender) ||
           strcmp(sender.name, SHEPHERD_PROCESS_NAME) != 0;
}

static void attend(struct pool *pool, int signals)
{
    while (pool->running > 0) {
        relay_until(pool->relay, signals, pool->timer);
        struct signalfd_siginfo info;
        while (read(signals, &info, sizeof info) == sizeof info)
            if (is_for_tasks(&info))
                signal_tasks((int)info.ssi_signo);
        heed_mpi(pool);
        reap(pool);
        heed_mpi(pool);
        on_timer(pool);
    }
    relay_drain(pool->relay);
}

/* A lone task needs no PMI, while Open MPI refuses to run under srun without PMIx. */
static bool offer_mpi(struct pool *pool, GError **error)
{
    const struct step *step = pool->step;
    g_autofree char *name = g_strdup_printf("mete.%" PRId64 ".%d", step->label.id, getpid());
    if (step->mpi == OFFER_NONE)
        return true;
    if (step->tasks > 1)
        pool->pmi = pmi_new(name, step->tasks, &pool->news);
    return (step->mpi == OFFER_INSTALLED && !pmix_host_is_installed()) ||
           (pool->pmix = pmix_host_new(name, step->tasks, &pool->news, error));
}

static bool start_tasks(struct pool *pool, GError **error)
{
    for (int32_t rank = 0; rank < pool->step->tasks; rank++) {
        if (!start_task(pool, rank, error)) {
            signal_tasks(SIGKILL);
            return false;
        }
    }
    if (pool->pmi)
        pmi_serve(pool->pmi);
    if (pool->inputs->len)
        broadcast_start(STDIN_FILENO, g_array_ref(pool->inputs));
    return true;
}

bool step_run(const struct step *step, struct step_end *end, GError **error)
{
    g_autofree pid_t *pids = g_new0(pid_t, step->tasks);
    g_autoptr(Relay) relay = relay_new();
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(int));
    g_auto(Descriptor) signals = signals_divert();
    g_auto(Descriptor) timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    struct pool pool = {step, pids, 0, end, relay, files, inputs, .timer = timer, TIME_NEVER};
    *end = (struct step_end){.state = JOB_COMPLETED};
    set_timer(&pool, step->time_limit_s);
    pool.limit_s = pool.due_s;
    bool has_started = offer_mpi(&pool, error) && start_tasks(&pool, error);
    if (has_started)
        attend(&pool, signals);
    pmi_free(pool.pmi);
    pmix_host_free(pool.pmix);
    return has_started;
}
