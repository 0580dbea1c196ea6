#include "cli/slurm_compat/steps/lone_step.h"

#include "base/text.h"
#include "cli/job_client.h"
#include "cli/slurm_compat/command.h"
#include "cli/slurm_compat/folder.h"
#include "cli/slurm_compat/steps/streams.h"
#include "cli/submit/sending.h"
#include "formats/submission_json.h"
#include "os/process.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

/* The job runs as the same user, so it may open this process's pipes through /proc. */
static const char *path_of(struct submission *submission, int descriptor)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), descriptor);
    return submission_keep(submission, path);
}

/* The inner srun applies --chdir, --export and the files, so the job must not. */
static bool wrap(struct submission *submission, char **words, GError **error)
{
    g_autofree char *program = own_program(error);
    if (!program)
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_add(builder, *words++);
    g_strv_builder_add(builder, "--whole");
    for (; *words; words++)
        g_strv_builder_add(builder, *words);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    submission->arguments = submission_keep_list(submission, (const char *const *)arguments);
    submission->environment = submission_keep_list(submission, (const char *const *)environ);
    submission->directory = submission->submit_directory;
    return true;
}

/* Passes on the signals that are meant for programs, and returns one that ends srun, or 0. */
static int take_signals(int signals, const char *id)
{
    struct signalfd_siginfo info;
    while (read(signals, &info, sizeof info) == sizeof info) {
        int signal = (int)info.ssi_signo;
        if (signal == SIGUSR1 || signal == SIGUSR2)
            json_decref(client_call(NULL, "signal",
                                    json_pack("{s[s] si}", "jobs", id, "signal", signal), NULL));
        else if (signal != SIGCHLD && signal != SIGWINCH && signal != SIGURG && signal != SIGTTIN)
            return signal;
    }
    return 0;
}

static void tell_of_wait(const char *id)
{
    g_autoptr(Json) job =
        isatty(STDERR_FILENO) ? client_call(NULL, "show", job_argument(id), NULL) : NULL;
    if (g_strcmp0(json_text_at(job, "state"), "PENDING") == 0)
        slurm_say("%s: job %s queued and waiting for resources", g_get_prgname(), id);
}

static void tell_of_end(const char *id)
{
    g_autoptr(Json) job = client_call(NULL, "show", job_argument(id), NULL);
    const char *detail = json_text_at(job, "detail");
    if (job && (detail || !text_list_has("COMPLETED,FAILED", json_text_at(job, "state"))))
        slurm_error("job %s ended as %s. %s", id, json_text_at(job, "state"), detail ? detail : "");
}

static int follow(struct relay *relay, int signals, const char *id, GError **error)
{
    struct waiter waiter;
    if (!waiter_start(&waiter, NULL, id, error))
        return ERROR_FAILED;
    tell_of_wait(id);
    int signal = 0;
    while (!signal && relay_until(relay, signals, waiter.ended[0]) == signals)
        signal = take_signals(signals, id);
    relay_drain(relay);
    int status = waiter_finish(&waiter, signal);
    if (status)
        tell_of_end(id);
    return status;
}

int joined_job_run(struct submission *submission, GError **error)
{
    struct process self;
    if (!process_read(getpid(), &self))
        return slurm_error("cannot read /proc");
    submission->terminal = (struct job_terminal){NULL, self.pid, self.start_ticks};
    submission->request.no_requeue = true;
    g_autoptr(Relay) relay = relay_new();
    g_auto(Descriptor) output = relay_add(relay, STDOUT_FILENO, NULL, error);
    g_auto(Descriptor) errors = output < 0 ? -1 : relay_add(relay, STDERR_FILENO, NULL, error);
    int input[2];
    if (errors < 0)
        return ERROR_FAILED;
    if (pipe2(input, O_CLOEXEC) != 0)
        return slurm_error("cannot make a pipe: %s", g_strerror(errno));
    submission->input = path_of(submission, input[0]);
    submission->output = path_of(submission, output);
    submission->error = path_of(submission, errors);

    g_auto(Descriptor) signals = signals_divert();
    g_autoptr(Json) reply = client_call(NULL, "submit", submission_to_arguments(submission), error);
    if (!reply)
        return ERROR_FAILED;
    g_autofree char *id = g_strdup_printf("%" PRId64, json_integer_at(reply, "id"));
    broadcast_start(STDIN_FILENO,
                    g_array_append_val(g_array_new(FALSE, FALSE, sizeof(int)), input[1]));
    return follow(relay, signals, id, error);
}

int lone_step_run(struct submission *submission, char **words, GError **error)
{
    return wrap(submission, words, error) ? joined_job_run(submission, error) : ERROR_FAILED;
}
