#include "cli/client.h"
#include "cli/slurm_compat/command.h"
#include "cli/slurm_compat/submission.h"
#include "cli/submit/sending.h"
#include "formats/submission_json.h"

#include <inttypes.h>
#include <unistd.h>

static void quote(const struct submit_options *options, const struct submission *submission,
                  GError **error)
{
    json_t *arguments = submission_to_arguments(submission);
    json_object_set_new(arguments, "as_test", json_true());
    g_autoptr(Json) reply =
        client_call(submit_option(options, OPTION_STATE), "quote", arguments, error);
    if (reply)
        slurm_say("sbatch: Job would be accepted using %" PRId64 " processors in partition %s",
                  json_integer_at(reply, "cpus"), json_text_at(reply, "partition"));
}

static int run(const struct slurm_line *line)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SubmitOptions) options = submit_options_new();
    g_autoptr(Submission) submission = slurm_submission_read(line->words, options, &error);
    if (!submission)
        return error ? slurm_refuse(error, options) : 0;
    if (submit_option(options, OPTION_PTY))
        return slurm_error("--pty is for srun");
    if (!submission->script_path && !submit_option(options, OPTION_WRAP) &&
        !submit_option(options, OPTION_NAME))
        submission->request.name = "sbatch";

    int status = 0;
    if (submit_option(options, OPTION_TEST_ONLY))
        quote(options, submission, &error);
    else
        status = submit_and_follow(options, submission, isatty(STDERR_FILENO), &error);
    return error ? slurm_refuse(error, options) : status;
}

const struct slurm_command slurm_sbatch = {
    .name = "sbatch",
    .operands = "(SCRIPT [ARG...] | --wrap LINE)",
    .summary = "Queue a job",
    .example = "sbatch -c 4 --mem 8G -t 2:00:00 train.sh",
    .takes_job_options = true,
    .run = run,
};
