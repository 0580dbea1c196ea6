#include "cli/submit/sending.h"

#include "cli/job_client.h"
#include "cli/output.h"
#include "cli/submit/quoting.h"
#include "cli/submit/terminal.h"
#include "formats/pbs_values.h"
#include "formats/submission_json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static int await_job(const char *state, const char *id)
{
    g_autoptr(GError) error = NULL;
    int status = jobs_wait(state, (const char *[]){id, NULL}, &error);
    return error ? command_report(error) : status;
}

static void *wait_aside(void *data)
{
    const struct waiter *waiter = data;
    int status = await_job(waiter->state, waiter->id);
    close(waiter->ended[1]);
    return GINT_TO_POINTER(status);
}

bool waiter_start(struct waiter *waiter, const char *state, const char *id, GError **error)
{
    *waiter = (struct waiter){state, id};
    if (pipe(waiter->ended) != 0)
        return failure(error, "cannot make a pipe: %s", g_strerror(errno));
    waiter->thread = g_thread_new("wait", wait_aside, waiter);
    return true;
}

int waiter_finish(struct waiter *waiter, int signal)
{
    if (!signal)
        return GPOINTER_TO_INT(g_thread_join(waiter->thread));
    /* The waiter might wait for ever on a scheduler that is away. The job ends either way. */
    json_decref(
        client_call(waiter->state, "cancel", json_pack("{s[s]}", "jobs", waiter->id), NULL));
    _exit(128 + signal);
}

/* Takes over the terminal. Returns the exit code. */
static int interact(struct terminal *terminal, const char *state, const char *id, GError **error)
{
    struct waiter waiter;
    bool started = waiter_start(&waiter, state, id, error);
    int signal = started ? terminal_relay(terminal, id, waiter.ended[0]) : 0;
    terminal_free(terminal);
    return started ? waiter_finish(&waiter, signal) : ERROR_FAILED;
}

/* Programs read the id from what is printed, so anything more is for terminals and --json. */
static bool wants_quote(const struct submit_options *options)
{
    return submit_option(options, OPTION_JSON) ||
           (isatty(STDOUT_FILENO) && !submit_option(options, OPTION_PARSABLE));
}

static void print_hint(const json_t *hint)
{
    int64_t longest_s = MAX(json_integer_at(hint, "longest_s"), 1);
    bool in_seconds = longest_s < MINUTE_S;
    int64_t minutes = (longest_s + MINUTE_S - 1) / MINUTE_S;
    g_autofree char *took = in_seconds      ? g_strdup_printf("%" PRId64 " s", longest_s)
                            : minutes < 120 ? g_strdup_printf("%" PRId64 " min", minutes)
                                            : g_strdup_printf("%" PRId64 " h %" PRId64 " min",
                                                              minutes / 60, minutes % 60);
    fflush(stdout);
    fprintf(stderr, "Hint: your last %" PRId64 " such jobs took at most %s; %s.\n",
            json_integer_at(hint, "jobs"), took,
            json_flag_at(hint, "limit_too_short")
                ? "this one may run out of time"
                : "with a --time near that, they may start sooner");
}

static void announce(const struct submit_options *options, const json_t *reply, const char *id,
                     bool hints, bool from_qsub)
{
    const json_t *quote = json_object_get(reply, "quote");
    int64_t tasks = json_integer_at(reply, "tasks");
    if (submit_option(options, OPTION_JSON)) {
        print_json(reply);
    } else if (from_qsub) {
        int64_t job_id = json_integer_at(reply, "id");
        if (!submit_option(options, OPTION_QUIET))
            puts(pbs_id_format(job_id, submit_option(options, OPTION_ARRAY) ? job_id : 0, -1).text);
    } else if (submit_option(options, OPTION_PARSABLE)) {
        puts(id);
    } else if (!submit_option(options, OPTION_QUIET) && !submit_option(options, OPTION_PTY)) {
        printf("Submitted batch job %s\n", id);
        if (quote && tasks > 1)
            printf("Each of its %" PRId64 " tasks: ", tasks);
        if (quote)
            quote_print_brief(quote);
        if (hints && json_object_get(reply, "hint"))
            print_hint(json_object_get(reply, "hint"));
    }
    fflush(stdout);
}

int submit_and_follow(const struct submit_options *options, struct submission *submission,
                      bool hints, GError **error)
{
    const char *state = submit_option(options, OPTION_STATE);
    g_autoptr(Terminal) terminal = NULL;
    if (submit_option(options, OPTION_PTY) && !(terminal = terminal_open(submission, error)))
        return ERROR_FAILED;

    json_t *arguments = submission_to_arguments(submission);
    json_object_set_new(arguments, "quote", json_boolean(wants_quote(options)));
    g_autoptr(Json) reply = client_call(state, "submit", arguments, error);
    if (!reply)
        return ERROR_FAILED;
    g_autofree char *id = g_strdup_printf("%" PRId64, json_integer_at(reply, "id"));
    announce(options, reply, id, hints, submission->from_qsub);
    if (json_text_at(reply, "warning"))
        command_warn("%s", json_text_at(reply, "warning"));
    if (json_text_at(reply, "waste"))
        command_warn("your %s", json_text_at(reply, "waste"));
    if (terminal)
        return interact(g_steal_pointer(&terminal), state, id, error);
    return submit_option(options, OPTION_WAIT) ? await_job(state, id) : 0;
}
