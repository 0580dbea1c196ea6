#include "cli/slurm_compat/step.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/slurm_compat/command.h"
#include "cli/slurm_compat/streams.h"
#include "daemon/drivers/direct/local/shepherd_main.h"
#include "os/process.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define STREAM_COUNT 3

struct pool {
    const struct step *step;
    pid_t *pids; /* by rank; 0 before its start and after its end */
    int32_t running;
    int status;
    struct relay *relay;
    GHashTable *files; /* descriptors by path, so that a shared file is emptied only once */
    GArray *inputs;    /* pipes to the tasks, which all get srun's input */
};

/* The first nodes take one task more where they do not divide evenly. */
static struct job_label label_of(const struct step *step, int32_t rank, int32_t *local_rank)
{
    struct job_label label = step->label;
    label.rank = *local_rank = rank;
    for (;; label.node_rank++) {
        int32_t here =
            step->tasks / step->node_count + (label.node_rank < step->tasks % step->node_count);
        if (*local_rank < here)
            break;
        *local_rank -= here;
    }
    label.node = step->nodes[label.node_rank];
    return label;
}

static void set_number(const char *name, int64_t value)
{
    g_autofree char *text = g_strdup_printf("%" PRId64, value);
    setenv(name, text, true);
}

static void set_environment(const struct step *step, const struct job_label *label,
                            int32_t local_rank)
{
    g_auto(GStrv) own = g_get_environ();
    clearenv();
    for (char **entry = own; *entry; entry++)
        if (g_regex_match_simple("^(SLURMD?_|METE_|(CUDA|ROCR)_VISIBLE)", *entry, G_REGEX_RAW, 0))
            putenv(g_strdup(*entry));
    for (const char *const *entry = step->command->environment; *entry; entry++)
        putenv(g_strdup(*entry));
    g_autoptr(GString) nodes = g_string_new("");
    hostlist_append(nodes, step->nodes, (size_t)step->node_count);
    setenv("SLURM_STEP_NODELIST", nodes->str, true);
    setenv("SLURM_STEP_ID", label->step, true);
    setenv("SLURM_STEPID", label->step, true);
    setenv("SLURMD_NODENAME", label->node, true);
    setenv("PWD", step->command->directory, true);
    set_number("SLURM_NTASKS", step->tasks);
    set_number("SLURM_NPROCS", step->tasks);
    set_number("SLURM_STEP_NUM_TASKS", step->tasks);
    set_number("SLURM_NNODES", step->node_count);
    set_number("SLURM_STEP_NUM_NODES", step->node_count);
    set_number("SLURM_PROCID", label->rank);
    set_number("SLURM_LOCALID", local_rank);
    set_number("SLURM_NODEID", label->node_rank);
    set_number("SLURM_TASK_PID", getpid());
    if (step->command->cpus_per_task)
        set_number("SLURM_CPUS_PER_TASK", step->command->cpus_per_task);
}

/* As in Slurm, a command that cannot be run exits with the error's number. */
G_GNUC_NORETURN static void become_task(const struct step *step, const struct job_label *label,
                                        int32_t local_rank, const int *streams)
{
    char *const *arguments = (char *const *)step->command->arguments;
    g_autofree char *program =
        strchr(arguments[0], '/') ? NULL : g_find_program_in_path(arguments[0]);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        dup2(streams[stream], stream);
    set_environment(step, label, local_rank);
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

static bool start_task(struct pool *pool, int32_t rank, GError **error)
{
    int32_t local_rank = 0;
    struct job_label label = label_of(pool->step, rank, &local_rank);
    int streams[STREAM_COUNT] = {-1, -1, -1};
    bool ready = true;
    for (enum job_stream stream = STREAM_INPUT; ready && stream <= STREAM_ERROR; stream++) {
        streams[stream] = open_stream(pool, stream, &label, error);
        ready = streams[stream] >= 0;
    }
    pid_t pid = ready ? fork() : -1;
    if (pid == 0)
        become_task(pool->step, &label, local_rank, streams);
    if (ready && pid < 0)
        (void)failure(error, "cannot start task %d: %s", rank, g_strerror(errno));
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        descriptor_close(streams[stream]);
    pool->pids[rank] = MAX(pid, 0);
    pool->running += pid > 0;
    return pid > 0;
}

static void signal_tasks(int signal)
{
    g_autoptr(GArray) processes = process_descendants(getpid());
    processes_signal(processes, signal);
}

static void note_end(struct pool *pool, int32_t rank, int status)
{
    int code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    int32_t local_rank = 0;
    const char *node = label_of(pool->step, rank, &local_rank).node;
    bool was_ended_for_another = pool->step->ends_on_failure && pool->status;
    pool->pids[rank] = 0;
    pool->running--;
    if (WIFSIGNALED(status))
        slurm_error("%s: task %d: %s", node, rank, strsignal(WTERMSIG(status)));
    else if (code)
        slurm_error("%s: task %d: Exited with exit code %d", node, rank, code);
    if (!was_ended_for_another)
        pool->status = MAX(pool->status, code);
    if (code && pool->step->ends_on_failure)
        signal_tasks(SIGKILL);
}

static void reap(struct pool *pool)
{
    int status = 0;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        for (int32_t rank = 0; rank < pool->step->tasks; rank++)
            if (pool->pids[rank] == pid)
                note_end(pool, rank, status);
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
        relay_until(pool->relay, signals, -1);
        struct signalfd_siginfo info;
        while (read(signals, &info, sizeof info) == sizeof info)
            if (is_for_tasks(&info))
                signal_tasks((int)info.ssi_signo);
        reap(pool);
    }
    relay_drain(pool->relay);
}

int step_run(const struct step *step, GError **error)
{
    g_autofree pid_t *pids = g_new0(pid_t, step->tasks);
    g_autoptr(Relay) relay = relay_new();
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(int));
    struct pool pool = {step, pids, .relay = relay, files, inputs};
    g_auto(Descriptor) signals = signals_divert();
    for (int32_t rank = 0; rank < step->tasks; rank++) {
        if (!start_task(&pool, rank, error)) {
            signal_tasks(SIGKILL);
            return ERROR_FAILED;
        }
    }
    if (inputs->len)
        broadcast_start(STDIN_FILENO, g_array_ref(inputs));
    attend(&pool, signals);
    return pool.status;
}
