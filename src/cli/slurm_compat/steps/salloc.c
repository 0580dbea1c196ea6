/* The command runs inside the job, so that it is confined as the job's steps are. */
#include "cli/job_client.h"
#include "cli/slurm_compat/command.h"
#include "cli/slurm_compat/steps/lone_step.h"
#include "cli/slurm_compat/submission.h"
#include "cli/submit/sending.h"
#include "formats/submission_json.h"

#include <inttypes.h>
#include <unistd.h>

#define LOOK_AGAIN_US 100000
#define GRANTED "salloc: Granted job allocation "

static const struct slurm_option options[] = {
    {"no-shell", 0, NULL, "Only hold the allocation, for `srun --jobid`, until it is cancelled"},
    {"no-bell"},
    {0},
};

static GStrv command_of(const struct slurm_line *line)
{
    const char *shell = g_getenv("SHELL") ? g_getenv("SHELL") : "/bin/sh";
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "/bin/sh");
    g_strv_builder_add(words, "-c");
    if (line_value(line, "no-shell"))
        g_strv_builder_add(words, "exec sleep infinity");
    else if (line_value(line, "quiet"))
        g_strv_builder_add(words, "exec \"$@\"");
    else
        g_strv_builder_add(words, "echo \"" GRANTED "$SLURM_JOB_ID\" >&2; exec \"$@\"");
    g_strv_builder_add(words, "salloc");
    if (!line->operands[0])
        g_strv_builder_add(words, shell);
    for (char **operand = line->operands; *operand; operand++)
        g_strv_builder_add(words, *operand);
    return g_strv_builder_end(words);
}

static int hold_allocation(struct submission *submission, GError **error)
{
    submission->output = "/dev/null";
    submission->request.no_requeue = true;
    g_autoptr(Json) job = client_call(NULL, "submit", submission_to_arguments(submission), error);
    g_autofree char *id = g_strdup_printf("%" PRId64, json_integer_at(job, "id"));
    for (int looks = 0; job; looks++) {
        json_decref(job);
        job = client_call_patiently(NULL, "show", job_argument(id), error);
        if (g_strcmp0(json_text_at(job, "state"), "PENDING") != 0)
            break;
        if (looks == 0)
            slurm_say("salloc: Pending job allocation %s", id);
        g_usleep((gulong)MIN(looks + 1, 20) * LOOK_AGAIN_US);
    }
    if (job && g_strcmp0(json_text_at(job, "state"), "RUNNING") != 0)
        return slurm_error("Job allocation %s has been revoked.", id);
    if (job)
        slurm_say(GRANTED "%s", id);
    return 0;
}

static int run(const struct slurm_line *line)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SubmitOptions) given = submit_options_new();
    g_auto(GStrv) command = command_of(line);
    bool has_terminal =
        isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && !line_value(line, "no-shell");
    g_autoptr(Submission) submission = slurm_command_job_read(
        line, options, has_terminal ? "--pty" : NULL, command, FOR_SALLOC, given, &error);
    if (!submission)
        return error ? slurm_refuse(error, given) : 0;
    if (submission->input || submission->output || submission->error)
        return slurm_error("--input, --output and --error are not supported by salloc");
    if (!submit_option(given, OPTION_NAME))
        submission->request.name = "interactive";
    int status = line_value(line, "no-shell") ? hold_allocation(submission, &error)
                 : has_terminal               ? submit_and_follow(given, submission, false, &error)
                                              : joined_job_run(submission, &error);
    return error ? slurm_error("Job submit/allocate failed: %s", error->message) : status;
}

const struct slurm_command slurm_salloc = {
    .name = "salloc",
    .operands = "[COMMAND [ARG...]]",
    .summary = "Run a shell or a command in a new job, from which srun starts steps",
    .example = "salloc -n 4 --gres gpu:1 -t 30",
    .options = options,
    .takes_job_options = true,
    .run = run,
};
