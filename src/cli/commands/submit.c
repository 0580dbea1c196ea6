#include "backend/spawn.h"
#include "cli/job_client.h"
#include "cli/output.h"
#include "cli/submit/job_line.h"
#include "cli/submit/quoting.h"
#include "cli/submit/terminal.h"
#include "formats/submission_json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

extern const struct command command_submit;

static int await_job(const char *state, const char *id)
{
    g_autoptr(GError) error = NULL;
    int status = jobs_wait(state, (const char *[]){id, NULL}, &error);
    return error ? command_report(error) : status;
}

/* Asks the scheduler for the job's end, while the main thread serves the terminal. */
struct waiter {
    const char *state;
    const char *id;
    int ended[2]; /* a pipe that is closed then */
};

static void *wait_aside(void *data)
{
    const struct waiter *waiter = data;
    int status = await_job(waiter->state, waiter->id);
    close(waiter->ended[1]);
    return GINT_TO_POINTER(status);
}

/* Takes over the terminal. Returns the exit code. */
static int interact(struct terminal *terminal, const char *state, const char *id)
{
    struct waiter waiter = {state, id};
    if (pipe(waiter.ended) != 0) {
        command_warn("cannot make a pipe: %s", g_strerror(errno));
        terminal_free(terminal);
        return ERROR_FAILED;
    }
    GThread *thread = g_thread_new("wait", wait_aside, &waiter);
    int signal = terminal_relay(terminal, id, waiter.ended[0]);
    terminal_free(terminal);
    if (!signal)
        return GPOINTER_TO_INT(g_thread_join(thread));
    /* The waiter might wait for ever on a scheduler that is away. The job ends either way. */
    json_decref(client_call(state, "cancel", json_pack("{s[s]}", "jobs", id), NULL));
    _exit(128 + signal);
}

/* Programs read the id from what is printed, so anything more is for terminals and --json. */
static bool wants_quote(const struct submit_options *options)
{
    return submit_option(options, OPTION_JSON) ||
           (isatty(STDOUT_FILENO) && !submit_option(options, OPTION_PARSABLE));
}

static void announce(const struct submit_options *options, const json_t *reply, const char *id)
{
    const json_t *quote = json_object_get(reply, "quote");
    int64_t tasks = json_integer_at(reply, "tasks");
    if (submit_option(options, OPTION_JSON)) {
        print_json(reply);
    } else if (submit_option(options, OPTION_PARSABLE)) {
        puts(id);
    } else if (!submit_option(options, OPTION_QUIET) && !submit_option(options, OPTION_PTY)) {
        printf("Submitted batch job %s\n", id);
        if (quote && tasks > 1)
            printf("Each of its %" PRId64 " tasks: ", tasks);
        if (quote)
            quote_print_brief(quote);
    }
    fflush(stdout);
}

static int submit(const struct submit_options *options, struct submission *submission)
{
    const char *state = submit_option(options, OPTION_STATE);
    g_autoptr(GError) error = NULL;
    g_autoptr(Terminal) terminal = NULL;
    if (submit_option(options, OPTION_PTY) && !(terminal = terminal_open(submission, &error)))
        return command_report(error);

    json_t *arguments = json_pack("{so sb}", "submission", submission_to_json(submission), "quote",
                                  wants_quote(options));
    g_autoptr(Json) reply = client_call(state, "submit", arguments, &error);
    if (!reply)
        return command_report(error);
    g_autofree char *id = g_strdup_printf("%" PRId64, json_integer_at(reply, "id"));
    announce(options, reply, id);
    if (terminal)
        return interact(g_steal_pointer(&terminal), state, id);
    return submit_option(options, OPTION_WAIT) ? await_job(state, id) : 0;
}

static int run(G_GNUC_UNUSED int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SubmitOptions) options = submit_options_new();
    g_autoptr(Submission) submission =
        job_line_read(&command_submit, TO_SUBMIT, argv, options, &error);
    if (!submission)
        return error ? command_report(error) : 0;
    if (submit_option(options, OPTION_TEST_ONLY))
        return quote_print(options, submission, &error) ? 0 : command_report(error);
    if (submit_option(options, OPTION_POLICY) || submit_option(options, OPTION_SET) ||
        submit_option(options, OPTION_USER)) {
        command_warn(
            "--policy, --set and --user are for `mete quote`; a job runs as you, under the "
            "scheduler's policy");
        return ERROR_USAGE;
    }
    return submit(options, submission);
}

const struct command command_submit = {
    .name = "submit",
    .audience = FOR_USERS,
    .operands = "(SCRIPT [ARG...] | --wrap LINE | -- COMMAND [ARG...])",
    .summary = "Queue a job",
    .example = "mete submit -c 4 --mem 8G -t 2:00:00 train.sh\n"
               "mete submit --array 1-100%8 --wrap './fit $SLURM_ARRAY_TASK_ID'\n"
               "mete submit --gres gpu:1 --pty -- bash",
    .run = run,
};
