#include "backend/local/job_start.h"

#include "backend/spawn.h"
#include "base/text.h"
#include "formats/json.h"
#include "formats/submission_json.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_CPUS 65536
/* As a shell has them. */
#define EXIT_NOT_EXECUTABLE 126
#define EXIT_NOT_FOUND 127

/* A CPU that has gone offline is no reason to fail the job, so an error is let pass. */
static void pin_to(const char *cpus)
{
    g_autofree cpu_set_t *set = g_malloc0(CPU_ALLOC_SIZE(MAX_CPUS));
    for (int32_t cpu; number_list_next(&cpus, &cpu);)
        CPU_SET_S(cpu, CPU_ALLOC_SIZE(MAX_CPUS), set);
    if (CPU_COUNT_S(CPU_ALLOC_SIZE(MAX_CPUS), set) > 0)
        sched_setaffinity(0, CPU_ALLOC_SIZE(MAX_CPUS), set);
}

static bool confine(const struct run_plan *plan, GError **error)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){plan->open_files, files.rlim_max});
    if (!cgroup_join(&plan->cgroup, error))
        return false;
    pin_to(plan->grant.cpus);
    return true;
}

static bool become_owner(const struct run_plan *plan, GError **error)
{
    if (plan->uid == geteuid())
        return true;
    if (initgroups(plan->user, plan->gid) == 0 && setresgid(plan->gid, plan->gid, plan->gid) == 0 &&
        setresuid(plan->uid, plan->uid, plan->uid) == 0)
        return true;
    return failure(error, "cannot become user %s: %s", plan->user, g_strerror(errno));
}

static struct submission *read_command(int command_file, GError **error)
{
    g_autoptr(GMappedFile) text = g_mapped_file_new_from_fd(command_file, FALSE, error);
    if (!text)
        return NULL;
    g_autoptr(Json) json =
        json_loadb(g_mapped_file_get_contents(text), g_mapped_file_get_length(text), 0, NULL);
    return submission_from_json(json, error);
}

static bool attach_terminal(const char *path, GError **error)
{
    g_auto(Descriptor) terminal = open(path, O_RDWR | O_CLOEXEC);
    if (terminal < 0 || ioctl(terminal, TIOCSCTTY, 0) != 0)
        return failure(error, "cannot use the terminal %s: %s", path, g_strerror(errno));
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        dup2(terminal, stream);
    return true;
}

static bool redirect(int stream, const char *path, int flags, GError **error)
{
    if (!path)
        return true;
    g_auto(Descriptor) file = open(path, flags | O_NOCTTY | O_CLOEXEC, 0666);
    return (file >= 0 && dup2(file, stream) >= 0) ||
           failure(error, "cannot %s %s: %s",
                   stream == STDIN_FILENO ? "read its input" : "write its output to", path,
                   g_strerror(errno));
}

static bool open_streams(const struct submission *command, GError **error)
{
    /* Every writer appends, so that tasks or streams that share a file do not overwrite lines. */
    int writing = O_WRONLY | O_CREAT | O_APPEND | (command->append ? 0 : O_TRUNC);
    if (!redirect(STDOUT_FILENO, command->output, writing, error))
        return false;
    if (command->error && g_strcmp0(command->error, command->output) == 0)
        dup2(STDOUT_FILENO, STDERR_FILENO);
    else if (!redirect(STDERR_FILENO, command->error, writing, error))
        return false;
    return redirect(STDIN_FILENO, command->input, O_RDONLY, error);
}

static bool enter(const struct submission *command, GError **error)
{
    umask(command->umask);
    if (command->terminal.path && !attach_terminal(command->terminal.path, error))
        return false;
    if (chdir(command->directory) != 0)
        return failure(error, "cannot enter its directory %s: %s", command->directory,
                       g_strerror(errno));
    return open_streams(command, error);
}

/* Returns only on failure, with the exit code. */
static int execute(const struct submission *command, GError **error)
{
    /* execvp searches the PATH of `environ`, which must be the job's. */
    environ = (char **)command->environment;
    execvp(command->arguments[0], (char *const *)command->arguments);
    bool missing = errno == ENOENT;
    (void)failure(error, "cannot run %s: %s", command->arguments[0],
                  missing ? "command not found" : g_strerror(errno));
    return missing ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

void job_start(const struct run_plan *plan, int command_file, int report)
{
    GError *error = NULL;
    int exit_code = ERROR_FAILED;
    if (confine(plan, &error) && become_owner(plan, &error)) {
        const struct submission *command = read_command(command_file, &error);
        close(command_file);
        if (command && enter(command, &error))
            exit_code = execute(command, &error);
    }
    const char *cause = error ? error->message : "";
    write_all(report, cause, strlen(cause));
    dprintf(STDERR_FILENO, "mete: the job could not start: %s\n", text_printable(cause));
    _exit(exit_code);
}
