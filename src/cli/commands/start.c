#include "cli/output.h"
#include "cli/serve_options.h"
#include "daemon/serve.h"
#include "protocol/state_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern const struct command command_start;

/* Until it is ready the child keeps the caller's streams, directory and descriptors: its errors
 * reach the terminal, and --policy may be a relative path or a pipe. */
struct detachment {
    const char *state_dir;
    GArray *inherited; /* descriptors */
    int ready_pipe;
};

static GArray *open_descriptors(void)
{
    GArray *descriptors = g_array_new(false, false, sizeof(int));
    DIR *directory = opendir("/proc/self/fd");
    for (const struct dirent *entry = NULL; directory && (entry = readdir(directory));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (descriptor > STDERR_FILENO && descriptor != dirfd(directory))
            g_array_append_val(descriptors, descriptor);
    }
    if (directory)
        closedir(directory);
    return descriptors;
}

static void redirect(int stream, const char *path, int flags)
{
    int descriptor = open(path, flags, 0600);
    if (descriptor < 0)
        descriptor = open("/dev/null", O_RDWR);
    dup2(descriptor, stream);
    close(descriptor);
}

static void detach(void *context, const GPtrArray *notices)
{
    const struct detachment *detachment = context;
    for (unsigned i = 0; i < notices->len; i++)
        command_warn("%s", (const char *)notices->pdata[i]);
    if (chdir("/") != 0)
        command_warn("cannot leave the working directory: %s", g_strerror(errno));
    g_autofree char *log = g_build_filename(detachment->state_dir, STATE_LOG, NULL);
    redirect(STDIN_FILENO, "/dev/null", O_RDONLY);
    redirect(STDOUT_FILENO, "/dev/null", O_WRONLY);
    redirect(STDERR_FILENO, log, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW);
    for (unsigned i = 0; i < detachment->inherited->len; i++)
        close(g_array_index(detachment->inherited, int, i));
}

static void release_parent(void *context)
{
    const struct detachment *detachment = context;
    if (write(detachment->ready_pipe, "", 1) != 1)
        command_warn("`mete start` went away before the scheduler was ready");
    close(detachment->ready_pipe);
}

static int await_child(pid_t child, int ready_pipe, const char *state_dir)
{
    char byte = 0;
    if (TEMP_FAILURE_RETRY(read(ready_pipe, &byte, 1)) == 1) {
        print_line("The scheduler is running in %s (process %d).", state_dir, (int)child);
        return 0;
    }
    int status = 0;
    if (waitpid(child, &status, 0) == child && WIFSIGNALED(status))
        command_warn("the scheduler died as it started: %s", g_strsignal(WTERMSIG(status)));
    return ERROR_FAILED;
}

static int start(const struct scheduler_options *options)
{
    if (options->is_standby) {
        command_warn("a standby is not ready until it takes over; run `mete serve --standby`");
        return ERROR_USAGE;
    }
    g_autoptr(GArray) inherited = open_descriptors();
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        command_warn("cannot start a process: %s", g_strerror(errno));
        return ERROR_FAILED;
    }
    close(ends[child ? 1 : 0]);
    if (child)
        return await_child(child, ends[0], options->state_dir);
    setsid();
    struct detachment detachment = {options->state_dir, inherited, ends[1]};
    g_autoptr(GError) error = NULL;
    struct serve_hooks hooks = {detach, release_parent, &detachment};
    return loop_serve(options, &hooks, &error) ? 0 : command_report(error);
}

static int run(int argc, char **argv)
{
    /* A closed standard stream would be given to the database, and then redirected. */
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", O_RDWR) != stream)
            return ERROR_FAILED;
    return serve_with_options(&command_start, argc, argv, start);
}

const struct command command_start = {
    .name = "start",
    .help_section = FOR_OPERATORS,
    .operands = "",
    .summary = "Start the scheduler in the background, and return once it is ready",
    .example = "mete start\nmete start --policy policy.yaml",
    .run = run,
};
