#include "cli/slurm_compat/steps/visit.h"

#include "cli/job_client.h"
#include "cli/slurm_compat/steps/job_variables.h"
#include "cli/slurm_compat/steps/streams.h"
#include "cli/submit/terminal.h"
#include "daemon/drivers/direct/local/packed_command.h"
#include "os/process.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define PATIENCE_MS 30000
/* The three streams, and then the command. */
#define HANDED_FILES 4

/* In the abstract namespace, so each side checks who the other is. */
static struct sockaddr_un address_of(int64_t token)
{
    struct sockaddr_un address = {AF_UNIX};
    g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "mete-visit-%" PRId64, token);
    return address;
}

static bool is_own_user(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == getuid();
}

static bool carry_files(int connection, int *files, bool sends)
{
    char byte = 0;
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(HANDED_FILES * sizeof(int))];
    } control = {{CMSG_LEN(HANDED_FILES * sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1}, 1, &control, sizeof control};
    memcpy(CMSG_DATA(&control.header), files, HANDED_FILES * sizeof(int));
    if (sends)
        return sendmsg(connection, &message, MSG_NOSIGNAL) == 1;
    bool has_come = recvmsg(connection, &message, MSG_CMSG_CLOEXEC) == 1 && message.msg_controllen;
    memcpy(files, CMSG_DATA(&control.header), HANDED_FILES * sizeof(int));
    return has_come;
}

/* Returns the connection from inside the job, or -1. */
static int call_for_srun(const char *job, GError **error)
{
    int64_t token = (int64_t)g_random_int_range(1, INT32_MAX) << 32 | g_random_int();
    struct sockaddr_un address = address_of(token);
    g_auto(Descriptor) listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 8) != 0) {
        (void)failure(error, "cannot make a socket: %s", g_strerror(errno));
        return -1;
    }
    json_t *arguments = job_argument(job);
    json_put_count(arguments, "token", token);
    g_autoptr(Json) reply = client_call(NULL, "visit", arguments, error);
    while (reply && poll(&(struct pollfd){listener, POLLIN}, 1, PATIENCE_MS) == 1) {
        int connection = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
        if (is_own_user(connection))
            return connection;
        descriptor_close(connection);
    }
    if (reply)
        (void)failure(error, "the job does not answer; it may be ending");
    return -1;
}

static bool hand_over(int connection, char **words, const char *terminal, GError **error)
{
    g_autofree char *directory = g_get_current_dir();
    mode_t mask = umask(0);
    umask(mask);
    g_autoptr(GString) packed = job_command_pack(&(struct job_command){
        directory, terminal, .umask = mask, .arguments = words, .environment = environ});
    g_auto(Descriptor) command = memory_file_of_bytes(packed->str, packed->len, error);
    int files[HANDED_FILES] = {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, command};
    return command >= 0 && (carry_files(connection, files, true) ||
                            failure(error, "cannot reach the job: %s", g_strerror(errno)));
}

/* Each goes over the connection as a byte. Returns when the status can be read. */
static void pass_on_signals(int connection)
{
    g_auto(Descriptor) signals = signals_divert();
    struct pollfd sources[] = {{connection, POLLIN}, {signals, POLLIN}};
    while (poll(sources, G_N_ELEMENTS(sources), -1) < 0 || !sources[0].revents)
        for (struct signalfd_siginfo info; read(signals, &info, sizeof info) == sizeof info;)
            write_all(connection, &(char){(char)info.ssi_signo}, 1);
}

int visit_job(const char *job, char **words, bool with_terminal, GError **error)
{
    g_autoptr(Submission) holder = submission_new();
    g_auto(Descriptor) connection = call_for_srun(job, error);
    g_autoptr(Terminal) terminal =
        connection >= 0 && with_terminal ? terminal_open(holder, error) : NULL;
    if (*error || !hand_over(connection, words, holder->terminal.path, error))
        return ERROR_FAILED;
    int signal = terminal ? terminal_relay(terminal, job, connection) : 0;
    if (!terminal)
        pass_on_signals(connection);
    guchar status = 0;
    if (!signal && read(connection, &status, 1) != 1)
        signal = SIGKILL;
    return signal ? 128 + signal : status;
}

/* The step does not outlast the srun that asked for it. */
static void *take_signals(void *data)
{
    for (char signal; read(GPOINTER_TO_INT(data), &signal, 1) == 1;)
        kill(getpid(), signal);
    g_autoptr(GArray) tasks = process_descendants(getpid());
    processes_signal(tasks, SIGKILL);
    kill(getpid(), SIGTERM);
    return NULL;
}

static void start_taking_signals(int connection)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    g_thread_unref(g_thread_new("signals", take_signals, GINT_TO_POINTER(connection)));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* The visitor's own variables, under those of this job in place of any other's. */
static void adopt_environment(char **outer)
{
    g_auto(GStrv) own = g_get_environ();
    bool is_from_a_job = g_environ_getenv(outer, "METE_JOB_ID") != NULL;
    clearenv();
    for (; *outer; outer++)
        if (!is_from_a_job || !is_job_variable(*outer))
            putenv(*outer);
    for (char **entry = own; *entry; entry++) {
        g_auto(GStrv) pair = g_strsplit(*entry, "=", 2);
        if (is_job_variable(*entry) && pair[1])
            setenv(pair[0], pair[1], true);
    }
}

static bool enter(const struct job_command *command, const int *files)
{
    g_auto(Descriptor) terminal = command->terminal ? open(command->terminal, O_RDWR) : -1;
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        dup2(terminal >= 0 ? terminal : files[stream], stream);
        close(files[stream]);
    }
    umask(command->umask);
    adopt_environment(command->environment);
    return (!command->terminal || ioctl(terminal, TIOCSCTTY, 0) == 0) &&
           chdir(command->directory) == 0;
}

int visit_answer(const char *token, const struct slurm_command *srun)
{
    struct sockaddr_un address = address_of(g_ascii_strtoll(token, NULL, 10));
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int files[HANDED_FILES] = {0};
    if (connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
        !is_own_user(connection) || !carry_files(connection, files, false))
        return ERROR_FAILED;
    /* The environment points into it until the process ends. */
    static GMappedFile *packed;
    if (!(packed = g_mapped_file_new_from_fd(files[HANDED_FILES - 1], TRUE, NULL)))
        return ERROR_FAILED;
    struct job_command command = job_command_unpack(g_mapped_file_get_contents(packed));
    g_autofree char **words = command.arguments;
    start_taking_signals(connection);
    optind = 0;
    int status = enter(&command, files)
                     ? slurm_command_run(srun, (int)g_strv_length(words), words)
                     : slurm_error("cannot take over the terminal or enter %s: %s",
                                   command.directory, g_strerror(errno));
    write_all(connection, &(char){(char)status}, 1);
    return status;
}
