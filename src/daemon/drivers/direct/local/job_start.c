/* Copying a process only to replace it costs half as much as a short job. So a child that stays
 * the same user runs in the shepherd's own memory, as after vfork, and must not allocate. Unlike
 * vfork this leaves the shepherd free to stop a child that hangs on opening a file. */
#include "daemon/drivers/direct/local/job_start.h"

#include "base/text.h"
#include "daemon/drivers/direct/local/packed_command.h"
#include "daemon/drivers/direct/local/shepherd_main.h"
#include "os/affinity.h"
#include "os/spawn.h"
#include "os/ulimits.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>

#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define STACK_BYTES 65536
#define EXEC_PATIENCE_MS 250
/* As a shell has them. */
#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127

#ifdef __SANITIZE_ADDRESS__
#define MAY_SHARE_MEMORY false
#else
#define MAY_SHARE_MEMORY true
#endif

struct job_start {
    const struct run_plan *plan;
    struct handover files;
    char *packed;
    struct job_command command;
    char *search_path[2]; /* an environment of the job's PATH alone */
    char **own_environment;
    char *stack;
    int report[2]; /* a pipe that the child closes at exec, or on which it says why not */
    char cause[2 * PATH_MAX];
};

static bool cannot(struct job_start *start, const char *action, const char *object)
{
    char unknown[32];
    g_snprintf(start->cause, sizeof start->cause, "cannot %s %s: %s", action, object,
               strerror_r(errno, unknown, sizeof unknown));
    return false;
}

static void pin_to(const char *cpus)
{
    struct affinity affinity = {0};
    for (int32_t cpu; number_list_next(&cpus, &cpu);)
        CPU_SET_S(cpu, sizeof affinity, affinity.sets);
    affinity_set(&affinity);
}

static bool confine(struct job_start *start)
{
    const struct run_plan *plan = start->plan;
    close(SHEPHERD_CHANNEL);
    close(start->files.orders);
    close(start->files.record);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){plan->open_files, files.rlim_max});
    if (!cgroup_join(&plan->cgroup))
        return cannot(start, "join its cgroup", cgroup_home(&plan->cgroup));
    pin_to(plan->grant.cpus);
    return true;
}

static bool become_owner(struct job_start *start)
{
    const struct run_plan *plan = start->plan;
    return plan->uid == geteuid() ||
           (initgroups(plan->user, plan->gid) == 0 &&
            setresgid(plan->gid, plan->gid, plan->gid) == 0 &&
            setresuid(plan->uid, plan->uid, plan->uid) == 0) ||
           cannot(start, "become user", plan->user);
}

static bool attach_terminal(struct job_start *start, const char *path)
{
    g_auto(Descriptor) terminal = open(path, O_RDWR | O_CLOEXEC);
    if (terminal < 0 || ioctl(terminal, TIOCSCTTY, 0) != 0)
        return cannot(start, "use the terminal", path);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(terminal, stream);
    return true;
}

static bool redirect(struct job_start *start, int stream, const char *path, int flags)
{
    if (!path)
        return true;
    g_auto(Descriptor) file = open(path, flags | O_NOCTTY | O_CLOEXEC, 0666);
    return (file >= 0 && dup2(file, stream) >= 0) ||
           cannot(start, stream == STDIN_FILENO ? "read its input" : "write its output to", path);
}

static bool open_streams(struct job_start *start)
{
    const struct job_command *command = &start->command;
    /* Every writer appends, so that tasks or streams that share a file do not overwrite lines. */
    int writing = O_WRONLY | O_CREAT | O_APPEND | (command->append ? 0 : O_TRUNC);
    if (!redirect(start, STDOUT_FILENO, command->output, writing))
        return false;
    if (command->error && g_strcmp0(command->error, command->output) == 0)
        dup2(STDOUT_FILENO, STDERR_FILENO);
    else if (!redirect(start, STDERR_FILENO, command->error, writing))
        return false;
    return redirect(start, STDIN_FILENO, command->input, O_RDONLY);
}

static bool enter(struct job_start *start)
{
    const struct job_command *command = &start->command;
    umask(command->umask);
    if (command->terminal && !attach_terminal(start, command->terminal))
        return false;
    if (chdir(command->directory) != 0)
        return cannot(start, "enter its directory", command->directory);
    return open_streams(start);
}

/* Returns only on failure, with the exit code. */
static int execute(struct job_start *start)
{
    char **arguments = start->command.arguments;
    ulimits_apply(start->command.ulimits);
    /* execvpe searches the PATH of `environ`. */
    environ = start->search_path;
    execvpe(arguments[0], arguments, start->command.environment);
    if (errno != ENOENT) {
        cannot(start, "run", arguments[0]);
        return EXIT_NOT_EXECUTABLE;
    }
    g_snprintf(start->cause, sizeof start->cause, "cannot run %s: command not found", arguments[0]);
    return EXIT_NOT_FOUND;
}

static void say(int stream, const char *text)
{
    write_all(stream, text, strlen(text));
}

static void explain(const struct job_start *start)
{
    say(start->report[1], start->cause);
    say(STDERR_FILENO, "mete: the job could not start: ");
    for (const char *rest = start->cause; *rest;) {
        size_t length = text_printable_length(rest);
        write_all(STDERR_FILENO, rest, length);
        say(STDERR_FILENO, length ? "" : "?");
        rest += MAX(length, 1);
    }
    say(STDERR_FILENO, "\n");
}

static int become_job(void *data)
{
    struct job_start *start = data;
    int exit_code =
        confine(start) && become_owner(start) && enter(start) ? execute(start) : ERROR_FAILED;
    explain(start);
    _exit(exit_code);
}

static pid_t clone_in_place(struct job_start *start)
{
    /* execvpe copies the arguments of a script with no `#!` onto the stack. */
    size_t size = STACK_BYTES + 2 * sizeof(char *) * g_strv_length(start->command.arguments);
    start->stack = g_malloc(size);
    return clone(become_job, start->stack + size, CLONE_VM | SIGCHLD, start);
}

static pid_t make_child(struct job_start *start)
{
    bool shares = MAY_SHARE_MEMORY && start->plan->uid == geteuid();
    pid_t child = shares ? clone_in_place(start) : -1;
    if (child < 0 && (child = fork()) == 0)
        become_job(start);
    descriptor_close(start->report[1]);
    /* The two share errno too, so the shepherd keeps still for as long as a start should take. */
    if (shares && child > 0)
        poll(&(struct pollfd){start->report[0], POLLIN}, 1, EXEC_PATIENCE_MS);
    return child;
}

static bool read_command(struct job_start *start)
{
    off_t size = lseek(start->files.command, 0, SEEK_END);
    start->packed = size > 0 ? g_malloc(size) : NULL;
    if (!start->packed || pread(start->files.command, start->packed, size, 0) != size)
        return false;
    struct job_command command = job_command_unpack(start->packed);
    start->command = command;
    for (char **variable = command.environment; *variable; variable++)
        if (!start->search_path[0] && g_str_has_prefix(*variable, "PATH="))
            start->search_path[0] = *variable;
    return true;
}

struct job_start *job_start_new(const struct run_plan *plan, const struct handover *files,
                                pid_t *child, GError **error)
{
    struct job_start *start = g_new(struct job_start, 1);
    *start = (struct job_start){plan, *files, .report = {-1, -1}, .own_environment = environ};
    bool ready = read_command(start) && pipe2(start->report, O_CLOEXEC | O_NONBLOCK) == 0;
    *child = ready ? make_child(start) : -1;
    if (*child > 0)
        return start;
    (void)failure(error, "cannot make a process: %s", g_strerror(errno));
    job_start_free(start);
    return NULL;
}

void job_start_visitor(struct job_start *start, int64_t token)
{
    g_autofree char *option = g_strdup_printf("--mete-visit=%" G_GINT64_FORMAT, token);
    if (fork() != 0)
        return;
    if (confine(start) && become_owner(start))
        execve("/proc/self/exe", (char *[]){"srun", option, NULL}, start->command.environment);
    _exit(ERROR_FAILED);
}

void job_start_free(struct job_start *start)
{
    if (!start)
        return;
    environ = start->own_environment;
    descriptor_close(start->report[0]);
    g_free(start->command.arguments);
    g_free(start->packed);
    g_free(start->stack);
    g_free(start);
}

const char *job_start_failure(struct job_start *start)
{
    ssize_t length = read(start->report[0], start->cause, sizeof start->cause - 1);
    start->cause[MAX(length, 0)] = '\0';
    return length > 0 ? start->cause : NULL;
}
