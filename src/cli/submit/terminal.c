#include "cli/submit/terminal.h"

#include "cli/command.h"
#include "os/process.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

#define LOOK_AGAIN_MS 50
#define TELL_OF_WAIT_US G_USEC_PER_SEC

struct terminal {
    int master;
    int slave; /* kept open, so that the master does not hang up before or after the job */
    int signals;
    bool from_terminal;
    struct termios saved;
    bool started;
    bool input_ended;
    char typed[4096]; /* read from the user, and not yet taken by the job */
    size_t typed_length;
};

static void copy_window_size(const struct terminal *terminal)
{
    struct winsize size;
    if (ioctl(STDIN_FILENO, TIOCGWINSZ, &size) == 0 || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(terminal->master, TIOCSWINSZ, &size);
}

/* Input from a pipe is not echoed, and output to one keeps its plain line breaks. */
static void copy_modes(struct terminal *terminal)
{
    terminal->from_terminal = tcgetattr(STDIN_FILENO, &terminal->saved) == 0;
    struct termios modes = terminal->saved;
    if (!terminal->from_terminal && tcgetattr(terminal->slave, &modes) == 0)
        modes.c_lflag &= ~ECHO;
    if (!isatty(STDOUT_FILENO))
        modes.c_oflag &= ~ONLCR;
    tcsetattr(terminal->slave, TCSANOW, &modes);
    copy_window_size(terminal);
}

static int divert_signals(void)
{
    static const int wanted[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGWINCH};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        sigaddset(&signals, wanted[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

struct terminal *terminal_open(struct submission *submission, GError **error)
{
    g_autoptr(Terminal) terminal = g_new(struct terminal, 1);
    *terminal = (struct terminal){posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK), -1, -1};
    char path[PATH_MAX];
    struct process self;
    if (terminal->master < 0 || grantpt(terminal->master) != 0 || unlockpt(terminal->master) != 0 ||
        ptsname_r(terminal->master, path, sizeof path) != 0 ||
        (terminal->slave = open(path, O_RDWR | O_NOCTTY)) < 0 ||
        (terminal->signals = divert_signals()) < 0 || !process_read(getpid(), &self)) {
        (void)failure(error, "cannot make a terminal for the job: %s", g_strerror(errno));
        return NULL;
    }
    copy_modes(terminal);
    submission->terminal =
        (struct job_terminal){submission_keep(submission, path), self.pid, self.start_ticks};
    submission->request.no_requeue = true;
    return g_steal_pointer(&terminal);
}

void terminal_free(struct terminal *terminal)
{
    if (!terminal)
        return;
    if (terminal->started && terminal->from_terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &terminal->saved);
    descriptor_close(terminal->master);
    descriptor_close(terminal->slave);
    descriptor_close(terminal->signals);
    g_free(terminal);
}

/* Until the job has started, the user's terminal stays as it is, so that Ctrl-C cancels. */
static void note_start(struct terminal *terminal)
{
    struct termios raw = terminal->saved;
    cfmakeraw(&raw);
    if (terminal->from_terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
    terminal->started = true;
}

static bool show_output(const struct terminal *terminal)
{
    char chunk[16384];
    ssize_t size = read(terminal->master, chunk, sizeof chunk);
    return size > 0 && write_all(STDOUT_FILENO, chunk, size);
}

static void take_input(struct terminal *terminal)
{
    ssize_t size = read(STDIN_FILENO, terminal->typed, sizeof terminal->typed);
    terminal->typed_length = MAX(size, 0);
    terminal->input_ended = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
}

static void pass_input(struct terminal *terminal)
{
    ssize_t size = write(terminal->master, terminal->typed, terminal->typed_length);
    if (size <= 0)
        return;
    terminal->typed_length -= size;
    memmove(terminal->typed, terminal->typed + size, terminal->typed_length);
}

/* A terminal has no lasting end of file, so each reader in turn is given its own Ctrl-D. */
static void pass_end_of_input(struct terminal *terminal)
{
    struct pollfd unread = {terminal->slave, POLLIN};
    struct termios modes;
    if (terminal->typed_length == 0 && poll(&unread, 1, 0) == 0 &&
        tcgetattr(terminal->slave, &modes) == 0)
        terminal->typed[terminal->typed_length++] = (char)modes.c_cc[VEOF];
}

/* The signal to stop for, or 0. */
static int take_signals(const struct terminal *terminal)
{
    struct signalfd_siginfo info;
    while (read(terminal->signals, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo != SIGWINCH)
            return (int)info.ssi_signo;
        copy_window_size(terminal);
    }
    return 0;
}

/* Waits for something to happen and deals with it. False once the job has ended. */
static bool relay_once(struct terminal *terminal, int job_ended)
{
    enum {
        JOB,
        USER,
        END
    };
    bool listens = terminal->started && !terminal->input_ended && terminal->typed_length == 0;
    struct pollfd sources[] = {
        [JOB] = {terminal->master, terminal->typed_length ? POLLIN | POLLOUT : POLLIN},
        [USER] = {listens ? STDIN_FILENO : -1, POLLIN},
        [END] = {job_ended, POLLIN},
        {terminal->signals, POLLIN},
    };
    bool idles = terminal->started && !terminal->input_ended;
    int ready = poll(sources, G_N_ELEMENTS(sources), idles ? -1 : LOOK_AGAIN_MS);
    if (!terminal->started && (sources[JOB].revents || tcgetsid(terminal->master) > 0))
        note_start(terminal);
    if (sources[JOB].revents & POLLIN)
        show_output(terminal);
    if (sources[JOB].revents & POLLOUT)
        pass_input(terminal);
    if (sources[USER].revents)
        take_input(terminal);
    if (ready == 0 && terminal->input_ended)
        pass_end_of_input(terminal);
    return !sources[END].revents;
}

int terminal_relay(struct terminal *terminal, const char *job_id, int job_ended)
{
    int64_t tell_us = g_get_monotonic_time() + TELL_OF_WAIT_US;
    while (relay_once(terminal, job_ended)) {
        int signal = take_signals(terminal);
        if (signal)
            return signal;
        if (!terminal->started && g_get_monotonic_time() > tell_us && isatty(STDERR_FILENO)) {
            command_warn("job %s is waiting; `mete why %s` says why, and Ctrl-C cancels it", job_id,
                         job_id);
            tell_us = INT64_MAX;
        }
    }
    while (show_output(terminal))
        continue;
    return 0;
}
